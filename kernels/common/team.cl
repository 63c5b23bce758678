// Combining one value from each member of a team: `size` consecutive work-items, a power of two that divides
// the work-group. Every work-item of the group must make the same calls.
#pragma once

#include "common/storage.cl"

// Only the build options that bring sub-group functions define it.
#ifndef SUB_GROUPS
#define SUB_GROUPS 0
#endif

#if SUB_GROUPS
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
// Drivers choose which work-items share a sub-group, so number them by sub-group.
INLINE uint item_index(void) {
  return get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id();
}
#else
INLINE uint item_index(void) { return get_local_id(0); }
#endif

// Leaves each team's `count` sums in its first member's `sums`. `shared` has `count` places for each
// work-item.
INLINE void add_across_team(real* sums, int count, uint size, local real* shared) {
  if (size == 1) return;
  uint added = 1;
#if SUB_GROUPS
  if (size % get_max_sub_group_size() == 0) {
    added = get_max_sub_group_size();
    UNROLLED (i, count) sums[i] = sub_group_reduce_add(sums[i]);
  }
#endif
  const uint group_size = get_local_size(0);
  shared += item_index();
  for (uint distance = size / 2; distance >= added; distance /= 2) {
    if (item_index() % size / distance == 1) {
      UNROLLED (i, count) shared[i * group_size] = sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // Each step writes places that no other step touches, so it needs no second barrier.
    if (item_index() % size < distance) {
      UNROLLED (i, count) sums[i] += shared[i * group_size + distance];
    }
  }
}
