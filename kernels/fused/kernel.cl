// A run of stages in one launch, with a work-group for each tile of rows. The host includes a file of
// matrix/ first, and writes `run_stages`: the calls of the stages, in order.

#include "fused/copies.cl"
#include "fused/dense.cl"
#include "fused/runs.cl"

PARAMETER(WEIGHT_GROUPS);  // Each takes a work-group for every tile.
#if !defined(TILE_PARAMETERS) || !defined(TILE_ARGUMENTS)
#error "TILE_PARAMETERS and TILE_ARGUMENTS, the weights and the tensors of the stages, are needed"
#endif

#include "generated/stages.cl"

KERNEL(GROUP) fused_tile(uint rows, TILE_PARAMETERS, EPILOGUE_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(128)));
  const Tile tile = {.memory = memory,
                     .reals = fetch_reals(memory + PACKETS * PITCH, reals),
                     .first_row = get_group_id(0) / WEIGHT_GROUPS * BATCH_ROWS,
                     .rows = rows,
                     .alone = true,
                     .group = get_group_id(0) % WEIGHT_GROUPS};
  run_stages(tile, TILE_ARGUMENTS, EPILOGUE_ARGUMENTS);
}
