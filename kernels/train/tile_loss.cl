// A term of the loss on predictions that lie in a tile. A work-item takes a whole row.
#pragma once

#include "fused/tile.cl"
#include "train/loss_rules.cl"

typedef struct {
  int loss, place, columns, has_label, first_target;
  real huber_delta;
} Term;

INLINE real row_cross_entropy(Tile tile, Term term, uint row, global const real* targets) {
  real peak = -INFINITY;
  for (int i = 0; i < term.columns; ++i) peak = fmax(peak, kept_one(tile, term.place, row, i));
  real total = 0;
  for (int i = 0; i < term.columns; ++i) total += exp(kept_one(tile, term.place, row, i) - peak);
  const real log_total = log(total);
  real loss = 0;
  for (int i = 0; i < term.columns; ++i) {
    const real target = target_at(targets, term.has_label, i);
    if (target != 0) loss -= target * (kept_one(tile, term.place, row, i) - peak - log_total);
  }
  return loss;
}

// `targets` are all those of the row.
INLINE real row_loss(Tile tile, Term term, uint row, global const real* targets) {
  targets += term.first_target;
  if (term.has_label && !is_class(targets[0], term.columns)) return NAN;
  if (term.loss == CROSS_ENTROPY) return row_cross_entropy(tile, term, row, targets);
  real loss = 0;
#pragma unroll 4
  for (int i = 0; i < term.columns; ++i)
    loss += column_loss(term.loss, term.huber_delta, kept_one(tile, term.place, row, i),
                        target_at(targets, term.has_label, i));
  return loss;
}
