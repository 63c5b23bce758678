// The least or the greatest element, for reduce.cl. NaN beats every number, and the first of equals wins.
#pragma once

#include "array/reduce_types.cl"

PARAMETER(GREATEST);
PARAMETER(INDEX);       // Whether the outcome is the element's column.
PARAMETER(NEUTRAL);     // A LANE that beats nothing.
PARAMETER(LANE_INDEX);  // An integer type as wide as LANE.

typedef struct {
  PACK(LANE) best;
  PACK(LANE_INDEX) column;
} Lanes;

typedef struct {
  TOTAL best;
  ulong column;
} State;

#if GREATEST
#define AHEAD >
#define NOT_AHEAD <=
#else
#define AHEAD <
#define NOT_AHEAD >=
#endif
#define BEATS(a, b) (!(a NOT_AHEAD b) & (b == b))

INLINE void clear(Lanes* lanes) {
  lanes->best = (PACK(LANE))(NEUTRAL);
  lanes->column = (PACK(LANE_INDEX))(0);
}

// Packs must come in the order of their columns.
INLINE void take(Lanes* lanes, PACK(LANE) values, int column) {
  const PACK(LANE_INDEX) wins = BEATS(values, lanes->best);
  lanes->column = wins ? (PACK(LANE_INDEX))(column) : lanes->column;
  // Choosing by `wins` would cost a CPU a branch that it cannot predict.
  const PACK(LANE) ahead = values AHEAD lanes->best ? values : lanes->best;
  lanes->best = values != values ? values : ahead;
}

INLINE void take_batch(Lanes* lanes, PACK(LANE) values[BATCH], int column, int step) {
  UNROLLED (i, BATCH) take(lanes, values[i], column + i * step);
}

INLINE State lane_state(const Lanes* lanes, int lane, ulong origin) {
  const ulong column = origin + ((const LANE_INDEX*)&lanes->column)[lane] + lane;
  const State state = {((const LANE*)&lanes->best)[lane], INDEX ? column : 0};
  return state;
}

INLINE State merge(State a, State b) {
  const bool b_wins = BEATS(b.best, a.best) | (!BEATS(a.best, b.best) & (b.column < a.column));
  return b_wins ? b : a;
}

INLINE OUTCOME outcome(State state, ulong width) {
  return INDEX ? (OUTCOME)state.column : (OUTCOME)state.best;
}
