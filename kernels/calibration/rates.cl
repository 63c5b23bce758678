// Kernels that each keep one part of the device busy for `steps` steps. `data` holds zeros, which the
// compiler cannot know.

#include "common/storage.cl"

PARAMETER(GROUP);

#define RATE_PARAMETERS global real4 *data, uint steps

// Never stores, but keeps the work from being left out.
INLINE void use(global real4* data, real4 total) {
  if (total.x + total.y + total.z + total.w == -1) *data = total;
}

// 64 multiply-adds in a step.
KERNEL(GROUP) products(RATE_PARAMETERS) {
  const real4 factors = data[get_local_id(0)];
  real4 sums[4];
  UNROLLED (i, 4) sums[i] = data[get_local_id(0) + i];
  for (uint step = 0; step < steps; ++step) {
    UNROLLED (i, 16) sums[i % 4] = sums[i % 4] * factors.x + factors.y;
  }
  use(data, sums[0] + sums[1] + sums[2] + sums[3]);
}

// The same, of 8 by 8 numbers from local memory, as in a tiled product.
KERNEL(GROUP) staged_products(RATE_PARAMETERS) {
  local real4 slab[2 * GROUP];
  UNROLLED (i, 2) slab[i * GROUP + get_local_id(0)] = data[i * GROUP + get_local_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  real4 sums[16];
  UNROLLED (i, 16) sums[i] = 0;
  for (uint step = 0; step < steps; ++step) {
    local const real4* inputs = slab + (step + get_local_id(0) / 8) % GROUP;
    local const real4* weights = slab + (step + get_local_id(0) % 8) % GROUP + 2;
    UNROLLED (i, 16) sums[i] += lane_of(inputs[i / 8], i / 2 % 4) * weights[i % 2];
  }
  UNROLLED (i, 15) sums[15] += sums[i];
  use(data, sums[15]);
}

// 16 reals for each work-item, whatever the steps: a loop would read them from a cache.
KERNEL(GROUP) reads(RATE_PARAMETERS) {
  real4 total = 0;
  UNROLLED (i, 4) total += data[(4 * get_group_id(0) + i) * GROUP + get_local_id(0)];
  use(data, total);
}
