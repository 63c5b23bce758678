// A run of narrow layers on the tensor cores. All the weights stay in local memory, and a warp takes
// WARP_ROWS blocks of rows through every layer in its registers, then comes back for more.

#define MOST_INPUTS BLOCKS(WIDEST_INPUT)
#define MOST_OUTPUTS BLOCKS(WIDEST_OUTPUT)
#define TILE_ROWS (16 * WARP_ROWS)

INLINE void run_layer(int layer, int depth, int columns, local const uint4* w,
                      Block values[WARP_ROWS][MOST_INPUTS], uint first_row, uint rows, global storage* y,
                      EPILOGUE_PARAMETERS) {
  Sums sums[WARP_ROWS][MOST_OUTPUTS];
  UNROLLED (r, WARP_ROWS)
    UNROLLED (c, BLOCKS(columns)) sums[r][c] = zero_sums();
  UNROLLED (k, BLOCKS(depth)) {
    Factor inputs[WARP_ROWS];
    UNROLLED (r, WARP_ROWS) inputs[r] = factor_of(values[r][k], false);
    UNROLLED (c, BLOCKS(columns)) {
      const Factor weights = factor_of(READ_BLOCK(w + (c * BLOCKS(depth) + k) * BLOCK_SIZE), true);
      UNROLLED (r, WARP_ROWS) add_product(&sums[r][c], inputs[r], weights);
    }
  }
  UNROLLED (c, BLOCKS(columns))
    UNROLLED (r, WARP_ROWS) {
      if (layer + 1 < LAYERS) {
        values[r][c] =
            finish_block(layer, sums[r][c], first_row + r * 16, c, columns, rows, EPILOGUE_ARGUMENTS);
      } else {
        store_block(layer, y, sums[r][c], first_row + r * 16, c, rows, EPILOGUE_ARGUMENTS);
      }
    }
}

// Starts a tile on its way from memory to the shared cache, which takes no registers.
INLINE void prefetch_tile(global const storage* x, uint first_row, uint rows) {
  const uint line = 128 / sizeof(storage);
  UNROLLED (i, DIVIDE_UP(TILE_ROWS * X_STRIDE, 32 * line)) {
    const uint element = (i * 32 + LANE) * line;
    if (element < TILE_ROWS * X_STRIDE && first_row + TILE_ROWS <= rows) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(x + first_row * X_STRIDE + element));
    }
  }
}

KERNEL(GROUP) tensor_narrow(CHAIN_PARAMETERS) {
  local uint4 weights[ALL_WEIGHTS];
  const uint step = get_num_groups(0) * (GROUP / 32) * TILE_ROWS;
  uint first_row = get_global_id(0) / 32 * TILE_ROWS;
  x += x_offset;
  prefetch_tile(x, first_row, rows);
#pragma unroll 8
  for (uint i = get_local_id(0); i < ALL_WEIGHTS; i += GROUP) weights[i] = w[i];
  barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 1
  for (; first_row < rows; first_row += step) {
    // Stops the compiler from holding every weight in a register across the loop.
    asm volatile("" ::: "memory");
    Block values[WARP_ROWS][MOST_INPUTS];
    UNROLLED (r, WARP_ROWS)
      UNROLLED (k, BLOCKS(DEPTH)) values[r][k] = load_input(x, first_row + r * 16, k, rows);
    prefetch_tile(x, first_row + step, rows);
#define RUN_LAYER(layer, depth, columns, first)                                            \
  run_layer(layer, depth, columns, weights + first, values, first_row, rows, y + y_offset, \
            EPILOGUE_ARGUMENTS);
    FOR_EACH_LAYER(RUN_LAYER)
  }
}
