// Softmax and layer norm of whole rows that a warp holds as sums.
#pragma once

#include "nvidia/quads.cl"

PARAMETER(MOST_OUTPUTS);  // The widest layer's results, in blocks.

// What follows a layer: an `operation` of reduce_rules.cl, as the stage after the layer's own.
typedef struct {
  int layer_stage;
  int operation;
  float epsilon;
} Norm;

// The host writes `norm_after(layer)`.
#include "generated/norms.cl"

// The sum or the maximum of one of the lane's rows. A maximum may skip a NaN, since a sum follows.
INLINE float reduce_row(const float4* values, int columns, bool adds) {
  const float neutral = adds ? 0 : -INFINITY;
  float total = neutral;
  UNROLLED_UP_TO (block, BLOCKS(columns), MOST_OUTPUTS)
    UNROLLED_UP_TO (i, columns - block * 16, 4) {
      const bool exists =
          columns <= 4 || block * 16 + 12 + i < columns || block * 16 + LANE_COLUMN + i < columns;
      const float value = exists ? lane_of(values[block], i) : neutral;
      total = block + i == 0 ? value : adds ? total + value : fmax(total, value);
    }
  return across_quad(total, columns, adds);
}

// Turns a layer's sums into the heads of the norm's stage.
INLINE void apply_norm(Norm norm, Sums* sums, int columns, uint first_row, uint rows, EPILOGUE_PARAMETERS) {
  const bool is_softmax = norm.operation <= LOG_SOFTMAX;
  UNROLLED (row, 2) {
    float4 offsets[MOST_OUTPUTS];
    float4 terms[MOST_OUTPUTS];
    UNROLLED_UP_TO (block, BLOCKS(columns), MOST_OUTPUTS) {
      offsets[block] = epilogue_values(norm.layer_stage, sums[block].rows[row],
                                       lane_row(first_row, row, rows), block, columns, EPILOGUE_ARGUMENTS);
    }
    const float centre = norm.operation == RMS_NORM
                             ? 0
                             : reduce_row(offsets, columns, !is_softmax) / (is_softmax ? 1 : columns);
    UNROLLED_UP_TO (block, BLOCKS(columns), MOST_OUTPUTS) {
      offsets[block] -= centre;
      terms[block] = terms_of(norm.operation, offsets[block]);
    }
    const float scale = scale_of(norm.operation, reduce_row(terms, columns, true), columns, norm.epsilon);
    UNROLLED_UP_TO (block, BLOCKS(columns), MOST_OUTPUTS) {
      sums[block].rows[row] = norm.operation == SOFTMAX ? terms[block] * scale
                                                        : scaled_four(norm.operation, offsets[block], scale);
    }
  }
}
