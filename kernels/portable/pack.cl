// Puts weights into other layouts and types, for several buffers at once.

#include "common/storage.cl"

#define BUFFERS 8
#define PADDING 0
#define IN_ORDER 0

// A work-group's share: `count` elements of `bytes` each, from number `to` on. Each comes from the weight
// that its entry of the table names, counting from 1 at `from`; the entries start at `sources`. `tf32_factor`
// is 0 for weights that stay as they are.
typedef struct {
  uint count, bytes, to, from, sources;
  float tf32_factor;
} Task;

// As tf32_weight in parameters/fragments.hpp.
INLINE float to_tf32(float weight) {
  return as_float(isnan(weight) ? 0x7fc00000u : (as_uint(weight) + 0x1000u) & 0xffffe000u);
}

// A table starts with its tasks.
INLINE void run_task(uint index, global const uint* table, global const real* weights, global uint* to) {
  const Task task = ((global const Task*)table)[index];
  for (uint i = get_local_id(0); i < task.count; i += get_local_size(0)) {
    const uint source = task.sources == IN_ORDER ? i + 1 : table[task.sources + i];
    const real weight = source == PADDING ? 0 : weights[(size_t)task.from + source - 1];
    if (task.bytes == 2) vstore_half((float)weight, task.to + i, (global half*)to);
    if (task.bytes == 4)
      ((global float*)to)[task.to + i] =
          task.tf32_factor == 0 ? (float)weight : to_tf32((float)weight * task.tf32_factor);
#ifdef cl_khr_fp64
    if (task.bytes == 8) ((global double*)to)[task.to + i] = weight;
#endif
  }
}

#define TARGET(i) uint tasks##i, global const uint *table##i, global uint *to##i

kernel void pack_weights(global const real* weights, TARGET(0), TARGET(1), TARGET(2), TARGET(3), TARGET(4),
                         TARGET(5), TARGET(6), TARGET(7)) {
  const uint tasks[BUFFERS] = {tasks0, tasks1, tasks2, tasks3, tasks4, tasks5, tasks6, tasks7};
  global const uint* const tables[BUFFERS] = {table0, table1, table2, table3, table4, table5, table6, table7};
  global uint* const buffers[BUFFERS] = {to0, to1, to2, to3, to4, to5, to6, to7};
  uint index = get_group_id(0);
  int target = 0;
  UNROLLED (i, BUFFERS - 1) {
    if (target == i && index >= tasks[i]) {
      index -= tasks[i];
      ++target;
    }
  }
  run_task(index, tables[target], weights, buffers[target]);
}
