// Reductions, softmax and layer norm, each over a run of consecutive columns.

#include "common/epilogue.cl"
#include "common/reduce_rules.cl"

PARAMETER(GROUP);
PARAMETER(TEAM);       // Work-items that share a run.
PARAMETER(OPERATION);  // One of the names in reduce_rules.cl.
PARAMETER(RUNS);       // Runs in a row.
PARAMETER(SPAN);       // Columns in a run.
PARAMETER(EPSILON);    // What a norm adds to the variance.
PARAMETER(X_STRIDE);   // Elements from one row of x to the next.
PARAMETER(Y_STRIDE);   // The same of y.
PARAMETER(WIDE_X);     // Whether x is stored as `real`.
PARAMETER(LANES);      // Columns at a time: 4 where those are aligned in x and in y, and otherwise 1.

#if WIDE_X
typedef real x_element;
#define LOAD_X(from) (*(from))
#else
typedef storage x_element;
#define LOAD_X LOAD
#endif

#define ITEM ((uint)get_local_id(0))
#define FOR_OWN_COLUMNS(i) for (uint i = ITEM % TEAM * LANES; i < SPAN; i += TEAM * LANES)

INLINE real4 load_lanes(global const x_element* from) {
#if LANES == 4
  return load_aligned(from);
#else
  return (real4)(LOAD_X(from));
#endif
}

INLINE real sum_of_lanes(real4 values) {
  return LANES == 4 ? (values.x + values.y) + (values.z + values.w) : values.x;
}

// The SUM, MINIMUM or MAXIMUM of the members' values, for all of them. Each call has its own `shared`.
INLINE real across_team(int operation, real value, local real* shared) {
  if (TEAM == 1) return value;
  // Few enough for each member to combine them all.
  const int few = TEAM < 8 ? TEAM : 8;
  const uint member = ITEM % TEAM;
  shared += ITEM - member;
  shared[member] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint distance = TEAM / 2; distance >= few; distance /= 2) {
    if (member < distance) shared[member] = value = combined(operation, value, shared[member + distance]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  value = shared[0];
  UNROLLED (i, few - 1) value = combined(operation, value, shared[i + 1]);
  return value;
}

INLINE bool wins(global const x_element* run, uint a, uint b) {
  return outranks(OPERATION, LOAD_X(run + a), a, LOAD_X(run + b), b);
}

INLINE uint winning_column(global const x_element* run, local uint* shared) {
  uint best = 0;
  real extreme = LOAD_X(run);
  FOR_OWN_COLUMNS(i) {
    const real4 values = load_lanes(run + i);
    UNROLLED (lane, LANES) {
      const bool is_better = outranks(OPERATION, lane_of(values, lane), i + lane, extreme, best);
      best = is_better ? i + lane : best;
      extreme = is_better ? lane_of(values, lane) : extreme;
    }
  }
  if (TEAM == 1) return best;
  shared[ITEM] = best;
  for (uint distance = TEAM / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ITEM % TEAM < distance && wins(run, shared[ITEM + distance], best)) {
      shared[ITEM] = best = shared[ITEM + distance];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared[ITEM / TEAM * TEAM];
}

INLINE real extreme_of(int operation, global const x_element* run, local real* shared) {
  real extreme = neutral_of(operation);
  FOR_OWN_COLUMNS(i) {
    const real4 values = load_lanes(run + i);
    UNROLLED (lane, LANES) extreme = combined(operation, extreme, lane_of(values, lane));
  }
  return across_team(operation, extreme, shared);
}

KERNEL(GROUP)
row_reduce(uint rows, global const x_element* restrict x, ulong x_offset, global stage_result* restrict y,
           ulong y_offset, EPILOGUE_PARAMETERS) {
  local real shared[2 * GROUP];
  local uint columns[GROUP];
  // A team past the end repeats the last run, because it must reach the barriers too.
  const uint wanted = get_group_id(0) * (GROUP / TEAM) + ITEM / TEAM;
  const bool exists = wanted < rows * RUNS;
  const uint row = min(wanted / RUNS, rows - 1);
  const uint index = wanted % RUNS;
  global const x_element* run = x + x_offset + row * X_STRIDE + index * SPAN;
  y += y_offset + row * Y_STRIDE;

  REALS(2) sum = 0;
#if OPERATION <= MEAN || OPERATION == LAYER_NORM
  FOR_OWN_COLUMNS(i) sum = add_term(sum, sum_of_lanes(load_lanes(run + i)));
  const real centre = across_team(SUM, sum.x, shared) / (OPERATION == SUM ? 1 : SPAN);
#elif OPERATION == RMS_NORM
  const real centre = 0;
#elif OPERATION == ARGMAX
  const uint centre = winning_column(run, columns);
#else
  const real centre = extreme_of(OPERATION == MINIMUM ? MINIMUM : MAXIMUM, run, shared);
#endif

#if OPERATION <= ARGMAX
  if (exists && ITEM % TEAM == 0) STORE_RESULT(y + index, EPILOGUE(0, centre, row, index));
#else
  sum = 0;
  FOR_OWN_COLUMNS(i) {
    const real4 offsets = load_lanes(run + i) - centre;
    real terms = 0;
    UNROLLED (lane, LANES) terms += term_of(OPERATION, lane_of(offsets, lane));
    sum = add_term(sum, terms);
  }
  const real scale = scale_of(OPERATION, across_team(SUM, sum.x, shared + GROUP), SPAN, EPSILON);
  if (!exists) return;
  FOR_OWN_COLUMNS(i) {
    const uint column = index * SPAN + i;
#if LANES == 4
    const real4 heads = scaled_four(OPERATION, load_lanes(run + i) - centre, scale);
    store_aligned(y + column, EPILOGUE_FOUR(0, heads, row, column, RUNS * SPAN));
#else
    STORE_RESULT(y + column, EPILOGUE(0, scaled(OPERATION, LOAD_X(run + i) - centre, scale), row, column));
#endif
  }
#endif
}
