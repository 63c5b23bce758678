// The matrix interface on any instruction of instruction.cl, a sub-group to a team. The host includes the
// vendor's file first. A work-group's consecutive work-items are taken to be a sub-group's lanes.

#include "fused/tile.cl"
#include "matrix/emulated.cl"

#define LANE (ITEM % LANES)
#define TEAM_DISTANCE LANES
#define TEAMS (GROUP / LANES)
#define STRIP_COLUMNS 16
#define STRIP_BLOCKS (STRIP_COLUMNS / BLOCK_COLUMNS)
#define ITEM_COLUMNS (STRIP_BLOCKS * LANE_COLUMNS)
#define ITEM_ROWS (TILE_ROWS / BLOCK_ROWS * LANE_ROWS)

// The emulation keeps a block's address where the hardware has its numbers.
#if EMULATED
typedef global const storage* HeldBlock;
#define HOLD(block) (block)
#define MULTIPLY(held, inputs, sums) emulate(LANE, held, inputs, PITCH, sums)
#else
typedef Left HeldBlock;
#define HOLD(block) left_of(LANE, block)
#define MULTIPLY(held, inputs, sums) instruction(held, right_of(LANE, inputs, PITCH), sums)
#endif

typedef struct {
  HeldBlock blocks[STRIP_BLOCKS];
} Step;

#include "matrix/plain_operands.cl"

INLINE uint item_column(void) { return lane_column(LANE); }
INLINE uint item_row(void) { return lane_row(LANE); }
INLINE int row_offset(int r) { return r / LANE_ROWS * BLOCK_ROWS + r % LANE_ROWS; }

INLINE real4 sums_of_row(const real* sums, int r) {
  const real* row = sums + r * ITEM_COLUMNS;
  return RUN_COLUMNS == 2 ? (real4)(row[0], row[1], 0, 0) : (real4)(row[0], row[1], row[2], row[3]);
}

INLINE Step fetch_step(Dense layer, uint strip, uint step) {
  Step weights;
  UNROLLED (i, STRIP_BLOCKS) {
    const uint block = min(strip * STRIP_BLOCKS + i, (uint)DIVIDE_UP(layer.columns, BLOCK_COLUMNS) - 1);
    weights.blocks[i] = HOLD(layer.weights + (block * steps_of(layer) + step) * (BLOCK_COLUMNS * STEP_DEPTH));
  }
  return weights;
}

// `sums` starts at the block's first row and column.
INLINE void add_block(real* sums, HeldBlock weights, local const uint4* inputs) {
  LaneResults results;
  UNROLLED (e, LANE_RESULTS) results.each[e] = sums[e % LANE_ROWS * ITEM_COLUMNS + e / LANE_ROWS];
  results.all = MULTIPLY(weights, inputs, results.all);
  UNROLLED (e, LANE_RESULTS) sums[e % LANE_ROWS * ITEM_COLUMNS + e / LANE_ROWS] = results.each[e];
}

INLINE void multiply(Tile tile, Dense layer, Value operand, uint first, int steps, const Weights* weights,
                     real sums[MOST_STRIPS][ITEM_SUMS]) {
  UNROLLED_UP_TO (step, steps, AHEAD) {
    if (!has_step(layer, first + step)) continue;
    local const uint4* inputs =
        tile.memory +
        ((operand.place + (first + step) * (STEP_DEPTH / PACKET)) * PITCH + tap_shift(layer, first + step));
    UNROLLED (block, TILE_ROWS / BLOCK_ROWS)
      UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS)
        UNROLLED (i, STRIP_BLOCKS)
          add_block(sums[strip] + block * LANE_ROWS * ITEM_COLUMNS + i * LANE_COLUMNS,
                    weights->steps[step][strip].blocks[i], inputs + block * BLOCK_ROWS);
  }
}
