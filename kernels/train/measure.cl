// One term of the loss and its gradient on their own, with a team of `team` work-items for each row.
//
// A CPU's lone work-item must meet no barrier here: PoCL 7.1 runs whatever follows a skipped one twice.

#include "common/team.cl"

PARAMETER(LARGEST_GROUP);  // The work-group is a power of two up to this.

#define ROW_SPACE global
#define TEAMS (LARGEST_GROUP > 1)
#include "train/loss.cl"

kernel void measure_loss(LOSS_PARAMETERS, uint first_column, uint columns, uint team,
                         global const real* restrict predicted, uint predicted_stride,
                         global real* restrict gradient, uint gradient_stride) {
  local real shared[LARGEST_GROUP];
  // A team past the end has no columns, but must reach the barriers too.
  const uint wanted = get_global_id(0) / team;
  const uint index = min(wanted, rows - 1);
  const LossRow row = {predicted + index * predicted_stride + first_column,
                       targets + targets_offset + index * form.x,
                       gradient + index * gradient_stride + first_column,
                       form.y,
                       get_local_id(0) % team,
                       wanted < rows ? columns : 0,
                       team};
  real loss = row_loss(row, scale, shared);
#if LARGEST_GROUP > 1
  add_across_team(&loss, 1, get_local_size(0), shared);
#endif
  if (get_local_id(0) == 0) record_loss(loss, losses + losses_offset, faults);
}
