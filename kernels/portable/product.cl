// The contract of the portable dense kernels, for inference and for training:
//
//   y[row][column] = EPILOGUE(0, sum over k of x[row][k] * w[k][column], row, column)
//
// with k below DEPTH and column below COLUMNS. Offsets count elements, and keep 16-byte alignment. With
// SPLIT_K above 1, y takes the unfinished parts, as real[row][part][column], for split_k_sum.cl.
#pragma once

#include "common/epilogue.cl"

PARAMETER(COLUMNS);
PARAMETER(X_STRIDE);      // Elements from one row of x to the next.
PARAMETER(Y_STRIDE);      // The same of y.
PARAMETER(W_STRIDE);      // Elements from one line of w to the next.
PARAMETER(X_TRANSPOSED);  // Whether x is stored with its indices swapped.
PARAMETER(SPLIT_K);       // Work-groups that share each sum.
#ifndef DEPTH
#error "DEPTH is needed: a constant, or one of the EPILOGUE_PARAMETERS"
#endif

#if SPLIT_K > 1
typedef real product_result;
#else
typedef storage product_result;
#endif

#define PRODUCT_PARAMETERS                                                                       \
  uint rows, global const storage *restrict x, ulong x_offset, global const storage *restrict w, \
      global product_result *restrict y, ulong y_offset, EPILOGUE_PARAMETERS

INLINE void deliver(global product_result* y, uint part, uint row, uint column, real sum,
                    EPILOGUE_PARAMETERS) {
#if SPLIT_K > 1
  y[(row * SPLIT_K + part) * COLUMNS + column] = sum;
#else
  STORE(y + row * Y_STRIDE + column, EPILOGUE(0, sum, row, column));
#endif
}

// Four columns from `column`, a multiple of four. Those from COLUMNS on are dropped.
INLINE void deliver_four(global product_result* y, uint part, uint row, uint column, real4 sums,
                         EPILOGUE_PARAMETERS) {
  if (column >= COLUMNS) return;
#if SPLIT_K > 1
  UNROLLED (i, 4) {
    if (column + i < COLUMNS) deliver(y, part, row, column + i, lane_of(sums, i), EPILOGUE_ARGUMENTS);
  }
#else
  store_four(y + row * Y_STRIDE, column, COLUMNS, Y_STRIDE % 4 == 0,
             EPILOGUE_FOUR(0, sums, row, column, COLUMNS));
#endif
}
