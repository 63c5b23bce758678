// Large tiles on the tensor cores. While a slab is multiplied, the next STAGES - 1 are on their way.

#include "nvidia/slabs.cl"

PARAMETER(ROW_WARPS);  // Warps along a tile's rows; the rest lie along its columns.
PARAMETER(WARP_ROWS);  // A warp's part of the tile, in blocks.
PARAMETER(WARP_COLUMNS);

#define LOCAL_SIZE (STAGES * (X_SLAB + W_SLAB))

INLINE void multiply_block(local const uint4* slab, int block, Sums sums[WARP_ROWS][WARP_COLUMNS]) {
  local const uint4* own_weights = slab + X_SLAB + WARP / ROW_WARPS * WARP_COLUMNS * 128 + block * BLOCK_SIZE;
  Factor weights[WARP_COLUMNS];
  UNROLLED (c, WARP_COLUMNS) weights[c] = factor_of(READ_BLOCK(own_weights + c * 128), true);
  UNROLLED (r, WARP_ROWS) {
    const Factor inputs = factor_of(read_inputs(slab, (WARP % ROW_WARPS * WARP_ROWS + r) * 16, block), false);
    UNROLLED (c, WARP_COLUMNS) add_product(&sums[r][c], inputs, weights[c]);
  }
}

INLINE void run_tile(Tile tile, local uint4* memory, EPILOGUE_PARAMETERS) {
  Slab* slabs = (Slab*)memory;
  UNROLLED (slab, STAGES - 1) request_slab(slabs, tile, slab);
  Sums sums[WARP_ROWS][WARP_COLUMNS];
  UNROLLED (r, WARP_ROWS)
    UNROLLED (c, WARP_COLUMNS) sums[r][c] = zero_sums();

#pragma unroll 1
  for (uint slab = 0; slab < slab_count(tile); ++slab) {
    AWAIT_SLAB(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    // The tensor cores get work before the copies take the warp's attention.
    multiply_block(slabs[slab % STAGES], 0, sums);
    request_slab(slabs, tile, slab + STAGES - 1);
    UNROLLED (block, SLAB_BLOCKS - 1) multiply_block(slabs[slab % STAGES], block + 1, sums);
  }

  if (stages_results(tile)) barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED (r, WARP_ROWS) {
    store_tile_blocks(tile, sums[r], WARP_COLUMNS, (WARP % ROW_WARPS * WARP_ROWS + r) * 16,
                      WARP / ROW_WARPS * WARP_COLUMNS, (local Four*)memory, EPILOGUE_ARGUMENTS);
  }
}

#include "nvidia/tiled_layers.cl"
