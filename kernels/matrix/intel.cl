// The matrix engines of Intel's GPUs, in half: cl_intel_subgroup_matrix_multiply_accumulate. A lane has one
// row of the inputs and of the results, and one or two k of every column of the weights.

// LANES, 8 or 16, comes from the host, as does FIXED_LANES: both must be the device's smallest sub-group.
#define BLOCK_ROWS LANES
#define BLOCK_COLUMNS 8
#define LANE_COLUMNS 8
#define LONG_LOOPS_STAY  // This compiler does not unroll them, whatever the pragma says.

#if LANES == 8
typedef int8 Left;
#else
typedef short8 Left;
#endif
typedef int8 Right;
typedef float8 Results;

#include "matrix/instruction.cl"

INLINE Left left_of(uint lane, global const storage* block) { return ((global const Left*)block)[lane]; }

INLINE Right right_of(uint lane, local const uint4* block, int pitch) {
  return as_int8((uint8)(block[lane], block[pitch + lane]));
}

INLINE uint lane_row(uint lane) { return lane; }
INLINE uint lane_column(uint lane) { return 0; }

#if !EMULATED
INLINE Results instruction(Left left, Right right, Results sums) {
  return intel_sub_group_f16_f16_matrix_mad_k16(left, right, sums);
}
#endif
