// A tile of rows in local memory. A work-group takes it through a run of stages, and only the values that are
// needed afterwards go to global memory.
//
// A value is kept in packets of 16 bytes, as [packet of columns][row], which is how matrix units read it.
// A row of the tile is a row of the batch, or else one of its tokens. Those that are neither hold anything.
// Columns of padding are zero. Every function that computes a stage is followed by `end_stage`.
#pragma once

#include "common/storage.cl"

PARAMETER(GROUP);
PARAMETER(TILE_ROWS);
PARAMETER(TOKEN_ROWS);   // Of the tile, for each row of the batch.
PARAMETER(HALO_ROWS);    // Past the tile, for windows that reach there.
PARAMETER(KEPT_BITS);    // Of an element in local memory.
PARAMETER(STEP_DEPTH);   // Of one step of a product. Values are padded to a multiple of it.
PARAMETER(PACKETS);      // Of local memory, for each row.
PARAMETER(LOCAL_REALS);  // The constants, if there is room to copy them to local memory; or else 0.

#if LOCAL_REALS
#define REALS_SPACE local
#else
#define REALS_SPACE global
#endif

#define ITEM ((uint)get_local_id(0))
#define PACKET (128 / KEPT_BITS)
// The odd one spreads a row over the banks.
#define PITCH (TILE_ROWS + HALO_ROWS + 1)
#define BATCH_ROWS (TILE_ROWS / TOKEN_ROWS)
#define NOWHERE (-1)
#define LOCAL_SIZE (PACKETS * PITCH + LOCAL_REALS * sizeof(real) / 16)

typedef struct {
  local uint4* memory;
  REALS_SPACE const real* reals;
  uint first_row;
  uint rows;
  uint skipped;  // Rows of the tile before `memory`.
  // Among the work-groups that share the columns of these rows, unless this one now works alone.
  uint share;
  bool alone;
  // Of weights, such as an ensemble's member. The tile holds only that group's part of each value.
  uint group;
} Tile;

typedef struct {
  int width;
  // In packets. `rest` is for the second parts of a split product's operand, and otherwise NOWHERE.
  int place;
  int rest;
  int group_step;  // Columns from one group's part to the next.
  // Each token is `width` wide, and `spacing` rows after the one before.
  int tokens, spacing;
} Value;

#if KEPT_BITS == 16
typedef half kept;
#else
typedef real kept;
#endif

// The tile without its first rows, so that the addresses of a work-item's own are a constant apart.
INLINE Tile from_row(Tile tile, uint row) {
  tile.memory += row;
  tile.skipped += row;
  return tile;
}

INLINE local kept* kept_at(Tile tile, int place, uint row, uint column) {
  local kept* first = (local kept*)(tile.memory + column / PACKET * PITCH) + column % PACKET;
  return first + (place * PITCH + row) * PACKET;
}

INLINE real kept_one(Tile tile, int place, uint row, uint column) {
#if KEPT_BITS == 16
  return vload_half(0, kept_at(tile, place, row, column));
#else
  return *kept_at(tile, place, row, column);
#endif
}

// `column` is a multiple of four.
INLINE real4 kept_four(Tile tile, int place, uint row, uint column) {
  local const kept* from = kept_at(tile, place, row, column);
#if KEPT_BITS == 16
  const ushort4 bits = *(local const ushort4*)from;
  return vload_half4(0, (const half*)&bits);
#elif KEPT_BITS == 32
  return *(local const float4*)from;
#else
  return (double4)(((local const double2*)from)[0], ((local const double2*)from)[PITCH]);
#endif
}

// Past the end of the batch, a tile repeats the last row.
INLINE uint batch_row(Tile tile, uint row) {
  return min(tile.first_row + (tile.skipped + row) / TOKEN_ROWS, tile.rows - 1);
}

// Where the row's token starts in a value that has `columns` in all, and the tokens of `like`. A row that is
// no token repeats one.
INLINE uint token_start(Tile tile, Value like, uint row, uint columns) {
  if (like.tokens == 1) return 0;
  return min((tile.skipped + row) % TOKEN_ROWS / like.spacing, like.tokens - 1u) * (columns / like.tokens);
}

// A constant is needed at the very end of a layer, when there is nothing left to hide a trip to global
// memory.
INLINE REALS_SPACE const real* fetch_reals(local uint4* room, global const real* reals) {
#if LOCAL_REALS
  UNROLLED (i, DIVIDE_UP(LOCAL_REALS * sizeof(real) / 16, GROUP)) {
    const uint packet = i * GROUP + ITEM;
    const uint4 bits = ((global const uint4*)reals)[min(packet, (uint)(LOCAL_REALS * sizeof(real) / 16 - 1))];
    if (packet < LOCAL_REALS * sizeof(real) / 16) room[packet] = bits;
  }
  return (local const real*)room;
#else
  return reals;
#endif
}

// The host writes `epilogue`, which gives a column of a stage's result from that of its head.
#include "generated/epilogue.cl"
