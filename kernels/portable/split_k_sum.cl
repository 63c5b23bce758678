// Finishes a product whose sums were left in PARTS parts. They are added in a fixed order, so the result is
// the same on every run.

KERNEL(GROUP)
add_parts(uint rows, global const real* restrict parts, ulong parts_offset, global storage* restrict y,
          ulong y_offset, EPILOGUE_PARAMETERS) {
  const uint row = get_global_id(0) / COLUMNS;
  const uint column = get_global_id(0) % COLUMNS;
  if (row >= rows) return;
  real sum = 0;
#pragma unroll 8
  for (uint part = 0; part < PARTS; ++part)
    sum += parts[parts_offset + (row * PARTS + part) * COLUMNS + column];
  STORE(y + y_offset + row * Y_STRIDE + column, FINISH(0, sum, row, column));
}
