// A chain of wider layers on the tensor cores. A work-group keeps its rows in local memory from the first
// layer to the last. Its warps share out the columns, and read their weights straight from the cache into
// registers.

#include "nvidia/chain_parameters.cl"
#include "nvidia/results.cl"

PARAMETER(WARPS);
PARAMETER(TILE_BLOCKS);   // Blocks of rows for each work-group.
PARAMETER(WARP_COLUMNS);  // Blocks of columns that a warp takes at a time.
PARAMETER(AHEAD);         // Blocks of depth that a warp fetches at once.
PARAMETER(EVEN_BLOCKS);   // The blocks of depth at the start of `values`, which even layers read.
PARAMETER(ODD_BLOCKS);    // Those after them, which odd layers read.

#define GROUP (32 * WARPS)
#define COLUMN_SIZE (TILE_BLOCKS * BLOCK_SIZE)  // One block of depth, for all the rows.

INLINE void fetch_weights(global const uint4* w, uint first_block, int first_k, int depth, int columns,
                          int count, Block weights[AHEAD][WARP_COLUMNS]) {
  UNROLLED (i, AHEAD)
    UNROLLED (c, count) {
      const uint block =
          BLOCKS(columns) % count == 0 ? first_block + c : min(first_block + c, (uint)BLOCKS(columns) - 1);
      if (first_k + i < BLOCKS(depth))
        weights[i][c] = READ_BLOCK(w + (block * BLOCKS(depth) + first_k + i) * BLOCK_SIZE);
    }
}

INLINE void multiply(local const uint4* inputs, int first_k, int depth, int count,
                     Block weights[AHEAD][WARP_COLUMNS], Sums sums[TILE_BLOCKS][WARP_COLUMNS]) {
  UNROLLED (i, AHEAD) {
    if (BLOCKS(depth) % AHEAD != 0 && first_k + i >= BLOCKS(depth)) continue;
    Factor factors[WARP_COLUMNS];
    UNROLLED (c, count) factors[c] = factor_of(weights[i][c], true);
    UNROLLED (r, TILE_BLOCKS) {
      const Factor input =
          factor_of(READ_BLOCK(inputs + (first_k + i) * COLUMN_SIZE + r * BLOCK_SIZE), false);
      UNROLLED (c, count) add_product(&sums[r][c], input, factors[c]);
    }
  }
}

INLINE void run_layer(int layer, int depth, int columns, global const uint4* w, local uint4* values,
                      uint rows, global storage* y, EPILOGUE_PARAMETERS) {
  local const uint4* inputs = values + (layer % 2 == 0 ? 0 : EVEN_BLOCKS * COLUMN_SIZE);
  local uint4* results = values + (layer % 2 == 0 ? EVEN_BLOCKS * COLUMN_SIZE : 0);
  const uint first_row = get_group_id(0) * TILE_BLOCKS * 16;
  // A narrow layer gives each warp fewer columns, so that more warps have some.
  const int count =
      BLOCKS(columns) >= WARPS * WARP_COLUMNS ? WARP_COLUMNS : DIVIDE_UP(BLOCKS(columns), WARPS);

  // The first weights travel while the warp waits for the others to finish the layer before.
  Block next[AHEAD][WARP_COLUMNS];
  uint first_block = WARP * count;
  if (first_block < BLOCKS(columns)) fetch_weights(w, first_block, 0, depth, columns, count, next);
  barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 1
  for (; first_block < BLOCKS(columns); first_block += WARPS * count) {
    Sums sums[TILE_BLOCKS][WARP_COLUMNS];
    UNROLLED (r, TILE_BLOCKS)
      UNROLLED (c, count) sums[r][c] = zero_sums();
#pragma unroll 2
    for (int k = 0; k < BLOCKS(depth); k += AHEAD) {
      Block current[AHEAD][WARP_COLUMNS];
      UNROLLED (i, AHEAD)
        UNROLLED (c, count) current[i][c] = next[i][c];
      const bool is_last = k + AHEAD >= BLOCKS(depth);
      const uint next_block = is_last ? first_block + WARPS * count : first_block;
      if (next_block < BLOCKS(columns))
        fetch_weights(w, next_block, is_last ? 0 : k + AHEAD, depth, columns, count, next);
      multiply(inputs, k, depth, count, current, sums);
    }
    UNROLLED (c, count)
      UNROLLED (r, TILE_BLOCKS) {
        const uint block = first_block + c;
        if (layer + 1 == LAYERS) {
          store_block(layer, y, sums[r][c], first_row + r * 16, block, rows, EPILOGUE_ARGUMENTS);
        } else if (BLOCKS(columns) % count == 0 || block < BLOCKS(columns)) {
          write_block(results + block * COLUMN_SIZE + r * BLOCK_SIZE,
                      epilogue_block(layer, sums[r][c], first_row + r * 16, block, columns, rows,
                                     EPILOGUE_ARGUMENTS));
        }
      }
  }
}

KERNEL(GROUP) mma_chain(CHAIN_PARAMETERS) {
  local uint4 values[(EVEN_BLOCKS + ODD_BLOCKS) * COLUMN_SIZE];
#pragma unroll 8
  for (uint i = WARP; i < BLOCKS(DEPTH) * TILE_BLOCKS; i += WARPS) {
    const uint first_row = (get_group_id(0) * TILE_BLOCKS + i % TILE_BLOCKS) * 16;
    write_block(values + i * BLOCK_SIZE, load_input(x + x_offset, first_row, i / TILE_BLOCKS, rows));
  }
#define RUN_LAYER(layer, depth, columns, first) \
  run_layer(layer, depth, columns, WEIGHTS + first, values, rows, y + y_offset, EPILOGUE_ARGUMENTS);
  FOR_EACH_LAYER(RUN_LAYER)
}
