// Asynchronous copies of a large layer's operands to local memory, in slabs that are 128 bytes deep. GROUP
// work-items copy for a tile of TILE_ROWS rows and TILE_BLOCKS blocks of columns. The weights are in plain
// order, which is how the inputs arrive, and their depth is padded to whole slabs.

#define COLUMN_TILES DIVIDE_UP(BLOCKS(COLUMNS), TILE_BLOCKS)
#define ROW_BYTES (DEPTH * (STORAGE_BITS / 8))
#define STRIDE_BYTES (X_STRIDE * (STORAGE_BITS / 8))
#define SLABS DIVIDE_UP(ROW_BYTES, 128)
#define SLAB_BLOCKS (4 / STEPS)
// In uint4: a slab is 8 for each row, then 128 for each block of columns.
#define X_SLAB (TILE_ROWS * 8)
#define W_SLAB (TILE_BLOCKS * 128)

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

INLINE uint tile_first_row(void) { return get_group_id(0) / COLUMN_TILES * TILE_ROWS; }
INLINE uint tile_first_block(void) { return get_group_id(0) % COLUMN_TILES * TILE_BLOCKS; }

// A row's eight uint4 are shuffled by its number, so that eight rows lie in different banks.
INLINE uint swizzled(uint row, uint index) { return row * 8 + (index ^ row % 8); }

INLINE void copy_inputs(local uint4* to, global const storage* x, uint rows, uint slab) {
  const uint byte = get_local_id(0) % ROW_PIECES * PIECE;
  // What lies past the end of a row, or past the last row, is filled with zeros and not read.
  const int left = ROW_BYTES % 128 == 0 ? PIECE : clamp(ROW_BYTES - (int)(slab * 128 + byte), 0, PIECE);
  UNROLLED (i, DIVIDE_UP(TILE_ROWS * ROW_PIECES, GROUP)) {
    const uint row = i * (GROUP / ROW_PIECES) + (uint)get_local_id(0) / ROW_PIECES;
    if (TILE_ROWS * ROW_PIECES % GROUP != 0 && row >= TILE_ROWS) continue;
    const uint from =
        min(tile_first_row() + row, rows - 1) * STRIDE_BYTES + (left > 0 ? slab * 128 + byte : 0);
    asm volatile(COPY_PIECE ::"r"(LOCAL_ADDRESS(to + swizzled(row, byte / 16)) + byte % 16),
                 "l"((global const char*)x + from), "r"(tile_first_row() + row < rows ? left : 0)
                 : "memory");
  }
}

// A slab keeps the weights' own order: [step][block] for warp groups, and [block][step] for warps.
INLINE void copy_weights(local uint4* to, global const uint4* w, uint slab) {
  UNROLLED (i, DIVIDE_UP(W_SLAB, GROUP)) {
    const uint index = i * GROUP + get_local_id(0);
    if (W_SLAB % GROUP != 0 && index >= W_SLAB) continue;
    const uint step = WARP_GROUPS ? index / 32 / TILE_BLOCKS : index / 32 % 4;
    const uint wanted = tile_first_block() + (WARP_GROUPS ? index / 32 % TILE_BLOCKS : index / 128);
    const uint block = BLOCKS(COLUMNS) % TILE_BLOCKS == 0 ? wanted : min(wanted, (uint)BLOCKS(COLUMNS) - 1);
    const uint piece = WARP_GROUPS ? step * BLOCKS(COLUMNS) + block : block * (SLABS * 4) + step;
    global const uint4* from = w + piece * 32 + LANE + slab * 128 * (WARP_GROUPS ? BLOCKS(COLUMNS) : 1);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(LOCAL_ADDRESS(to + index)), "l"(from)
                 : "memory");
  }
}

// A request past the last slab is empty, but still counts, so that AWAIT_SLAB can count from the newest.
INLINE void request_slab(local uint4* to, global const storage* x, global const uint4* w, uint rows,
                         uint slab) {
  if (slab < SLABS) {
    copy_inputs(to, x, rows, slab);
    copy_weights(to + X_SLAB, w, slab);
  }
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// Waits until this work-item's copies have arrived, but for the `later` newest requests.
#define AWAIT_SLAB(later) asm volatile("cp.async.wait_group %0;" ::"n"(later) : "memory")

// The block of a slab's inputs at `first_row`, and number `block` along the depth.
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
