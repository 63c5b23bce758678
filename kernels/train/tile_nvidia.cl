// A tile of a gradient on NVIDIA's tensor cores. Slabs of rows are copied to local memory as they lie,
// several ahead of the one that is being multiplied.

#include "train/tile_shape.cl"
#include "train/transposed_blocks.cl"

PARAMETER(STAGES);      // Slabs in local memory.
PARAMETER(WARP_LINES);  // A warp's part of the tile, in blocks.
PARAMETER(WARP_COLUMNS);

#define PACKET (128 / STORAGE_BITS)
#define PITCH ((TILE_LINES + TILE_COLUMNS) / PACKET)  // A row of x, and one of g.
#define SLAB (SLAB_ROWS * PITCH)
#define LOCAL_SIZE (STAGES * SLAB)
#define COLUMN_WARPS (TILE_COLUMNS / (16 * WARP_COLUMNS))
#define LINE_WARPS (TILE_LINES / (16 * WARP_LINES))
#define BIAS_BLOCKS DIVIDE_UP(WARP_COLUMNS, LINE_WARPS)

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
  UNROLLED_UP_TO (i, SLAB_ROWS * packets / GROUP, 16) {
    const int row = i * (GROUP / packets);
    local uint4* to = slab + packet_place(row + ITEM / packets, first_packet + ITEM % packets);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(LOCAL_ADDRESS(to)),
                 "l"(from + row * stride), "r"(row < rows_left ? 16 : 0)
                 : "memory");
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
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// A warp's sums. The warps that share its columns share their bias too.
typedef struct {
  uint line, column, bias_column;
  Sums weights[WARP_LINES][WARP_COLUMNS];
  Sums bias[BIAS_BLOCKS];
} WarpSums;

INLINE void add_products(WarpSums* own, local const uint4* slab, int row) {
  Factor g[WARP_COLUMNS];
  UNROLLED (c, WARP_COLUMNS) g[c] = gradient_factor(slab, row, (TILE_LINES + own->column + 16 * c) / PACKET);
  UNROLLED (l, WARP_LINES) {
    const Factor x = input_factor(slab, row, (own->line + 16 * l) / PACKET);
    UNROLLED (c, WARP_COLUMNS) add_product(&own->weights[l][c], x, g[c]);
  }
}

INLINE void add_bias(WarpSums* own, local const uint4* slab) {
  UNROLLED (step, SLAB_ROWS / 16)
    UNROLLED (c, BIAS_BLOCKS)
      add_product(&own->bias[c], ones_factor(),
                  gradient_factor(slab, 16 * step, (TILE_LINES + own->bias_column + 16 * c) / PACKET));
}

INLINE bool sum_tile(GradientTile tile, local uint4* memory) {
  WarpSums own;
  own.line = WARP / COLUMN_WARPS * 16 * WARP_LINES;
  own.column = WARP % COLUMN_WARPS * 16 * WARP_COLUMNS;
  own.bias_column = own.column + WARP / COLUMN_WARPS * 16 * BIAS_BLOCKS;
  const bool works = own.line < tile.lines && own.column < tile.columns;
  const bool has_bias = tile.bias != 0 && own.bias_column < min(tile.columns, own.column + 16 * WARP_COLUMNS);
  UNROLLED (c, BIAS_BLOCKS) own.bias[c] = zero_sums();
  UNROLLED (l, WARP_LINES)
    UNROLLED (c, WARP_COLUMNS) own.weights[l][c] = zero_sums();

  UNROLLED (slab, STAGES - 1) request_slab(tile, memory, slab);
#pragma unroll 1
  for (uint slab = 0; slab * SLAB_ROWS < tile.rows; ++slab) {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    request_slab(tile, memory, slab + STAGES - 1);
    if (works)
      UNROLLED (step, SLAB_ROWS / 16) add_products(&own, memory + slab % STAGES * SLAB, 16 * step);
    if (has_bias) add_bias(&own, memory + slab % STAGES * SLAB);
  }

  bool finite = true;
  UNROLLED (l, WARP_LINES)
    UNROLLED (c, WARP_COLUMNS)
      finite &= deliver_block(tile, own.line + 16 * l, own.column + 16 * c, own.weights[l][c]);
  UNROLLED (c, BIAS_BLOCKS)
    finite &= !has_bias || deliver_bias(tile, own.bias_column + 16 * c, own.bias[c].rows[0]);
  return finite;
}

#include "train/row_sums.cl"
