// Several layers in one launch. A work-group computes one tile of one layer, once the layer before is
// finished for its rows. Tasks are numbered layer by layer, so one waits only for earlier ones. If its
// patience runs out, the work-group computes the earlier layers itself. Layers hand over their results
// through `between`.
#pragma once

#include "nvidia/chain_parameters.cl"

PARAMETER(TILE_WIDTH);      // Columns for each work-group.
PARAMETER(BETWEEN_STRIDE);  // Elements from one row of `between` to the next.
PARAMETER(BETWEEN_STEP);    // Each layer's results there are padded to a multiple of this.

#define HANDOVER_PARAMETERS CHAIN_PARAMETERS, global storage *between, ulong between_offset
#define TILES(columns) DIVIDE_UP(columns, TILE_WIDTH)

typedef struct {
  int layer;
  uint row_tile;
  uint column_tile;
  uint tiles_before;   // In the layer before, for the same rows.
  uint earlier_tiles;  // In all earlier layers, for the same rows.
} Task;

INLINE Task task_of(uint number, uint row_tiles) {
  Task task = {0};
  uint earlier = 0;
#define LOOK_IN_LAYER(index, depth, columns, first)                                            \
  if (number >= earlier * row_tiles) {                                                         \
    const uint tile = number - earlier * row_tiles;                                            \
    task = (Task){index, tile / TILES(columns), tile % TILES(columns), TILES(depth), earlier}; \
  }                                                                                            \
  earlier += TILES(columns);
  FOR_EACH_LAYER(LOOK_IN_LAYER)
  return task;
}

// These two are for FOR_EACH_LAYER, and call the kernel's RUN_TILE(layer, depth, columns, weights, tile,
// from, to). `from` starts as the kernel's input, and `to` as `between`.
#define NEXT_LAYER(columns) \
  from = to;                \
  to += ROUND_UP(columns, BETWEEN_STEP);

#define RUN_EARLIER_TILES(index, depth, columns, first)                      \
  if (index + 1 < LAYERS && index < task.layer) {                            \
    _Pragma("unroll 1") for (uint tile = 0; tile < TILES(columns); ++tile) { \
      RUN_TILE(index, depth, columns, WEIGHTS + first, tile, from, to);      \
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                   \
    }                                                                        \
  }                                                                          \
  NEXT_LAYER(columns)

#define RUN_OWN_TILE(index, depth, columns, first)                           \
  if (index == task.layer) {                                                 \
    RUN_TILE(index, depth, columns, WEIGHTS + first, task.column_tile, from, \
             (index + 1 == LAYERS ? y + y_offset : to));                     \
  }                                                                          \
  NEXT_LAYER(columns)

// Calls one of the two for each layer. They are apart because a loop would slow the usual case down.
#define RUN_LAYERS(RUN)                            \
  {                                                \
    global const storage* from = x + x_offset;     \
    global storage* to = between + between_offset; \
    FOR_EACH_LAYER(RUN)                            \
  }
