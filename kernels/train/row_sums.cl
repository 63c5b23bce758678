// Everything in a step that is summed over the rows, in one launch: the terms of the loss, and the gradients
// of all the layers. Sizes are data, so one program serves every model. A file that defines `sum_tile` ends
// with this one.

#include "train/loss.cl"
#include "train/tile_shape.cl"

PARAMETER(
    LOCAL_SIZE);  // The uint4 of local memory that `sum_tile` takes, and at least a real for each work-item.

#define NO_BIAS UINT_MAX

// Returns whether the sums are finite.
INLINE bool sum_tile(GradientTile tile, local uint4* memory);

// A tile, by the places of its first elements. Each part of the rows has its own sums, `sums_part` further
// on.
typedef struct {
  uint x_is_data, x, x_stride, lines, g, g_stride, columns, sums, sums_stride, sums_part, bias, bias_part;
} TileTask;

// The first work-groups take the terms of the loss, `shares` for each. The others take each of the tiles,
// for one of the `parts` of the rows. `weights` start with the loss scale.
KERNEL(GROUP)
row_sums(uint rows, global const storage* data, ulong data_offset, global const real* targets,
         ulong targets_offset, uint target_stride, uint has_labels, uint account, uint stamp, real factor,
         uint terms, uint shares, uint parts, global const LossTask* loss_tasks,
         global const TileTask* tile_tasks, global const storage* values, global const real* weights,
         global real* losses, global real* sums, global int* faults) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(128)));
  const uint group = get_group_id(0);
  const bool takes_loss = group < terms * shares;
  // Each passes through the other work with no rows: PoCL miscompiles barriers that only some work-groups
  // reach.
  const Targets own = {targets + targets_offset, takes_loss ? rows : 0, target_stride, has_labels};
  const real loss = sum_losses(loss_tasks[takes_loss ? group / shares : 0], values, own, group % shares,
                               shares, (local real*)memory);
  if (takes_loss && ITEM == 0) record_loss(loss, losses + account + group, faults);
#if GROUP > 1
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  const uint tile_group = max((int)(group - terms * shares), 0);
  // Neighbours share their tile, so that each compute unit gets both large and small ones.
  const TileTask task = tile_tasks[tile_group / parts];
  const uint part = tile_group % parts;
  const uint part_rows = ROUND_UP(DIVIDE_UP(rows, parts), SLAB_ROWS);
  const uint first_row = part * part_rows;
  const GradientTile tile = {
      (task.x_is_data ? data + data_offset : values) + task.x + first_row * task.x_stride,
      values + task.g + first_row * task.g_stride,
      task.x_stride,
      task.g_stride,
      takes_loss ? 0 : clamp((int)(rows - first_row), 0, (int)part_rows),
      task.lines,
      takes_loss ? 0 : task.columns,
      sums + task.sums + part * task.sums_part,
      task.sums_stride,
      task.bias == NO_BIAS ? 0 : sums + task.bias + part * task.bias_part,
      STORAGE_BITS == 16 ? factor / weights[0] : factor};
  if (!sum_tile(tile, memory) && STORAGE_BITS == 16) atomic_xchg(faults + OVERFLOWED_STEP, stamp);
}
