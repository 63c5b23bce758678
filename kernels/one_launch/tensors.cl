// Ports that are tensors in device memory. `from` and `to` point at the start of the row.
#pragma once

#include "one_launch/row.cl"

INLINE void load_reals(const Row* row, uint place, uint width, global const storage* from) {
  FOR_OWN(i, 0, width) reals_at(row, place)[i] = LOAD(from + i);
}

INLINE void load_integers(const Row* row, uint place, uint width, global const long* from) {
  FOR_OWN(i, 0, width) integers_at(row, place)[i] = from[i];
}

INLINE void store_reals(const Row* row, uint place, Columns own, global storage* to) {
  FOR_OWN(i, own.x, own.y) STORE(to + i, reals_at(row, place)[i]);
}

INLINE void store_integers(const Row* row, uint place, Columns own, global long* to) {
  FOR_OWN(i, own.x, own.y) to[i] = integers_at(row, place)[i];
}
