// A tile of a gradient on NVIDIA's tensor cores. Slabs of rows are copied to local memory as they lie,
// several ahead of the one that is being multiplied.

#include "train/gradient_tile.cl"
#include "train/transposed_blocks.cl"

PARAMETER(STAGES);      // Slabs in local memory.
PARAMETER(WARP_LINES);  // A warp's part of the tile, in blocks.
PARAMETER(WARP_COLUMNS);

#define PACKET (128 / STORAGE_BITS)
// In packets: a row of x, one of g, and what spreads the rows of a block over the banks.
#define PITCH ((TILE_LINES + TILE_COLUMNS) / PACKET + STEPS)
#define SLAB (SLAB_ROWS * PITCH)
#define LOCAL_SIZE (STAGES * SLAB)
#define COLUMN_WARPS (TILE_COLUMNS / (16 * WARP_COLUMNS))

// Rows past the end become zero. Columns past `width` keep anything, since their sums are dropped.
INLINE void copy_operand(local uint4* to, int extent, global const storage* from, uint stride, uint width,
                         uint first_row, uint rows) {
  const uint packets = extent / PACKET;
  const uint column = ITEM % packets * PACKET;
  if (column >= width) return;
  UNROLLED (i, SLAB_ROWS * packets / GROUP) {
    const uint row = i * (GROUP / packets) + ITEM / packets;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                     LOCAL_ADDRESS(to + row * PITCH + ITEM % packets)),
                 "l"(from + (min(first_row + row, rows - 1) * stride + column)),
                 "r"(first_row + row < rows ? 16 : 0)
                 : "memory");
  }
}

// A request past the last slab is empty, but still counts.
INLINE void request_slab(Tile tile, local uint4* memory, uint slab) {
  local uint4* to = memory + slab % STAGES * SLAB;
  if (slab * SLAB_ROWS < tile.rows) {
    copy_operand(to, TILE_LINES, tile.x, tile.x_stride, tile.lines, slab * SLAB_ROWS, tile.rows);
    copy_operand(to + TILE_LINES / PACKET, TILE_COLUMNS, tile.g, tile.g_stride, tile.columns,
                 slab * SLAB_ROWS, tile.rows);
  }
  asm volatile("cp.async.commit_group;" ::: "memory");
}

INLINE bool sum_tile(Tile tile, local uint4* memory) {
  const uint line = WARP / COLUMN_WARPS * 16 * WARP_LINES;
  const uint column = WARP % COLUMN_WARPS * 16 * WARP_COLUMNS;
  const bool works = line < max(tile.lines, 1u) && column < tile.columns;
  const bool has_bias = line == 0 && tile.bias != 0;
  Sums sums[WARP_LINES][WARP_COLUMNS];
  Sums bias[WARP_COLUMNS];
  UNROLLED (c, WARP_COLUMNS) {
    bias[c] = zero_sums();
    UNROLLED (l, WARP_LINES) sums[l][c] = zero_sums();
  }

  UNROLLED (slab, STAGES - 1) request_slab(tile, memory, slab);
#pragma unroll 1
  for (uint slab = 0; slab * SLAB_ROWS < tile.rows; ++slab) {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    request_slab(tile, memory, slab + STAGES - 1);
    if (!works) continue;
    UNROLLED (step, SLAB_ROWS / 16) {
      local const uint4* rows = memory + slab % STAGES * SLAB + 16 * step * PITCH;
      Factor g[WARP_COLUMNS];
      UNROLLED (c, WARP_COLUMNS)
        g[c] = gradient_factor(rows + (TILE_LINES + column + 16 * c) / PACKET, PITCH, 1);
      UNROLLED (l, WARP_LINES) {
        const Factor x = input_factor(rows + (line + 16 * l) / PACKET, PITCH, 1);
        UNROLLED (c, WARP_COLUMNS) add_product(&sums[l][c], x, g[c]);
      }
      if (has_bias)
        UNROLLED (c, WARP_COLUMNS) add_product(&bias[c], ones_factor(), g[c]);
    }
  }

  bool finite = true;
  UNROLLED (c, WARP_COLUMNS) {
    UNROLLED (l, WARP_LINES) finite &= deliver_block(tile, line + 16 * l, column + 16 * c, sums[l][c]);
    if (has_bias) finite &= deliver_bias(tile, column + 16 * c, bias[c]);
  }
  return finite;
}

#include "train/row_sums.cl"
