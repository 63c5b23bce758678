// The sum of a term of the loss over the rows.
//
// A CPU's lone work-item must meet no barrier here: PoCL 7.1 runs whatever follows a skipped one twice.
#pragma once

#include "common/team.cl"
#include "train/loss_rules.cl"

PARAMETER(GROUP);

// The predictions start at `predicted` among the step's values. A `team` of work-items shares each row.
typedef struct {
  uint loss, predicted, stride, columns, team, takes_label;
  uint first_target[2];  // Without class numbers in the data, and with them.
  real huber_delta[8 / sizeof(real)];
} LossTask;

// One work-item's share of a row.
typedef struct {
  global const storage* predicted;
  global const real* targets;
  bool has_label;
  uint first_column;
  uint end_column;
  uint team;
} LossRow;

#define FOR_OWN_COLUMNS(row, i) for (uint i = (row).first_column; i < (row).end_column; i += (row).team)

// Gives every member the largest of the team's values, or their sum.
INLINE real across_team(real value, bool largest, uint team, local real* shared) {
#if GROUP > 1
  for (uint distance = team / 2; distance > 0; distance /= 2) {
    shared[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    const real other = shared[get_local_id(0) ^ distance];
    barrier(CLK_LOCAL_MEM_FENCE);
    value = largest ? fmax(value, other) : value + other;
  }
#endif
  return value;
}

// These return the work-item's share of the row's loss.
INLINE real sum_over_columns(LossTask task, LossRow row) {
  real loss = 0;
  FOR_OWN_COLUMNS(row, i)
  loss += column_loss(task.loss, task.huber_delta[0], LOAD(row.predicted + i),
                      target_at(row.targets, row.has_label, i));
  return loss;
}

INLINE real cross_entropy(LossRow row, local real* shared) {
  real peak = -INFINITY;
  FOR_OWN_COLUMNS(row, i) peak = fmax(peak, LOAD(row.predicted + i));
  peak = across_team(peak, true, row.team, shared);
  real total = 0;
  FOR_OWN_COLUMNS(row, i) total += exp(LOAD(row.predicted + i) - peak);
  const real log_total = log(across_team(total, false, row.team, shared));
  real loss = 0;
  FOR_OWN_COLUMNS(row, i) {
    const real target = target_at(row.targets, row.has_label, i);
    if (target != 0) loss -= target * (LOAD(row.predicted + i) - peak - log_total);
  }
  return loss;
}

// Where a branch would skip barriers.
INLINE LossRow columns_if(bool wanted, LossRow row) {
  if (!wanted) row.end_column = 0;
  return row;
}

// The targets of some rows.
typedef struct {
  global const real* start;
  uint rows, stride, has_labels;
} Targets;

// Share number `share` of `shares`, for the work-group's first work-item.
INLINE real sum_losses(LossTask task, global const storage* values, Targets targets, uint share, uint shares,
                       local real* shared) {
  const uint teams = GROUP / task.team;
  const uint first_target = targets.has_labels ? task.first_target[1] : task.first_target[0];
  real loss = 0;
  for (uint first = share * teams; first < targets.rows; first += shares * teams) {
    // A team past the end has no columns, but must reach the barriers too.
    const uint wanted = first + (uint)get_local_id(0) / task.team;
    const uint index = min(wanted, targets.rows - 1);
    const LossRow row = {
        values + task.predicted + index * task.stride, targets.start + index * targets.stride + first_target,
        targets.has_labels && task.takes_label,        (uint)get_local_id(0) % task.team,
        wanted < targets.rows ? task.columns : 0,      task.team};
    loss += cross_entropy(columns_if(task.loss == CROSS_ENTROPY, row), shared);
    loss += sum_over_columns(task, columns_if(task.loss != CROSS_ENTROPY, row));
    if (row.has_label && row.end_column != 0 && !is_class(row.targets[0], row.end_column)) loss = NAN;
  }
#if GROUP > 1
  add_across_team(&loss, 1, GROUP, shared);
#endif
  return loss;
}
