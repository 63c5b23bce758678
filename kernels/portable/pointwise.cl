// A stage that is only an expression.

#include "common/epilogue.cl"

PARAMETER(GROUP);
PARAMETER(ITEM_ELEMENTS);  // Consecutive elements for each work-item: one on a GPU, many on a CPU.
PARAMETER(LANES);          // Columns in a vector of `epilogue_lanes`.
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

KERNEL(GROUP) pointwise(uint rows, global stage_result* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  uint element = get_global_id(0) * ITEM_ELEMENTS;
  const uint end = min(element + ITEM_ELEMENTS, rows * COLUMNS);
  y += y_offset;
  while (element < end) {
    const uint row = element / COLUMNS;
    const uint column = element % COLUMNS;
#if EPILOGUE_HAS_LANES
    if (column + LANES <= COLUMNS && element + LANES <= end) {
      STORE_RESULT_LANES(LANES, y + row * Y_STRIDE + column,
                         epilogue_lanes(0, 0, row, column, EPILOGUE_ARGUMENTS));
      element += LANES;
      continue;
    }
#endif
    STORE_RESULT(y + row * Y_STRIDE + column, EPILOGUE(0, 0, row, column));
    ++element;
  }
}
