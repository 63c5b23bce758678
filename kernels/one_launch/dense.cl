// What a dense stage is, on any device. dense_cpu.cl and dense_gpu.cl each compute it in two ways:
//   compute_dense                 all of its columns
//   hold_weights, compute_slice   one slice, whose weights are fetched while the input is awaited
#pragma once

#include "generated/epilogue.cl"
#include "one_launch/row.cl"

typedef struct {
  int stage;
  uint input;                                                // A place.
  uint depth, columns, positions, step, groups, group_step;  // See lamina::Product.
  uint weights;                                              // Its first element.
  uint group_weights;                                        // Elements from one group's to the next one's.
  uint slice_columns;
  uint split_k;  // Work-items that share each sum.
} DenseStage;

// The result is a run of `columns` for each group and position. Slices are cut from all of it.
INLINE uint width_of(DenseStage layer) { return layer.groups * layer.positions * layer.columns; }

INLINE uint run_of(DenseStage layer, uint column) {
  return width_of(layer) == layer.columns ? 0 : column / layer.columns;
}

INLINE local const real* input_of_run(const Row* row, DenseStage layer, uint run) {
  return reals_at(row, layer.input) + run / layer.positions * layer.group_step +
         run % layer.positions * layer.step;
}

INLINE global const storage* weights_of_run(const Row* row, DenseStage layer, uint run) {
  return row->weights + layer.weights + run / layer.positions * layer.group_weights;
}

INLINE Columns columns_of_slice(DenseStage layer, uint slice) {
  return (Columns)(slice * layer.slice_columns, min((slice + 1) * layer.slice_columns, width_of(layer)));
}
