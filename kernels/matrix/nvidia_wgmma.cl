// The matrix interface on Hopper's tensor cores, a warp group to a team. While one team waits for its
// products, another starts its own.

#define TEAM_WARPS 4
#include "matrix/nvidia.cl"
#include "nvidia/warp_group.cl"

INLINE ulong step_descriptor(Tile tile, Dense layer, int place, uint step) {
  return descriptor(tile.memory, 16 * PITCH, 128, 0) + (place + 2 * step) * PITCH + tap_shift(layer, step);
}

INLINE void multiply(Tile tile, Dense layer, Value operand, uint first, int steps, const Weights* weights,
                     real sums[MOST_STRIPS][ITEM_SUMS]) {
  const int blocks = TILE_ROWS / 16;
#if SPLIT
  UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) {
    // Split sums start from zero, and take the small terms first: see add_eight_columns in blocks.cl.
    float part[ITEM_SUMS];
    uint4 rests[AHEAD];
    UNROLLED_UP_TO (step, steps, AHEAD) rests[step] = pinned(split_rests(weights->steps[step][strip], true));
    begin_products();
    UNROLLED_UP_TO (step, steps, AHEAD)
      wgmma_rest(blocks, part, rests[step], step_descriptor(tile, layer, operand.rest, first + step),
                 step > 0);
    UNROLLED_UP_TO (step, steps, AHEAD)
      wgmma(blocks, part, weights->steps[step][strip],
            step_descriptor(tile, layer, operand.place, first + step), true);
    end_products();
    AWAIT_PRODUCTS(0);
    pin_sums(part, blocks);
    UNROLLED (i, ITEM_SUMS) sums[strip][i] += part[i];
  }
#else
  UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) pin_sums(sums[strip], blocks);
  begin_products();
  UNROLLED_UP_TO (step, steps, AHEAD)
    UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS)
      wgmma(blocks, sums[strip], weights->steps[step][strip],
            step_descriptor(tile, layer, operand.place, first + step), true);
  end_products();
  AWAIT_PRODUCTS(0);
  UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) pin_sums(sums[strip], blocks);
#endif
}

INLINE void publish_operands(void) { publish_to_products(); }
