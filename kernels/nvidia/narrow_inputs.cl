// How a warp of narrow.cl has its next TILE_ROWS rows on their way while it works.
#pragma once

#include "nvidia/lane_order.cl"

PARAMETER(GROUP);
PARAMETER(WARP_ROWS);     // Blocks of rows for each warp.
PARAMETER(MOST_INPUTS);   // The widest layer's input, in blocks.
PARAMETER(MOST_OUTPUTS);  // The same of the results.

#define TILE_ROWS (16 * WARP_ROWS)

#if ROWS_ALIGNED(4) || WHOLE_PAIRS

// Aligned rows go straight to the lanes' registers.
#define INPUT_STAGE 1
typedef struct {
  Request blocks[WARP_ROWS][BLOCKS(DEPTH)];
} NextTile;

INLINE NextTile request_tile(global const storage* x, uint first_row, uint rows, local uint4* unused) {
  NextTile next;
  UNROLLED (r, WARP_ROWS)
    UNROLLED (k, BLOCKS(DEPTH)) next.blocks[r][k] = request_input(x, first_row + r * 16, k, rows);
  return next;
}

INLINE void receive_tile(NextTile next, Block values[WARP_ROWS][MOST_INPUTS]) {
  UNROLLED (r, WARP_ROWS)
    UNROLLED (k, BLOCKS(DEPTH)) values[r][k] = arrived(next.blocks[r][k]);
}

#else

// Other rows are packed, so a tile is one stretch of memory. It is copied to local memory whole. Only one of
// windows may start within a piece of 16 bytes.
#define PIECE (128 / STORAGE_BITS)
#define TILE_PIECES \
  DIVIDE_UP(TILE_ROWS* X_STRIDE + (X_GAP ? (TILE_ROWS / X_WINDOWS + 2) * X_GAP + PIECE : 0), PIECE)
#define INPUT_STAGE (GROUP / 32 * TILE_PIECES + 4)  // The last row's last block reads past the tile.

typedef struct {
  local const Element* first;
  uint first_row;
} NextTile;

INLINE NextTile request_tile(global const storage* x, uint first_row, uint rows, local uint4* stage) {
  const uint skipped = X_GAP ? row_start(first_row) % PIECE : 0;
  stage += WARP * TILE_PIECES;
  if (first_row < rows) {
    const uint start = row_start(first_row) - skipped;
    const uint end = row_start(min(first_row + TILE_ROWS, rows) - 1) + DEPTH;
    global const uint4* from = (global const uint4*)(x + start) + LANE;
    const int bytes = (end - start) * sizeof(Element) - LANE * 16;
    UNROLLED (i, DIVIDE_UP(TILE_PIECES, 32)) {
      if (i * 512 >= bytes) continue;
      asm volatile(
          "cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(LOCAL_ADDRESS(stage + LANE) + i * 512),
          "l"(from + i * 32), "r"(min(bytes - i * 512, 16))
          : "memory");
    }
  }
  return (NextTile){(local const Element*)stage + skipped + LANE_COLUMN, first_row};
}

// Rows past the end of the batch hold anything.
INLINE void receive_tile(NextTile next, Block values[WARP_ROWS][MOST_INPUTS]) {
  asm volatile("cp.async.wait_all;" ::: "memory");
  sync_warp();
  const uint window = next.first_row % X_WINDOWS;
  UNROLLED (r, WARP_ROWS)
    UNROLLED (k, BLOCKS(DEPTH)) {
      Four fours[2];
      UNROLLED (i, 2) {
        local const Element* from =
            next.first + (row_start(window + LANE_ROW + r * 16 + i * 8) - row_start(window)) + k * 16;
        fours[i] = zero_padded(four_of_elements(from[0], from[1], from[2], from[3]), k, DEPTH);
      }
      values[r][k] = block_of(fours[0], fours[1]);
    }
  sync_warp();
}

#endif
