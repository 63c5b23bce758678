// The matrix units of AMD's Radeons, in half: WMMA, on waves of 32 lanes. Each half of a wave has a lane for
// every row of the inputs and for every column of the weights. On gfx11 both halves hold the whole depth, and
// on gfx12 they share it.

#define LANES 32
#define BLOCK_ROWS 16
#define BLOCK_COLUMNS 16
#define LANE_COLUMNS 8

#if GFX == 11
typedef uint8 Left;
#else
typedef uint4 Left;
#endif
typedef Left Right;
typedef float8 Results;

#include "matrix/instruction.cl"

PARAMETER(GFX);  // 11 or 12.

#if GFX == 11
// The halves get alternate results, so the columns go in interleaved.
INLINE Left left_of(uint lane, global const storage* block) {
  return ((global const Left*)block)[lane % 2 * 8 + lane % 16 / 2];
}

INLINE Right right_of(uint lane, local const uint4* block, int pitch) {
  return (Right)(block[lane % 16], block[pitch + lane % 16]);
}
#else
INLINE Left left_of(uint lane, global const storage* block) { return ((global const Left*)block)[lane]; }

INLINE Right right_of(uint lane, local const uint4* block, int pitch) {
  return block[lane / 16 * pitch + lane % 16];
}
#endif

INLINE uint lane_row(uint lane) { return lane % 16; }
INLINE uint lane_column(uint lane) { return lane / 16 * 8; }

#if !EMULATED
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

INLINE Results instruction(Left left, Right right, Results sums) {
#if GFX == 11
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(as_half16(left), as_half16(right), sums);
#else
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(as_half8(left), as_half8(right), sums);
#endif
}
#endif
