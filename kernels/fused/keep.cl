// How numbers reach the tile, `lanes` columns at a time: 1, 2 or 4, from a multiple of that.
#pragma once

#include "fused/tile.cl"
#include "matrix/interface.cl"

INLINE int padded_width(Value value) { return ROUND_UP(value.width, STEP_DEPTH); }

INLINE void keep(Tile tile, int place, uint row, uint column, int lanes, real4 values) {
  local kept* to = kept_at(tile, place, row, column);
#if KEPT_BITS == 16
  if (lanes == 1) vstore_half(values.x, 0, to);
  if (lanes == 2) *(local uint*)to = two_halves(values.lo);
  if (lanes == 4) *(local uint2*)to = (uint2)(two_halves(values.lo), two_halves(values.hi));
#else
  if (lanes == 1) *to = values.x;
  if (lanes == 2 || (lanes == 4 && PACKET == 2)) *(local REALS(2)*)to = values.lo;
  if (lanes == 4 && PACKET == 2) ((local REALS(2)*)to)[PITCH] = values.hi;
  if (lanes == 4 && PACKET == 4) *(local real4*)to = values;
#endif
}

INLINE void keep_value(Tile tile, Value value, uint row, uint column, int lanes, real4 values) {
  keep(tile, value.place, row, column, lanes, values);
  if (value.rest != NOWHERE) keep(tile, value.rest, row, column, lanes, rests_of(values));
}

// The columns before `first` have been written.
INLINE void clear_padding(Tile tile, Value value, int first) {
  for (uint i = ITEM; i < TILE_ROWS * (padded_width(value) - first); i += GROUP)
    keep_value(tile, value, i % TILE_ROWS, first + i / TILE_ROWS, 1, (real4)(0));
}

INLINE void end_stage(void) {
  publish_operands();
  barrier(CLK_LOCAL_MEM_FENCE);
}
