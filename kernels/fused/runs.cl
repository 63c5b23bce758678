// Reductions, softmax and layer norm within a tile. Neighbouring work-items take neighbouring rows.
#pragma once

#include "common/reduce_rules.cl"
#include "fused/results.cl"

// An `operation` of reduce_rules.cl on `runs` runs of `span` columns in each row. A team of `team` work-items
// shares a run, `lanes` columns at a time, and compares notes at the place `scratch`.
typedef struct {
  int operation;
  int runs, span, team, lanes, scratch;
  real epsilon;
} Runs;

INLINE real4 kept_lanes(Tile tile, Value value, uint row, uint column, int lanes) {
  return lanes == 4 ? kept_four(tile, value.place, row, column)
                    : (real4)(kept_one(tile, value.place, row, column));
}

// The SUM, MINIMUM or MAXIMUM of a run, for the whole team. With `of_terms`, that of the terms about
// `centre`.
INLINE real reduce_run(Tile tile, Runs runs, Value operand, uint row, uint start, int operation,
                       bool of_terms, real centre) {
  const uint teams = GROUP / runs.team;
  const real neutral = neutral_of(operation);
  real totals[4] = {neutral, neutral, neutral, neutral};
#pragma unroll 4
  for (uint column = ITEM / teams * runs.lanes; column < runs.span; column += runs.team * runs.lanes) {
    const real4 values = kept_lanes(tile, operand, row, start + column, runs.lanes);
    UNROLLED_UP_TO (i, runs.lanes, 4) {
      const real term = of_terms ? term_of(runs.operation, lane_of(values, i) - centre) : lane_of(values, i);
      if (runs.span % runs.lanes == 0 || column + i < runs.span)
        totals[i] = combined(operation, totals[i], term);
    }
  }
  real total = combined(operation, combined(operation, totals[0], totals[1]),
                        combined(operation, totals[2], totals[3]));
  if (runs.team == 1) return total;

  // The two reductions of a stage have a half each, so that one barrier does for either.
  local real* shares = (local real*)(tile.memory + runs.scratch * PITCH) + (of_terms ? GROUP : 0);
  shares[ITEM] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  total = neutral;
  UNROLLED_UP_TO (member, runs.team, 16)
    total = combined(operation, total, shares[member * teams + ITEM % teams]);
  return total;
}

INLINE real centre_of(Tile tile, Runs runs, Value operand, uint row, uint start) {
  if (runs.operation == RMS_NORM) return 0;
  const bool adds = runs.operation <= MEAN || runs.operation == LAYER_NORM;
  const int operation = adds ? SUM : runs.operation == MINIMUM ? MINIMUM : MAXIMUM;
  const real total = reduce_run(tile, runs, operand, row, start, operation, false, 0);
  return adds && runs.operation != SUM ? total / runs.span : total;
}

// Teams of several work-items take all the runs at once.
INLINE void run_reductions(int stage, Tile tile, Runs runs, Value operand, Value result,
                           EPILOGUE_PARAMETERS) {
  const uint teams = GROUP / runs.team;
  const uint member = ITEM / teams;
#pragma unroll 1
  for (uint first = 0; first < TILE_ROWS * runs.runs; first += teams) {
    // A team past the end repeats a run, because it must reach the barriers too. One work-item has none.
    const uint wanted = first + ITEM % teams;
    const bool exists = wanted < TILE_ROWS * runs.runs;
    if (runs.team == 1 && !exists) continue;
    const uint row = wanted % TILE_ROWS;
    const uint run = min(wanted / TILE_ROWS, (uint)runs.runs - 1);
    const uint start = run * runs.span;

    const real centre = centre_of(tile, runs, operand, row, start);
    if (runs.operation <= ARGMAX) {
      if (exists && member == 0)
        finish_columns(stage, tile, result, row, run, 1, (real4)(centre), EPILOGUE_ARGUMENTS);
      continue;
    }
    const real total = reduce_run(tile, runs, operand, row, start, SUM, true, centre);
    const real scale = scale_of(runs.operation, total, runs.span, runs.epsilon);
#pragma unroll 2
    for (uint column = member * runs.lanes; exists && column < runs.span; column += runs.team * runs.lanes) {
      const real4 offsets = kept_lanes(tile, operand, row, start + column, runs.lanes) - centre;
      const real4 heads = scaled_four(runs.operation, offsets, scale);
      finish_columns(stage, tile, result, row, start + column, runs.lanes, heads, EPILOGUE_ARGUMENTS);
    }
  }
  clear_padding(tile, result, ROUND_UP(result.width, runs.operation <= ARGMAX ? 1 : runs.lanes));
}
