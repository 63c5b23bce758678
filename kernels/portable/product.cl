// The contract of the dense kernels, for inference and for training:
//
//   y[row][column] = FINISH(0, sum over k of x[row][k] * w[k][column], row, column)
//
// with k below DEPTH and column below COLUMNS. DEPTH may name one of the EPILOGUE_PARAMETERS, when it is only
// known at run time. X_STRIDE, W_STRIDE and Y_STRIDE count elements; X_TRANSPOSED or W_TRANSPOSED says that
// the matrix is stored with its indices swapped. Offsets count elements, and keep 16-byte alignment.
//
// With PARTS above 1, that many work-groups share each sum, and y takes the unfinished parts, as
// real[row][part][column], for split_k_sum.cl.

#if PARTS > 1
typedef real product_result;
#else
typedef storage product_result;
#endif

#define PRODUCT_PARAMETERS                                                                       \
  uint rows, global const storage *restrict x, ulong x_offset, global const storage *restrict w, \
      global product_result *restrict y, ulong y_offset, EPILOGUE_PARAMETERS

INLINE void deliver(global product_result* y, uint part, uint row, uint column, real sum,
                    EPILOGUE_PARAMETERS) {
#if PARTS > 1
  y[(row * PARTS + part) * COLUMNS + column] = sum;
#else
  STORE(y + row * Y_STRIDE + column, FINISH(0, sum, row, column));
#endif
}

// Four columns from `column`, a multiple of four. Those from COLUMNS on are dropped.
INLINE void deliver_four(global product_result* y, uint part, uint row, uint column, real4 sums,
                         EPILOGUE_PARAMETERS) {
  if (column >= COLUMNS) return;
#if PARTS > 1
  UNROLLED (i, 4) {
    if (column + i < COLUMNS) deliver(y, part, row, column + i, lane_of(sums, i), EPILOGUE_ARGUMENTS);
  }
#else
  store_four(y + row * Y_STRIDE, column, COLUMNS, Y_STRIDE % 4 == 0,
             FINISH_FOUR(0, sums, row, column, COLUMNS));
#endif
}
