// Copies unaligned rows to a stride that suits asynchronous copies. A work-item takes four elements.

#include "common/input_rows.cl"
#include "common/storage.cl"

PARAMETER(GROUP);
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

KERNEL(GROUP)
pad_rows(uint rows, global const storage* restrict x, ulong x_offset, global storage* restrict y,
         ulong y_offset) {
  const uint row = get_global_id(0) / (Y_STRIDE / 4);
  const uint column = get_global_id(0) % (Y_STRIDE / 4) * 4;
  if (row >= rows) return;
  store_aligned(y + y_offset + row * Y_STRIDE + column,
                load_four(x + x_offset + row_start(row), column, COLUMNS, false));
}
