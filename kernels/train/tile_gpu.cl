// A tile of a gradient in plain multiply-adds on a GPU. Slabs of rows pass through local memory as they lie,
// and the next is fetched while this one is multiplied.

#include "train/tile_shape.cl"

PARAMETER(ITEM_FOURS);  // A work-item's lines, and its columns. They alternate with those of its neighbours.

#define SIDE_ITEMS (TILE_COLUMNS / (4 * ITEM_FOURS))
#define X_FOURS (TILE_LINES / 4)
#define PITCH (X_FOURS + TILE_COLUMNS / 4)  // A row of x, and one of g.
#define SLAB (SLAB_ROWS * PITCH)
#define FETCHES (SLAB / GROUP)
#define LOCAL_SIZE (2 * SLAB * sizeof(real4) / 16)

// A work-item fetches the same four columns of every row that it takes.
INLINE void fetch_slab(GradientTile tile, uint first_row, real4* fetched) {
  const bool of_x = ITEM % PITCH < X_FOURS;
  const uint column = (ITEM % PITCH - (of_x ? 0 : X_FOURS)) * 4;
  const uint rows = column < (of_x ? tile.lines : tile.columns) ? tile.rows : 0;
  global const storage* from = (of_x ? tile.x : tile.g) + column;
  UNROLLED (i, FETCHES) {
    const uint row = first_row + i * (GROUP / PITCH) + ITEM / PITCH;
    fetched[i] = row < rows ? load_aligned(from + row * (of_x ? tile.x_stride : tile.g_stride)) : (real4)(0);
  }
}

// The operands start at the work-item's first fours.
INLINE void add_products(local const real4* x, local const real4* g, real4 sums[4 * ITEM_FOURS][ITEM_FOURS]) {
#pragma unroll 8
  for (int row = 0; row < SLAB_ROWS; ++row, x += PITCH, g += PITCH) {
    real4 inputs[ITEM_FOURS];
    UNROLLED (l, ITEM_FOURS) inputs[l] = x[l * SIDE_ITEMS];
    UNROLLED (c, ITEM_FOURS) {
      const real4 gradient = g[c * SIDE_ITEMS];
      UNROLLED (i, 4 * ITEM_FOURS) sums[i][c] += lane_of(inputs[i / 4], i % 4) * gradient;
    }
  }
}

INLINE bool deliver_four(GradientTile tile, global real* line, uint four, real4 sums) {
  const bool finite = deliver_pair(tile, line, 4 * four, sums.lo);
  return deliver_pair(tile, line, 4 * four + 2, sums.hi) && finite;
}

INLINE bool sum_tile(GradientTile tile, local uint4* memory) {
  const uint x_four = ITEM / SIDE_ITEMS;
  const uint g_four = ITEM % SIDE_ITEMS;
  real4 sums[4 * ITEM_FOURS][ITEM_FOURS];
  UNROLLED (i, 4 * ITEM_FOURS)
    UNROLLED (c, ITEM_FOURS) sums[i][c] = 0;
  real4 bias = 0;
  real4 next[FETCHES];
  fetch_slab(tile, 0, next);
#pragma unroll 1
  for (uint first_row = 0; first_row < tile.rows; first_row += SLAB_ROWS) {
    local real4* slab = (local real4*)memory + first_row / SLAB_ROWS % 2 * SLAB;
    UNROLLED (i, FETCHES) slab[i * GROUP + ITEM] = next[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    fetch_slab(tile, first_row + SLAB_ROWS, next);
    if (4 * x_four < tile.lines) add_products(slab + x_four, slab + X_FOURS + g_four, sums);
    if (tile.bias != 0 && ITEM < TILE_COLUMNS / 4)
      UNROLLED (row, SLAB_ROWS) bias += slab[row * PITCH + X_FOURS + ITEM];
  }

  bool finite = tile.bias == 0 || deliver_four(tile, tile.bias, ITEM, bias);
  UNROLLED (i, 4 * ITEM_FOURS) {
    const uint line = (i / 4 * SIDE_ITEMS + x_four) * 4 + i % 4;
    UNROLLED (c, ITEM_FOURS)
      finite &= line >= tile.lines ||
                deliver_four(tile, tile.sums + line * tile.sums_stride, c * SIDE_ITEMS + g_four, sums[i][c]);
  }
  return finite;
}

#include "train/row_sums.cl"
