// Values between a tile and global memory.
#pragma once

#include "fused/results.cl"

// Tokens are packed in global memory.
INLINE int token_step(Value value) { return value.tokens == 1 ? 0 : value.width; }

// Whether whole packets can move as they are.
INLINE bool moves_packets(Value value, int stride) {
  return KEPT_BITS == STORAGE_BITS && value.width % STEP_DEPTH == 0 && stride % PACKET == 0;
}

// The loads of a batch all go out before the first is waited for. With several `windows`, rows overlap as in
// common/input_rows.cl.
INLINE void load_value(Tile tile, Value value, global const storage* from, int stride, int windows) {
  const int gap = windows == 1 ? 0 : value.width - stride;
  const bool aligned = (stride | gap | value.group_step | token_step(value)) % 4 == 0;
  from += tile.group * value.group_step;
  const bool in_packets = moves_packets(value, stride) && value.rest == NOWHERE;
  const uint lanes = in_packets ? PACKET : 4;
  const uint row_pieces = padded_width(value) / lanes;
  const uint pieces = TILE_ROWS * row_pieces;
  const int batch = DIVIDE_UP(pieces, GROUP * DIVIDE_UP(pieces, 12 * GROUP));
#pragma unroll 1
  for (uint first = 0; first < pieces; first += batch * GROUP) {
    uint4 packets[12];
    real4 fours[12];
    UNROLLED_UP_TO (i, batch, 12) {
      const uint piece = min(first + i * GROUP + ITEM, pieces - 1);
      const uint index = batch_row(tile, piece / row_pieces);
      global const storage* row =
          from + (index * stride + index / windows * gap +
                  token_start(tile, value, piece / row_pieces, value.tokens * value.width));
      if (in_packets) packets[i] = ((global const uint4*)row)[piece % row_pieces];
      if (!in_packets) fours[i] = load_four(row, piece % row_pieces * 4, value.width, aligned);
    }
    UNROLLED_UP_TO (i, batch, 12) {
      const uint piece = first + i * GROUP + ITEM;
      if (pieces % (batch * GROUP) != 0 && piece >= pieces) continue;
      if (in_packets)
        tile.memory[(value.place + piece % row_pieces) * PITCH + piece / row_pieces] = packets[i];
      if (!in_packets) keep_value(tile, value, piece / row_pieces, piece % row_pieces * 4, 4, fours[i]);
    }
  }
}

// `count` columns from `first` on, both multiples of a step's depth, as far as they exist.
INLINE void store_columns(Tile tile, Value value, uint first, uint count, global storage* to, int stride) {
  const bool in_packets = moves_packets(value, stride);
  // Unaligned rows go an element at a time, so that neighbouring work-items still write neighbours.
  const uint lanes = in_packets ? PACKET : (stride | value.group_step | token_step(value)) % 4 == 0 ? 4 : 1;
  to += tile.group * value.group_step;
  const uint row_pieces = (count < value.width ? count : ROUND_UP(value.width, lanes)) / lanes;
#pragma unroll 4
  for (uint piece = ITEM; piece < BATCH_ROWS * value.tokens * row_pieces; piece += GROUP) {
    const uint index = piece / row_pieces / value.tokens;
    const uint token = piece / row_pieces % value.tokens;
    const uint row = index * TOKEN_ROWS + token * value.spacing;
    const uint column = first + piece % row_pieces * lanes;
    if (tile.first_row + index >= tile.rows || column >= value.width) continue;
    global storage* start = to + ((tile.first_row + index) * stride + token * value.width);
    if (in_packets) {
      *(global uint4*)(start + column) = tile.memory[(value.place + column / PACKET) * PITCH + row];
    } else if (lanes == 4) {
      store_four(start, column, value.width, true, kept_four(tile, value.place, row, column));
    } else {
      STORE(start + column, kept_one(tile, value.place, row, column));
    }
  }
}

// As [column][token].
INLINE void store_transposed(Tile tile, Value value, global storage* to, int stride) {
  const uint columns = value.tokens * value.width;
#pragma unroll 4
  for (uint i = ITEM; i < min((uint)BATCH_ROWS, tile.rows - tile.first_row) * columns; i += GROUP) {
    const uint column = i % columns;
    const uint row = i / columns * TOKEN_ROWS + column % value.tokens;
    STORE(to + ((tile.first_row + i / columns) * stride + column),
          kept_one(tile, value.place, row, column / value.tokens));
  }
}

INLINE void store_value(Tile tile, Value value, global storage* to, int stride) {
  store_columns(tile, value, 0, padded_width(value), to, stride);
}
