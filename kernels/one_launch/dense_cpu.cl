// Dense stages on a CPU, where a work-group is one work-item and a slice is whole panels. Weights are
// [column / PANEL][k][column % PANEL], padded with zeros, so a core reads them in one stream.
#pragma once

#include "one_launch/dense.cl"

PARAMETER(LANES);  // Reals in a vector.

#define PANEL (2 * LANES)
#define CHAINS 4

// The core's cache holds the weights.
typedef int HeldWeights;
INLINE void hold_weights(const Row* row, DenseStage layer, uint slice, HeldWeights* held) {}

INLINE void store_vector(const Row* row, DenseStage layer, uint column, REALS(LANES) sums) {
  if (column + LANES <= layer.columns && epilogue_lanes(row, layer.stage, sums, column)) return;
  real each[LANES];
  JOIN(vstore, LANES)(sums, 0, each);
  for (uint i = 0; i < LANES && column + i < layer.columns; ++i)
    epilogue(row, layer.stage, each[i], column + i);
}

INLINE void add_line(REALS(LANES) sums[2], real input, global const storage* line) {
  UNROLLED (v, 2) sums[v] += input * LOAD_LANES(LANES, line + v * LANES);
}

INLINE void compute_columns(const Row* row, DenseStage layer, Columns own) {
  local const real* input = reals_at(row, layer.input);
#pragma unroll 1
  for (uint column = own.x; column < own.y; column += PANEL) {
    global const storage* panel = row->weights + layer.weights + (size_t)column * layer.depth;
    // Sums that alternate along the depth, so that no multiply-add waits for the one before.
    REALS(LANES) sums[CHAINS][2];
    UNROLLED (chain, CHAINS) sums[chain][0] = sums[chain][1] = 0;
    size_t k = 0;
#pragma unroll 1
    for (; k + CHAINS <= layer.depth; k += CHAINS) {
      UNROLLED (chain, CHAINS) add_line(sums[chain], input[k + chain], panel + (k + chain) * PANEL);
    }
    for (; k < layer.depth; ++k) add_line(sums[0], input[k], panel + k * PANEL);

    REALS(LANES) totals[2];
    UNROLLED (v, 2) totals[v] = (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]);
#pragma unroll 1
    for (uint v = 0; v < 2; ++v) store_vector(row, layer, column + v * LANES, totals[v]);
  }
}

INLINE void compute_slice(const Row* row, DenseStage layer, uint slice, const HeldWeights* held) {
  compute_columns(row, layer, columns_of_slice(layer, slice));
}

INLINE void compute_dense(const Row* row, DenseStage layer) {
  compute_columns(row, layer, (Columns)(0, layer.columns));
}
