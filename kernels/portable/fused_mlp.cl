// A chain of narrow layers in one launch. A work-group keeps its rows in local memory from the first layer to
// the last, and brings each layer's weights there in slabs. They are [k][column], padded with zeros to four
// lines, and to a four of columns for each work-item along a row.

#include "common/chain.cl"

PARAMETER(TILE_ROWS);     // Rows for each work-group.
PARAMETER(ITEM_ROWS);     // Rows for each work-item.
PARAMETER(COLUMN_ITEMS);  // Work-items along a row.
PARAMETER(SLAB_DEPTH);    // Lines of weights in local memory at a time.
PARAMETER(WIDEST_INPUT);
PARAMETER(WIDEST_OUTPUT);

#define ROW_ITEMS (TILE_ROWS / ITEM_ROWS)
#define GROUP (ROW_ITEMS * COLUMN_ITEMS)
#define ITEM_FOURS(columns) DIVIDE_UP(columns, 4 * COLUMN_ITEMS)
#define MOST_FOURS ITEM_FOURS(WIDEST_OUTPUT)
// In fours, and odd, so that neighbouring rows lie in different banks.
#define PITCH (DIVIDE_UP(WIDEST_INPUT, 4) | 1)

INLINE void multiply_slab(local const real4* inputs, local const real4* slab, int depth, int fours,
                          real4 sums[ITEM_ROWS][MOST_FOURS]) {
#pragma unroll 2
  for (int k = 0; k < depth; k += 4) {
    real4 input[ITEM_ROWS];
    UNROLLED (r, ITEM_ROWS) input[r] = inputs[r * ROW_ITEMS * PITCH + k / 4];
    UNROLLED (step, 4)
      UNROLLED (c, fours) {
        const real4 weight = slab[((k + step) * fours + c) * COLUMN_ITEMS];
        UNROLLED (r, ITEM_ROWS) sums[r][c] += lane_of(input[r], step) * weight;
      }
  }
}

INLINE void run_layer(int layer, int depth, int columns, global const storage* w, local real4* values,
                      local real4* slab, uint rows, global storage* y, EPILOGUE_PARAMETERS) {
  const int fours = ITEM_FOURS(columns);
  const uint own_row = get_local_id(0) / COLUMN_ITEMS;
  const uint own_four = get_local_id(0) % COLUMN_ITEMS;
  real4 sums[ITEM_ROWS][MOST_FOURS];
  UNROLLED (r, ITEM_ROWS)
    UNROLLED (c, fours) sums[r][c] = 0;

#pragma unroll 1
  for (int k = 0; k < depth; k += SLAB_DEPTH) {
    const int slab_depth = depth % SLAB_DEPTH == 0 ? SLAB_DEPTH : min(SLAB_DEPTH, ROUND_UP(depth, 4) - k);
    for (int four = get_local_id(0); four < slab_depth * fours * COLUMN_ITEMS; four += GROUP) {
      slab[four] = load_aligned(w + (k * fours * COLUMN_ITEMS + four) * 4);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    multiply_slab(values + own_row * PITCH + k / 4, slab + own_four, slab_depth, fours, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  UNROLLED (r, ITEM_ROWS)
    UNROLLED (c, fours) {
      const uint tile_row = r * ROW_ITEMS + own_row;
      const uint row = get_group_id(0) * TILE_ROWS + tile_row;
      const uint four = c * COLUMN_ITEMS + own_four;
      if (four * 4 >= columns) continue;
      const real4 results = EPILOGUE_FOUR(layer, sums[r][c], min(row, rows - 1), four * 4, columns);
      if (layer + 1 < LAYERS) {
        values[tile_row * PITCH + four] = results;
      } else if (row < rows) {
        store_four(y + row * Y_STRIDE, four * 4, columns, Y_STRIDE % 4 == 0, results);
      }
    }
}

KERNEL(GROUP)
fused_mlp(uint rows, global const storage* restrict x, ulong x_offset, global const storage* restrict w,
          global storage* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  local real4 values[TILE_ROWS * PITCH];
  local real4 slab[SLAB_DEPTH * MOST_FOURS * COLUMN_ITEMS];
  const uint row_fours = DIVIDE_UP(DEPTH, 4);
#pragma unroll 4
  for (uint four = get_local_id(0); four < TILE_ROWS * row_fours; four += GROUP) {
    const uint row = min((uint)get_group_id(0) * TILE_ROWS + four / row_fours, rows - 1);
    values[four / row_fours * PITCH + four % row_fours] =
        load_four(x + x_offset + row * X_STRIDE, four % row_fours * 4, DEPTH, X_STRIDE % 4 == 0);
  }
#define RUN_LAYER(layer, depth, columns, first) \
  run_layer(layer, depth, columns, w + first, values, slab, rows, y + y_offset, EPILOGUE_ARGUMENTS);
  FOR_EACH_LAYER(RUN_LAYER)
}
