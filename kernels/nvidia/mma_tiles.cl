// Large tiles on the tensor cores. While a slab is multiplied, the next STAGES - 1 are on their way.

#include "nvidia/warp_sums.cl"

#define LOCAL_SIZE (STAGES * (X_SLAB + W_SLAB))

INLINE void multiply_block(local const uint4* slab, int block, WarpSums sums) {
  local const uint4* own_weights = slab + X_SLAB + column_warp() * WARP_COLUMNS * 128 + block * BLOCK_SIZE;
  Factor weights[WARP_COLUMNS];
  UNROLLED (c, WARP_COLUMNS) weights[c] = factor_of(READ_BLOCK(own_weights + c * 128), true);
  UNROLLED (r, WARP_ROWS) {
    const Factor inputs = factor_of(read_inputs(slab, warp_row(r), block), false);
    UNROLLED (c, WARP_COLUMNS) add_product(&sums[r][c], inputs, weights[c]);
  }
}

INLINE void multiply(Tile tile, Slab* slabs, WarpSums sums) {
  UNROLLED (slab, STAGES - 1) request_slab(slabs, tile, slab);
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
}

#include "nvidia/large_tile.cl"
