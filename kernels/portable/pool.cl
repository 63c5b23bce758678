// A sum, a mean or an extreme over tokens, with the expression before it. That transposes, and may mask; here
// it is only addressing. Neighbouring work-items take neighbouring features.

#include "common/epilogue.cl"
#include "common/reduce_rules.cl"

PARAMETER(GROUP);
PARAMETER(ITEM_ELEMENTS);  // Consecutive results for each work-item: few on a GPU, many on a CPU.
PARAMETER(LANES);          // Those of them that it takes at once: 1, or 4 from `four_columns`.
PARAMETER(OPERATION);      // One of the names in reduce_rules.cl, up to MAXIMUM.
PARAMETER(SPAN);           // Terms of each result.
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

// Term `i` of the results from `column` on.
INLINE real4 terms_of(uint row, uint column, uint i, EPILOGUE_PARAMETERS) {
#if LANES == 4
  return four_columns(0, 0, row, column * SPAN + i, EPILOGUE_ARGUMENTS);
#else
  return EPILOGUE(0, 0, row, column * SPAN + i);
#endif
}

INLINE void pool_terms(REALS(2) totals[LANES], uint row, uint column, EPILOGUE_PARAMETERS) {
  const real4 firsts = terms_of(row, column, 0, EPILOGUE_ARGUMENTS);
  UNROLLED (lane, LANES) totals[lane] = (REALS(2))(lane_of(firsts, lane), 0);
#pragma unroll 8
  for (uint i = 1; i < SPAN; ++i) {
    const real4 terms = terms_of(row, column, i, EPILOGUE_ARGUMENTS);
    UNROLLED (lane, LANES) {
      const real term = lane_of(terms, lane);
      if (OPERATION <= MEAN) {
        totals[lane] = add_term(totals[lane], term);
      } else if (outranks(OPERATION, term, 1, totals[lane].x, 0)) {
        totals[lane].x = term;
      }
    }
  }
}

KERNEL(GROUP) pool(uint rows, global stage_result* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  const uint first = get_global_id(0) * ITEM_ELEMENTS;
  for (uint element = first; element < min(first + ITEM_ELEMENTS, rows * COLUMNS); element += LANES) {
    const uint row = element / COLUMNS;
    const uint column = element % COLUMNS;
    REALS(2) totals[LANES];
    pool_terms(totals, row, column, EPILOGUE_ARGUMENTS);
    UNROLLED (lane, LANES) {
      const real head = OPERATION == MEAN ? totals[lane].x / SPAN : totals[lane].x;
      STORE_RESULT(y + y_offset + row * Y_STRIDE + column + lane, EPILOGUE(1, head, row, column + lane));
    }
  }
}
