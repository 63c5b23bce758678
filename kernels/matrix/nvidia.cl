// What NVIDIA's forms of the matrix interface share. The weights are the instructions' left operand, so a
// warp has 16 columns of the result. Lane 4g + t has columns 2g and 2g + 1, in rows 2t and 2t + 1 of every
// eight. Weights are [block of 16 columns][step][lane]: see parameters/fragments.hpp.
#pragma once

#include "fused/tile.cl"
#include "nvidia/blocks.cl"

PARAMETER(TEAM_WARPS);

#define TEAM_DISTANCE (32 * TEAM_WARPS)
#define TEAMS (GROUP / TEAM_DISTANCE)
#define STRIP_COLUMNS (16 * TEAM_WARPS)
#define ITEM_COLUMNS 2
#define ITEM_ROWS (TILE_ROWS / 4)

typedef uint4 Step;

#include "matrix/interface.cl"

INLINE uint item_column(void) { return WARP % TEAM_WARPS * 16 + LANE / 4 * 2; }
INLINE uint item_row(void) { return LANE % 4 * 2; }
INLINE int row_offset(int r) { return r / 2 * 8 + r % 2; }
INLINE real4 sums_of_row(const real* sums, int r) {
  return (real4)(sums[r / 2 * 4 + r % 2], sums[r / 2 * 4 + r % 2 + 2], 0, 0);
}

// The compiler would put off a plain load until its value is needed.
INLINE Step fetch_step(Dense layer, uint strip, uint step) {
  const uint block = min(strip * TEAM_WARPS + WARP % TEAM_WARPS, (uint)BLOCKS(layer.columns) - 1);
  global const uint4* from =
      (global const uint4*)layer.weights + (block * BLOCKS(layer.depth) * BLOCK_SIZE + LANE);
  uint a, b, c, d;
  asm volatile("ld.global.v4.b32 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "l"(from + step * 32));
  return (Step)(a, b, c, d);
}

// A step is two packets deep.
INLINE local const uint4* step_at(Tile tile, Dense layer, int place, uint step) {
  return tile.memory + (place + 2 * step) * PITCH + tap_shift(layer, step);
}

INLINE real4 rests_of(real4 values) {
#if SPLIT
  return as_float4(split_rests(as_uint4(values), false));
#else
  return 0;
#endif
}

INLINE uint two_halves(float2 values) { return pack_halves(values.x, values.y); }
