// Between rows in memory and blocks in lane order: see blocks.cl. Weights in lane order are
// [block of columns][block of depth].
#pragma once

#include "nvidia/blocks.cl"
#include "nvidia/chain.cl"

// Four columns of one row, as they are stored.
#if STORAGE_BITS == 16
typedef uint2 Four;

INLINE Four four_of(float4 values) {
  return (Four)(pack_halves(values.x, values.y), pack_halves(values.z, values.w));
}

INLINE Four four_of_elements(Element a, Element b, Element c, Element d) {
  uint low, high;
  asm("mov.b32 %0, {%1,%2};" : "=r"(low) : "h"(a), "h"(b));
  asm("mov.b32 %0, {%1,%2};" : "=r"(high) : "h"(c), "h"(d));
  return (Four)(low, high);
}

INLINE Block block_of(Four upper, Four lower) {
  return (Block){{(uint4)(upper.x, lower.x, upper.y, lower.y)}};
}
#else
typedef uint4 Four;

INLINE Four four_of(float4 values) { return as_uint4(values); }
INLINE Four four_of_elements(Element a, Element b, Element c, Element d) { return (Four)(a, b, c, d); }

INLINE Block block_of(Four upper, Four lower) {
  return (Block){{(uint4)(upper.x, lower.x, upper.y, lower.y), (uint4)(upper.z, lower.z, upper.w, lower.w)}};
}
#endif

// The lane's first (0) or second (1) row of the block at `first_row`. Past the end it repeats the last row.
INLINE uint lane_row(uint first_row, int which, uint rows) {
  return min(first_row + LANE_ROW + 8 * which, rows - 1);
}

// A block of the kernel's input on its way from memory. Nothing waits for it until `arrived`.
#define WHOLE_FOURS (ROWS_ALIGNED(4) && DEPTH % 4 == 0)
#define WHOLE_PAIRS (STORAGE_BITS == 16 && ROWS_ALIGNED(2) && DEPTH % 2 == 0)
typedef struct {
  Four fours[2];
  Element elements[2][4];
} Request;

// The compiler would put off a plain read-only load until its value is needed.
INLINE Four load_four_bits(global const Element* from) {
#if STORAGE_BITS == 16
  uint a, b;
  asm volatile("ld.global.v2.b32 {%0,%1}, [%2];" : "=r"(a), "=r"(b) : "l"(from) : "memory");
  return (Four)(a, b);
#else
  uint a, b, c, d;
  asm volatile("ld.global.v4.b32 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "l"(from)
               : "memory");
  return (Four)(a, b, c, d);
#endif
}

INLINE uint load_word(global const Element* from) {
  uint word;
  asm volatile("ld.global.b32 %0, [%1];" : "=r"(word) : "l"(from) : "memory");
  return word;
}

// `block` counts along the depth. Columns past the end are zero.
INLINE Request request_input(global const storage* x, uint first_row, uint block, uint rows) {
  const uint column = block * 16 + LANE_COLUMN;
  const bool inside = block * 16 + 16 <= DEPTH;
  Request request = {0};
  UNROLLED (i, 2) {
    global const Element* from = (global const Element*)x + row_start(lane_row(first_row, i, rows)) + column;
#if WHOLE_FOURS
    if (DEPTH % 16 == 0 || inside || column < DEPTH) request.fours[i] = load_four_bits(from);
#elif WHOLE_PAIRS
    if (inside || column < DEPTH) request.fours[i].x = load_word(from);
    if (inside || column + 2 < DEPTH) request.fours[i].y = load_word(from + 2);
#else
    UNROLLED (e, 4) request.elements[i][e] = inside || column + e < DEPTH ? from[e] : 0;
#endif
  }
  return request;
}

INLINE Block arrived(Request request) {
#if !WHOLE_FOURS && !WHOLE_PAIRS
  UNROLLED (i, 2) {
    const Element* each = request.elements[i];
    request.fours[i] = four_of_elements(each[0], each[1], each[2], each[3]);
  }
#endif
  return block_of(request.fours[0], request.fours[1]);
}

INLINE Block load_input(global const storage* x, uint first_row, uint block, uint rows) {
  return arrived(request_input(x, first_row, block, rows));
}

// A layer's results for the lane's four columns of `block`. Past the end they repeat the last column: a
// branch would hold back the loads after it.
INLINE float4 epilogue_values(int layer, float4 sums, uint row, uint block, uint columns,
                              EPILOGUE_PARAMETERS) {
  const uint column = min(block * 16 + LANE_COLUMN, (columns - 1) / 4 * 4);
  float values[4];
  UNROLLED (i, 4) {
    values[i] =
        EPILOGUE(layer, lane_of(sums, i), row, columns % 4 == 0 ? column + i : min(column + i, columns - 1));
  }
  return (float4)(values[0], values[1], values[2], values[3]);
}

INLINE Four epilogue_row(int layer, float4 sums, uint row, uint block, uint columns, EPILOGUE_PARAMETERS) {
  return four_of(epilogue_values(layer, sums, row, block, columns, EPILOGUE_ARGUMENTS));
}

// The lane's four columns of `block`, with zeros from `columns` on.
INLINE Four zero_padded(Four four, uint block, uint columns) {
  if (columns % 16 == 0 || block < columns / 16) return four;
  const uint4 kept = as_uint4(block * 16 + LANE_COLUMN + (uint4)(0, 1, 2, 3) < columns);
#if STORAGE_BITS == 16
  return four & (kept.even >> 16 | kept.odd << 16);
#else
  return four & kept;
#endif
}

// The next layer's input.
INLINE Block epilogue_block(int layer, Sums sums, uint first_row, uint block, uint columns, uint rows,
                            EPILOGUE_PARAMETERS) {
  Four fours[2];
  UNROLLED (i, 2) {
    const uint row = lane_row(first_row, i, rows);
    fours[i] = zero_padded(epilogue_row(layer, sums.rows[i], row, block, columns, EPILOGUE_ARGUMENTS), block,
                           columns);
  }
  return block_of(fours[0], fours[1]);
}
