// Dense stages on a GPU. Weights are [k / 4][column][k % 4], so neighbouring work-items take neighbouring
// columns: their loads coalesce, and they all read the same inputs. The `split_k` work-items of one column go
// along the depth together, with four weights each in a step.
#pragma once

#include "one_launch/dense.cl"

PARAMETER(UNROLL);        // Steps whose weights a work-item holds, or has in flight.
PARAMETER(MOST_SPLIT_K);  // The greatest `split_k` of any stage.

// What a work-item needs for its share of one slice. It stays in registers while the input is awaited.
typedef struct {
  real4 fours[UNROLL];
} HeldWeights;

// Which four of the depth a work-item takes in a step. It may lie past the end.
INLINE uint four_in_step(DenseStage layer, uint step) {
  const uint part = ITEM / layer.slice_columns;
  const bool is_idle = layer.split_k * layer.slice_columns < GROUP && part >= layer.split_k;
  return is_idle ? layer.depth : step * layer.split_k + part;
}

INLINE uint steps_of(DenseStage layer) { return DIVIDE_UP(layer.depth, 4 * layer.split_k); }

// The column of the result that a work-item takes, or the last one.
INLINE uint column_in_slice(DenseStage layer, uint slice) {
  return min(slice * layer.slice_columns + ITEM % layer.slice_columns, width_of(layer) - 1);
}

INLINE real4 load_weights(const Row* row, DenseStage layer, uint slice, uint step) {
  const uint four = min(four_in_step(layer, step), (layer.depth - 1) / 4);
  const uint run = run_of(layer, column_in_slice(layer, slice));
  const uint column = column_in_slice(layer, slice) - run * layer.columns;
  return load_aligned(weights_of_run(row, layer, run) + (four * layer.columns + column) * 4);
}

// What it gives from the depth on is not specified.
INLINE real4 load_inputs(const Row* row, DenseStage layer, uint slice, uint k) {
  local const real* input = input_of_run(row, layer, run_of(layer, column_in_slice(layer, slice)));
  const uint last = layer.depth - 1;
  if (layer.step % 4 == 0 && layer.group_step % 4 == 0) return ((local const real4*)input)[min(k, last) / 4];
  return (real4)(input[min(k, last)], input[min(k + 1, last)], input[min(k + 2, last)],
                 input[min(k + 3, last)]);
}

INLINE real4 add_step(const Row* row, DenseStage layer, uint slice, uint step, real4 weight, real4 sums) {
  const uint k = 4 * four_in_step(layer, step);
  real4 input = load_inputs(row, layer, slice, k);
  if (layer.depth % 4 != 0) {  // What follows the input may be NaN.
    input.y = k + 1 < layer.depth ? input.y : 0;
    input.z = k + 2 < layer.depth ? input.z : 0;
    input.w = k + 3 < layer.depth ? input.w : 0;
  }
  const bool all_inside =
      layer.depth % (4 * layer.split_k) == 0 && layer.split_k * layer.slice_columns == GROUP;
  return all_inside || k < layer.depth ? sums + input * weight : sums;
}

// Adds each column's parts, and applies the epilogue.
INLINE void reduce_slice(const Row* row, DenseStage layer, uint slice, real4 sums) {
  real sum = (sums.x + sums.y) + (sums.z + sums.w);
  if (layer.split_k > 1) {
    row->shared[ITEM] = sum;
    group_barrier();
  }
  const Columns own = columns_of_slice(layer, slice);
  if (own.x + ITEM < own.y) {
    real chains[4] = {sum, 0, 0, 0};
    UNROLLED (part, MOST_SPLIT_K) {
      if (part > 0 && part < layer.split_k)
        chains[part % 4] += row->shared[part * layer.slice_columns + ITEM];
    }
    epilogue(row, layer.stage, (chains[0] + chains[1]) + (chains[2] + chains[3]), own.x + ITEM);
  }
  group_barrier();
}

INLINE void hold_weights(const Row* row, DenseStage layer, uint slice, HeldWeights* held) {
  UNROLLED (step, UNROLL) {
    if (step < steps_of(layer)) held->fours[step] = load_weights(row, layer, slice, step);
  }
}

INLINE void compute_slice(const Row* row, DenseStage layer, uint slice, const HeldWeights* held) {
  real4 sums = 0;
  UNROLLED (step, UNROLL) {
    if (step < steps_of(layer)) sums = add_step(row, layer, slice, step, held->fours[step], sums);
  }
  reduce_slice(row, layer, slice, sums);
}

INLINE void compute_dense(const Row* row, DenseStage layer) {
#pragma unroll 1
  for (uint slice = 0; slice < DIVIDE_UP(width_of(layer), layer.slice_columns); ++slice) {
    real4 sums = 0;
#pragma unroll 1
    for (uint first = 0; first < steps_of(layer); first += UNROLL) {
      real4 fours[UNROLL];
      UNROLLED (step, UNROLL) {
        if (step < steps_of(layer)) fours[step] = load_weights(row, layer, slice, first + step);
      }
      UNROLLED (step, UNROLL) {
        if (first + step < steps_of(layer))
          sums = add_step(row, layer, slice, first + step, fours[step], sums);
      }
    }
    reduce_slice(row, layer, slice, sums);
  }
}
