// What a dense stage is, on any device. dense_cpu.cl and dense_gpu.cl each compute it in two ways:
//   compute_dense                 all of its columns
//   hold_weights, compute_slice   one slice, whose weights are fetched while the input is awaited
#pragma once

#include "generated/epilogue.cl"
#include "one_launch/row.cl"

typedef struct {
  int stage;
  uint input;  // A place.
  uint depth, columns;
  uint weights;  // Its first element.
  uint slice_columns;
  uint split_k;  // Work-items that share each sum.
} DenseStage;

INLINE Columns columns_of_slice(DenseStage layer, uint slice) {
  return (Columns)(slice * layer.slice_columns, min((slice + 1) * layer.slice_columns, layer.columns));
}
