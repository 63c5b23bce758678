// A stage that only cuts, joins and pads values, which needs no expression for each element.
#pragma once

#include "fused/keep.cl"

// `count` columns from `first` on go to the result's from `to` on. They are in the tile at `place`, or if
// that is NOWHERE in global memory.
typedef struct {
  int first, count, to;
  // The tokens that take them. The others are padding, and take the constants from `fill` on.
  int first_token, end_token, fill, fill_step;
  int token_step;  // In rows of the tile, or in elements of global memory.
  int place, first_row;
  global const storage* from;
  int stride, column_step;
} Slice;

// A token of padding reads the nearest of the others.
INLINE int token_offset(Slice slice, uint row) {
  const int token = clamp((int)(row % TOKEN_ROWS), slice.first_token, slice.end_token - 1);
  return TOKEN_ROWS == 1 ? 0 : (token - slice.first_token) * slice.token_step;
}

INLINE uint source_row(Slice slice, uint row) {
  if (TOKEN_ROWS == 1) return row;
  return min(row / TOKEN_ROWS, BATCH_ROWS - 1u) * TOKEN_ROWS + slice.first_row + token_offset(slice, row);
}

INLINE global const storage* source_start(Tile tile, Slice slice, uint row) {
  return slice.from + (batch_row(tile, row) * slice.stride + slice.first + token_offset(slice, row));
}

// `column` counts within the slice.
INLINE real filled(Tile tile, Slice slice, uint row, uint column, real value) {
  const int token = row % TOKEN_ROWS;
  if (slice.fill == NOWHERE || (token >= slice.first_token && token < slice.end_token)) return value;
  return tile.reals[slice.fill + column * slice.fill_step];
}

INLINE real slice_one(Tile tile, Slice slice, uint row, uint column) {
  if (slice.place != NOWHERE)
    return kept_one(tile, slice.place, source_row(slice, row), slice.first + column);
  return LOAD(source_start(tile, slice, row) + (int)column * slice.column_step);
}

INLINE real4 slice_four(Tile tile, Slice slice, uint row, uint column, bool aligned) {
  real each[4];
  if (aligned && slice.place != NOWHERE) {
    vstore4(kept_four(tile, slice.place, source_row(slice, row), slice.first + column), 0, each);
  } else if (aligned && slice.column_step == 1 && (slice.stride | slice.token_step) % 4 == 0) {
    vstore4(load_aligned(source_start(tile, slice, row) + column), 0, each);
  } else {
    UNROLLED (i, 4) each[i] = slice_one(tile, slice, row, column + i);
  }
  UNROLLED (i, 4) each[i] = filled(tile, slice, row, column + i, each[i]);
  return vload4(0, each);
}

// The row and the column of a four. Neighbouring work-items take tokens, unless that scatters their loads.
INLINE uint2 place_of_four(Slice slice, uint four, uint row_fours) {
  if (TOKEN_ROWS > 1 && (slice.place != NOWHERE || slice.column_step != 1))
    return (uint2)(four % TILE_ROWS, four / TILE_ROWS * 4);
  return (uint2)(four / row_fours, four % row_fours * 4);
}

// Whole fours of the result, from the slice's column `skipped` on.
INLINE void copy_fours(Tile tile, Value result, Slice slice, int skipped, uint row_fours) {
  const uint fours = TILE_ROWS * row_fours;
  const int batch = DIVIDE_UP(fours, GROUP * DIVIDE_UP(fours, 8 * GROUP));
#pragma unroll 1
  for (uint first = ITEM; first < fours; first += batch * GROUP) {
    real4 values[8];
    UNROLLED_UP_TO (i, batch, 8) {
      const uint2 at = place_of_four(slice, min(first + i * GROUP, fours - 1), row_fours);
      values[i] = slice_four(tile, slice, at.x, skipped + at.y, (slice.first + skipped) % 4 == 0);
    }
    UNROLLED_UP_TO (i, batch, 8) {
      const uint2 at = place_of_four(slice, first + i * GROUP, row_fours);
      if (fours % (batch * GROUP) == 0 || first + i * GROUP < fours)
        keep_value(tile, result, at.x, slice.to + skipped + at.y, 4, values[i]);
    }
  }
}

INLINE void copy_slice(Tile tile, Value result, Slice slice) {
  const int to_four = ROUND_UP(slice.to, 4) - slice.to;
  const int before = to_four < slice.count ? to_four : slice.count;
  const int fours = (slice.count - before) / 4;
  if (fours > 0) copy_fours(tile, result, slice, before, fours);
  for (uint i = ITEM; i < TILE_ROWS * (slice.count - 4 * fours); i += GROUP) {
    const uint row = i % TILE_ROWS;
    const uint column = i / TILE_ROWS + (i / TILE_ROWS < before ? 0 : 4 * fours);
    const real value = filled(tile, slice, row, column, slice_one(tile, slice, row, column));
    keep_value(tile, result, row, slice.to + column, 1, (real4)(value));
  }
}
