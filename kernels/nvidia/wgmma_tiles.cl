// Large tiles on Hopper's warp groups. Each takes 64 rows of the tile, and all of its columns.

#include "nvidia/warp_group.cl"
#include "nvidia/warp_sums.cl"

// A split product keeps the second parts of two slabs' weights after the slabs.
#define LOCAL_SIZE (STAGES * (X_SLAB + W_SLAB) + (SPLIT ? 2 * W_SLAB : 0))

#if !SPLIT

// An instruction takes 16 blocks of columns at most, so a wider tile takes two.
INLINE void start_step(int blocks, float* sums, ulong inputs, ulong weights) {
  const int first = blocks > 16 ? blocks / 2 : blocks;
  wgmma_local(first, sums, inputs, weights, true);
  if (first < blocks) wgmma_local(blocks - first, sums + first * 8, inputs, weights + first * 32, true);
}

// Both operands go from local memory to the tensor cores untouched. Two slabs are being multiplied at any
// time, and the other stages filled.
INLINE void add_products(Tile tile, Slab* slabs, float* sums) {
  UNROLLED (slab, STAGES - 2) request_slab(slabs, tile, slab);
  pin_sums(sums, tile.blocks);
#pragma unroll 1
  for (uint slab = 0; slab < slab_count(tile); ++slab) {
    AWAIT_SLAB(STAGES - 3);
    publish_to_products();
    barrier(CLK_LOCAL_MEM_FENCE);
    const ulong inputs = inputs_descriptor(slabs[slab % STAGES] + WARP / 4 * 64 * 8);
    const ulong weights = weights_descriptor(slabs[slab % STAGES] + X_SLAB);
    begin_products();
    UNROLLED (step, 4) start_step(tile.blocks, sums, inputs + step * 2, weights + step * tile.blocks * 32);
    end_products();
    request_slab(slabs, tile, slab + STAGES - 2);
    AWAIT_PRODUCTS(1);
  }
  AWAIT_PRODUCTS(0);
  pin_sums(sums, tile.blocks);
}

#else

// Splits a slab that has arrived: the inputs into registers, and the weights into `rest`.
INLINE void prepare(Tile tile, local const uint4* slab, Factor* inputs, local uint4* rest) {
  UNROLLED (block, SLAB_BLOCKS) inputs[block] = pinned_inputs(read_inputs(slab, WARP * 16, block));
  UNROLLED (i, DIVIDE_UP(weights_size(tile), GROUP)) {
    const uint index = i * GROUP + get_local_id(0);
    if (weights_size(tile) % GROUP == 0 || index < weights_size(tile))
      rest[index] = split_rests(slab[X_SLAB + index], true);
  }
}

// Multiplies a slab, and meanwhile prepares the next. Its sums start from zero: see add_eight_columns.
INLINE void take_slab(Tile tile, uint slab, Slab* slabs, const Factor* inputs, local const uint4* rest,
                      Factor* next_inputs, local uint4* next_rest, float* sums) {
  AWAIT_SLAB(STAGES - 3);
  publish_to_products();
  barrier(CLK_LOCAL_MEM_FENCE);
  float part[COLUMN_BLOCKS * 8];
  begin_products();
  start_products(part, tile.blocks, inputs, SLAB_BLOCKS, slabs[slab % STAGES] + X_SLAB, rest);
  end_products();
  request_slab(slabs, tile, slab + STAGES - 1);
  // After the last slab this prepares a stale one, which nothing uses; a branch would stall the products.
  prepare(tile, slabs[(slab + 1) % STAGES], next_inputs, next_rest);
  AWAIT_PRODUCTS(0);
  pin_sums(part, tile.blocks);
  UNROLLED (i, tile.blocks * 8) sums[i] += part[i];
}

INLINE void add_products(Tile tile, Slab* slabs, float* sums) {
  local uint4* rests = slabs[STAGES];
  const uint count = slab_count(tile);
  UNROLLED (slab, STAGES - 1) request_slab(slabs, tile, slab);
  AWAIT_SLAB(STAGES - 2);
  barrier(CLK_LOCAL_MEM_FENCE);
  Factor even[SLAB_BLOCKS];
  Factor odd[SLAB_BLOCKS];
  prepare(tile, slabs[0], even, rests);
#pragma unroll 1
  for (uint slab = 0; slab + 1 < count; slab += 2) {
    take_slab(tile, slab, slabs, even, rests, odd, rests + W_SLAB, sums);
    take_slab(tile, slab + 1, slabs, odd, rests + W_SLAB, even, rests, sums);
  }
  if (count % 2 != 0) take_slab(tile, count - 1, slabs, even, rests, odd, rests + W_SLAB, sums);
}

#endif

INLINE void multiply(Tile tile, Slab* slabs, WarpSums sums) {
  float each[COLUMN_BLOCKS * 8];
  UNROLLED (i, tile.blocks * 8) each[i] = 0;
  add_products(tile, slabs, each);
  UNROLLED (c, tile.blocks) sums[0][c] = sums_of_block(each, c);
}

#include "nvidia/large_tile.cl"
