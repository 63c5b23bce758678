// Finishes a product whose sums were left in parts. They are added in a fixed order, so the result is the
// same on every run.

#include "common/epilogue.cl"

PARAMETER(GROUP);
PARAMETER(SPLIT_K);  // Parts of each sum.
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

KERNEL(GROUP)
split_k_sum(uint rows, global const real* restrict parts, ulong parts_offset, global storage* restrict y,
            ulong y_offset, EPILOGUE_PARAMETERS) {
  const uint row = get_global_id(0) / COLUMNS;
  const uint column = get_global_id(0) % COLUMNS;
  if (row >= rows) return;
  real sum = 0;
#pragma unroll 8
  for (uint part = 0; part < SPLIT_K; ++part)
    sum += parts[parts_offset + (row * SPLIT_K + part) * COLUMNS + column];
  STORE(y + y_offset + row * Y_STRIDE + column, EPILOGUE(0, sum, row, column));
}
