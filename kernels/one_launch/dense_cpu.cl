// Dense stages on a CPU, where a work-group is one work-item and a slice is whole panels of a plain layer, or
// whole runs. Weights are [column / PANEL][k][column % PANEL], padded with zeros, so a core reads them in one
// stream.
#pragma once

#include "one_launch/dense.cl"

PARAMETER(LANES);  // Reals in a vector.

#define PANEL (2 * LANES)
#define CHAINS 4

// The core's cache holds the weights.
typedef int HeldWeights;
INLINE void hold_weights(const Row* row, DenseStage layer, uint slice, HeldWeights* held) {}

INLINE void store_vector(const Row* row, DenseStage layer, uint run, uint column, REALS(LANES) sums) {
  const uint to = run * layer.columns + column;
  if (column + LANES <= layer.columns && epilogue_lanes(row, layer.stage, sums, to)) return;
  real each[LANES];
  JOIN(vstore, LANES)(sums, 0, each);
#pragma unroll 1
  for (uint i = 0; i < LANES && column + i < layer.columns; ++i) epilogue(row, layer.stage, each[i], to + i);
}

INLINE void add_line(REALS(LANES) sums[2], real input, global const storage* line) {
  UNROLLED (v, 2) sums[v] += input * LOAD_LANES(LANES, line + v * LANES);
}

// All layers call this one copy, which halves the time to compile a deep network.
__attribute__((noinline)) static void multiply_panel(local const real* input, global const storage* panel,
                                                     uint depth, REALS(LANES) totals[2]) {
  // Sums that alternate along the depth, so that no multiply-add waits for the one before.
  REALS(LANES) sums[CHAINS][2];
  UNROLLED (chain, CHAINS) sums[chain][0] = sums[chain][1] = 0;
  size_t k = 0;
#pragma unroll 1
  for (; k + CHAINS <= depth; k += CHAINS) {
    UNROLLED (chain, CHAINS) add_line(sums[chain], input[k + chain], panel + (k + chain) * PANEL);
  }
#pragma unroll 1
  for (; k < depth; ++k) add_line(sums[0], input[k], panel + k * PANEL);
  UNROLLED (v, 2) totals[v] = (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]);
}

// `own` counts within the run.
INLINE void compute_run(const Row* row, DenseStage layer, uint run, Columns own) {
  local const real* input = input_of_run(row, layer, run);
#pragma unroll 1
  for (uint column = own.x; column < own.y; column += PANEL) {
    global const storage* panel = weights_of_run(row, layer, run) + (size_t)column * layer.depth;
    REALS(LANES) totals[2];
    multiply_panel(input, panel, layer.depth, totals);
#pragma unroll 1
    for (uint v = 0; v < 2; ++v) store_vector(row, layer, run, column + v * LANES, totals[v]);
  }
}

INLINE void compute_columns(const Row* row, DenseStage layer, Columns own) {
  const Columns within = width_of(layer) == layer.columns ? own : (Columns)(0, layer.columns);
#pragma unroll 1
  for (uint run = run_of(layer, own.x); run <= run_of(layer, own.y - 1); ++run)
    compute_run(row, layer, run, within);
}

INLINE void compute_slice(const Row* row, DenseStage layer, uint slice, const HeldWeights* held) {
  compute_columns(row, layer, columns_of_slice(layer, slice));
}

INLINE void compute_dense(const Row* row, DenseStage layer) {
  compute_columns(row, layer, (Columns)(0, width_of(layer)));
}
