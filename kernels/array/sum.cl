// Sums and means, for reduce.cl. Reals carry the rounding error of each addition along, so a sum's error does
// not grow with its length. Integers are exact: TOTAL has 64 bits, and LANE is narrower only where the host
// knows that it cannot overflow.
#pragma once

#include "array/reduce_types.cl"

PARAMETER(IS_REAL);
PARAMETER(MEAN);  // Whether the sum is divided by the width.

#define NEUTRAL 0

typedef struct {
  PACK(LANE) sum;
  PACK(LANE) error;
} Lanes;

typedef struct {
  TOTAL sum;
  TOTAL error;
} State;

// Knuth's two-sum.
#define ADD(type, total, term)                                                  \
  const type sum = (total).sum + (term);                                        \
  const type taken = sum - (total).sum;                                         \
  if (IS_REAL) (total).error += ((total).sum - (sum - taken)) + ((term)-taken); \
  (total).sum = sum

INLINE void clear(Lanes* lanes) { lanes->sum = lanes->error = (PACK(LANE))(0); }

INLINE void take(Lanes* lanes, PACK(LANE) values, int column) { ADD(PACK(LANE), *lanes, values); }

// Adding a batch pairwise first leaves one two-sum for all of it.
INLINE void take_batch(Lanes* lanes, PACK(LANE) values[BATCH], int column, int step) {
  UNROLLED (i, BATCH - 1) values[(BATCH - 2 - i) / 2] += values[BATCH - 1 - i];
  take(lanes, values[0], column);
}

INLINE State lane_state(const Lanes* lanes, int lane, ulong origin) {
  const State state = {((const LANE*)&lanes->sum)[lane], ((const LANE*)&lanes->error)[lane]};
  return state;
}

INLINE State merge(State a, State b) {
  a.error += b.error;
  ADD(TOTAL, a, b.sum);
  return a;
}

INLINE OUTCOME outcome(State state, ulong width) {
#if IS_REAL
  // An infinite term makes the error NaN.
  if (isfinite(state.error)) state.sum += state.error;
#endif
  return MEAN ? (OUTCOME)state.sum / (OUTCOME)width : (OUTCOME)state.sum;
}
