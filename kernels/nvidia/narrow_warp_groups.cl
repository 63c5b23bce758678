// The products of narrow.cl, by Hopper's warp groups. Weights are split once, on their way to local memory.

#include "nvidia/narrow_inputs.cl"
#include "nvidia/warp_group.cl"

#define TEAM_WARPS 4
#define LOCAL_WEIGHTS ((SPLIT ? 2 : 1) * ALL_WEIGHTS)

INLINE void keep_weights(local uint4* to, uint4 weights) {
  *to = weights;
  if (SPLIT) to[ALL_WEIGHTS] = split_rests(weights, true);
}

INLINE void publish_weights(void) { publish_to_products(); }

INLINE void multiply(int depth, int columns, local const uint4* w, Block values[WARP_ROWS][MOST_INPUTS],
                     Sums sums[WARP_ROWS][MOST_OUTPUTS]) {
  Factor inputs[WARP_ROWS][MOST_INPUTS];
  float flat[WARP_ROWS][MOST_OUTPUTS * 8];
  UNROLLED (r, WARP_ROWS)
    UNROLLED (k, BLOCKS(depth)) inputs[r][k] = pinned_inputs(values[r][k]);
  begin_products();
  UNROLLED (r, WARP_ROWS)
    start_products(flat[r], BLOCKS(columns), inputs[r], BLOCKS(depth), w, w + ALL_WEIGHTS);
  end_products();
  AWAIT_PRODUCTS(0);
  UNROLLED (r, WARP_ROWS) {
    pin_sums(flat[r], BLOCKS(columns));
    UNROLLED (c, BLOCKS(columns)) sums[r][c] = sums_of_block(flat[r], c);
  }
}

#include "nvidia/narrow.cl"
