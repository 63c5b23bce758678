// The stages without a dense layer. They are cheap, so each work-group that needs one computes all of it.

INLINE void compute_expression(int stage, uint columns, ROW_PARAMETERS) {
  FOR_OWN(column, 0, columns) finish(stage, 0, column, ROW_ARGUMENTS);
  GROUP_BARRIER;
}

// An `operation` of reduce_rules.cl on `runs` runs of `span` columns. A team of `team` work-items takes one
// run.
typedef struct {
  int stage, operation;
  uint input, runs, span, team;
  real epsilon;
} run_stage;

#define FOR_OWN_COLUMNS(i) for (uint i = ITEM % runs.team; i < runs.span; i += runs.team)

// Returns the values of all members of the team.
INLINE local const real* gather(run_stage runs, real value, local real* shared) {
  GROUP_BARRIER;
  shared[ITEM] = value;
  GROUP_BARRIER;
  return shared + ITEM / runs.team * runs.team;
}

INLINE real team_sum(run_stage runs, real own, local real* shared) {
  local const real* sums = gather(runs, own, shared);
  real sum = 0;
  for (uint member = 0; member < runs.team; ++member) sum += sums[member];
  return sum;
}

INLINE uint better_column(run_stage runs, local const real* run, uint a, uint b) {
  return outranks(runs.operation, run[a], a, run[b], b) ? a : b;
}

// A reduction's result, or the centre of a softmax or norm. A real holds any column's number exactly.
INLINE real centre_of(run_stage runs, local const real* run, local real* shared) {
  if (runs.operation == RMS_NORM) return 0;
  if (runs.operation <= MEAN || runs.operation == LAYER_NORM) {
    REALS(2) sum = 0;
    FOR_OWN_COLUMNS(i) sum = add_term(sum, run[i]);
    return team_sum(runs, sum.x, shared) / (runs.operation == SUM ? 1 : runs.span);
  }
  uint best = 0;
  FOR_OWN_COLUMNS(i) best = better_column(runs, run, i, best);
  local const real* winners = gather(runs, best, shared);
  for (uint member = 0; member < runs.team; ++member) best = better_column(runs, run, winners[member], best);
  return runs.operation == ARGMAX ? best : run[best];
}

INLINE void compute_runs(run_stage runs, ROW_PARAMETERS) {
  for (uint first = 0; first < runs.runs; first += GROUP / runs.team) {
    // A team past the end repeats the last run, because it must reach the barriers too.
    const uint index = first + ITEM / runs.team;
    local const real* run = REALS_AT(runs.input) + min(index, runs.runs - 1) * runs.span;
    const real centre = centre_of(runs, run, shared);
    if (runs.operation <= ARGMAX) {
      if (index < runs.runs && ITEM % runs.team == 0) finish(runs.stage, centre, index, ROW_ARGUMENTS);
      continue;
    }
    REALS(2) sum = 0;
    FOR_OWN_COLUMNS(i) sum = add_term(sum, term_of(runs.operation, run[i] - centre));
    const real scale = scale_of(runs.operation, team_sum(runs, sum.x, shared), runs.span, runs.epsilon);
    FOR_OWN_COLUMNS(i) {
      const real head = scaled(runs.operation, run[i] - centre, scale);
      if (index < runs.runs) finish(runs.stage, head, index * runs.span + i, ROW_ARGUMENTS);
    }
  }
  GROUP_BARRIER;
}
