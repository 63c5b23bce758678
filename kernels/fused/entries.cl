// A layer for which each row names its own weights, an entry of a table, as in a population. Rows share
// nothing, so a matrix unit is no help: a work-item takes four columns of one row.
#pragma once

#include "fused/results.cl"

// An entry is [k][column], padded to fours both ways.
typedef struct {
  global const storage* table;
  int count;
  global const long* indices;
} Entries;

INLINE real4 entry_sums(Tile tile, global const storage* entry, Value operand, uint row, int line) {
  real4 sums = 0;
#pragma unroll 4
  for (uint k = 0; k < operand.width; k += 4) {
    const real4 inputs = kept_four(tile, operand.place, row, k);
    UNROLLED (i, 4) sums += lane_of(inputs, i) * load_aligned(entry + (k + i) * line);
  }
  return sums;
}

INLINE void run_entries(int stage, Tile tile, Entries entries, Value operand, Value result,
                        EPILOGUE_PARAMETERS) {
  const int line = ROUND_UP(result.width, 4);
  const uint row_fours = padded_width(result) / 4;
#pragma unroll 1
  for (uint four = ITEM; four < TILE_ROWS * row_fours; four += GROUP) {
    const uint row = four / row_fours;
    const uint column = four % row_fours * 4;
    const long index = entries.indices[batch_row(tile, row)];
    const ulong entry = index < 0 ? index + entries.count : index;
    real4 sums = NAN;
    if (entry >= entries.count) {
      BAD_INDEX;
    } else if (column < line) {
      sums = entry_sums(tile, entries.table + entry * (ROUND_UP(operand.width, 4) * line) + column, operand,
                        row, line);
    }
    finish_columns(stage, tile, result, row, column, 4, sums, EPILOGUE_ARGUMENTS);
  }
}
