// The matrix units of AMD's Instinct cards, in half and in true float: MFMA, on waves of 64 lanes. Each
// quarter of a wave has a quarter of the depth, with a lane for every row of the inputs and for every column
// of the weights.

#define LANES 64
#define BLOCK_ROWS 16
#define BLOCK_COLUMNS 16
#define LANE_COLUMNS 4

#if STORAGE_BITS == 16
typedef uint2 Left;
#else
typedef float Left;
#endif
typedef Left Right;
typedef float4 Results;

#include "matrix/instruction.cl"

INLINE Left left_of(uint lane, global const storage* block) { return ((global const Left*)block)[lane]; }

INLINE Right right_of(uint lane, local const uint4* block, int pitch) {
  const uint in_packet = 16 / sizeof(Right);
  return ((local const Right*)(block + lane / 16 / in_packet * pitch + lane % 16))[lane / 16 % in_packet];
}

INLINE uint lane_row(uint lane) { return lane % 16; }
INLINE uint lane_column(uint lane) { return lane / 16 * 4; }

#if !EMULATED
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

INLINE Results instruction(Left left, Right right, Results sums) {
#if STORAGE_BITS == 16
  return __builtin_amdgcn_mfma_f32_16x16x16f16(as_half4(left), as_half4(right), sums, 0, 0, 0);
#else
  return __builtin_amdgcn_mfma_f32_16x16x4f32(left, right, sums, 0, 0, 0);
#endif
}
#endif
