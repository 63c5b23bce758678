// The product with no local memory and no barriers, which only cost on a CPU and on the GPUs of phones.
//
// On a CPU, a work-group is one work-item, and a task for one core. A panel of weights, padded with zeros,
// stays in the core's cache while the rows pass by. With few rows, each sum is split into chains, so that no
// multiply-add waits for the one before. On a GPU, neighbouring work-items share their loads in its cache.

#include "portable/product.cl"

PARAMETER(LANES);           // Columns in a vector.
PARAMETER(VECTORS);         // Vectors in a panel.
PARAMETER(W_PANEL_STRIDE);  // Elements from one panel to the next.
PARAMETER(BLOCK_PANELS);    // Panels for each work-group.
PARAMETER(BLOCK_ROWS);      // Rows for each work-group.
PARAMETER(PANEL_ITEMS);     // Work-items that share those panels,
PARAMETER(ROW_ITEMS);       // and those rows.
PARAMETER(ITEM_ROWS);       // Rows at a time.
PARAMETER(CHAINS);          // Parts of each sum, which alternate along the depth.

#define GROUP (PANEL_ITEMS * ROW_ITEMS)
#define PANEL (VECTORS * LANES)
#define PANELS DIVIDE_UP(COLUMNS, PANEL)
#define COLUMN_BLOCKS DIVIDE_UP(PANELS, BLOCK_PANELS)

typedef REALS(LANES) lanes;

INLINE void multiply_at(global const storage* const* inputs, global const storage* panel, size_t k,
                        lanes sums[ITEM_ROWS][VECTORS]) {
  lanes weights[VECTORS];
  UNROLLED (v, VECTORS) weights[v] = LOAD_LANES(LANES, panel + k * W_STRIDE + v * LANES);
  UNROLLED (r, ITEM_ROWS) {
    const real input = LOAD(inputs[r] + k);
    UNROLLED (v, VECTORS) sums[r][v] += input * weights[v];
  }
}

INLINE void deliver_lanes(global storage* y, Share share, uint row, uint column, lanes sums,
                          EPILOGUE_PARAMETERS) {
#if EPILOGUE_HAS_LANES
  if (COLUMNS % PANEL == 0 || column + LANES <= COLUMNS) {
    const uint2 to = result_place(share, row, column);
    STORE_LANES(LANES, y + to.x * Y_STRIDE + to.y, epilogue_lanes(0, sums, to.x, to.y, EPILOGUE_ARGUMENTS));
    return;
  }
#endif
#if GROUP > 1
  deliver_four(y, share, row, column, sums, EPILOGUE_ARGUMENTS);
#else
  real each[LANES];
  JOIN(vstore, LANES)(sums, 0, each);
  for (uint i = 0; i < LANES && column + i < COLUMNS; ++i)
    deliver(y, share, row, column + i, each[i], EPILOGUE_ARGUMENTS);
#endif
}

INLINE void compute_tile(Share share, uint first_row, uint panel, uint rows, global const storage* x,
                         global const storage* w, global storage* y, EPILOGUE_PARAMETERS) {
  global const storage* inputs[ITEM_ROWS];
  UNROLLED (r, ITEM_ROWS) inputs[r] = x + input_start(min(first_row + r, rows - 1));
  w += (size_t)panel * W_PANEL_STRIDE;

  lanes sums[CHAINS][ITEM_ROWS][VECTORS];
  UNROLLED (chain, CHAINS)
    UNROLLED (r, ITEM_ROWS)
      UNROLLED (v, VECTORS) sums[chain][r][v] = 0;
  size_t k = 0;
  for (; k + 4 <= DEPTH; k += 4) {
    UNROLLED (step, 4) multiply_at(inputs, w, k + step, sums[step % CHAINS]);
  }
  for (; k < DEPTH; ++k) multiply_at(inputs, w, k, sums[0]);

  // A copy to index at run time: the sums stay in registers, and the epilogue is compiled once.
  lanes totals[ITEM_ROWS * VECTORS];
  UNROLLED (r, ITEM_ROWS)
    UNROLLED (v, VECTORS) {
      totals[r * VECTORS + v] = sums[0][r][v];
      UNROLLED (chain, CHAINS - 1) totals[r * VECTORS + v] += sums[chain + 1][r][v];
    }
#if GROUP > 1  // There, such a copy would lie in global memory.
  UNROLLED_UP_TO (i, min((uint)ITEM_ROWS, rows - first_row) * VECTORS, ITEM_ROWS * VECTORS)
#else
  for (uint i = 0; i < min((uint)ITEM_ROWS, rows - first_row) * VECTORS; ++i)
#endif
    deliver_lanes(y, share, first_row + i / VECTORS, panel * PANEL + i % VECTORS * LANES, totals[i],
                  EPILOGUE_ARGUMENTS);
}

KERNEL(GROUP) dense_panels(PRODUCT_PARAMETERS) {
  const Share share = own_share(COLUMN_BLOCKS);
  const uint first_panel = share.column_tile * BLOCK_PANELS;
  const uint first_row = share.row_tile * BLOCK_ROWS;
  rows *= POSITIONS;
  x += x_offset + share.group * X_GROUP_STEP;
  w += (size_t)share.group * W_GROUP_STEP;
  const uint end_panel = min(first_panel + BLOCK_PANELS, (uint)PANELS);
  const uint end_row = min(first_row + BLOCK_ROWS, rows);
  const uint item = get_local_id(0) % GROUP;
  for (uint panel = first_panel + item % PANEL_ITEMS; panel < end_panel; panel += PANEL_ITEMS) {
    for (uint row = first_row + item / PANEL_ITEMS * ITEM_ROWS; row < end_row; row += ROW_ITEMS * ITEM_ROWS) {
      compute_tile(share, row, panel, rows, x, w, y + y_offset, EPILOGUE_ARGUMENTS);
    }
  }
}
