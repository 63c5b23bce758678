// The matrix interface in plain multiply-adds. A team is the work-items that share a strip of four columns;
// neighbouring work-items are of different teams, so their loads of weights coalesce. Weights are
// [k][column], padded to fours both ways.

#include "fused/tile.cl"

#define TEAMS (GROUP / (TILE_ROWS / ITEM_ROWS))
#define TEAM_DISTANCE 1
#define STRIP_COLUMNS 4
#define ITEM_COLUMNS 4

typedef struct {
  real4 lines[4];
} Step;

#include "matrix/plain_operands.cl"

INLINE uint item_column(void) { return 0; }
INLINE uint item_row(void) { return ITEM / TEAMS; }
INLINE int row_offset(int r) { return r * (TILE_ROWS / ITEM_ROWS); }
INLINE real4 sums_of_row(const real* sums, int r) {
  return (real4)(sums[4 * r], sums[4 * r + 1], sums[4 * r + 2], sums[4 * r + 3]);
}

INLINE Step fetch_step(Dense layer, uint strip, uint step) {
  const uint strips = DIVIDE_UP(layer.columns, 4);
  Step weights;
  UNROLLED (k, 4)
    weights.lines[k] = load_aligned(layer.weights + ((step * 4 + k) * strips + min(strip, strips - 1)) * 4);
  return weights;
}

INLINE void multiply(Tile tile, Dense layer, Value operand, uint first, int steps, const Weights* weights,
                     real sums[MOST_STRIPS][ITEM_SUMS]) {
  const uint start = (operand.place + first * (4 / PACKET)) * PITCH + item_row();
  UNROLLED_UP_TO (step, steps, AHEAD) {
    if (!has_step(layer, first + step)) continue;
    // The steps of a plain layer are a constant apart.
    const int plain_packets = layer.tap_steps == 0 ? step * (4 / PACKET) : 0;
    const Tile own = from_row(
        tile, start + (step * (4 / PACKET) - plain_packets) * PITCH + tap_shift(layer, first + step));
    UNROLLED (r, ITEM_ROWS) {
      const real4 inputs = kept_four(own, plain_packets, row_offset(r), 0);
      UNROLLED (k, 4)
        UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS)
          UNROLLED (c, 4)
            sums[strip][4 * r + c] += lane_of(inputs, k) * lane_of(weights->steps[step][strip].lines[k], c);
    }
  }
}
