// A whole network for one row, out of local memory. The host writes the kernel itself, as calls of the
// functions in this folder: see strategies/one_launch/kernel_writer.hpp.
//
// Every stored value has a place in one array of 32-bit words, the same in every work-group. Reals are held
// as `real` and integers as `long`. Each function that computes a stage leaves its result there, and ends
// with a barrier.
#pragma once

#include "common/storage.cl"

PARAMETER(GROUP);
PARAMETER(LOCAL_REALS);      // How many constants are copied to local memory: all or none.
PARAMETER(LOCAL_BAD_INDEX);  // Whether the flag for a bad index is the work-group's own.

#define ITEM (GROUP == 1 ? 0u : (uint)get_local_id(0))
#define FOR_OWN(i, first, end) for (uint i = (first) + ITEM; i < (end); i += GROUP)

typedef uint __attribute__((may_alias)) word;

// Columns from x up to y.
typedef uint2 Columns;

// A bias is needed at the very end of a layer, when there is nothing left to hide a trip to global memory.
#if LOCAL_REALS
typedef local real* RealPool;
#else
typedef global const real* RealPool;
#endif

typedef struct {
  local word* words;
  local real* shared;  // A place for each work-item.
  global const storage* weights;
  RealPool reals;
  // Most networks look nothing up, and have neither of these: each argument makes a launch dearer.
  global const long* integers;
#if LOCAL_BAD_INDEX
  local int* bad_index;
#else
  global int* bad_index;
#endif
} Row;

#define BAD_INDEX atomic_or(row->bad_index, 1)

INLINE local real* reals_at(const Row* row, uint place) { return (local real*)(row->words + place); }
INLINE local long* integers_at(const Row* row, uint place) { return (local long*)(row->words + place); }

INLINE void group_barrier(void) {
  // A CPU's compiler takes seconds over barriers, even those of a lone work-item.
#if GROUP > 1
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// A barrier must follow before the constants are used.
INLINE void fetch_reals(const Row* row, global const real* from) {
#if LOCAL_REALS
  UNROLLED (step, DIVIDE_UP(LOCAL_REALS / 4, GROUP)) {
    const uint four = min(step * GROUP + ITEM, (uint)LOCAL_REALS / 4 - 1);
    const real4 fetched = ((global const real4*)from)[four];
    if (step * GROUP + ITEM == four) ((local real4*)row->reals)[four] = fetched;
  }
#endif
}
