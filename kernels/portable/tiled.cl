// The product for batches on a GPU.
//
// A work-group computes a tile, and each work-item a part of it in registers. Both operands pass through
// local memory as slabs, stored [k][row or column]; the next slab is fetched while this one is multiplied.

#include "portable/product.cl"

PARAMETER(TILE_ROWS);  // A work-group's part of the result.
PARAMETER(TILE_COLUMNS);
PARAMETER(TILE_DEPTH);  // Of a slab.
PARAMETER(ITEM_ROWS);   // A work-item's part of the tile.
PARAMETER(ITEM_COLUMNS);
PARAMETER(TEAM);  // Work-items that share each sum.
#if ITEM_ROWS % 4 != 0 || ITEM_COLUMNS % 4 != 0 || TILE_DEPTH % 4 != 0
#error "work-items take rows, columns and depth in fours"
#endif

#define ROW_ITEMS (TILE_ROWS / ITEM_ROWS)
#define COLUMN_ITEMS (TILE_COLUMNS / ITEM_COLUMNS)
#define GROUP (ROW_ITEMS * COLUMN_ITEMS * TEAM)
#define COLUMN_TILES DIVIDE_UP(COLUMNS, TILE_COLUMNS)

// Local memory is counted in fours. One more in each line spreads a transposing store over the banks.
#define PITCH(extent) ((extent) / 4 + 1)
#define X_SLAB (TILE_DEPTH * PITCH(TILE_ROWS))
#define SLABS (X_SLAB + TILE_DEPTH * PITCH(TILE_COLUMNS))
#define TILE_FOURS (TILE_ROWS * TILE_COLUMNS / 4)
#define TEAM_SUMS (TEAM > 1 ? TEAM * TILE_FOURS : 0)
#define FETCHES(extent) DIVIDE_UP((extent)*TILE_DEPTH / 4, GROUP)

// One operand's part in a tile. Its lines are the rows of x, or the columns of w.
typedef struct {
  global const storage* data;
  uint stride;
  bool is_input;  // Then neighbours in memory differ in k.
  uint first_line;
  uint lines;
  uint extent;
  Slices slices;
} Operand;

INLINE void fetch(Operand from, uint first_k, uint depth, real4* fetched) {
  const bool aligned = from.is_input ? X_ALIGNED : from.stride % 4 == 0;
  UNROLLED (i, FETCHES(from.extent)) {
    const uint four = (i * GROUP + get_local_id(0)) % (from.extent * TILE_DEPTH / 4);
    if (from.is_input) {
      const uint line = min(from.first_line + four / (TILE_DEPTH / 4), from.lines - 1);
      const uint k = first_k + four % (TILE_DEPTH / 4) * 4;
      global const storage* start = from.data + input_start(line);
      fetched[i] = INPUT_SLICES                         ? load_input_four(from.slices, line, k, depth)
                   : aligned && depth % TILE_DEPTH == 0 ? load_aligned(start + k)
                                                        : load_four(start, k, depth, aligned);
    } else {
      const uint k = first_k + four / (from.extent / 4);
      const uint line = from.first_line + four % (from.extent / 4) * 4;
      global const storage* start = from.data + k * from.stride;
      if (depth % TILE_DEPTH != 0 && k >= depth) {
        fetched[i] = 0;
      } else {
        const bool whole = aligned && from.lines % from.extent == 0;
        fetched[i] = whole ? load_aligned(start + line) : load_four(start, line, from.lines, aligned);
      }
    }
  }
}

INLINE void stash(Operand from, const real4* fetched, local real4* slab) {
  const uint fours = from.extent * TILE_DEPTH / 4;
  UNROLLED (i, FETCHES(from.extent)) {
    const uint four = i * GROUP + get_local_id(0);
    if (fours % GROUP != 0 && four >= fours) continue;
    if (from.is_input) {
      local real* line =
          (local real*)(slab + four % (TILE_DEPTH / 4) * 4 * PITCH(from.extent)) + four / (TILE_DEPTH / 4);
      UNROLLED (k, 4) line[k * 4 * PITCH(from.extent)] = lane_of(fetched[i], k);
    } else {
      slab[four / (from.extent / 4) * PITCH(from.extent) + four % (from.extent / 4)] = fetched[i];
    }
  }
}

// A work-item's place in the tile, as (row, column). Blocks of 4 × 8 read less local memory than lines do.
INLINE uint2 item_place(uint item) {
  if (ROW_ITEMS % 4 != 0 || COLUMN_ITEMS % 8 != 0) return (uint2)(item / COLUMN_ITEMS, item % COLUMN_ITEMS);
  const uint block = item / 32;
  return (uint2)(block % DIVIDE_UP(ROW_ITEMS, 4) * 4 + item % 2 + item / 16 % 2 * 2,
                 block / DIVIDE_UP(ROW_ITEMS, 4) * 8 + item / 2 % 8);
}

// A work-item's rows and columns come in fours, which alternate with those of its neighbours. The operands
// are pointers to its first fours, so that every other address is a constant away.
INLINE void multiply(local const real4* x_slab, local const real4* w_slab,
                     real4 sums[ITEM_ROWS][ITEM_COLUMNS / 4]) {
#pragma unroll 8
  for (int k = 0; k < TILE_DEPTH; k += TEAM) {
    real4 inputs[ITEM_ROWS / 4];
    real4 weights[ITEM_COLUMNS / 4];
    UNROLLED (r, ITEM_ROWS / 4) inputs[r] = x_slab[r * ROW_ITEMS];
    UNROLLED (c, ITEM_COLUMNS / 4) weights[c] = w_slab[c * COLUMN_ITEMS];
    UNROLLED (r, ITEM_ROWS)
      UNROLLED (c, ITEM_COLUMNS / 4) sums[r][c] += lane_of(inputs[r / 4], r % 4) * weights[c];
    x_slab += TEAM * PITCH(TILE_ROWS);
    w_slab += TEAM * PITCH(TILE_COLUMNS);
  }
}

KERNEL(GROUP) dense_tiled(PRODUCT_PARAMETERS) {
  local real4 shared[2 * SLABS > TEAM_SUMS ? 2 * SLABS : TEAM_SUMS];
  const Share share = own_share(COLUMN_TILES);
  const uint first_column = share.column_tile * TILE_COLUMNS;
  const uint first_row = share.row_tile * TILE_ROWS;
  rows *= POSITIONS;
  x += x_offset + share.group * X_GROUP_STEP;
  w += (size_t)share.group * W_GROUP_STEP;
  const uint2 place = item_place(get_local_id(0) % (GROUP / TEAM));
  const uint member = TEAM > 1 ? get_local_id(0) / (GROUP / TEAM) : 0;
  const Slices slices = input_slices(EPILOGUE_ARGUMENTS);
  const Operand inputs = {x, X_STRIDE, true, first_row, rows, TILE_ROWS, slices};
  const Operand weights = {w, W_STRIDE, false, first_column, COLUMNS, TILE_COLUMNS, slices};
  const uint part_slabs = DIVIDE_UP(DIVIDE_UP(DEPTH, TILE_DEPTH), SPLIT_K);
  const uint first_k = share.part * part_slabs * TILE_DEPTH;
  const uint end_k = min((uint)DEPTH, first_k + part_slabs * TILE_DEPTH);

  real4 sums[ITEM_ROWS][ITEM_COLUMNS / 4];
  UNROLLED (r, ITEM_ROWS)
    UNROLLED (c, ITEM_COLUMNS / 4) sums[r][c] = 0;
  real4 next_inputs[FETCHES(TILE_ROWS)];
  real4 next_weights[FETCHES(TILE_COLUMNS)];
  if (first_k < end_k) {
    fetch(inputs, first_k, DEPTH, next_inputs);
    fetch(weights, first_k, DEPTH, next_weights);
  }
  uint side = 0;
#pragma unroll 1
  for (uint k = first_k; k < end_k; k += TILE_DEPTH, side = SLABS - side) {
    stash(inputs, next_inputs, shared + side);
    stash(weights, next_weights, shared + side + X_SLAB);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (k + TILE_DEPTH < end_k) {
      fetch(inputs, k + TILE_DEPTH, DEPTH, next_inputs);
      fetch(weights, k + TILE_DEPTH, DEPTH, next_weights);
    }
    multiply(shared + side + (member * PITCH(TILE_ROWS) + place.x),
             shared + side + (X_SLAB + member * PITCH(TILE_COLUMNS) + place.y), sums);
  }

  y += y_offset;
  if (TEAM > 1) barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED (r, ITEM_ROWS)
    UNROLLED (c, ITEM_COLUMNS / 4) {
      const uint row = (r / 4 * ROW_ITEMS + place.x) * 4 + r % 4;
      const uint four = c * COLUMN_ITEMS + place.y;
      if (TEAM > 1) {
        shared[member * TILE_FOURS + row * (TILE_COLUMNS / 4) + four] = sums[r][c];
      } else if (first_row + row < rows) {
        deliver_four(y, share, first_row + row, first_column + four * 4, sums[r][c], EPILOGUE_ARGUMENTS);
      }
    }
#if TEAM > 1
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint four = get_local_id(0); four < TILE_FOURS; four += GROUP) {
    real4 total = 0;
    UNROLLED (s, TEAM) total += shared[s * TILE_FOURS + four];
    const uint row = first_row + four / (TILE_COLUMNS / 4);
    if (row < rows)
      deliver_four(y, share, row, first_column + four % (TILE_COLUMNS / 4) * 4, total, EPILOGUE_ARGUMENTS);
  }
#endif
}
