// What a work-group computes in tiled_layers.cl: TILE_ROWS rows and up to TILE_WIDTH columns of one layer.
#pragma once

#include "common/input_slices.cl"
#include "nvidia/handover.cl"
#include "nvidia/quads.cl"
#include "nvidia/results.cl"

PARAMETER(GROUP);
PARAMETER(TILE_ROWS);
PARAMETER(NORM);                 // What follows the last layer: an operation of reduce_rules.cl, or NO_NORM.
PARAMETER(NORM_OPERAND_STRIDE);  // Where later stages need that layer's own result too; otherwise 0.

#define ROW_BLOCKS (TILE_ROWS / 16)
#define COLUMN_BLOCKS (TILE_WIDTH / 16)
// Warp groups take any width, so a layer's tiles share its columns evenly.
#define TILE_BLOCKS(columns) (WARP_GROUPS ? DIVIDE_UP(BLOCKS(columns), TILES(columns)) : COLUMN_BLOCKS)

// For tile_norm.cl.
typedef struct {
  global storage* between;
  global ulong* marks;  // Of this layer's tiles, for these rows.
  ulong stamp;
  global storage* norm_operand;
} Exchange;

typedef struct {
  // These four are known when compiling.
  int layer;
  int depth;
  int columns;
  int blocks;  // Of columns, in this tile.
  global const storage* x;
  global const uint4* w;
  global storage* y;
  uint rows;
  uint first_row;
  uint first_block;
  Slices slices;
  Exchange exchange;
} Tile;

INLINE bool reads_slices(Tile tile) { return INPUT_SLICES != 0 && tile.layer == 0; }
INLINE bool has_norm(Tile tile) { return NORM != NO_NORM && tile.layer + 1 == LAYERS; }
// Only its powers of two count.
INLINE int input_alignment(Tile tile) {
  return reads_slices(tile) ? INPUT_ALIGNMENT : tile.layer == 0 ? X_STRIDE | X_GAP : BETWEEN_STRIDE;
}
INLINE uint input_start(Tile tile, uint row) {
  return tile.layer == 0 ? row_start(row) : row * BETWEEN_STRIDE;
}

// The lane's four columns of one row. Between layers, a block's padding is zero.
INLINE void store_tile_row(Tile tile, float4 sums, uint row, uint block, EPILOGUE_PARAMETERS) {
  if (tile.layer + 1 == LAYERS) {
    store_row(tile.layer + has_norm(tile), tile.y, sums, row, block, tile.rows, EPILOGUE_ARGUMENTS);
    return;
  }
  const Four finished =
      epilogue_row(tile.layer, sums, min(row, tile.rows - 1), block, tile.columns, EPILOGUE_ARGUMENTS);
  const Four four = zero_padded(finished, block, tile.columns);
  STORE_FOUR_IF(row < tile.rows && block < BLOCKS(tile.columns),
                tile.y + row * BETWEEN_STRIDE + block * 16 + LANE_COLUMN, four);
}

// Whether `store_tile_blocks` uses local memory.
INLINE bool stages_results(Tile tile) { return STAGES_RESULTS && tile.layer + 1 == LAYERS; }

// As `store_blocks`, with the row and the block counted within the tile.
INLINE void store_tile_blocks(Tile tile, const Sums* sums, int count, uint row, uint block,
                              local Four* stages, EPILOGUE_PARAMETERS) {
  row += tile.first_row;
  block += tile.first_block;
  if (tile.layer + 1 == LAYERS) {
    store_blocks(tile.layer + has_norm(tile), tile.y, sums, count, row, block, tile.rows, stages,
                 EPILOGUE_ARGUMENTS);
  } else {
    store_aligned_blocks(tile.layer, tile.y, BETWEEN_STRIDE, tile.columns, true, sums, count, row, block,
                         tile.rows, EPILOGUE_ARGUMENTS);
  }
}
