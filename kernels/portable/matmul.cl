// Products of two values within a row. The matrices are small and each row has its own, so the cache serves
// where a dense kernel would use local memory. A work-item sums a block of four by four.

#include "common/epilogue.cl"
#include "portable/sides.cl"

PARAMETER(GROUP);
PARAMETER(COUNT);     // Pairs of matrices in a row.
PARAMETER(LEFT);      // A Side.
PARAMETER(RIGHT);     // Another.
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.
PARAMETER(ENTRIES);   // If above 0, the right side is a table of that many, and each row names its entry.

#if ENTRIES > 0
#define RIGHT_PARAMETERS global const long *indices, ulong indices_offset, global const storage *right
#else
#define RIGHT_PARAMETERS global const storage *right, ulong right_offset
#endif

KERNEL(GROUP)
matmul(uint rows, global const storage* left, ulong left_offset, RIGHT_PARAMETERS,
       global stage_result* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  const Side a = LEFT;
  const Side b = RIGHT;
  const uint across = DIVIDE_UP(b.lines, 4);
  const uint down = DIVIDE_UP(a.lines, 4);
  const uint index = get_global_id(0);
  const uint a_line = index / across % down * 4;
  const uint b_line = index % across * 4;
  const uint matrix = index / (across * down) % COUNT;
  const uint row = index / (across * down * COUNT);
  if (row >= rows) return;
  left += left_offset + matrix_start(a, row, matrix);
  right += matrix_start(b, 0, matrix);

  real sums[4][4] = {{0}};
#if ENTRIES > 0
  const long entry = indices[indices_offset + row];
  if (entry >= -ENTRIES && entry < ENTRIES) {
    right += (entry < 0 ? entry + ENTRIES : entry) * b.stride;
  } else {
    BAD_INDEX;
    UNROLLED (i, 16) sums[i / 4][i % 4] = NAN;
  }
#else
  right += right_offset + row * b.stride;
#endif
#pragma unroll 4
  for (uint term = 0; term < a.terms; term += 4) {
    real a_block[4][4];
    real b_block[4][4];
    load_block(left, a, a_line, term, a_block);
    load_block(right, b, b_line, term, b_block);
    UNROLLED (k, 4) {
      UNROLLED (i, 16) sums[i / 4][i % 4] += a_block[i / 4][k] * b_block[i % 4][k];
    }
  }

  y += y_offset + row * Y_STRIDE;
  UNROLLED (i, 4) {
    if (a_line + i >= a.lines) continue;
    const uint column = (matrix * a.lines + a_line + i) * b.lines + b_line;
#if !INTEGER_RESULT && !WIDE_RESULT
    if (b.lines % 4 == 0 && Y_STRIDE % 4 == 0) {
      store_aligned(y + column, EPILOGUE_FOUR(0, vload4(0, sums[i]), row, column, COUNT * a.lines * b.lines));
      continue;
    }
#endif
    UNROLLED (j, 4) {
      if (b_line + j < b.lines) STORE_RESULT(y + column + j, EPILOGUE(0, sums[i][j], row, column + j));
    }
  }
}
