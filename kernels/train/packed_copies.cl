// Writes new weights through to the layouts that a step's kernels read, which saves a small model the launch
// of portable/pack.cl.
#pragma once

#include "portable/packed_weight.cl"

#define TARGET_PARAMETERS                                                                   \
  global uint *to0, global uint *to1, global uint *to2, global uint *to3, global uint *to4, \
      global uint *to5, global uint *to6, global uint *to7
#define TARGET_ARGUMENTS to0, to1, to2, to3, to4, to5, to6, to7
#define NO_PLACE UINT_MAX

// One layout of a parameter. The places of its weights start at number `places` of the table's fours.
typedef struct {
  uint target, bytes, places;
  float tf32_factor;
} Copy;

// `count` copies from number `first` on, of a parameter that starts at the four `origin`.
typedef struct {
  uint origin, first, count;
} Copies;

INLINE global uint* target_of(Copy copy, TARGET_PARAMETERS) {
  global uint* const targets[8] = {TARGET_ARGUMENTS};
  global uint* target = to0;
  UNROLLED (i, 8) target = copy.target == i ? targets[i] : target;
  return target;
}

// For the four weights number `at`. The table starts with the copies.
INLINE void write_copies(Copies copies, uint at, real4 weights, global const uint4* table,
                         TARGET_PARAMETERS) {
  for (uint i = 0; i < copies.count; ++i) {
    const Copy copy = ((global const Copy*)table)[copies.first + i];
    uint places[4];
    vstore4(table[copy.places + at - copies.origin], 0, places);
    UNROLLED (lane, 4) {
      if (places[lane] != NO_PLACE)
        store_weight(target_of(copy, TARGET_ARGUMENTS), places[lane], copy.bytes, copy.tf32_factor,
                     lane_of(weights, lane));
    }
  }
}
