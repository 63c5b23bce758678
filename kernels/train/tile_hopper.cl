// A tile of a gradient on Hopper's warp groups. Each warp has a block of lines, and all the columns. x goes
// through its registers. While a slab is multiplied, the next one's g is transposed within local memory, a
// block of columns by each warp.

#include "nvidia/warp_group.cl"
#include "train/row_slabs.cl"

#define DEPTH_BLOCKS (SLAB_ROWS / 16)
#define COLUMN_BLOCKS (TILE_COLUMNS / 16)
// In uint4: a slab of g as weights are, and with their second parts where they are split.
#define G_PART (DEPTH_BLOCKS * COLUMN_BLOCKS * BLOCK_SIZE)
#define G_SLAB ((SPLIT ? 2 : 1) * G_PART)
#define LOCAL_SIZE (STAGES * SLAB + 2 * G_SLAB)

// Each of a lane's registers belongs to one square of 8 columns × 16 bytes.
INLINE void write_squares(local uint4* to, uint4 registers) {
  local uint* own = (local uint*)to + LANE;
  own[0] = registers.x;
  own[32] = registers.y;
  own[64] = registers.z;
  own[96] = registers.w;
}

INLINE void transpose_g(local const uint4* slab, local uint4* g) {
  UNROLLED (block, DEPTH_BLOCKS) {
    const Factor own = slab_gradient(slab, 16 * block, 16 * WARP);
    UNROLLED (s, STEPS) {
      local uint4* to = g + WARP * 32 + (block * STEPS + s) * COLUMN_BLOCKS * 32;
      write_squares(to, own.steps[s]);
      if (SPLIT) write_squares(to + G_PART, own.rest[s]);
    }
  }
}

INLINE bool sum_tile(GradientTile tile, local uint4* memory) {
  float sums[8 * COLUMN_BLOCKS];
  UNROLLED (i, 8 * COLUMN_BLOCKS) sums[i] = 0;
  Sums bias = zero_sums();
  local uint4* transposed = memory + STAGES * SLAB;
  UNROLLED (slab, STAGES - 1) request_slab(tile, memory, slab);
  AWAIT_SLAB(STAGES - 2);
  barrier(CLK_LOCAL_MEM_FENCE);
  transpose_g(memory, transposed);
#pragma unroll 1
  for (uint slab = 0; slab * SLAB_ROWS < tile.rows; ++slab) {
    Factor x[DEPTH_BLOCKS];
    UNROLLED (block, DEPTH_BLOCKS)
      x[block] =
          pinned_inputs(load_transposed(memory + slab % STAGES * SLAB, 16 * block, 16 * WARP / PACKET));
    local const uint4* g = transposed + slab % 2 * G_SLAB;
    AWAIT_SLAB(STAGES - 3);
    publish_to_products();
    barrier(CLK_LOCAL_MEM_FENCE);
    // A slab's sums start from zero: see add_eight_columns in blocks.cl.
    float part[8 * COLUMN_BLOCKS];
    begin_products();
    start_products(part, COLUMN_BLOCKS, x, DEPTH_BLOCKS, g, g + G_PART);
    end_products();
    request_slab(tile, memory, slab + STAGES - 1);
    // After the last slab this takes a stale one, which nothing uses.
    transpose_g(memory + (slab + 1) % STAGES * SLAB, transposed + (slab + 1) % 2 * G_SLAB);
    AWAIT_PRODUCTS(0);
    pin_sums(part, COLUMN_BLOCKS);
    UNROLLED (i, 8 * COLUMN_BLOCKS) sums[i] += part[i];
    if (tile.bias != 0) add_bias(&bias, memory + slab % STAGES * SLAB, 16 * WARP);
  }

  bool finite = tile.bias == 0 || deliver_bias(tile, 16 * WARP, bias.rows[0]);
  UNROLLED (c, COLUMN_BLOCKS) finite &= deliver_block(tile, 16 * WARP, 16 * c, sums_of_block(sums, c));
  return finite;
}

#include "train/row_sums.cl"
