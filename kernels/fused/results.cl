// A stage's results, from its heads and its epilogue to the tile.
#pragma once

#include "fused/keep.cl"

// `column` is below the padded width.
INLINE real4 results_of(int stage, Tile tile, Value result, uint row, uint column, int lanes, real4 heads,
                        EPILOGUE_PARAMETERS) {
  const bool is_padded = result.width % STEP_DEPTH != 0;
  real each[4] = {0, 0, 0, 0};
  UNROLLED_UP_TO (i, lanes, 4) {
    const uint inside = is_padded ? min(column + i, (uint)result.width - 1) : column + i;
    const real value = epilogue(stage, lane_of(heads, i), tile, result, row,
                                tile.group * result.group_step + inside, EPILOGUE_ARGUMENTS);
    each[i] = inside == column + i ? value : 0;
  }
  return (real4)(each[0], each[1], each[2], each[3]);
}

INLINE void finish_columns(int stage, Tile tile, Value result, uint row, uint column, int lanes, real4 heads,
                           EPILOGUE_PARAMETERS) {
  keep_value(tile, result, row, column, lanes,
             results_of(stage, tile, result, row, column, lanes, heads, EPILOGUE_ARGUMENTS));
}

// A work-item computes a batch before it keeps any, since a store to local memory holds back the loads after
// it.
INLINE void run_expression(int stage, Tile tile, Value result, EPILOGUE_PARAMETERS) {
  const uint row_pairs = padded_width(result) / 2;
  const uint pairs = TILE_ROWS * row_pairs;
  const int batch = pairs > 3 * GROUP ? 4 : DIVIDE_UP(pairs, GROUP);
#pragma unroll 1
  for (uint first = ITEM; first < pairs; first += batch * GROUP) {
    real4 results[4];
    UNROLLED_UP_TO (i, batch, 4) {
      const uint pair = pairs % (batch * GROUP) == 0 || first + i * GROUP < pairs ? first + i * GROUP : first;
      results[i] = results_of(stage, tile, result, pair / row_pairs, pair % row_pairs * 2, 2, (real4)(0),
                              EPILOGUE_ARGUMENTS);
    }
    UNROLLED_UP_TO (i, batch, 4) {
      const uint pair = first + i * GROUP;
      if (pairs % (batch * GROUP) == 0 || pair < pairs)
        keep_value(tile, result, pair / row_pairs, pair % row_pairs * 2, 2, results[i]);
    }
  }
}
