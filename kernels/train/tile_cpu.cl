// A tile of a gradient on one core, four lines and two vectors of columns at a time. The rows stay in its
// cache.

#include "train/tile_shape.cl"

PARAMETER(LANES);

#define LOCAL_SIZE 1

typedef REALS(LANES) lanes;

INLINE bool deliver_lanes(GradientTile tile, global real* line, uint column, lanes sums) {
  real each[LANES];
  JOIN(vstore, LANES)(sums, 0, each);
  bool finite = true;
  for (uint i = 0; i < LANES; i += 2) finite &= deliver_pair(tile, line, column + i, vload2(0, each + i));
  return finite;
}

// It may read past the last row of g, where the buffer has room. The bias takes ones for x.
INLINE bool sum_block(GradientTile tile, uint line, uint column, bool is_bias) {
  lanes sums[4][2];
  UNROLLED (i, 4) sums[i][0] = sums[i][1] = 0;
  global const storage* x = tile.x + line;
  global const storage* g = tile.g + column;
  for (uint row = 0; row < tile.rows; ++row, x += tile.x_stride, g += tile.g_stride) {
    UNROLLED (v, 2) {
      const lanes gradient = LOAD_LANES(LANES, g + v * LANES);
      UNROLLED (i, 4) sums[i][v] += is_bias ? gradient : LOAD(x + i) * gradient;
    }
  }
  bool finite = true;
  UNROLLED (i, 4) {
    if (is_bias ? i > 0 : line + i >= tile.lines) continue;
    global real* to = is_bias ? tile.bias : tile.sums + (line + i) * tile.sums_stride;
    UNROLLED (v, 2) finite &= deliver_lanes(tile, to, column + v * LANES, sums[i][v]);
  }
  return finite;
}

INLINE bool sum_tile(GradientTile tile, local uint4* memory) {
  bool finite = true;
  for (uint column = 0; column < tile.columns; column += 2 * LANES) {
    for (uint line = 0; line < tile.lines; line += 4) finite &= sum_block(tile, line, column, false);
    if (tile.bias != 0) finite &= sum_block(tile, 0, column, true);
  }
  return finite;
}

#include "train/row_sums.cl"
