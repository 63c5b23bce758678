// Asynchronous copies of a tile's operands to local memory, in slabs that are 128 bytes deep. The weights are
// in plain order, which is how the inputs arrive, and their depth is padded to whole slabs.
#pragma once

#include "nvidia/async_copies.cl"
#include "nvidia/tile.cl"

PARAMETER(STAGES);  // Slabs in local memory.

#define SLAB_BLOCKS (4 / STEPS)
// In uint4: a slab is 8 for each row, then 128 for each block of columns.
#define X_SLAB (TILE_ROWS * 8)
#define W_SLAB (COLUMN_BLOCKS * 128)

typedef local uint4 Slab[X_SLAB + W_SLAB];

INLINE int weights_size(Tile tile) { return tile.blocks * 128; }
INLINE int row_bytes(Tile tile) { return tile.depth * (STORAGE_BITS / 8); }
INLINE int slab_count(Tile tile) { return DIVIDE_UP(row_bytes(tile), 128); }

// A row's eight uint4 are shuffled by its number, so that eight rows lie in different banks.
INLINE uint swizzled(uint row, uint index) { return row * 8 + (index ^ row % 8); }

// Copies `bytes`, and fills the rest of a `piece` with zeros. Only 16 bytes may bypass the first-level cache.
INLINE void copy_piece(int piece, uint to, global const char* from, int bytes) {
#define COPY_PIECE(cache, size)                                                                              \
  asm volatile("cp.async." cache ".shared.global [%0], [%1], " size ", %2;" ::"r"(to), "l"(from), "r"(bytes) \
               : "memory")
  if (piece == 16) COPY_PIECE("cg", "16");
  if (piece == 8) COPY_PIECE("ca", "8");
  if (piece == 4) COPY_PIECE("ca", "4");
}

INLINE void copy_inputs(local uint4* to, Tile tile, uint slab) {
  // The widest copy that the rows' alignment allows.
  const int alignment = input_alignment(tile) * (STORAGE_BITS / 8);
  const int piece = alignment % 16 == 0 ? 16 : alignment % 8 == 0 ? 8 : 4;
  const uint row_pieces = 128 / piece;
  const uint byte = (uint)get_local_id(0) % row_pieces * piece;
  // What lies past the end of a row, or past the last row, is not read.
  const int left =
      row_bytes(tile) % 128 == 0 ? piece : clamp(row_bytes(tile) - (int)(slab * 128 + byte), 0, piece);
  UNROLLED (i, DIVIDE_UP(TILE_ROWS * row_pieces, GROUP)) {
    const uint row = i * (GROUP / row_pieces) + (uint)get_local_id(0) / row_pieces;
    if (TILE_ROWS * row_pieces % GROUP != 0 && row >= TILE_ROWS) continue;
    const uint from_row = min(tile.first_row + row, tile.rows - 1);
    const uint from_byte = left > 0 ? slab * 128 + byte : 0;
    global const char* from =
        (global const char*)tile.x + (input_start(tile, from_row) * (STORAGE_BITS / 8) + from_byte);
    if (reads_slices(tile))
      from = (global const char*)input_address(tile.slices, from_row, from_byte / (STORAGE_BITS / 8));
    copy_piece(piece, LOCAL_ADDRESS(to + swizzled(row, byte / 16)) + byte % 16, from,
               tile.first_row + row < tile.rows ? left : 0);
  }
}

// A slab keeps the weights' own order: [step][block] for warp groups, and [block][step] for warps.
INLINE void copy_weights(local uint4* to, Tile tile, uint slab) {
  const uint blocks = BLOCKS(tile.columns);
  UNROLLED (i, DIVIDE_UP(weights_size(tile), GROUP)) {
    const uint index = i * GROUP + get_local_id(0);
    if (weights_size(tile) % GROUP != 0 && index >= weights_size(tile)) continue;
    const uint step = WARP_GROUPS ? index / 32 / tile.blocks : index / 32 % 4;
    const uint wanted = tile.first_block + (WARP_GROUPS ? index / 32 % tile.blocks : index / 128);
    const uint block = blocks % tile.blocks == 0 ? wanted : min(wanted, blocks - 1);
    const uint piece = WARP_GROUPS ? step * blocks + block : block * (slab_count(tile) * 4) + step;
    global const uint4* from = tile.w + piece * 32 + LANE + slab * 128 * (WARP_GROUPS ? blocks : 1);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(LOCAL_ADDRESS(to + index)), "l"(from)
                 : "memory");
  }
}

// A request past the last slab is empty, but still counts, so that AWAIT_SLAB can count from the newest.
INLINE void request_slab(Slab* slabs, Tile tile, uint slab) {
  if (slab < slab_count(tile)) {
    copy_inputs(slabs[slab % STAGES], tile, slab);
    copy_weights(slabs[slab % STAGES] + X_SLAB, tile, slab);
  }
  end_request();
}

// The block of a slab's inputs at `first_row`, and number `block` along the depth.
INLINE Block read_inputs(local const uint4* slab, uint first_row, int block) {
  Block inputs;
  UNROLLED (s, STEPS)
    inputs.steps[s] =
        load_matrices(slab + first_row * 8 + swizzled(LANE % 16, (block * STEPS + s) * 2 + LANE / 16));
  return inputs;
}
