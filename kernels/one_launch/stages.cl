// The stages without a dense layer. They are cheap, so each work-group that needs one computes all of it.
#pragma once

#include "common/reduce_rules.cl"
#include "generated/epilogue.cl"
#include "one_launch/row.cl"

INLINE void compute_expression(const Row* row, int stage, uint columns) {
  FOR_OWN(column, 0, columns) epilogue(row, stage, 0, column);
  group_barrier();
}

// Where a matmul's operand lies. Its `lines` are the rows of the left side, or the columns of the right.
typedef struct {
  uint place, first, matrix_step, line_step, term_step, lines;
} Side;

INLINE local const real* line_of(const Row* row, Side side, uint matrix, uint line) {
  return reals_at(row, side.place) + side.first + matrix * side.matrix_step + line * side.line_step;
}

INLINE void compute_matmul(const Row* row, int stage, uint count, uint depth, Side left, Side right) {
  FOR_OWN(column, 0, count * left.lines * right.lines) {
    const uint matrix = column / (left.lines * right.lines);
    local const real* a = line_of(row, left, matrix, column / right.lines % left.lines);
    local const real* b = line_of(row, right, matrix, column % right.lines);
    real sum = 0;
    for (uint k = 0; k < depth; ++k) sum += a[k * left.term_step] * b[k * right.term_step];
    epilogue(row, stage, sum, column);
  }
  group_barrier();
}

// An `operation` of reduce_rules.cl on `runs` runs of `span` columns. A team of `team` work-items takes one
// run.
typedef struct {
  int stage, operation;
  uint input, runs, span, team;
  real epsilon;
} ReduceStage;

#define FOR_OWN_COLUMNS(i) for (uint i = ITEM % runs.team; i < runs.span; i += runs.team)

// Returns the values of all members of the team.
INLINE local const real* gather(const Row* row, ReduceStage runs, real value) {
  group_barrier();
  row->shared[ITEM] = value;
  group_barrier();
  return row->shared + ITEM / runs.team * runs.team;
}

INLINE real team_sum(const Row* row, ReduceStage runs, real own) {
  local const real* sums = gather(row, runs, own);
  real sum = 0;
  for (uint member = 0; member < runs.team; ++member) sum += sums[member];
  return sum;
}

INLINE uint better_column(ReduceStage runs, local const real* run, uint a, uint b) {
  return outranks(runs.operation, run[a], a, run[b], b) ? a : b;
}

// A reduction's result, or the centre of a softmax or norm. A real holds any column's number exactly.
INLINE real centre_of(const Row* row, ReduceStage runs, local const real* run) {
  if (runs.operation == RMS_NORM) return 0;
  if (runs.operation <= MEAN || runs.operation == LAYER_NORM) {
    REALS(2) sum = 0;
    FOR_OWN_COLUMNS(i) sum = add_term(sum, run[i]);
    return team_sum(row, runs, sum.x) / (runs.operation == SUM ? 1 : runs.span);
  }
  uint best = 0;
  FOR_OWN_COLUMNS(i) best = better_column(runs, run, i, best);
  local const real* winners = gather(row, runs, best);
  for (uint member = 0; member < runs.team; ++member) best = better_column(runs, run, winners[member], best);
  return runs.operation == ARGMAX ? best : run[best];
}

INLINE void compute_reduction(const Row* row, ReduceStage runs) {
  for (uint first = 0; first < runs.runs; first += GROUP / runs.team) {
    // A team past the end repeats the last run, because it must reach the barriers too.
    const uint index = first + ITEM / runs.team;
    local const real* run = reals_at(row, runs.input) + min(index, runs.runs - 1) * runs.span;
    const real centre = centre_of(row, runs, run);
    if (runs.operation <= ARGMAX) {
      if (index < runs.runs && ITEM % runs.team == 0) epilogue(row, runs.stage, centre, index);
      continue;
    }
    REALS(2) sum = 0;
    FOR_OWN_COLUMNS(i) sum = add_term(sum, term_of(runs.operation, run[i] - centre));
    const real scale = scale_of(runs.operation, team_sum(row, runs, sum.x), runs.span, runs.epsilon);
    FOR_OWN_COLUMNS(i) {
      const real head = scaled(runs.operation, run[i] - centre, scale);
      if (index < runs.runs) epilogue(row, runs.stage, head, index * runs.span + i);
    }
  }
  group_barrier();
}
