// As kernel.cl, for too few rows to fill the device: several work-groups take each tile. They share the
// columns of its large layers and exchange the results through global memory; the rest is cheaper to repeat.
// One that waits in vain starts again, and does everything alone.

#include "fused/copies.cl"
#include "fused/dense.cl"
#include "fused/runs.cl"
#include "nvidia/marks.cl"

PARAMETER(SHARES);          // Work-groups for each tile.
PARAMETER(BETWEEN_STRIDE);  // Elements from one row of `between` to the next.
PARAMETER(FIRST_MARK);      // Where the marks start there, in the first row of each tile.
#if !defined(TILE_PARAMETERS) || !defined(TILE_ARGUMENTS)
#error "TILE_PARAMETERS and TILE_ARGUMENTS, the weights and the tensors of the stages, are needed"
#endif

// Stores this work-group's columns of a layer's result.
INLINE void store_share(Tile tile, Dense layer, Value value, global storage* to, int stride) {
  const uint count = DIVIDE_UP(DIVIDE_UP(layer.columns, STRIP_COLUMNS), SHARES) * STRIP_COLUMNS;
#pragma unroll 1
  for (uint share = tile.alone ? 0 : tile.share; share < (tile.alone ? SHARES : tile.share + 1); ++share)
    store_columns(tile, value, share * count, count, to, stride);
}

// Completes a value of which each work-group has stored its share. Returns false if the wait ran out.
INLINE bool gather(int stage, Tile tile, Value value, global const storage* from, int stride,
                   global storage* between, ulong stamp) {
  global ulong* marks =
      (global ulong*)(between + tile.first_row * BETWEEN_STRIDE + FIRST_MARK) + stage * SHARES;
  set_mark(marks + tile.share, stamp);
  if (tile.alone) return true;
  if (!wait_for_marks(marks, SHARES, stamp)) return false;
  load_value(tile, value, from, stride, 1);
  end_stage();
  return true;
}

#include "generated/stages.cl"

KERNEL(GROUP) fused_tile(uint rows, TILE_PARAMETERS, EPILOGUE_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(128)));
  Tile tile = {.memory = memory,
               .reals = fetch_reals(memory + PACKETS * PITCH, reals),
               .first_row = get_group_id(0) / SHARES * TILE_ROWS,
               .rows = rows,
               .share = get_group_id(0) % SHARES};
#pragma unroll 1
  while (!run_stages(tile, TILE_ARGUMENTS, EPILOGUE_ARGUMENTS)) tile.alone = true;
}
