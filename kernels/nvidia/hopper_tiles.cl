// One large layer on Hopper's warp groups. Each takes 64 rows of the tile, and all of its columns.

typedef local uint4 Slab[X_SLAB + W_SLAB];

#if !SPLIT

// An instruction takes 16 blocks of columns at most, so a wider tile takes two.
INLINE void start_step(float* sums, ulong inputs, ulong weights) {
  const int first = TILE_BLOCKS > 16 ? TILE_BLOCKS / 2 : TILE_BLOCKS;
  wgmma_local(first, sums, inputs, weights, true);
  if (first < TILE_BLOCKS)
    wgmma_local(TILE_BLOCKS - first, sums + first * 8, inputs, weights + first * 32, true);
}

// Both operands go from local memory to the tensor cores untouched. Two slabs are being multiplied at any
// time, and the other stages filled.
INLINE void multiply(Slab* slabs, local uint4* unused, global const storage* x, global const uint4* w,
                     uint rows, float* sums) {
  UNROLLED (slab, STAGES - 2) request_slab(slabs[slab], x, w, rows, slab);
  pin_sums(sums, TILE_BLOCKS);
#pragma unroll 1
  for (uint slab = 0; slab < SLABS; ++slab) {
    AWAIT_SLAB(STAGES - 3);
    publish_to_products();
    barrier(CLK_LOCAL_MEM_FENCE);
    const ulong inputs = inputs_descriptor(slabs[slab % STAGES] + WARP / 4 * 64 * 8);
    const ulong weights = weights_descriptor(slabs[slab % STAGES] + X_SLAB);
    begin_products();
    UNROLLED (step, 4) start_step(sums, inputs + step * 2, weights + step * TILE_BLOCKS * 32);
    end_products();
    request_slab(slabs[(slab + STAGES - 2) % STAGES], x, w, rows, slab + STAGES - 2);
    AWAIT_PRODUCTS(1);
  }
  AWAIT_PRODUCTS(0);
  pin_sums(sums, TILE_BLOCKS);
}

#else

// Splits a slab that has arrived: the inputs into registers, and the weights into `rest`.
INLINE void prepare(local const uint4* slab, Factor* inputs, local uint4* rest) {
  UNROLLED (block, SLAB_BLOCKS) inputs[block] = pinned_inputs(read_inputs(slab, WARP * 16, block));
  UNROLLED (i, DIVIDE_UP(W_SLAB, GROUP)) {
    const uint index = i * GROUP + get_local_id(0);
    if (W_SLAB % GROUP == 0 || index < W_SLAB) rest[index] = split_rests(slab[X_SLAB + index], true);
  }
}

// Multiplies a slab, and meanwhile prepares the next. Its sums start from zero: see add_eight_columns.
INLINE void take_slab(uint slab, Slab* slabs, const Factor* inputs, local const uint4* rest,
                      Factor* next_inputs, local uint4* next_rest, global const storage* x,
                      global const uint4* w, uint rows, float* sums) {
  AWAIT_SLAB(STAGES - 3);
  publish_to_products();
  barrier(CLK_LOCAL_MEM_FENCE);
  float part[TILE_BLOCKS * 8];
  begin_products();
  start_products(part, TILE_BLOCKS, inputs, SLAB_BLOCKS, slabs[slab % STAGES] + X_SLAB, rest);
  end_products();
  request_slab(slabs[(slab + STAGES - 1) % STAGES], x, w, rows, slab + STAGES - 1);
  // After the last slab this prepares a stale one, which nothing uses; a branch would stall the products.
  prepare(slabs[(slab + 1) % STAGES], next_inputs, next_rest);
  AWAIT_PRODUCTS(0);
  pin_sums(part, TILE_BLOCKS);
  UNROLLED (i, TILE_BLOCKS * 8) sums[i] += part[i];
}

INLINE void multiply(Slab* slabs, local uint4* rests, global const storage* x, global const uint4* w,
                     uint rows, float* sums) {
  UNROLLED (slab, STAGES - 1) request_slab(slabs[slab], x, w, rows, slab);
  AWAIT_SLAB(STAGES - 2);
  barrier(CLK_LOCAL_MEM_FENCE);
  Factor even[SLAB_BLOCKS];
  Factor odd[SLAB_BLOCKS];
  prepare(slabs[0], even, rests);
#pragma unroll 1
  for (uint slab = 0; slab + 1 < SLABS; slab += 2) {
    take_slab(slab, slabs, even, rests, odd, rests + W_SLAB, x, w, rows, sums);
    take_slab(slab + 1, slabs, odd, rests + W_SLAB, even, rests, x, w, rows, sums);
  }
  if (SLABS % 2 != 0) take_slab(SLABS - 1, slabs, even, rests, odd, rests + W_SLAB, x, w, rows, sums);
}

#endif

KERNEL(GROUP) hopper_tiles(CHAIN_PARAMETERS) {
  local uint4 slabs[STAGES][X_SLAB + W_SLAB] __attribute__((aligned(1024)));
  local uint4 rests[SPLIT ? 2 * W_SLAB : 1] __attribute__((aligned(128)));
  float sums[TILE_BLOCKS * 8];
  UNROLLED (i, TILE_BLOCKS * 8) sums[i] = 0;
  multiply(slabs, rests, x + x_offset, w, rows, sums);
  Sums blocks[TILE_BLOCKS];
  UNROLLED (c, TILE_BLOCKS) blocks[c] = sums_of_block(sums, c);
  if (STAGES_RESULTS) barrier(CLK_LOCAL_MEM_FENCE);
  store_blocks(0, y + y_offset, blocks, TILE_BLOCKS, tile_first_row() + WARP * 16, tile_first_block(), rows,
               (local Four*)slabs, EPILOGUE_ARGUMENTS);
}
