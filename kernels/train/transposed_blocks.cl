// The blocks of nvidia/blocks.cl for a product whose depth is 16 rows in local memory.
#pragma once

#include "nvidia/blocks.cl"
#include "train/gradient_tile.cl"

// The includer's layout: where one of the first 16 rows has a packet of 16 bytes. The same of the row eight
// further on is 8 * ROW_STEP further.
PARAMETER(ROW_STEP);
INLINE uint packet_place(uint row, uint packet);

// The block at `row`, a multiple of 16, and `packet`. Halves are transposed as they are loaded. A lane takes
// floats in pairs, so that its lines, and its columns, are 2g and 2g + 1.
INLINE Block load_transposed(local const uint4* memory, int row, uint packet) {
  Block block;
#if STORAGE_BITS == 16
  local const uint4* own = memory + packet_place(LANE / 16 * 8 + LANE % 8, packet + LANE / 8 % 2);
  uint a, b, c, d;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "r"(LOCAL_ADDRESS(own) + 16 * row * ROW_STEP));
  block.steps[0] = (uint4)(a, b, c, d);
#else
  local const uint2* own[2];
  UNROLLED (i, 2)
    own[i] = (local const uint2*)(memory + packet_place(LANE % 4 * 2 + i, packet + LANE / 8)) + LANE / 4 % 2;
  UNROLLED (s, STEPS) {
    const int pair = 2 * (row + 8 * s) * ROW_STEP;
    block.steps[s] = (uint4)(own[0][pair], own[1][pair]);
  }
#endif
  return block;
}

INLINE Factor input_factor(local const uint4* memory, int row, uint packet) {
  return factor_of(load_transposed(memory, row, packet), false);
}

// Unlike weights, the host has not rounded it to TF32.
INLINE Factor gradient_factor(local const uint4* memory, int row, uint packet) {
  Block block = load_transposed(memory, row, packet);
  UNROLLED (s, STEPS) block.steps[s] = block.steps[s].xzyw;
  return factor_of(block, SPLIT);
}

INLINE Factor ones_factor(void) {
  Factor ones;
  UNROLLED (s, STEPS) {
    ones.steps[s] = STORAGE_BITS == 16 ? 0x3c003c00u : 0x3f800000u;
    ones.rest[s] = 0x3f800000u;  // In bfloat16, the pair (0, 1).
  }
  return ones;
}

// The lane's four sums of one line, in the block at `column`.
INLINE bool deliver_line(GradientTile tile, global real* line, uint column, float4 sums) {
  const uint first = column + LANE % 4 * (STORAGE_BITS == 16 ? 2 : 4);
  if (STORAGE_BITS == 32) sums = sums.xzyw;
  const bool finite = deliver_pair(tile, line, first, sums.lo);
  return deliver_pair(tile, line, first + (STORAGE_BITS == 16 ? 8 : 2), sums.hi) && finite;
}

INLINE bool deliver_block(GradientTile tile, uint first_line, uint column, Sums sums) {
  bool finite = true;
  UNROLLED (i, 2) {
    const uint line = first_line + (STORAGE_BITS == 16 ? LANE_ROW + 8 * i : 2 * LANE_ROW + i);
    if (line < tile.lines)
      finite &= deliver_line(tile, tile.sums + line * tile.sums_stride, column, sums.rows[i]);
  }
  return finite;
}

// Every line of a product with ones is the same.
INLINE bool deliver_bias(GradientTile tile, uint column, float4 sums) {
  return LANE_ROW != 0 || deliver_line(tile, tile.bias, column, sums);
}
