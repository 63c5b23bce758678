// The loss of each row, and its gradient by the prediction. A team of `team` work-items takes one row.
//
// Each work-group adds its rows' losses to a place of its own in `losses`, which the host sums after the
// epoch: no atomics on reals, so the same bits on every run. A target is a class number, or a row.

typedef struct {
  global const real* predicted;
  global const real* targets;
  global real* gradient;
  bool has_label;
  uint first_column;
  uint end_column;
  uint team;
} Row;

#define FOR_OWN_COLUMNS(row, i) for (uint i = (row).first_column; i < (row).end_column; i += (row).team)

INLINE real target_at(Row row, uint column) {
  return row.has_label ? (real)(row.targets[0] == column) : row.targets[column];
}

// Gives every member the largest of the team's values, or their sum.
INLINE real across_team(real value, bool largest, uint team, local real* shared) {
  for (uint distance = team / 2; distance > 0; distance /= 2) {
    shared[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    const real other = shared[get_local_id(0) ^ distance];
    barrier(CLK_LOCAL_MEM_FENCE);
    value = largest ? fmax(value, other) : value + other;
  }
  return value;
}

// These two return the work-item's share of the row's loss.
INLINE real squared_error(Row row, real scale) {
  real loss = 0;
  FOR_OWN_COLUMNS(row, i) {
    const real miss = row.predicted[i] - target_at(row, i);
    row.gradient[i] = 2 * miss * scale;
    loss += miss * miss;
  }
  return loss;
}

INLINE real cross_entropy(Row row, real scale, local real* shared) {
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

kernel void measure_loss(uint rows, uint has_labels, global const real* restrict targets,
                         ulong targets_offset, real scale, global real* restrict losses, uint losses_offset,
                         uint columns, uint team, global const real* restrict predicted,
                         uint predicted_stride, global real* restrict gradient, uint gradient_stride,
                         global int* faults) {
  local real shared[LARGEST_GROUP];
  // A team past the end has no columns, but must reach the barriers too.
  const uint wanted = get_global_id(0) / team;
  const uint index = min(wanted, rows - 1);
  const Row row = {predicted + index * predicted_stride,
                   targets + targets_offset + index * (has_labels ? 1 : columns),
                   gradient + index * gradient_stride,
                   has_labels,
                   get_local_id(0) % team,
                   wanted < rows ? columns : 0,
                   team};
  real loss = CROSS_ENTROPY ? cross_entropy(row, scale, shared) : squared_error(row, scale);
  add_across_team(&loss, 1, get_local_size(0), shared);
  if (get_local_id(0) != 0) return;
  loss += losses[losses_offset + get_group_id(0)];
  losses[losses_offset + get_group_id(0)] = loss;
  if (!isfinite(loss) || faults[BAD_UPDATE]) atomic_or(faults + STOPPED, 1);
}
