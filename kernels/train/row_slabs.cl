// Asynchronous copies of a tile's rows to local memory, a slab at a time and as they lie.
#pragma once

#include "nvidia/async_copies.cl"
#include "train/tile_shape.cl"

PARAMETER(STAGES);  // Slabs in local memory.

#define PACKET (128 / STORAGE_BITS)
#define PITCH ((TILE_LINES + TILE_COLUMNS) / PACKET)  // A row of x, and one of g.
#define SLAB (SLAB_ROWS * PITCH)
#define ROW_STEP PITCH

#include "train/transposed_blocks.cl"

// A row's packets are shuffled by its number, so that eight rows lie in different banks.
INLINE uint packet_place(uint row, uint packet) { return row * PITCH + (packet ^ row % 8); }

// Rows past the end are not read, and become zero. Columns past `width` keep anything, since their sums are
// dropped.
INLINE void copy_operand(local uint4* slab, int first_packet, int extent, global const storage* from,
                         uint stride, uint width, uint first_row, uint rows) {
  const uint packets = extent / PACKET;
  const uint column = ITEM % packets * PACKET;
  if (column >= width) return;
  const int rows_left = rows - first_row - ITEM / packets;
  from += (first_row + ITEM / packets) * stride + column;
  const uint to = LOCAL_ADDRESS(slab + packet_place(ITEM / packets, first_packet + ITEM % packets));
  const int step = GROUP / packets;  // A multiple of eight.
  UNROLLED_UP_TO (i, SLAB_ROWS / step, 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to + 16 * i * step * PITCH), "l"(from),
                 "r"(i * step < rows_left ? 16 : 0)
                 : "memory");
    from += step * stride;
  }
}

// A request past the last slab is empty, but still counts.
INLINE void request_slab(GradientTile tile, local uint4* memory, uint slab) {
  local uint4* to = memory + slab % STAGES * SLAB;
  if (slab * SLAB_ROWS < tile.rows) {
    copy_operand(to, 0, TILE_LINES, tile.x, tile.x_stride, tile.lines, slab * SLAB_ROWS, tile.rows);
    copy_operand(to, TILE_LINES / PACKET, TILE_COLUMNS, tile.g, tile.g_stride, tile.columns, slab * SLAB_ROWS,
                 tile.rows);
  }
  end_request();
}

INLINE Factor slab_gradient(local const uint4* slab, int row, uint column) {
  return gradient_factor(slab, row, (TILE_LINES + column) / PACKET);
}

// For the block at `column`.
INLINE void add_bias(Sums* bias, local const uint4* slab, uint column) {
  UNROLLED (step, SLAB_ROWS / 16) add_product(bias, ones_factor(), slab_gradient(slab, 16 * step, column));
}
