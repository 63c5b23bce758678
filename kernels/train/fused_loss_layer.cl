// The middle of a training step on a GPU, where the last layer is narrow: that layer, the
// loss, the gradient by the layer's input, and the gradient of its weights. As four kernels, they would cost
// more in launches, and in reading the input three times, than in arithmetic.
//
// A work-group takes tiles of TILE_ROWS rows in turn, and leaves one part of the weights' gradient, as
// [line][part][column]. Epilogue 0 finishes the prediction, and epilogue 1 the input's gradient.

#define ROW_SPACE local
#define TEAMS 0
#include "common/epilogue.cl"
#include "train/loss.cl"

PARAMETER(GROUP);
PARAMETER(TILE_ROWS);  // A multiple of eight that divides GROUP.
PARAMETER(SPLIT_K);    // Work-groups, and so parts of the weights' gradient.
PARAMETER(DEPTH);      // The layer's inputs.
PARAMETER(COLUMNS);    // Its outputs.
PARAMETER(HAS_BIAS);   // Whether the gradient has one more line, for the bias.
PARAMETER(X_STRIDE);   // Elements from one row of the layer's input to the next.
PARAMETER(Y_STRIDE);   // The same of that input's gradient.

#define FOURS DIVIDE_UP(COLUMNS, 4)
#define SLICES (GROUP / TILE_ROWS)
#define OWN_LINES DIVIDE_UP(DEPTH, GROUP)
#define ITEM ((uint)get_local_id(0))
// Odd, so that a column of the tile lies in different banks.
#define PITCH (DEPTH | 1)

typedef struct {
  real inputs[TILE_ROWS][PITCH];
  real4 weights[DEPTH][FOURS];
  real4 slice_sums[SLICES][TILE_ROWS][FOURS];
  real4 predicted[TILE_ROWS][FOURS];
  real4 gradient[TILE_ROWS][FOURS];
  real losses[TILE_ROWS];
} LossTile;

// A row past the end repeats the last one, and will get a gradient of zero.
INLINE void load_inputs(local LossTile* tile, global const real* x, uint first_row, uint rows) {
  UNROLLED (own, OWN_LINES) {
    const uint k = own * GROUP + ITEM;
    if (DEPTH % GROUP != 0 && k >= DEPTH) continue;
    real values[TILE_ROWS];
    UNROLLED (r, TILE_ROWS) values[r] = x[min(first_row + r, rows - 1) * X_STRIDE + k];
    UNROLLED (r, TILE_ROWS) tile->inputs[r][k] = values[r];
  }
}

// SLICES work-items share each row's sums.
INLINE void predict(local LossTile* tile, uint first_row, uint rows, EPILOGUE_PARAMETERS) {
  real4 sums[FOURS];
  UNROLLED (f, FOURS) sums[f] = 0;
#pragma unroll 8
  for (uint k = ITEM / TILE_ROWS; k < DEPTH; k += SLICES) {
    UNROLLED (f, FOURS) sums[f] += tile->inputs[ITEM % TILE_ROWS][k] * tile->weights[k][f];
  }
  UNROLLED (f, FOURS) tile->slice_sums[ITEM / TILE_ROWS][ITEM % TILE_ROWS][f] = sums[f];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = ITEM; i < TILE_ROWS * FOURS; i += GROUP) {
    const uint r = i / FOURS;
    const uint f = i % FOURS;
    real4 total = 0;
    UNROLLED (slice, SLICES) total += tile->slice_sums[slice][r][f];
    tile->predicted[r][f] = EPILOGUE_FOUR(0, total, min(first_row + r, rows - 1), f * 4, COLUMNS);
    tile->gradient[r][f] = 0;
  }
}

// A work-item keeps the sums of its own lines of the weights.
INLINE void pass_back(local const LossTile* tile, real4 sums[OWN_LINES][FOURS], global real* y,
                      uint first_row, uint rows, EPILOGUE_PARAMETERS) {
  UNROLLED (own, OWN_LINES) {
    const uint k = own * GROUP + ITEM;
    if (DEPTH % GROUP != 0 && k >= DEPTH) continue;
    real4 weights[FOURS];
    UNROLLED (f, FOURS) weights[f] = tile->weights[k][f];
#pragma unroll 1
    for (uint first = 0; first < TILE_ROWS; first += 8) {
      // All before any store, so that the epilogue's loads overlap.
      real results[8];
      UNROLLED (r, 8) {
        real4 back = 0;
        UNROLLED (f, FOURS) {
          const real4 gradient = tile->gradient[first + r][f];
          sums[own][f] += tile->inputs[first + r][k] * gradient;
          back += weights[f] * gradient;
        }
        results[r] = EPILOGUE(1, back.x + back.y + back.z + back.w, min(first_row + first + r, rows - 1), k);
      }
      UNROLLED (r, 8) {
        if (first_row + first + r < rows) y[(first_row + first + r) * Y_STRIDE + k] = results[r];
      }
    }
  }
}

KERNEL(GROUP)
fused_loss_layer(LOSS_PARAMETERS, global real4* restrict parts, ulong parts_offset,
                 global const real* restrict x, ulong x_offset, global const real4* restrict w,
                 global real* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  local LossTile tile;
  real4 sums[OWN_LINES][FOURS];
  UNROLLED (own, OWN_LINES)
    UNROLLED (f, FOURS) sums[own][f] = 0;
  real4 bias_sum = 0;
  real loss = 0;
  UNROLLED (i, DIVIDE_UP(DEPTH * FOURS, GROUP)) {
    const uint four = i * GROUP + ITEM;
    if (four < DEPTH * FOURS) tile.weights[four / FOURS][four % FOURS] = w[four];
  }

  for (uint first_row = get_group_id(0) * TILE_ROWS; first_row < rows; first_row += SPLIT_K * TILE_ROWS) {
    load_inputs(&tile, x + x_offset, first_row, rows);
    barrier(CLK_LOCAL_MEM_FENCE);
    predict(&tile, first_row, rows, EPILOGUE_ARGUMENTS);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ITEM < TILE_ROWS && first_row + ITEM < rows) {
      const LossRow row = {(local const real*)tile.predicted[ITEM],
                           targets + targets_offset + (first_row + ITEM) * form.x,
                           (local real*)tile.gradient[ITEM],
                           form.y,
                           0,
                           COLUMNS,
                           1};
      loss += row_loss(row, scale, tile.losses);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    pass_back(&tile, sums, y + y_offset, first_row, rows, EPILOGUE_ARGUMENTS);
    if (ITEM < FOURS)
      UNROLLED (r, TILE_ROWS) bias_sum += tile.gradient[r][ITEM];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  parts += parts_offset / 4 + get_group_id(0) * FOURS;
  UNROLLED (own, OWN_LINES) {
    const uint k = own * GROUP + ITEM;
    if (k < DEPTH)
      UNROLLED (f, FOURS) parts[k * SPLIT_K * FOURS + f] = sums[own][f];
  }
  if (HAS_BIAS && ITEM < FOURS) parts[DEPTH * SPLIT_K * FOURS + ITEM] = bias_sum;
  if (ITEM < TILE_ROWS) tile.losses[ITEM] = loss;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (ITEM != 0) return;
  for (uint r = 1; r < TILE_ROWS; ++r) loss += tile.losses[r];
  record_loss(loss, losses + losses_offset, faults);
}
