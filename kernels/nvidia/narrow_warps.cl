// The products of narrow.cl, by single warps.

#include "nvidia/narrow_inputs.cl"

#define TEAM_WARPS 1
#define LOCAL_WEIGHTS ALL_WEIGHTS

INLINE void keep_weights(local uint4* to, uint4 weights) { *to = weights; }
INLINE void publish_weights(void) {}

INLINE void multiply(int depth, int columns, local const uint4* w, Block values[WARP_ROWS][MOST_INPUTS],
                     Sums sums[WARP_ROWS][MOST_OUTPUTS]) {
  UNROLLED (r, WARP_ROWS)
    UNROLLED (c, BLOCKS(columns)) sums[r][c] = zero_sums();
  UNROLLED (k, BLOCKS(depth)) {
    Factor inputs[WARP_ROWS];
    UNROLLED (r, WARP_ROWS) inputs[r] = factor_of(values[r][k], false);
    UNROLLED (c, BLOCKS(columns)) {
      const Factor weights = factor_of(READ_BLOCK(w + (c * BLOCKS(depth) + k) * BLOCK_SIZE), true);
      UNROLLED (r, WARP_ROWS) add_product(&sums[r][c], inputs[r], weights);
    }
  }
}

#include "nvidia/narrow.cl"
