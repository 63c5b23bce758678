// `run_tile` for the strategies that multiply slabs.

#include "nvidia/tile_norm.cl"

INLINE void run_tile(Tile tile, local uint4* memory, EPILOGUE_PARAMETERS) {
  WarpSums sums;
  if (has_norm(tile)) {
    multiply_and_normalise(tile, (Slab*)memory, sums, EPILOGUE_ARGUMENTS);
  } else {
    multiply(tile, (Slab*)memory, sums);
  }
  if (stages_results(tile)) barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED (r, WARP_ROWS) {
    store_tile_blocks(tile, sums[r], warp_blocks(tile), warp_row(r), warp_block(tile), (local Four*)memory,
                      EPILOGUE_ARGUMENTS);
  }
}

#include "nvidia/tiled_layers.cl"
