// Between rows in memory and blocks in lane order: see blocks.cl.

// Four columns of one row, as they are stored.
#if STORAGE_BITS == 16
typedef uint2 Four;

INLINE Four four_of(float4 values) {
  uint low, high;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(low) : "f"(values.y), "f"(values.x));
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(high) : "f"(values.w), "f"(values.z));
  return (Four)(low, high);
}

INLINE Block block_of(Four upper, Four lower) {
  return (Block){{(uint4)(upper.x, lower.x, upper.y, lower.y)}};
}
#else
typedef uint4 Four;

INLINE Four four_of(float4 values) { return as_uint4(values); }

INLINE Block block_of(Four upper, Four lower) {
  return (Block){{(uint4)(upper.x, lower.x, upper.y, lower.y), (uint4)(upper.z, lower.z, upper.w, lower.w)}};
}
#endif

// The lane's first (0) or second (1) row of the block at `first_row`. Past the end it repeats the last row.
INLINE uint lane_row(uint first_row, int which, uint rows) {
  return min(first_row + LANE_ROW + 8 * which, rows - 1);
}

// Block number `block` along the depth of the kernel's input.
INLINE Block load_input(global const storage* x, uint first_row, uint block, uint rows) {
  const uint column = block * 16 + LANE_COLUMN;
  Four fours[2];
  UNROLLED (i, 2) {
    global const storage* row = x + lane_row(first_row, i, rows) * X_STRIDE;
    if (X_STRIDE % 4 == 0 && DEPTH % 4 == 0) {
      fours[i] = DEPTH % 16 == 0 || column < DEPTH ? *(global const Four*)(row + column) : (Four)(0);
    } else {
      fours[i] = four_of(load_four(row, column, DEPTH, X_STRIDE % 4 == 0));
    }
  }
  return block_of(fours[0], fours[1]);
}

// A layer's results for the lane's four columns of `block`, with zeros from `columns` on.
INLINE Four finish_row(int layer, float4 sums, uint row, uint block, uint columns, EPILOGUE_PARAMETERS) {
  const uint column = block * 16 + LANE_COLUMN;
  if (columns % 16 != 0 && column >= columns) return (Four)(0);
  return four_of(FINISH_FOUR(layer, sums, row, column, columns));
}

// The next layer's input.
INLINE Block finish_block(int layer, Sums sums, uint first_row, uint block, uint columns, uint rows,
                          EPILOGUE_PARAMETERS) {
  Four fours[2];
  UNROLLED (i, 2)
    fours[i] =
        finish_row(layer, sums.rows[i], lane_row(first_row, i, rows), block, columns, EPILOGUE_ARGUMENTS);
  return block_of(fours[0], fours[1]);
}

// The kernel's result.
INLINE void store_row(int layer, global storage* y, float4 sums, uint row, uint block, uint rows,
                      EPILOGUE_PARAMETERS) {
  const uint column = block * 16 + LANE_COLUMN;
  if (row >= rows || column >= COLUMNS) return;
  const float4 results = FINISH_FOUR(layer, sums, row, column, COLUMNS);
  // Where rows are padded, the padding may be written too.
  if (Y_STRIDE % 4 == 0) {
    *(global Four*)(y + row * Y_STRIDE + column) = four_of(results);
  } else {
    store_four(y + row * Y_STRIDE, column, COLUMNS, false, results);
  }
}

INLINE void store_block(int layer, global storage* y, Sums sums, uint first_row, uint block, uint rows,
                        EPILOGUE_PARAMETERS) {
  UNROLLED (i, 2)
    store_row(layer, y, sums.rows[i], first_row + LANE_ROW + 8 * i, block, rows, EPILOGUE_ARGUMENTS);
}

// FOR_EACH_LAYER lists (layer, depth, columns, first weight). A layer's weights are
// [block of columns][block of depth], counted in uint4.
#define CHAIN_PARAMETERS                                                                       \
  uint rows, global const storage *restrict x, ulong x_offset, global const uint4 *restrict w, \
      global storage *restrict y, ulong y_offset, EPILOGUE_PARAMETERS
