// A stage that is only an expression. A work-item computes ITEM_ELEMENTS consecutive elements: one on a GPU,
// where neighbours should read neighbouring addresses, and many on a CPU.

KERNEL(GROUP) pointwise(uint rows, global stage_result* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  uint element = get_global_id(0) * ITEM_ELEMENTS;
  const uint end = min(element + ITEM_ELEMENTS, rows * COLUMNS);
  y += y_offset;
  while (element < end) {
    const uint row = element / COLUMNS;
    const uint column = element % COLUMNS;
#if FINISH_HAS_LANES
    if (column + LANES <= COLUMNS && element + LANES <= end) {
      STORE_LANES(LANES, y + row * Y_STRIDE + column, finish_lanes(0, 0, row, column, EPILOGUE_ARGUMENTS));
      element += LANES;
      continue;
    }
#endif
    STORE_RESULT(y + row * Y_STRIDE + column, FINISH(0, 0, row, column));
    ++element;
  }
}
