// Puts weights into other layouts and types, for several buffers at once.

#include "portable/packed_weight.cl"

#define BUFFERS 8
#define BATCH 8  // Loads that a work-item has on their way at once.
#define PADDING 0
#define IN_ORDER 0

// A work-group's share: `count` elements of `bytes` each, from number `to` on. Each comes from the weight
// that its entry of the table names, counting from 1 at `from`; the entries start at `sources`.
typedef struct {
  uint count, bytes, to, from, sources;
  float tf32_factor;
} Task;

// A table starts with its tasks.
INLINE void run_task(uint index, global const uint* table, global const real* weights, global uint* to) {
  const Task task = ((global const Task*)table)[index];
  for (uint first = get_local_id(0); first < task.count; first += BATCH * get_local_size(0)) {
    real batch[BATCH];
    UNROLLED (j, BATCH) {
      const uint i = min(first + j * (uint)get_local_size(0), task.count - 1);
      const uint source = task.sources == IN_ORDER ? i + 1 : table[task.sources + i];
      batch[j] = source == PADDING ? 0 : weights[(size_t)task.from + source - 1];
    }
    UNROLLED (j, BATCH) {
      const uint i = first + j * get_local_size(0);
      if (i < task.count) store_weight(to, task.to + i, task.bytes, task.tf32_factor, batch[j]);
    }
  }
}

#define TARGET(i) uint tasks##i, global const uint *table##i, global uint *to##i

kernel void pack_weights(global const real* weights, TARGET(0), TARGET(1), TARGET(2), TARGET(3), TARGET(4),
                         TARGET(5), TARGET(6), TARGET(7)) {
  const uint tasks[BUFFERS] = {tasks0, tasks1, tasks2, tasks3, tasks4, tasks5, tasks6, tasks7};
  global const uint* const tables[BUFFERS] = {table0, table1, table2, table3, table4, table5, table6, table7};
  global uint* const buffers[BUFFERS] = {to0, to1, to2, to3, to4, to5, to6, to7};
  uint index = get_group_id(0);
  uint count = tasks0;
  global const uint* table = table0;
  global uint* to = to0;
  UNROLLED (i, BUFFERS - 1) {
    if (index < count) continue;
    index -= count;
    count = tasks[i + 1];
    table = tables[i + 1];
    to = buffers[i + 1];
  }
  run_task(index, table, weights, to);
}
