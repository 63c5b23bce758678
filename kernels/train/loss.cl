// The loss of a row, and its gradient by the prediction. A target is a class number, or a row.
#pragma once

#include "common/storage.cl"
#include "train/faults.cl"

// In the order of lamina::Loss.
#define SQUARED_ERROR 0
#define CROSS_ENTROPY 1
#define ABSOLUTE_ERROR 2
#define HUBER 3
#define BINARY_CROSS_ENTROPY 4

PARAMETER(LOSS);  // One of those.
PARAMETER(HUBER_DELTA);
PARAMETER(TEAMS);  // Whether work-items may share a row. If not, there is no barrier.
#ifndef ROW_SPACE
#error "ROW_SPACE is needed: the address space of the prediction and of its gradient"
#endif

// `form` is the stride of the targets, and whether they are class numbers. `scale` makes the gradient that of
// the batch's weighted mean.
#define LOSS_PARAMETERS                                                                                     \
  uint rows, uint2 form, global const real *targets, ulong targets_offset, real scale, global real *losses, \
      uint losses_offset, global int *faults

// One work-item's share of a row, which `team` work-items take in turns.
typedef struct {
  ROW_SPACE const real* predicted;
  global const real* targets;
  ROW_SPACE real* gradient;
  bool has_label;
  uint first_column;
  uint end_column;
  uint team;
} LossRow;

#define FOR_OWN_COLUMNS(row, i) for (uint i = (row).first_column; i < (row).end_column; i += (row).team)

INLINE real target_at(LossRow row, uint column) {
  return row.has_label ? (real)(row.targets[0] == column) : row.targets[column];
}

// Gives every member the largest of the team's values, or their sum.
INLINE real across_team(real value, bool largest, uint team, local real* shared) {
#if TEAMS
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

// Of each loss but the cross-entropy: its value in one column, and its derivative there.
INLINE REALS(2) column_loss(real predicted, real target) {
  const real miss = predicted - target;
  if (LOSS == SQUARED_ERROR) return (REALS(2))(miss * miss, 2 * miss);
  if (LOSS == ABSOLUTE_ERROR) return (REALS(2))(fabs(miss), sign(miss));
  if (LOSS == HUBER) {
    const real slope = clamp(miss, -HUBER_DELTA, HUBER_DELTA);
    return (REALS(2))(slope * (miss - slope / 2), slope);
  }
  const real odds = exp(-fabs(predicted));
  const bool says_yes = predicted > 0;
  return (REALS(2))(predicted * (says_yes - target) + log1p(odds),
                    (says_yes ? 1 : odds) / (1 + odds) - target);
}

// These return the work-item's share of the row's loss.
INLINE real sum_over_columns(LossRow row, real scale) {
  real loss = 0;
  FOR_OWN_COLUMNS(row, i) {
    const REALS(2) column = column_loss(row.predicted[i], target_at(row, i));
    row.gradient[i] = column.y * scale;
    loss += column.x;
  }
  return loss;
}

INLINE real cross_entropy(LossRow row, real scale, local real* shared) {
  real peak = -INFINITY;
  FOR_OWN_COLUMNS(row, i) peak = fmax(peak, row.predicted[i]);
  peak = across_team(peak, true, row.team, shared);
  real total = 0;
  real weight = 0;
  FOR_OWN_COLUMNS(row, i) {
    total += exp(row.predicted[i] - peak);
    weight += target_at(row, i);
  }
  const real log_total = log(across_team(total, false, row.team, shared));
  weight = across_team(weight, false, row.team, shared);
  real loss = 0;
  FOR_OWN_COLUMNS(row, i) {
    const real log_chance = row.predicted[i] - peak - log_total;
    const real target = target_at(row, i);
    row.gradient[i] = (exp(log_chance) * weight - target) * scale;
    if (target != 0) loss -= target * log_chance;
  }
  return loss;
}

// The host has not seen the class numbers of an array.
INLINE bool has_bad_label(LossRow row) {
  const real label = row.targets[0];
  return row.has_label && row.end_column != 0 &&
         !(label >= 0 && label < row.end_column && label == floor(label));
}

INLINE real row_loss(LossRow row, real scale, local real* shared) {
  const real loss = LOSS == CROSS_ENTROPY ? cross_entropy(row, scale, shared) : sum_over_columns(row, scale);
  return has_bad_label(row) ? NAN : loss;
}

// Each work-group adds its loss to a place of its own, and the host sums those after the epoch. With no
// atomics on reals, every run gives the same bits.
INLINE void record_loss(real loss, global real* losses, global int* faults) {
  loss += losses[get_group_id(0)];
  losses[get_group_id(0)] = loss;
  if (!isfinite(loss) || faults[BAD_UPDATE]) atomic_or(faults + STOPPED, 1);
}
