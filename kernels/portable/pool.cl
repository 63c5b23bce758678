// A sum, a mean or an extreme over tokens, with the expression before it. That transposes, and may mask; here
// it is only addressing. A work-item takes one result, so neighbours read neighbouring features.

#include "common/epilogue.cl"
#include "common/reduce_rules.cl"

PARAMETER(GROUP);
PARAMETER(ITEM_ELEMENTS);  // Consecutive results for each work-item: one on a GPU, many on a CPU.
PARAMETER(OPERATION);      // One of the names in reduce_rules.cl, up to MAXIMUM.
PARAMETER(SPAN);           // Terms of each result.
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

INLINE real pooled(uint row, uint column, EPILOGUE_PARAMETERS) {
  REALS(2) total = (REALS(2))(EPILOGUE(0, 0, row, column * SPAN), 0);
#pragma unroll 8
  for (uint i = 1; i < SPAN; ++i) {
    const real term = EPILOGUE(0, 0, row, column * SPAN + i);
    if (OPERATION <= MEAN) {
      total = add_term(total, term);
    } else if (outranks(OPERATION, term, 1, total.x, 0)) {
      total.x = term;
    }
  }
  return OPERATION == MEAN ? total.x / SPAN : total.x;
}

KERNEL(GROUP) pool(uint rows, global stage_result* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  const uint first = get_global_id(0) * ITEM_ELEMENTS;
  for (uint element = first; element < min(first + ITEM_ELEMENTS, rows * COLUMNS); ++element) {
    const uint row = element / COLUMNS;
    const uint column = element % COLUMNS;
    STORE_RESULT(y + y_offset + row * Y_STRIDE + column,
                 EPILOGUE(1, pooled(row, column, EPILOGUE_ARGUMENTS), row, column));
  }
}
