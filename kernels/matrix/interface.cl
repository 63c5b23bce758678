// What a tile asks of a matrix unit. portable.cl, lanes.cl, nvidia_mma.cl and nvidia_wgmma.cl provide it.
//
// A team of work-items multiplies all the rows of the tile by a strip of columns, one step of depth after the
// other. The rows come from local memory, and the weights straight from global memory into registers. So
// teams never wait for each other within a layer, and a tile can have any number of rows.
#pragma once

#include "fused/tile.cl"

PARAMETER(AHEAD);        // Steps of weights that a team fetches at once.
PARAMETER(MOST_STRIPS);  // Strips that it multiplies at once.

// The unit defines these before it includes this file.
PARAMETER(TEAMS);          // In a work-group.
PARAMETER(TEAM_DISTANCE);  // In work-items, from one of a team to its counterpart in the next.
PARAMETER(STRIP_COLUMNS);
PARAMETER(ITEM_COLUMNS);  // A work-item's sums of one strip are this many consecutive columns,
PARAMETER(ITEM_ROWS);     // in this many rows.
PARAMETER(Step);          // The type of a work-item's weights for one step of one strip.

#define TEAM (ITEM / TEAM_DISTANCE % TEAMS)
#define ITEM_SUMS (ITEM_ROWS * ITEM_COLUMNS)
// Those columns are finished in runs of at most four.
#define ITEM_RUNS DIVIDE_UP(ITEM_COLUMNS, 4)
#define RUN_COLUMNS (ITEM_COLUMNS / ITEM_RUNS)

typedef struct {
  global const storage* weights;
  int depth, columns;
  int strips;   // For each team at once.
  int split_k;  // Teams that share each sum. They add up at the place `scratch`.
  int scratch;
  int shares;     // Work-groups that share the columns.
  bool in_place;  // Whether the result or the scratch takes the operand's place.
  // A convolution goes on `tap_rows` further down after each `tap_steps` of depth. They are 0 in other
  // layers.
  int tap_steps, tap_rows;
} Dense;

// In packets, how far a step's inputs are from where a plain layer has them.
INLINE int tap_shift(Dense layer, uint step) {
  if (layer.tap_steps == 0) return 0;
  return (int)(step / layer.tap_steps) * (layer.tap_rows - layer.tap_steps * (STEP_DEPTH / PACKET) * PITCH);
}

INLINE int steps_of(Dense layer) { return DIVIDE_UP(layer.depth, STEP_DEPTH); }

// Whether a step exists. Only where teams share the depth unevenly is that not known when compiling.
INLINE bool has_step(Dense layer, uint step) {
  return steps_of(layer) % layer.split_k == 0 || step < steps_of(layer);
}

typedef struct {
  Step steps[AHEAD][MOST_STRIPS];
} Weights;

// The work-item's first column within a strip, and its first row. Then, of its row number `r`, how far that
// is from the first, and the sums of its first run. Those of the next run are given by `sums + 4`.
INLINE uint item_column(void);
INLINE uint item_row(void);
INLINE int row_offset(int r);
INLINE real4 sums_of_row(const real* sums, int r);

// A strip past the last may give any weights.
INLINE Step fetch_step(Dense layer, uint strip, uint step);

// Adds those of the `steps` steps from `first` on that exist.
INLINE void multiply(Tile tile, Dense layer, Value operand, uint first, int steps, const Weights* weights,
                     real sums[MOST_STRIPS][ITEM_SUMS]);

// The writers of an operand call it before the barrier after which a product reads.
INLINE void publish_operands(void);

// The second parts of numbers, where the product is split.
INLINE real4 rests_of(real4 values);

// Two numbers, rounded and packed.
INLINE uint two_halves(float2 values);
