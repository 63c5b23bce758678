// A tile of a layer's gradient, from some of the rows:
//
//   sums[line][column] = factor × the sum over the rows of x[row][line] * g[row][column]
//
// where x is the layer's input and g the gradient by its result. The bias's gradient is the same with ones
// for x. Rows start on 16 bytes, and their padding holds anything.
#pragma once

#include "common/storage.cl"

typedef struct {
  global const storage* x;
  global const storage* g;
  uint x_stride, g_stride;
  uint rows, lines, columns;
  global real* sums;
  uint sums_stride;
  global real* bias;  // Null if this tile has none.
  real factor;
} GradientTile;

// Stores two sums of one line from `column` on, which is even, as far as they exist. Returns whether they are
// finite.
INLINE bool deliver_pair(GradientTile tile, global real* line, uint column, REALS(2) sums) {
  if (column >= tile.columns) return true;
  if (column + 1 == tile.columns) sums.y = 0;
  *(global REALS(2)*)(line + column) = sums * tile.factor;
  return isfinite(sums.x) && isfinite(sums.y);
}
