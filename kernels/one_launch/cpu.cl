// Dense stages on a CPU, where a work-group is one work-item and a slice is whole panels. Weights are
// [column / PANEL][k][column % PANEL], padded with zeros, so a core reads them in one stream.

#define PANEL (2 * LANES)
#define CHAINS 4

// The core's cache holds the weights.
typedef int held_weights;
INLINE void hold_weights(held_weights* held, dense_stage layer, uint slice, global const storage* weights) {}

INLINE void finish_vector(dense_stage layer, uint column, REALS(LANES) sums, ROW_PARAMETERS) {
  if (column + LANES <= layer.columns && finish_lanes(layer.stage, sums, column, ROW_ARGUMENTS)) return;
  real each[LANES];
  JOIN(vstore, LANES)(sums, 0, each);
  for (uint i = 0; i < LANES && column + i < layer.columns; ++i)
    finish(layer.stage, each[i], column + i, ROW_ARGUMENTS);
}

INLINE void add_line(REALS(LANES) sums[2], real input, global const storage* line) {
  UNROLLED (v, 2) sums[v] += input * LOAD_LANES(LANES, line + v * LANES);
}

INLINE void compute_columns(dense_stage layer, column_range own, ROW_PARAMETERS) {
  local const real* input = REALS_AT(layer.input);
#pragma unroll 1
  for (uint column = own.x; column < own.y; column += PANEL) {
    global const storage* panel = weights + layer.weights + (size_t)column * layer.depth;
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
    for (uint v = 0; v < 2; ++v) finish_vector(layer, column + v * LANES, totals[v], ROW_ARGUMENTS);
  }
}

INLINE void compute_slice(const held_weights* held, dense_stage layer, uint slice, ROW_PARAMETERS) {
  compute_columns(layer, columns_of_slice(layer, slice), ROW_ARGUMENTS);
}

INLINE void compute_dense(dense_stage layer, ROW_PARAMETERS) {
  compute_columns(layer, (column_range)(0, layer.columns), ROW_ARGUMENTS);
}
