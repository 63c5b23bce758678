// The arithmetic of the losses, whoever sums them. The gradient is part of the step's graph: see
// train/graph/loss_gradient.hpp.
#pragma once

#include "common/storage.cl"
#include "train/faults.cl"

// In the order of lamina::Loss.
#define SQUARED_ERROR 0
#define CROSS_ENTROPY 1
#define ABSOLUTE_ERROR 2
#define HUBER 3
#define BINARY_CROSS_ENTROPY 4

// `targets` are a class number, or a row.
INLINE real target_at(global const real* targets, bool has_label, uint column) {
  return has_label ? (real)(targets[0] == column) : targets[column];
}

// The host has not seen the class numbers of an array.
INLINE bool is_class(real label, uint classes) {
  return label >= 0 && label < classes && label == floor(label);
}

// Of each loss but the cross-entropy.
INLINE real column_loss(uint loss, real huber_delta, real predicted, real target) {
  const real miss = predicted - target;
  if (loss == SQUARED_ERROR) return miss * miss;
  if (loss == ABSOLUTE_ERROR) return fabs(miss);
  if (loss == HUBER) {
    const real slope = clamp(miss, -huber_delta, huber_delta);
    return slope * (miss - slope / 2);
  }
  return predicted * ((predicted > 0) - target) + log1p(exp(-fabs(predicted)));
}

// Each work-group has an account of its own, and the host sums those after the epoch. With no atomics on
// reals, every run gives the same bits.
INLINE void record_loss(real loss, global real* account, global int* faults) {
  *account += loss;
  if (!isfinite(*account) || faults[BAD_UPDATE]) atomic_or(faults + STOPPED, 1);
}
