// As rates.cl, for the matrix instruction in half whose file the host includes first.

#include "matrix/instruction.cl"

PARAMETER(GROUP);

#define CHAINS (32 / LANE_RESULTS)

// 512 multiply-adds in a step, for each work-item.
KERNEL(GROUP) matrix_products(global float* data, uint steps) {
  const Left left = ((global const Left*)data)[get_local_id(0)];
  const Right right = ((global const Right*)data)[get_local_id(0)];
  LaneResults sums[CHAINS];
  UNROLLED (i, CHAINS) sums[i].all = i;
  for (uint step = 0; step < steps; ++step) {
    UNROLLED (i, CHAINS) sums[i].all = instruction(left, right, sums[i].all);
  }
  float total = 0;
  UNROLLED (i, 32) total += sums[i / LANE_RESULTS].each[i % LANE_RESULTS];
  if (total == -1) *data = total;
}
