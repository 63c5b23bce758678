// Stores `expression` of each pack in the result. A work-group takes `share` consecutive packs: a few for
// each work-item on a GPU, and a long run for its only one on a CPU. The result may be one of the operands.

#include "array/operands.cl"

PARAMETER(FLAT);   // Whether there is one row.
PARAMETER(BATCH);  // Packs that a work-item loads before it uses any.

#define store_result JOIN(store_, RESULT)

kernel void map(OPERAND_PARAMETERS global RESULT* result, ulong2 place, ulong rows, ulong width,
                ulong share) {
  const uint step = get_local_size(0);
  const ulong row_packs = DIVIDE_UP(width, LANES);
  const ulong first = get_group_id(0) * share;
  const ulong end = min(first + share, rows * row_packs);
  ulong pack = first + get_local_id(0);

#if FLAT
  // All loads of a batch come before its stores, so that they are in flight together.
  const ulong whole_end = min(end, width / LANES);
  for (; pack + (BATCH - 1) * step < whole_end; pack += BATCH * step) {
    Packs in[BATCH];
    UNROLLED (i, BATCH) load_packs(OPERAND_ARGUMENTS 0, (pack + i * step) * LANES, LANES, &in[i]);
    UNROLLED (i, BATCH) store_result(result + place.x + (pack + i * step) * LANES, expression(&in[i]), LANES);
  }
#endif

  for (; pack < end; pack += step) {
    const ulong row = FLAT ? 0 : pack / row_packs;
    const ulong column = (pack - row * row_packs) * LANES;
    const int count = min(width - column, (ulong)LANES);
    Packs in;
    load_packs(OPERAND_ARGUMENTS row, column, count, &in);
    store_result(result + row_start(place, row) + column, expression(&in), count);
  }
}
