// A layer for which each row names its own weights, an entry of a table, as in a population. A work-item
// takes four columns of four rows, and reads each entry once for those of them that name it.
#pragma once

#include "fused/results.cl"

// An entry is [k][column], padded to fours both ways.
typedef struct {
  global const storage* table;
  int count;
  global const long* indices;
} Entries;

// Memory needs many loads on their way, and a small work-group has the registers for more.
#define ENTRY_BATCH (GROUP > 128 ? 8 : 16)

INLINE void add_entry(real4 sums[4], Tile own, global const storage* entry, Value operand, int line) {
  const int depth = ROUND_UP(operand.width, 4);
  const int batch = 4 * DIVIDE_UP(depth / 4, DIVIDE_UP(depth, ENTRY_BATCH));
#pragma unroll 2
  for (uint first = 0; first < depth; first += batch) {
    real4 lines[ENTRY_BATCH];
    UNROLLED_UP_TO (i, batch, ENTRY_BATCH)
      lines[i] = load_aligned(entry + (depth % batch == 0 ? first + i : min(first + i, depth - 1u)) * line);
    UNROLLED_UP_TO (step, batch / 4, ENTRY_BATCH / 4) {
      if (depth % batch != 0 && first + 4 * step >= depth) continue;
      UNROLLED (r, 4) {
        const real4 inputs = kept_four(own, operand.place, r, first + 4 * step);
        UNROLLED (i, 4) sums[r] += lane_of(inputs, i) * lines[4 * step + i];
      }
    }
  }
}

// -1 if it is out of range.
INLINE int entry_of(Tile tile, Entries entries, uint row) {
  const long index = entries.indices[batch_row(tile, row)];
  return index < -entries.count || index >= entries.count ? -1 : index < 0 ? index + entries.count : index;
}

INLINE void run_entries(int stage, Tile tile, Entries entries, Value operand, Value result,
                        EPILOGUE_PARAMETERS) {
  const int line = ROUND_UP(result.width, 4);
  const uint row_fours = padded_width(result) / 4;
#pragma unroll 1
  for (uint block = ITEM; block < TILE_ROWS / 4 * row_fours; block += GROUP) {
    const Tile own = from_row(tile, block / row_fours * 4);
    const uint column = block % row_fours * 4;
    int left[4];
    real4 heads[4];
    UNROLLED (r, 4) {
      left[r] = entry_of(own, entries, r);
      heads[r] = NAN;
      if (left[r] < 0) BAD_INDEX;
    }
    for (int entry; column < line && (entry = max(max(left[0], left[1]), max(left[2], left[3]))) >= 0;) {
      real4 sums[4] = {0, 0, 0, 0};
      add_entry(sums, own, entries.table + (ulong)entry * (ROUND_UP(operand.width, 4) * line) + column,
                operand, line);
      UNROLLED (r, 4) {
        heads[r] = left[r] == entry ? sums[r] : heads[r];
        left[r] = left[r] == entry ? -1 : left[r];
      }
    }
    UNROLLED (r, 4) heads[r] = results_of(stage, own, result, r, column, 4, heads[r], EPILOGUE_ARGUMENTS);
    UNROLLED (r, 4) keep_value(own, result, r, column, 4, heads[r]);
  }
}
