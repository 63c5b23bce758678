// A stage that reads its one operand across its order in memory. A work-group first copies TILE_ROWS rows of
// that to local memory, where a scattered read costs nothing.

#include "common/epilogue.cl"

PARAMETER(GROUP);
PARAMETER(TILE_ROWS);
PARAMETER(X_COLUMNS);
PARAMETER(X_STRIDE);  // Elements from one row of x to the next.
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // The same of y.

#define X_FOURS (TILE_ROWS * X_STRIDE / 4)
#define BATCH DIVIDE_UP(X_FOURS, GROUP* DIVIDE_UP(X_FOURS, 8 * GROUP))  // Loads on their way at once.

// The host adds `from_copy` to the epilogue, which reads x in `copy`, one row of it. Rows may be unaligned,
// but a tile is not, so it moves as one long row, padding included.
KERNEL(GROUP)
transpose(uint rows, global const storage* restrict x, ulong x_offset, global storage* restrict y,
          ulong y_offset, EPILOGUE_PARAMETERS) {
  local real4 copy[X_FOURS];
  const uint first_row = get_group_id(0) * TILE_ROWS;
  const uint last_row = min(rows - first_row, (uint)TILE_ROWS) - 1;
  const uint inputs = last_row * X_STRIDE + X_COLUMNS;
  x += x_offset + first_row * X_STRIDE;
  for (uint first = get_local_id(0); first < inputs / 4; first += BATCH * GROUP) {
    real4 values[BATCH];
    UNROLLED (i, BATCH) values[i] = load_aligned(x + 4 * min(first + i * GROUP, inputs / 4 - 1));
    UNROLLED (i, BATCH) {
      if (first + i * GROUP < inputs / 4) copy[first + i * GROUP] = values[i];
    }
  }
  if (get_local_id(0) == 0 && inputs % 4 != 0) copy[inputs / 4] = load_four(x, inputs / 4 * 4, inputs, false);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint results = last_row * Y_STRIDE + COLUMNS;
  y += y_offset + first_row * Y_STRIDE;
  for (uint first = 4 * get_local_id(0); first < results; first += 4 * GROUP) {
    real values[4];
    UNROLLED (i, 4) {
      const uint row = min((first + i) / Y_STRIDE, last_row);
      const uint column = min(first + i - row * Y_STRIDE, COLUMNS - 1u);
      values[i] = from_copy(0, 0, (local const real*)copy + row * X_STRIDE, first_row + row, column,
                            EPILOGUE_ARGUMENTS);
    }
    store_four(y, first, results, true, vload4(0, values));
  }
}
