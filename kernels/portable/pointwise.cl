// A stage that is only an expression.

#include "common/epilogue.cl"

PARAMETER(GROUP);
PARAMETER(ITEM_ELEMENTS);  // Consecutive elements for each work-item: many on a CPU, and else 1 or 4.
PARAMETER(UNROLL);         // Times that it takes those few, GROUP times as many apart.
PARAMETER(LANES);          // Columns in a vector of `epilogue_lanes`.
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

#if ITEM_ELEMENTS > 4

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

#else

#if ITEM_ELEMENTS == 4
typedef real4 Piece;
#define COMPUTE_PIECE four_columns
#define STORE_PIECE store_aligned
#else
#if INTEGER_RESULT
typedef long Piece;
#else
typedef real Piece;
#endif
#define COMPUTE_PIECE epilogue
#define STORE_PIECE STORE_RESULT
#endif

// All the loads go out before the first store.
KERNEL(GROUP) pointwise(uint rows, global stage_result* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  const uint first = (get_group_id(0) * UNROLL * GROUP + get_local_id(0)) * ITEM_ELEMENTS;
  const uint last = rows * COLUMNS - ITEM_ELEMENTS;
  if (first > last) return;
  Piece pieces[UNROLL];
  UNROLLED (i, UNROLL) {
    const uint element = min(first + i * GROUP * ITEM_ELEMENTS, last);
    pieces[i] = COMPUTE_PIECE(0, 0, element / COLUMNS, element % COLUMNS, EPILOGUE_ARGUMENTS);
  }
  UNROLLED (i, UNROLL) {
    const uint element = first + i * GROUP * ITEM_ELEMENTS;
    if (element <= last)
      STORE_PIECE(y + y_offset + element / COLUMNS * Y_STRIDE + element % COLUMNS, pieces[i]);
  }
}

#endif
