// A tile of a gradient in plain multiply-adds. Neighbours in memory are neighbours in the tile, in both
// operands, so they go from the cache straight to registers. On a CPU, a work-group is one work-item.

#include "train/gradient_tile.cl"

PARAMETER(ITEM_LINES);  // A work-item's sums at a time: lines, in fours,
PARAMETER(VECTORS);     // and vectors of columns.
PARAMETER(LANES);

#define ITEM_COLUMNS (VECTORS * LANES)
#define COLUMN_ITEMS (TILE_COLUMNS / ITEM_COLUMNS)
#define LOCAL_SIZE (GROUP * sizeof(real) / 16 + 1)

typedef REALS(LANES) lanes;

// It may read past the last row of a value, where the buffer has room.
INLINE lanes load_columns(global const storage* from) {
#if LANES == 4
  return load_aligned(from);
#else
  return LOAD_LANES(LANES, from);
#endif
}

INLINE bool deliver_lanes(Tile tile, global real* line, uint column, lanes sums) {
  real each[LANES];
  JOIN(vstore, LANES)(sums, 0, each);
  bool finite = true;
  UNROLLED (i, LANES / 2)
    finite &= deliver_pair(tile, line, column + 2 * i, (REALS(2))(each[2 * i], each[2 * i + 1]));
  return finite;
}

INLINE bool sum_block(Tile tile, uint line, uint column, bool with_bias) {
  uint fours[ITEM_LINES / 4];
  UNROLLED (i, ITEM_LINES / 4) fours[i] = line + 4 * i < tile.lines ? line + 4 * i : 0;
  lanes sums[ITEM_LINES + 1][VECTORS];
  UNROLLED (i, ITEM_LINES + 1)
    UNROLLED (v, VECTORS) sums[i][v] = 0;
  global const storage* x = tile.x;
  global const storage* g = tile.g + column;
#pragma unroll 4
  for (uint row = 0; row < tile.rows; ++row, x += tile.x_stride, g += tile.g_stride) {
    real4 inputs[ITEM_LINES / 4];
    UNROLLED (i, ITEM_LINES / 4) inputs[i] = load_aligned(x + fours[i]);
    UNROLLED (v, VECTORS) {
      const lanes gradient = load_columns(g + v * LANES);
      UNROLLED (i, ITEM_LINES) sums[i][v] += lane_of(inputs[i / 4], i % 4) * gradient;
      if (with_bias) sums[ITEM_LINES][v] += gradient;
    }
  }
  bool finite = true;
  UNROLLED (v, VECTORS) {
    UNROLLED (i, ITEM_LINES) {
      if (line + i < tile.lines)
        finite &=
            deliver_lanes(tile, tile.sums + (line + i) * tile.sums_stride, column + v * LANES, sums[i][v]);
    }
    if (with_bias && line == 0 && tile.bias != 0)
      finite &= deliver_lanes(tile, tile.bias, column + v * LANES, sums[ITEM_LINES][v]);
  }
  return finite;
}

INLINE bool sum_tile(Tile tile, local uint4* memory) {
  bool finite = true;
  for (uint item = ITEM; item < TILE_LINES / ITEM_LINES * COLUMN_ITEMS; item += GROUP) {
    const uint line = item / COLUMN_ITEMS * ITEM_LINES;
    const uint column = item % COLUMN_ITEMS * ITEM_COLUMNS;
    if (line >= max(tile.lines, 1u) || column >= tile.columns) continue;
    // On a GPU, work-items that took different loops would wait for each other.
    finite &=
        GROUP > 1 || line == 0 ? sum_block(tile, line, column, true) : sum_block(tile, line, column, false);
  }
  return finite;
}

#include "train/row_sums.cl"
