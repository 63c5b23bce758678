// Tiles for small batches on the tensor cores. They are small, and a work-group's warps share out the depth,
// so that a few rows fill the device.

#include "nvidia/tile.cl"

PARAMETER(AHEAD);  // Blocks of depth that a warp fetches at once.

#define WARPS (GROUP / 32)
#define TILE_FOURS (ROW_BLOCKS * COLUMN_BLOCKS * 2 * 32)
#define LOCAL_SIZE (WARPS * TILE_FOURS)

INLINE Block load_between(global const storage* from, uint first_row, uint block, uint rows) {
  Four fours[2];
  UNROLLED (i, 2)
    fours[i] = *(global const Four*)(from + lane_row(first_row, i, rows) * BETWEEN_STRIDE + block * 16 +
                                     LANE_COLUMN);
  return block_of(fours[0], fours[1]);
}

// Leaves each warp's share of the tile's sums in `shares`, as [warp][row block][column block][row][lane].
INLINE void multiply(Tile tile, local float4* shares) {
  const uint depth_blocks = BLOCKS(tile.depth);
  Sums sums[ROW_BLOCKS][COLUMN_BLOCKS];
  UNROLLED (r, ROW_BLOCKS)
    UNROLLED (c, COLUMN_BLOCKS) sums[r][c] = zero_sums();
#pragma unroll 1
  for (uint first_k = WARP; first_k < depth_blocks; first_k += WARPS * AHEAD) {
    // All the loads go out before the first product waits for one.
    Block inputs[AHEAD][ROW_BLOCKS];
    Block weights[AHEAD][COLUMN_BLOCKS];
    const int ahead = min(AHEAD, DIVIDE_UP(BLOCKS(tile.depth), WARPS));
    UNROLLED (i, ahead) {
      const uint k = min(first_k + i * WARPS, depth_blocks - 1);
      UNROLLED (c, COLUMN_BLOCKS) {
        const uint block = min(tile.first_block + c, (uint)BLOCKS(tile.columns) - 1);
        weights[i][c] = READ_BLOCK(tile.w + (block * depth_blocks + k) * BLOCK_SIZE);
      }
      UNROLLED (r, ROW_BLOCKS) {
        inputs[i][r] = tile.layer == 0 ? load_input(tile.x, tile.first_row + r * 16, k, tile.rows)
                                       : load_between(tile.x, tile.first_row + r * 16, k, tile.rows);
      }
    }
    UNROLLED (i, ahead) {
      if (depth_blocks % (WARPS * ahead) != 0 && first_k + i * WARPS >= depth_blocks) continue;
      UNROLLED (r, ROW_BLOCKS)
        UNROLLED (c, COLUMN_BLOCKS) {
          add_product(&sums[r][c], factor_of(inputs[i][r], false), factor_of(weights[i][c], true));
        }
    }
  }
  UNROLLED (r, ROW_BLOCKS)
    UNROLLED (c, COLUMN_BLOCKS)
      UNROLLED (i, 2) {
        shares[WARP * TILE_FOURS + ((r * COLUMN_BLOCKS + c) * 2 + i) * 32 + LANE] = sums[r][c].rows[i];
      }
}

INLINE void run_tile(Tile tile, local uint4* memory, EPILOGUE_PARAMETERS) {
  local float4* shares = (local float4*)memory;
  multiply(tile, shares);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint four = get_local_id(0); four < TILE_FOURS; four += GROUP) {
    float4 sums = 0;
    UNROLLED (warp, WARPS) sums += shares[warp * TILE_FOURS + four];
    const uint row = tile.first_row + four / (64 * COLUMN_BLOCKS) * 16 + four / 32 % 2 * 8 + LANE_ROW;
    store_tile_row(tile, sums, row, tile.first_block + four / 64 % COLUMN_BLOCKS, EPILOGUE_ARGUMENTS);
  }
}

#include "nvidia/tiled_layers.cl"
