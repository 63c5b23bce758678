// A reduction over tokens, which reads them where they lie in the tile.
#pragma once

#include "common/reduce_rules.cl"
#include "fused/results.cl"

// An `operation` of reduce_rules.cl, up to MAXIMUM, on `span` terms. The rest counts rows of the tile.
typedef struct {
  int operation, span;
  int first, term_step, token_step;
} Pooling;

INLINE real4 pooled_four(Tile tile, Pooling pooling, Value operand, uint first_row, uint column) {
  const int operation = pooling.operation == MEAN ? SUM : pooling.operation;
  real totals[4];
  UNROLLED (i, 4) totals[i] = neutral_of(operation);
#pragma unroll 8
  for (int term = 0; term < pooling.span; ++term) {
    const real4 terms = kept_four(from_row(tile, first_row), operand.place, term * pooling.term_step, column);
    UNROLLED (i, 4) totals[i] = combined(operation, totals[i], lane_of(terms, i));
  }
  return vload4(0, totals) / (real)(pooling.operation == MEAN ? pooling.span : 1);
}

INLINE void run_pooling(int stage, Tile tile, Pooling pooling, Value operand, Value result,
                        EPILOGUE_PARAMETERS) {
  const uint row_fours = padded_width(result) / 4;
#pragma unroll 1
  for (uint four = ITEM; four < BATCH_ROWS * result.tokens * row_fours; four += GROUP) {
    const uint start = four / row_fours / result.tokens * TOKEN_ROWS;
    const uint token = four / row_fours % result.tokens;
    const uint column = four % row_fours * 4;
    const real4 heads =
        pooled_four(tile, pooling, operand, start + pooling.first + token * pooling.token_step, column);
    finish_columns(stage, tile, result, start + token, column, 4, heads, EPILOGUE_ARGUMENTS);
  }
}
