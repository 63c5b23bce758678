// One large layer on the tensor cores.
//
// ROW_WARPS × COLUMN_WARPS warps compute WARP_ROWS × WARP_COLUMNS blocks each. Both operands are copied to
// local memory asynchronously, in slabs 128 bytes deep, STAGES - 1 slabs ahead of the arithmetic. The weights
// are in plain order here, which is how ldmatrix delivers the inputs, and their depth is padded to whole
// slabs.

#define GROUP (32 * ROW_WARPS * COLUMN_WARPS)
#define TILE_ROWS (16 * ROW_WARPS * WARP_ROWS)
#define TILE_BLOCKS (COLUMN_WARPS * WARP_COLUMNS)
#define COLUMN_TILES DIVIDE_UP(BLOCKS(COLUMNS), TILE_BLOCKS)

#define ROW_BYTES (DEPTH * (STORAGE_BITS / 8))
#define STRIDE_BYTES (X_STRIDE * (STORAGE_BITS / 8))
#define SLABS DIVIDE_UP(ROW_BYTES, 128)
#define SLAB_BLOCKS (4 / STEPS)
// In uint4: a slab is 8 for each row, then 128 for each block of columns.
#define X_SLAB (TILE_ROWS * 8)
#define W_SLAB (TILE_BLOCKS * 128)

#define LOCAL_ADDRESS(pointer) ((uint)(size_t)(pointer))

// The widest copy that the rows' alignment allows. Only 16 bytes may bypass the first-level cache.
#if STRIDE_BYTES % 16 == 0
#define PIECE 16
#define COPY_PIECE "cp.async.cg.shared.global [%0], [%1], 16, %2;"
#elif STRIDE_BYTES % 8 == 0
#define PIECE 8
#define COPY_PIECE "cp.async.ca.shared.global [%0], [%1], 8, %2;"
#else
#define PIECE 4
#define COPY_PIECE "cp.async.ca.shared.global [%0], [%1], 4, %2;"
#endif
#define ROW_PIECES (128 / PIECE)

// A row's eight uint4 are shuffled by its number, so that ldmatrix finds eight rows in different banks.
INLINE uint swizzled(uint row, uint index) { return row * 8 + (index ^ row % 8); }

INLINE void copy_inputs(local uint4* to, global const storage* x, uint first_row, uint rows, uint slab) {
  const uint byte = get_local_id(0) % ROW_PIECES * PIECE;
  // What lies past the end of a row is filled with zeros, and not read.
  const int left = ROW_BYTES % 128 == 0 ? PIECE : clamp(ROW_BYTES - (int)(slab * 128 + byte), 0, PIECE);
  UNROLLED (i, DIVIDE_UP(TILE_ROWS * ROW_PIECES, GROUP)) {
    const uint row = i * (GROUP / ROW_PIECES) + get_local_id(0) / ROW_PIECES;
    if (TILE_ROWS * ROW_PIECES % GROUP != 0 && row >= TILE_ROWS) continue;
    global const char* from = (global const char*)x + min(first_row + row, rows - 1) * STRIDE_BYTES +
                              (left > 0 ? slab * 128 + byte : 0);
    asm volatile(COPY_PIECE ::"r"(LOCAL_ADDRESS(to + swizzled(row, byte / 16)) + byte % 16), "l"(from),
                 "r"(left)
                 : "memory");
  }
}

INLINE void copy_weights(local uint4* to, global const uint4* w, uint first_block, uint slab) {
  UNROLLED (i, DIVIDE_UP(W_SLAB, GROUP)) {
    const uint index = i * GROUP + get_local_id(0);
    if (W_SLAB % GROUP != 0 && index >= W_SLAB) continue;
    const uint wanted = first_block + index / 128;
    const uint block = BLOCKS(COLUMNS) % TILE_BLOCKS == 0 ? wanted : min(wanted, (uint)BLOCKS(COLUMNS) - 1);
    global const uint4* from = w + block * (SLABS * 128) + index % 128 + slab * 128;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(LOCAL_ADDRESS(to + index)), "l"(from)
                 : "memory");
  }
}

INLINE Block read_inputs(local const uint4* slab, uint first_row, int block) {
  Block inputs;
  UNROLLED (s, STEPS) {
    uint a, b, c, d;
    local const uint4* from = slab + first_row * 8 + swizzled(LANE % 16, (block * STEPS + s) * 2 + LANE / 16);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(LOCAL_ADDRESS(from)));
    inputs.steps[s] = (uint4)(a, b, c, d);
  }
  return inputs;
}

INLINE void multiply_block(local const uint4* slab, int block, Sums sums[WARP_ROWS][WARP_COLUMNS]) {
  local const uint4* own_weights = slab + X_SLAB + WARP / ROW_WARPS * WARP_COLUMNS * 128 + block * BLOCK_SIZE;
  Factor weights[WARP_COLUMNS];
  UNROLLED (c, WARP_COLUMNS) weights[c] = factor_of(READ_BLOCK(own_weights + c * 128), true);
  UNROLLED (r, WARP_ROWS) {
    const Factor inputs = factor_of(read_inputs(slab, (WARP % ROW_WARPS * WARP_ROWS + r) * 16, block), false);
    UNROLLED (c, WARP_COLUMNS) add_product(&sums[r][c], inputs, weights[c]);
  }
}

KERNEL(GROUP) tensor_tiles(CHAIN_PARAMETERS) {
  local uint4 slabs[STAGES][X_SLAB + W_SLAB] __attribute__((aligned(128)));
  const uint first_row = get_group_id(0) / COLUMN_TILES * TILE_ROWS;
  const uint first_block = get_group_id(0) % COLUMN_TILES * TILE_BLOCKS;
  x += x_offset;

  // A group is committed even when it is empty, so that counting groups finds each slab's.
#define REQUEST(slab, stage)                                   \
  if ((slab) < SLABS) {                                        \
    copy_inputs(slabs[stage], x, first_row, rows, slab);       \
    copy_weights(slabs[stage] + X_SLAB, w, first_block, slab); \
  }                                                            \
  asm volatile("cp.async.commit_group;" ::: "memory")

  UNROLLED (slab, STAGES - 1) {
    REQUEST(slab, slab);
  }
  Sums sums[WARP_ROWS][WARP_COLUMNS];
  UNROLLED (r, WARP_ROWS)
    UNROLLED (c, WARP_COLUMNS) sums[r][c] = zero_sums();
  uint stage = 0;
  uint free_stage = STAGES - 1;
#pragma unroll 1
  for (uint slab = 0; slab < SLABS; ++slab) {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    // The tensor cores get work before the copies take the warp's attention.
    multiply_block(slabs[stage], 0, sums);
    REQUEST(slab + STAGES - 1, free_stage);
    UNROLLED (block, SLAB_BLOCKS - 1) multiply_block(slabs[stage], block + 1, sums);
    free_stage = stage;
    stage = stage + 1 == STAGES ? 0 : stage + 1;
  }

  UNROLLED (r, WARP_ROWS)
    UNROLLED (c, WARP_COLUMNS) {
      store_block(0, y + y_offset, sums[r][c], first_row + (WARP % ROW_WARPS * WARP_ROWS + r) * 16,
                  first_block + WARP / ROW_WARPS * WARP_COLUMNS + c, rows, EPILOGUE_ARGUMENTS);
    }
}
