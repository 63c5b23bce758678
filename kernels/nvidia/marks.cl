// How a work-group tells others that its results are in global memory: it brings a mark to a value that no
// earlier launch left there, so marks need no clearing. That value is the launch's stamp or, where thousands
// of work-groups share a mark, their count over all launches. docs/architecture.md says why there are tagged
// words too.
#pragma once

#include "common/prelude.cl"

PARAMETER(GROUP);
PARAMETER(PATIENCE);  // Looks at a mark, until a work-group stops waiting.

// The whole work-group calls these two.
INLINE void set_mark(global ulong* mark, ulong stamp) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(mark), "l"(stamp) : "memory");
}

INLINE void count_in_mark(global ulong* mark) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) asm volatile("red.release.gpu.global.add.u64 [%0], 1;" ::"l"(mark) : "memory");
}

// Looks by hundreds of work-groups at a mark that `is_counted` would hold up those that count.
INLINE bool wait_for_mark(global const ulong* mark, ulong wanted, bool is_counted) {
#pragma unroll 1
  for (uint look = 0; look < PATIENCE; ++look) {
    ulong seen;
    asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(seen) : "l"(mark) : "memory");
    if (seen == wanted) return true;
    if (is_counted) asm volatile("nanosleep.u32 400;");
  }
  return false;
}

// The whole work-group calls it, and gets one answer.
INLINE bool wait_for_marks(global const ulong* marks, uint count, ulong stamp) {
  int all_set = true;
  for (uint i = get_local_id(0); i < count && all_set; i += GROUP)
    all_set = wait_for_mark(marks + i, stamp, false);
  asm volatile(
      "{ .reg .pred set; setp.ne.b32 set, %0, 0; barrier.red.and.pred set, 0, set; selp.b32 %0, 1, 0, set; }"
      : "+r"(all_set)::"memory");
  return all_set;
}
