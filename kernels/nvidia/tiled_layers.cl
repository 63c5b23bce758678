// The kernel for one layer or several, in tiles. A strategy's file defines `run_tile`, and ends with this
// one.

#include "nvidia/marks.cl"
#include "nvidia/tile.cl"

PARAMETER(LOCAL_SIZE);  // The uint4 of local memory that `run_tile` takes.
PARAMETER(FIRST_MARK);  // Where the marks start in a row of `between`.

INLINE void run_tile(Tile tile, local uint4* memory, EPILOGUE_PARAMETERS);

#define RUN_TILE(layer, depth, columns, w, tile, from, to)                                                   \
  run_tile((Tile){layer, depth, columns, TILE_BLOCKS(columns), from, w, to, rows, task.row_tile * TILE_ROWS, \
                  (tile)*TILE_BLOCKS(columns), input_slices(EPILOGUE_ARGUMENTS), exchange},                  \
           memory, EPILOGUE_ARGUMENTS)

#if LAYERS == 1 && NORM == NO_NORM

KERNEL(GROUP) tiled_layers(CHAIN_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(1024)));
  const Task task = task_of(get_group_id(0), 1);
  const Exchange exchange = {0};
  RUN_TILE(0, DEPTH, COLUMNS, WEIGHTS, task.column_tile, x + x_offset, y + y_offset);
}

#else

#if NORM_OPERAND_STRIDE
#define NORM_PARAMETERS , global storage *norm_operand, ulong norm_operand_offset
#define NORM_OPERAND (norm_operand + norm_operand_offset)
#else
#define NORM_PARAMETERS
#define NORM_OPERAND 0
#endif

// See handover.cl. In `between`, the first row of each tile of rows has a mark for each of its tiles.
// Work-groups start in the order of their numbers. Nothing promises that, and only the speed depends on it.
KERNEL(GROUP) tiled_layers(HANDOVER_PARAMETERS, ulong stamp NORM_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(1024)));
  const Task task = task_of(get_group_id(0), DIVIDE_UP(rows, TILE_ROWS));
  global storage* first_row = between + between_offset + task.row_tile * TILE_ROWS * BETWEEN_STRIDE;
  global ulong* marks = (global ulong*)(first_row + FIRST_MARK) + task.earlier_tiles;
  const Exchange exchange = {between + between_offset, marks, stamp, NORM_OPERAND};
  if (task.layer > 0 && !wait_for_marks(marks - task.tiles_before, task.tiles_before, stamp))
    RUN_LAYERS(RUN_EARLIER_TILES)
  RUN_LAYERS(RUN_OWN_TILE)
  if (task.layer + 1 < LAYERS) set_mark(marks + task.column_tile, stamp);
}

#endif
