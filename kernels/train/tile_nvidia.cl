// A tile of a gradient on NVIDIA's tensor cores. While a slab is multiplied, the next STAGES - 1 are on their
// way.

#include "train/row_slabs.cl"

PARAMETER(WARP_LINES);  // A warp's part of the tile, in blocks.
PARAMETER(WARP_COLUMNS);

#define LOCAL_SIZE (STAGES * SLAB)
#define COLUMN_WARPS (TILE_COLUMNS / (16 * WARP_COLUMNS))
#define LINE_WARPS (TILE_LINES / (16 * WARP_LINES))
#define BIAS_BLOCKS DIVIDE_UP(WARP_COLUMNS, LINE_WARPS)

// A warp's sums. The warps that share its columns share their bias too.
typedef struct {
  uint line, column, bias_column;
  Sums weights[WARP_LINES][WARP_COLUMNS];
  Sums bias[BIAS_BLOCKS];
} WarpSums;

INLINE void add_products(WarpSums* own, local const uint4* slab, int row) {
  Factor g[WARP_COLUMNS];
  UNROLLED (c, WARP_COLUMNS) g[c] = slab_gradient(slab, row, own->column + 16 * c);
  UNROLLED (l, WARP_LINES) {
    const Factor x = input_factor(slab, row, (own->line + 16 * l) / PACKET);
    UNROLLED (c, WARP_COLUMNS) add_product(&own->weights[l][c], x, g[c]);
  }
}

INLINE bool sum_tile(GradientTile tile, local uint4* memory) {
  WarpSums own;
  own.line = WARP / COLUMN_WARPS * 16 * WARP_LINES;
  own.column = WARP % COLUMN_WARPS * 16 * WARP_COLUMNS;
  own.bias_column = own.column + WARP / COLUMN_WARPS * 16 * BIAS_BLOCKS;
  const bool works = own.line < tile.lines && own.column < tile.columns;
  const bool has_bias = tile.bias != 0 && own.bias_column < min(tile.columns, own.column + 16 * WARP_COLUMNS);
  UNROLLED (c, BIAS_BLOCKS) own.bias[c] = zero_sums();
  UNROLLED (l, WARP_LINES)
    UNROLLED (c, WARP_COLUMNS) own.weights[l][c] = zero_sums();

  UNROLLED (slab, STAGES - 1) request_slab(tile, memory, slab);
#pragma unroll 1
  for (uint slab = 0; slab * SLAB_ROWS < tile.rows; ++slab) {
    AWAIT_SLAB(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    request_slab(tile, memory, slab + STAGES - 1);
    if (works)
      UNROLLED (step, SLAB_ROWS / 16) add_products(&own, memory + slab % STAGES * SLAB, 16 * step);
    if (has_bias)
      UNROLLED (c, BIAS_BLOCKS)
        add_bias(&own.bias[c], memory + slab % STAGES * SLAB, own.bias_column + 16 * c);
  }

  bool finite = true;
  UNROLLED (l, WARP_LINES)
    UNROLLED (c, WARP_COLUMNS)
      finite &= deliver_block(tile, own.line + 16 * l, own.column + 16 * c, own.weights[l][c]);
  UNROLLED (c, BIAS_BLOCKS)
    finite &= !has_bias || deliver_bias(tile, own.bias_column + 16 * c, own.bias[c].rows[0]);
  return finite;
}

#include "train/row_sums.cl"
