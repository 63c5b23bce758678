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

#if STORAGE_BITS == 16
typedef ushort Element;
#else
typedef uint Element;
#endif

// A block of the kernel's input on its way from memory. Nothing waits for it until `arrived`.
#define WHOLE_FOURS (X_STRIDE % 4 == 0 && DEPTH % 4 == 0)
typedef struct {
  Four fours[2];
  Element elements[2][4];
} Request;

// `block` counts along the depth. Columns past the end are zero.
INLINE Request request_input(global const storage* x, uint first_row, uint block, uint rows) {
  const uint column = block * 16 + LANE_COLUMN;
  const bool inside = block * 16 + 16 <= DEPTH;
  Request request = {0};
  UNROLLED (i, 2) {
    global const Element* from = (global const Element*)x + lane_row(first_row, i, rows) * X_STRIDE + column;
#if WHOLE_FOURS
    if (DEPTH % 16 == 0 || inside || column < DEPTH) request.fours[i] = *(global const Four*)from;
#else
    UNROLLED (e, 4) request.elements[i][e] = inside || column + e < DEPTH ? from[e] : 0;
#endif
  }
  return request;
}

INLINE Block arrived(Request request) {
#if !WHOLE_FOURS
  UNROLLED (i, 2) {
    const uint4 each = (uint4)(request.elements[i][0], request.elements[i][1], request.elements[i][2],
                               request.elements[i][3]);
#if STORAGE_BITS == 16
    request.fours[i] = each.even | each.odd << 16;
#else
    request.fours[i] = each;
#endif
  }
#endif
  return block_of(request.fours[0], request.fours[1]);
}

INLINE Block load_input(global const storage* x, uint first_row, uint block, uint rows) {
  return arrived(request_input(x, first_row, block, rows));
}

// A layer's results for the lane's four columns of `block`, with zeros from `columns` on.
INLINE Four finish_row(int layer, float4 sums, uint row, uint block, uint columns, EPILOGUE_PARAMETERS) {
  const uint column = block * 16 + LANE_COLUMN;
  // Columns past the end are computed too, as the last four: a branch would hold back the loads after it.
  const Four results = four_of(FINISH_FOUR(layer, sums, row, min(column, (columns - 1) / 4 * 4), columns));
  return columns % 16 == 0 || column < columns ? results : (Four)(0);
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

// FOR_EACH_LAYER lists (layer, depth, columns, first weight). A layer's weights are
// [block of columns][block of depth], counted in uint4.
#define CHAIN_PARAMETERS                                                                       \
  uint rows, global const storage *restrict x, ulong x_offset, global const uint4 *restrict w, \
      global storage *restrict y, ulong y_offset, EPILOGUE_PARAMETERS
