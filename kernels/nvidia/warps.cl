// What every kernel for NVIDIA's GPUs knows of its warps.
#pragma once

#include "common/storage.cl"

#define LANE ((uint)get_local_id(0) % 32)
#define WARP ((uint)get_local_id(0) / 32)
#define LOCAL_ADDRESS(pointer) ((uint)(size_t)(pointer))

// Orders a warp's own use of local memory.
INLINE void sync_warp(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

// The value of the lane whose number differs in the bits of `distance`.
INLINE float other_lane(float value, int distance) {
  float other;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(value), "r"(distance));
  return other;
}

INLINE float warp_sum(float value) {
  UNROLLED (step, 5) value += other_lane(value, 16 >> step);
  return value;
}

// A stored number's bits.
#if STORAGE_BITS == 16
typedef ushort Element;
#else
typedef uint Element;
#endif
