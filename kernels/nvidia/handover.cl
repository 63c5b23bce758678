// Several layers in one launch. A work-group computes one tile of TILE_WIDTH columns of one layer, once the
// layer before is finished. It draws a ticket to learn which, and tickets go layer by layer, so it only ever
// waits for work-groups that have started. If that still takes more than PATIENCE looks, it computes the
// earlier layers itself.
//
// Layers hand over through `between`, whose rows hold BETWEEN_STRIDE elements: each result, padded to a
// multiple of 16. `counters` starts as zeros, and each kernel lays it out in its own way.

#define HANDOVER_PARAMETERS \
  CHAIN_PARAMETERS, global storage *between, ulong between_offset, global uint *counters
#define TILES(columns) DIVIDE_UP(columns, TILE_WIDTH)

typedef struct {
  int layer;
  uint row_tile;
  uint column_tile;
  uint tiles_before;  // In the layer before, for the same rows.
} Task;

INLINE Task task_of(uint ticket, uint row_tiles) {
  Task task = {-1, 0, 0, 0};
#define LOOK_IN_LAYER(index, depth, columns, first)                                       \
  if (task.layer < 0 && ticket < row_tiles * TILES(columns)) {                            \
    task = (Task){index, ticket / TILES(columns), ticket % TILES(columns), TILES(depth)}; \
  }                                                                                       \
  ticket -= row_tiles * TILES(columns);
  FOR_EACH_LAYER(LOOK_IN_LAYER)
  return task;
}

// Counts a tile as finished. One work-item calls it, after a barrier.
INLINE void announce(global uint* finished) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(finished) : "memory");
}

// `pause` is in nanoseconds: looks by hundreds of work-groups would hold up those that announce.
INLINE bool wait_until(global uint* finished, uint wanted, uint pause) {
#pragma unroll 1
  for (uint look = 0; look < PATIENCE; ++look) {
    uint count;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(finished) : "memory");
    if (count == wanted) return true;
    if (pause > 0) asm volatile("nanosleep.u32 %0;" ::"r"(pause));
  }
  return false;
}

// For FOR_EACH_LAYER: calls the kernel's RUN_TILE on the tile of `task`, and with `is_late` first on all
// tiles of the earlier layers. `from` starts as the kernel's input.
#define RUN_OWN_TILES(index, depth, columns, first)                                                        \
  if (index == task.layer || (index < task.layer && is_late)) {                                            \
    const uint end = index == task.layer ? task.column_tile + 1 : TILES(columns);                          \
    _Pragma("unroll 1") for (uint tile = index == task.layer ? task.column_tile : 0; tile < end; ++tile) { \
      RUN_TILE(index, depth, columns, w + first, tile, from,                                               \
               (index + 1 == LAYERS ? y + y_offset : between));                                            \
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                                                 \
    }                                                                                                      \
  }                                                                                                        \
  from = between;                                                                                          \
  between += ROUND_UP(columns, 16);
