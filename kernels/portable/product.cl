// The contract of the portable dense kernels:
//
//   y[row][column] = EPILOGUE(0, sum over k of x[row][k] * w[k][column], row, column)
//
// with k below DEPTH and column below COLUMNS. Offsets count elements, and keep 16-byte alignment. With
// SPLIT_K above 1, y takes the unfinished parts, as real[row][part][column], for split_k_sum.cl.
//
// To a kernel, each position is a row of its own, and a group only moves its pointers. `input_start` and
// `deliver` know where those lie in the tensors, whose rows are [group][position][column].
#pragma once

#include "common/input_rows.cl"
#include "common/input_slices.cl"

PARAMETER(DEPTH);
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);       // Elements from one row of y to the next.
PARAMETER(W_STRIDE);       // Elements from one line of w to the next.
PARAMETER(SPLIT_K);        // Work-groups that share each sum.
PARAMETER(POSITIONS);      // Places in a row of x to which the weights are applied.
PARAMETER(X_STEP);         // Elements from one of them to the next.
PARAMETER(WEIGHT_GROUPS);  // Matrices in w.
PARAMETER(W_GROUP_STEP);   // Elements from one of them to the next.
PARAMETER(X_GROUP_STEP);   // Elements of x from one group's input to the next one's.

#define WIDTH (WEIGHT_GROUPS * POSITIONS * COLUMNS)
#define X_ALIGNED (ROWS_ALIGNED(4) && X_STEP % 4 == 0 && X_GROUP_STEP % 4 == 0)

#if SPLIT_K > 1
typedef real product_result;
#else
typedef storage product_result;
#endif

#define PRODUCT_PARAMETERS                                                                       \
  uint rows, global const storage *restrict x, ulong x_offset, global const storage *restrict w, \
      global product_result *restrict y, ulong y_offset, EPILOGUE_PARAMETERS

// The work of one work-group. Neighbours share their rows.
typedef struct {
  uint column_tile, part, group, row_tile;
} Share;

INLINE Share own_share(uint column_tiles) {
  const uint index = get_group_id(0);
  const Share share = {index % column_tiles, index / column_tiles % SPLIT_K,
                       index / (column_tiles * SPLIT_K) % WEIGHT_GROUPS,
                       index / (column_tiles * SPLIT_K * WEIGHT_GROUPS)};
  return share;
}

INLINE uint input_start(uint row) { return row_start(row / POSITIONS) + row % POSITIONS * X_STEP; }

// The row and the column of y.
INLINE uint2 result_place(Share share, uint row, uint column) {
  return (uint2)(row / POSITIONS, (share.group * POSITIONS + row % POSITIONS) * COLUMNS + column);
}

INLINE void deliver(global product_result* y, Share share, uint row, uint column, real sum,
                    EPILOGUE_PARAMETERS) {
  const uint2 to = result_place(share, row, column);
#if SPLIT_K > 1
  y[(to.x * SPLIT_K + share.part) * WIDTH + to.y] = sum;
#else
  STORE(y + to.x * Y_STRIDE + to.y, EPILOGUE(0, sum, to.x, to.y));
#endif
}

// Four columns from `column`, a multiple of four. Those from COLUMNS on are dropped.
INLINE void deliver_four(global product_result* y, Share share, uint row, uint column, real4 sums,
                         EPILOGUE_PARAMETERS) {
  if (column >= COLUMNS) return;
#if SPLIT_K > 1 || (WIDTH > COLUMNS && COLUMNS % 4 != 0)
  UNROLLED (i, 4) {
    if (column + i < COLUMNS) deliver(y, share, row, column + i, lane_of(sums, i), EPILOGUE_ARGUMENTS);
  }
#else
  const uint2 to = result_place(share, row, column);
  store_four(y + to.x * Y_STRIDE, to.y, WIDTH, Y_STRIDE % 4 == 0, EPILOGUE_FOUR(0, sums, to.x, to.y, WIDTH));
#endif
}
