// Storing a kernel's results.
#pragma once

#include "nvidia/lane_order.cl"

// Without a branch, which would hold back the loads after it.
#define STORE_IF(condition, instruction, address, values)                             \
  asm volatile("{ .reg .pred wanted; setp.ne.b32 wanted, %0, 0; @wanted " instruction \
               "; }" ::"r"((int)(condition)),                                         \
               "l"(address), values)
#define TWO_WORDS(four) "r"(four.s0), "r"(four.s1)
#define FOUR_WORDS(four) TWO_WORDS(four), "r"(four.s2), "r"(four.s3)

#if STORAGE_BITS == 16
#define STORE_FOUR_IF(condition, to, four) \
  STORE_IF(condition, "st.global.v2.b32 [%1], {%2,%3}", to, TWO_WORDS(four))
#define STORE_ONE_IF(condition, to, element) STORE_IF(condition, "st.global.b16 [%1], %2", to, "h"(element))
INLINE Element element_of(Four four, int i) { return (i < 2 ? four.x : four.y) >> i % 2 * 16; }

// An even lane gets eight consecutive columns of the `first` block, and an odd one of the `second`.
INLINE uint4 swapped_fours(Four first, Four second) {
  const bool is_odd = LANE % 2 != 0;
  const float2 given = as_float2(is_odd ? first : second);
  const Four taken = as_uint2((float2)(other_lane(given.x, 1), other_lane(given.y, 1)));
  return is_odd ? (uint4)(taken, second) : (uint4)(first, taken);
}
#else
#define STORE_FOUR_IF(condition, to, four) \
  STORE_IF(condition, "st.global.v4.b32 [%1], {%2,%3,%4,%5}", to, FOUR_WORDS(four))
#define STORE_ONE_IF(condition, to, element) STORE_IF(condition, "st.global.b32 [%1], %2", to, "r"(element))
INLINE Element element_of(Four four, int i) { return as_uint(lane_of(as_float4(four), i)); }
#endif

// The lane's four columns of one row. Where rows are padded, the padding may be written too.
INLINE void store_row(int layer, global storage* y, float4 sums, uint row, uint block, uint rows,
                      EPILOGUE_PARAMETERS) {
  const uint column = block * 16 + LANE_COLUMN;
  const Four four = epilogue_row(layer, sums, min(row, rows - 1), block, COLUMNS, EPILOGUE_ARGUMENTS);
  global storage* to = y + row * Y_STRIDE + column;
#if Y_STRIDE % 4 == 0
  STORE_FOUR_IF(row < rows && column < COLUMNS, to, four);
#else
  UNROLLED_UP_TO (i, COLUMNS, 4)
    STORE_ONE_IF(row < rows && column + i < COLUMNS, to + i, element_of(four, i));
#endif
}

INLINE void store_block(int layer, global storage* y, Sums sums, uint first_row, uint block, uint rows,
                        EPILOGUE_PARAMETERS) {
  UNROLLED (i, 2)
    store_row(layer, y, sums.rows[i], first_row + LANE_ROW + 8 * i, block, rows, EPILOGUE_ARGUMENTS);
}

// As `store_block` for `count` blocks, into rows that are a multiple of four apart. With `pads`, the last
// block's padding becomes zero. A store costs as much for 32 bytes of a row as for 64, so in half,
// neighbouring lanes swap their parts of two blocks.
INLINE void store_aligned_blocks(int layer, global storage* y, int stride, int columns, bool pads,
                                 const Sums* sums, int count, uint first_row, uint first_block, uint rows,
                                 EPILOGUE_PARAMETERS) {
  const uint width = pads ? ROUND_UP(columns, 16) : columns;
  UNROLLED (pair, DIVIDE_UP(count, 2))
    UNROLLED (i, 2) {
      const uint row = first_row + LANE_ROW + 8 * i;
      const uint block = first_block + 2 * pair;
      const int blocks = 2 * pair + 1 < count ? 2 : 1;
      Four fours[2];
      UNROLLED_UP_TO (c, blocks, 2) {
        fours[c] = epilogue_row(layer, sums[2 * pair + c].rows[i], min(row, rows - 1), block + c, columns,
                                EPILOGUE_ARGUMENTS);
        if (pads) fours[c] = zero_padded(fours[c], block + c, columns);
      }
#if STORAGE_BITS == 16
      if (blocks == 2 && stride % 8 == 0) {
        const uint4 eight = swapped_fours(fours[0], fours[1]);
        const uint column = (block + LANE % 2) * 16 + LANE % 4 / 2 * 8;
        STORE_IF(row < rows && column < width, "st.global.v4.b32 [%1], {%2,%3,%4,%5}",
                 y + row * stride + column, FOUR_WORDS(eight));
        continue;
      }
#endif
      UNROLLED_UP_TO (c, blocks, 2) {
        const uint column = (block + c) * 16 + LANE_COLUMN;
        const Four four = fours[c];
        STORE_FOUR_IF(row < rows && column < width, y + row * stride + column, four);
      }
    }
}

// Rows that are not aligned take one element at a time. Straight from the lanes, and unless rows are short,
// each such store would write a scrap of many cache lines, so a warp first lays its blocks out in local
// memory, and then stores neighbours.
#define STAGES_RESULTS (Y_STRIDE % 4 != 0 && Y_STRIDE > 8)
#define STAGE_PITCH(count) (((count) | 1) * 4)  // In Fours. The odd block spreads the rows over the banks.

// A warp's `count` blocks, side by side. `stages` has 16 × STAGE_PITCH(count) Fours for each warp.
INLINE void store_blocks(int layer, global storage* y, const Sums* sums, int count, uint first_row,
                         uint first_block, uint rows, local Four* stages, EPILOGUE_PARAMETERS) {
#if STAGES_RESULTS
  local Four* stage = stages + WARP * 16 * STAGE_PITCH(count);
  UNROLLED (c, count)
    UNROLLED (i, 2) {
      stage[(LANE_ROW + 8 * i) * STAGE_PITCH(count) + c * 4 + LANE % 4] = epilogue_row(
          layer, sums[c].rows[i], lane_row(first_row, i, rows), first_block + c, COLUMNS, EPILOGUE_ARGUMENTS);
    }
  sync_warp();
  // The lanes lie along one row, or along two of a single block.
  const uint lanes = count == 1 ? 16 : 32;
  const uint own_row = LANE / lanes;
  const uint own_column = first_block * 16 + LANE % lanes;
  const int rows_left = rows - first_row - own_row;
  local const Element* from = (local const Element*)(stage + own_row * STAGE_PITCH(count)) + LANE % lanes;
  global storage* to = y + (first_row + own_row) * Y_STRIDE + own_column;
  UNROLLED (pass, lanes / 2) {
    const int row = pass * (32 / lanes);
    UNROLLED (i, DIVIDE_UP(count, 2)) {
      const bool inside = i * 32 + LANE % lanes < count * 16 && own_column + i * 32 < COLUMNS;
      STORE_ONE_IF(row < rows_left && inside, to + row * Y_STRIDE + i * 32,
                   (Element)(inside ? from[row * STAGE_PITCH(count) * 4 + i * 32] : 0));
    }
  }
  sync_warp();
#elif Y_STRIDE % 4 == 0
  store_aligned_blocks(layer, y, Y_STRIDE, COLUMNS, false, sums, count, first_row, first_block, rows,
                       EPILOGUE_ARGUMENTS);
#else
  UNROLLED (c, count) store_block(layer, y, sums[c], first_row, first_block + c, rows, EPILOGUE_ARGUMENTS);
#endif
}
