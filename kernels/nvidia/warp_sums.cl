// How the warps of a work-group share a large tile.
#pragma once

#include "nvidia/slabs.cl"

PARAMETER(ROW_WARPS);  // Warps along a tile's rows; the rest lie along its columns.

// A warp's part of the tile, in blocks.
#define COLUMN_WARPS (GROUP / 32 / ROW_WARPS)
#define WARP_ROWS (ROW_BLOCKS / ROW_WARPS)
#define WARP_COLUMNS (COLUMN_BLOCKS / COLUMN_WARPS)

typedef Sums WarpSums[WARP_ROWS][WARP_COLUMNS];

INLINE uint column_warp(void) { return COLUMN_WARPS == 1 ? 0 : WARP / ROW_WARPS; }

// Within the tile: the first row of the warp's block number `r`, and the warp's blocks of columns.
INLINE uint warp_row(int r) { return ((COLUMN_WARPS == 1 ? WARP : WARP % ROW_WARPS) * WARP_ROWS + r) * 16; }
INLINE int warp_blocks(Tile tile) { return tile.blocks / COLUMN_WARPS; }
INLINE uint warp_block(Tile tile) { return column_warp() * warp_blocks(tile); }

// A strategy's file defines it, and ends with large_tile.cl.
INLINE void multiply(Tile tile, Slab* slabs, WarpSums sums);
