// A layer of any size on the matrix interface. The host includes a unit first.
//
// A work-group computes a tile of the result, and each team some strips of it. The inputs pass through local
// memory in slabs, of which the next is fetched while this one is multiplied. Weights are padded to whole
// slabs.

#include "matrix/interface.cl"
#include "portable/product.cl"

#define SLAB_PACKETS (PACKETS / 2)
#define SLAB_DEPTH (SLAB_PACKETS * PACKET)
#define SLAB_STEPS (SLAB_DEPTH / STEP_DEPTH)
#define SLAB_SIZE (TILE_ROWS * SLAB_PACKETS)
#define FETCHES DIVIDE_UP(SLAB_SIZE, GROUP)
#define TILE_STRIPS (TEAMS * MOST_STRIPS)
#define IN_PACKETS ((X_STRIDE | X_STEP | X_GROUP_STEP | DEPTH) % PACKET == 0)

// With zeros from DEPTH on.
INLINE uint4 packet_at(global const storage* row, uint k) {
  if (IN_PACKETS) return DEPTH % SLAB_DEPTH == 0 || k < DEPTH ? *(global const uint4*)(row + k) : (uint4)(0);
  const float4 low = load_four(row, k, DEPTH, X_ALIGNED);
  if (PACKET == 4) return as_uint4(low);
  const float4 high = load_four(row, k + 4, DEPTH, X_ALIGNED);
  return (uint4)(two_halves(low.lo), two_halves(low.hi), two_halves(high.lo), two_halves(high.hi));
}

INLINE void fetch_slab(Tile tile, global const storage* x, uint slab, uint4* packets) {
  UNROLLED (i, FETCHES) {
    const uint packet = (i * GROUP + ITEM) % SLAB_SIZE;
    packets[i] = packet_at(x + input_start(batch_row(tile, packet / SLAB_PACKETS)),
                           slab * SLAB_DEPTH + packet % SLAB_PACKETS * PACKET);
  }
}

INLINE void stash_slab(Tile tile, Value slab, const uint4* packets) {
  UNROLLED (i, FETCHES) {
    const uint packet = i * GROUP + ITEM;
    if (SLAB_SIZE % GROUP == 0 || packet < SLAB_SIZE)
      tile.memory[(slab.place + packet % SLAB_PACKETS) * PITCH + packet / SLAB_PACKETS] = packets[i];
  }
}

INLINE void fetch_weights(Weights* weights, Dense layer, uint first_strip, uint first_step) {
  UNROLLED (step, AHEAD)
    UNROLLED (strip, MOST_STRIPS)
      weights->steps[step][strip] = fetch_step(layer, first_strip + strip, first_step + step);
}

// Where `r` stays a variable, using it as an index would move all the sums to memory.
INLINE real4 select_row(const real* sums, int r) {
#ifdef LONG_LOOPS_STAY
  real4 selected = 0;
  UNROLLED (each, ITEM_ROWS) {
    const real4 row = sums_of_row(sums, each);
    selected = each == r ? row : selected;
  }
  return selected;
#else
  return sums_of_row(sums, r);
#endif
}

INLINE void deliver_run(global storage* y, Share share, uint row, uint column, real4 sums,
                        EPILOGUE_PARAMETERS) {
  if (RUN_COLUMNS == 4) deliver_four(y, share, row, column, sums, EPILOGUE_ARGUMENTS);
  UNROLLED (i, RUN_COLUMNS % 4) {
    if (column + i < COLUMNS) deliver(y, share, row, column + i, lane_of(sums, i), EPILOGUE_ARGUMENTS);
  }
}

KERNEL(GROUP) matrix_tiled(PRODUCT_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE];
  const uint slabs = DIVIDE_UP(DEPTH, SLAB_DEPTH);
  const Share share = own_share(DIVIDE_UP(COLUMNS, TILE_STRIPS * STRIP_COLUMNS));
  const Tile tile = {.memory = memory, .first_row = share.row_tile * TILE_ROWS, .rows = rows * POSITIONS};
  const Dense layer = {.weights = w + (size_t)share.group * W_GROUP_STEP,
                       .depth = slabs * SLAB_DEPTH,
                       .columns = COLUMNS,
                       .strips = MOST_STRIPS,
                       .split_k = 1};
  const uint first_strip = share.column_tile * TILE_STRIPS + TEAM * MOST_STRIPS;
  x += x_offset + share.group * X_GROUP_STEP;

  real sums[MOST_STRIPS][ITEM_SUMS];
  UNROLLED (strip, MOST_STRIPS)
    UNROLLED (i, ITEM_SUMS) sums[strip][i] = 0;
  uint4 packets[FETCHES];
  Weights next;
  fetch_slab(tile, x, 0, packets);
  fetch_weights(&next, layer, first_strip, 0);
#pragma unroll 1
  for (uint slab = 0; slab < slabs; ++slab) {
    const Value operand = {.width = SLAB_DEPTH, .place = slab % 2 * SLAB_PACKETS, .rest = NOWHERE};
    stash_slab(tile, operand, packets);
    publish_operands();
    barrier(CLK_LOCAL_MEM_FENCE);
    fetch_slab(tile, x, min(slab + 1, slabs - 1), packets);
#pragma unroll 1
    for (uint step = 0; step < SLAB_STEPS; step += AHEAD) {
      const Weights current = next;
      fetch_weights(&next, layer, first_strip,
                    min(slab * SLAB_STEPS + step + AHEAD, slabs * SLAB_STEPS - AHEAD));
      multiply(tile, layer, operand, step, AHEAD, &current, sums);
    }
  }

  UNROLLED (r, ITEM_ROWS) {
    const uint row = tile.first_row + item_row() + row_offset(r);
    if (row >= tile.rows) continue;
    UNROLLED (strip, MOST_STRIPS)
      UNROLLED (run, ITEM_RUNS)
        deliver_run(y + y_offset, share, row, (first_strip + strip) * STRIP_COLUMNS + item_column() + 4 * run,
                    select_row(sums[strip] + 4 * run, r), EPILOGUE_ARGUMENTS);
  }
}
