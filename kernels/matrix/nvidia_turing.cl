// NVIDIA's tensor cores in half, with `mma.sync` and no other instruction of NVIDIA's own. Of every eight k,
// lane 4g + t has 2t and 2t + 1: of row g of the inputs, and of columns 2g and 2g + 1 of the weights.

#define LANES 32
#define BLOCK_ROWS 8
#define BLOCK_COLUMNS 16
#define LANE_COLUMNS 2

typedef uint4 Left;
typedef uint2 Right;
typedef float4 Results;

#include "matrix/instruction.cl"

INLINE Left left_of(uint lane, global const storage* block) {
  global const uint2* own = (global const uint2*)block + lane % 4 * 8 + lane / 4;
  return (Left)(own[0], own[32]);
}

INLINE Right right_of(uint lane, local const uint4* block, int pitch) {
  return (Right)(((local const uint*)block)[lane], ((local const uint*)(block + pitch))[lane]);
}

INLINE uint lane_row(uint lane) { return lane % 4 * 2; }
INLINE uint lane_column(uint lane) { return lane / 4 * 2; }

#if !EMULATED
// Turing has m16n8k16 only as its two halves.
INLINE Results instruction(Left left, Right right, Results sums) {
  float a = sums.x, b = sums.y, c = sums.z, d = sums.w;
  UNROLLED (i, 2) {
    const uint2 weights = i == 0 ? left.lo : left.hi;
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
        : "r"(weights.x), "r"(weights.y), "r"(i == 0 ? right.x : right.y));
  }
  return (Results)(a, b, c, d);
}
#endif
