// Puts weights into another layout and type. `sources` says where each element comes from.

#include "common/storage.cl"

PARAMETER(FROM);           // The type that they have.
PARAMETER(ITEM_ELEMENTS);  // Consecutive elements for each work-item.

#define PADDING 0

// As tf32_weight in parameters/fragments.hpp.
INLINE float to_tf32(float weight) {
  return as_float(isnan(weight) ? 0x7fc00000u : (as_uint(weight) + 0x1000u) & 0xffffe000u);
}

// A source counts from 1. `tf32_factor` is 0 for weights that stay as they are.
kernel void pack_weights(uint count, float tf32_factor, global const uint* restrict sources,
                         global const FROM* restrict from, ulong from_offset, global storage* restrict to,
                         ulong to_offset) {
  const uint first = get_global_id(0) * ITEM_ELEMENTS;
  for (uint i = first; i < min(first + ITEM_ELEMENTS, count); ++i) {
    const real weight = sources[i] == PADDING ? 0 : from[from_offset + sources[i] - 1];
    STORE(to + to_offset + i, tf32_factor == 0 ? weight : to_tf32((float)weight * tf32_factor));
  }
}
