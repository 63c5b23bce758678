// A stage that only cuts and joins values, which needs no expression for each element.
#pragma once

#include "fused/keep.cl"

// `count` columns from `first` on go to the result's from `to` on. They are in the tile at `place`, or if
// that is NOWHERE in global memory.
typedef struct {
  int first, count, to, place;
  global const storage* from;
  int stride;
} Slice;

INLINE real slice_one(Tile tile, Slice slice, uint row, uint column) {
  if (slice.place != NOWHERE) return kept_one(tile, slice.place, row, column);
  return LOAD(slice.from + batch_row(tile, row) * slice.stride + column);
}

INLINE real4 slice_four(Tile tile, Slice slice, uint row, uint column, bool aligned) {
  if (aligned && slice.place != NOWHERE) return kept_four(tile, slice.place, row, column);
  if (aligned && slice.stride % 4 == 0)
    return load_aligned(slice.from + batch_row(tile, row) * slice.stride + column);
  real each[4];
  UNROLLED (i, 4) each[i] = slice_one(tile, slice, row, column + i);
  return vload4(0, each);
}

// Whole fours of the result, from the slice's column `skipped` on.
INLINE void copy_fours(Tile tile, Value result, Slice slice, int skipped, uint row_fours) {
  const uint fours = TILE_ROWS * row_fours;
  const int batch = DIVIDE_UP(fours, GROUP * DIVIDE_UP(fours, 8 * GROUP));
  const int first_column = slice.first + skipped;
#pragma unroll 1
  for (uint first = ITEM; first < fours; first += batch * GROUP) {
    real4 values[8];
    UNROLLED_UP_TO (i, batch, 8) {
      const uint four = min(first + i * GROUP, fours - 1);
      values[i] = slice_four(tile, slice, four / row_fours, first_column + four % row_fours * 4,
                             first_column % 4 == 0);
    }
    UNROLLED_UP_TO (i, batch, 8) {
      const uint four = first + i * GROUP;
      if (fours % (batch * GROUP) == 0 || four < fours)
        keep_value(tile, result, four / row_fours, slice.to + skipped + four % row_fours * 4, 4, values[i]);
    }
  }
}

INLINE void copy_slice(Tile tile, Value result, Slice slice) {
  const int to_four = ROUND_UP(slice.to, 4) - slice.to;
  const int before = to_four < slice.count ? to_four : slice.count;
  const int fours = (slice.count - before) / 4;
  if (fours > 0) copy_fours(tile, result, slice, before, fours);
  for (uint i = ITEM; i < TILE_ROWS * (slice.count - 4 * fours); i += GROUP) {
    const uint column = i / TILE_ROWS + (i / TILE_ROWS < before ? 0 : 4 * fours);
    const real value = slice_one(tile, slice, i % TILE_ROWS, slice.first + column);
    keep_value(tile, result, i % TILE_ROWS, slice.to + column, 1, (real4)(value));
  }
}
