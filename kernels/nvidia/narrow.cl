// A run of narrow layers on the tensor cores. All the weights stay in local memory, and a warp takes
// WARP_ROWS blocks of rows through every layer in its registers, while its next rows are on their way.

#include "nvidia/chain_parameters.cl"
#include "nvidia/narrow_inputs.cl"
#include "nvidia/norms.cl"
#include "nvidia/results.cl"

PARAMETER(TEAM_WARPS);     // Warps that multiply together.
PARAMETER(LOCAL_WEIGHTS);  // The uint4 that the weights take in local memory.

// The file that ends with this one defines the products.
INLINE void keep_weights(local uint4* to, uint4 weights);
INLINE void publish_weights(void);
INLINE void multiply(int depth, int columns, local const uint4* w, Block values[WARP_ROWS][MOST_INPUTS],
                     Sums sums[WARP_ROWS][MOST_OUTPUTS]);

INLINE void run_layer(int layer, int depth, int columns, local const uint4* w,
                      Block values[WARP_ROWS][MOST_INPUTS], uint first_row, uint rows, global storage* y,
                      local Four* stages, EPILOGUE_PARAMETERS) {
  Sums sums[WARP_ROWS][MOST_OUTPUTS];
  multiply(depth, columns, w, values, sums);
  const Norm norm = norm_after(layer);
  const int stage = norm.layer_stage + (norm.operation != NO_NORM);
  UNROLLED (r, WARP_ROWS) {
    if (norm.operation != NO_NORM)
      apply_norm(norm, sums[r], columns, first_row + r * 16, rows, EPILOGUE_ARGUMENTS);
    if (layer + 1 == LAYERS) {
      store_blocks(stage, y, sums[r], BLOCKS(columns), first_row + r * 16, 0, rows, stages,
                   EPILOGUE_ARGUMENTS);
      continue;
    }
    UNROLLED (c, BLOCKS(columns)) {
      values[r][c] =
          epilogue_block(stage, sums[r][c], first_row + r * 16, c, columns, rows, EPILOGUE_ARGUMENTS);
    }
  }
}

KERNEL(GROUP) mma_narrow(CHAIN_PARAMETERS) {
  local uint4 weights[LOCAL_WEIGHTS] __attribute__((aligned(128)));
  local Four stages[STAGES_RESULTS ? GROUP / 2 * STAGE_PITCH(BLOCKS(COLUMNS)) : 1];
  local uint4 inputs[INPUT_STAGE] __attribute__((aligned(128)));
  const uint step = get_num_groups(0) * (GROUP / 32) * TILE_ROWS;
  uint first_row = get_global_id(0) / 32 * TILE_ROWS;
  NextTile next = request_tile(x + x_offset, first_row, rows, inputs);
#pragma unroll 8
  for (uint i = get_local_id(0); i < ALL_WEIGHTS; i += GROUP) keep_weights(weights + i, WEIGHTS[i]);
  publish_weights();
  barrier(CLK_LOCAL_MEM_FENCE);

  // The warps of a team multiply together, so they leave together.
#pragma unroll 1
  for (; first_row - WARP % TEAM_WARPS * TILE_ROWS < rows; first_row += step) {
    Block values[WARP_ROWS][MOST_INPUTS];
    receive_tile(next, values);
    next = request_tile(x + x_offset, first_row + step, rows, inputs);
    // Keeps the compiler from putting off those loads, and from holding every weight in a register.
    sync_warp();
#define RUN_LAYER(layer, depth, columns, first)                                                    \
  run_layer(layer, depth, columns, weights + first, values, first_row, rows, y + y_offset, stages, \
            EPILOGUE_ARGUMENTS);
    FOR_EACH_LAYER(RUN_LAYER)
  }
}
