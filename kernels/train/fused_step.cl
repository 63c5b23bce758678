// The forward pass, the loss, the backward pass and the layers' gradients of a narrow network in one launch,
// on NVIDIA's tensor cores. A work-group takes one tile of rows after another through the stages of
// fused/kernel.cl, which leave every layer's input and gradient in local memory. It adds their products to
// sums that stay in its registers, and those are one part of the gradient.

#include "common/team.cl"
#include "fused/copies.cl"
#include "fused/dense.cl"
#include "fused/runs.cl"
#include "train/tile_loss.cl"

#define ROW_STEP 1
#include "train/transposed_blocks.cl"

PARAMETER(DATA_BYTES);  // Of a row.
PARAMETER(TARGET_BYTES);
PARAMETER(TERM_COUNT);  // Of the loss. TERMS lists them.
#if !defined(TILE_PARAMETERS) || !defined(TILE_ARGUMENTS) || !defined(TERMS)
#error "TILE_PARAMETERS, TILE_ARGUMENTS and TERMS are needed"
#elif !defined(FOR_EACH_GRADIENT)
#error "FOR_EACH_GRADIENT, which numbers GRADIENT_0 and so on, is needed"
#endif

#include "generated/stages.cl"

// `x` and `g` are places in the tile; `sums` and `bias` are those of the first part in the result, or
// NOWHERE. The warps lie along the columns first, a block for each. Each has `blocks` blocks of lines.
typedef struct {
  int x, lines, g, columns, column_warps, blocks, sums, bias;
} Gradient;

#define MOST_BLOCKS 16

INLINE uint packet_place(uint row, uint packet) { return packet * PITCH + row; }
INLINE uint own_column(Gradient of) { return WARP % of.column_warps * 16; }
INLINE uint own_line(Gradient of, int block) {
  return (block * (GROUP / 32 / of.column_warps) + WARP / of.column_warps) * 16;
}

// Rows past the end of the batch repeat the last.
INLINE void clear_missing_rows(Tile tile, Gradient of) {
  for (uint i = ITEM; i < DIVIDE_UP(of.columns, PACKET) * TILE_ROWS; i += GROUP) {
    if (tile.first_row + i % TILE_ROWS >= tile.rows)
      tile.memory[packet_place(i % TILE_ROWS, of.g + i / TILE_ROWS)] = 0;
  }
}

// A warp with no block of its own repeats the last, to no purpose.
INLINE void add_gradient(Tile tile, Gradient of, Sums* sums, float4* bias) {
  const uint g = of.g + min(own_column(of), (uint)(of.columns - 1) / 16 * 16) / PACKET;
  Sums tile_bias = zero_sums();
#pragma unroll 2
  for (int row = 0; row < TILE_ROWS; row += 16) {
    const Factor gradient = gradient_factor(tile.memory, row, g);
    UNROLLED_UP_TO (block, of.blocks, MOST_BLOCKS) {
      const uint x = of.x + min(own_line(of, block), (uint)(of.lines - 1) / 16 * 16) / PACKET;
      add_product(&sums[block], input_factor(tile.memory, row, x), gradient);
    }
    if (of.bias != NOWHERE) add_product(&tile_bias, ones_factor(), gradient);
  }
  *bias += tile_bias.rows[0];
}

INLINE bool deliver_gradient(Gradient of, const Sums* sums, float4 bias, global real* result, real factor) {
  const uint stride = ROUND_UP(of.columns, 4);
  const GradientTile to = {.lines = of.lines,
                           .columns = of.columns,
                           .sums = result + of.sums + get_group_id(0) * of.lines * stride,
                           .sums_stride = stride,
                           .bias = result + of.bias + get_group_id(0) * stride,
                           .factor = factor};
  bool finite = of.bias == NOWHERE || own_line(of, 0) != 0 || deliver_bias(to, own_column(of), bias);
  UNROLLED_UP_TO (block, of.blocks, MOST_BLOCKS)
    finite &= deliver_block(to, own_line(of, block), own_column(of), sums[block]);
  return finite;
}

// So that the next tile does not wait for memory.
INLINE void prefetch_rows(global const void* start, uint row_bytes, uint first_row, uint rows) {
  const uint end = min(first_row + TILE_ROWS, rows) * row_bytes;
  for (uint byte = first_row * row_bytes + 128 * ITEM; byte < end; byte += 128 * GROUP)
    asm volatile("prefetch.global.L2 [%0];" ::"l"((global const char*)start + byte));
}

INLINE void add_losses(Tile tile, global const real* targets, real* losses) {
  const Term terms[TERM_COUNT] = TERMS;
  if (ITEM >= TILE_ROWS || tile.first_row + ITEM >= tile.rows) return;
  targets += (tile.first_row + ITEM) * (TARGET_BYTES / sizeof(real));
  UNROLLED (i, TERM_COUNT) losses[i] += row_loss(tile, terms[i], ITEM, targets);
}

// `weights` start with the loss scale. Each term has `shares` places in an account.
KERNEL(GROUP)
fused_tile(uint rows, TILE_PARAMETERS, EPILOGUE_PARAMETERS, global const storage* data, ulong data_offset,
           global const real* targets, ulong targets_offset, uint stamp, real factor, uint account,
           global const real* weights, global real* result, uint shares, global real* accounts,
           global int* faults) {
  // The last block of a value may reach two packets past it.
  local uint4 memory[LOCAL_SIZE + 2 * PITCH] __attribute__((aligned(128)));
  Tile tile = {
      .memory = memory, .reals = fetch_reals(memory + PACKETS * PITCH, reals), .rows = rows, .alone = true};
#define DECLARE(i)                           \
  const Gradient gradient##i = GRADIENT_##i; \
  Sums sums##i[MOST_BLOCKS] = {0};           \
  float4 bias##i = 0;
#define CLEAR(i) clear_missing_rows(tile, gradient##i);
#define ADD(i) add_gradient(tile, gradient##i, sums##i, &bias##i);
#define DELIVER(i) finite &= deliver_gradient(gradient##i, sums##i, bias##i, result, factor);
  FOR_EACH_GRADIENT(DECLARE)
  real losses[TERM_COUNT] = {0};

  const uint step = get_num_groups(0) * TILE_ROWS;
#pragma unroll 1
  for (tile.first_row = get_group_id(0) * TILE_ROWS; tile.first_row < rows; tile.first_row += step) {
    prefetch_rows(data + data_offset, DATA_BYTES, tile.first_row + step, rows);
    prefetch_rows(targets + targets_offset, TARGET_BYTES, tile.first_row + step, rows);
    run_stages(tile, TILE_ARGUMENTS, EPILOGUE_ARGUMENTS);
    add_losses(tile, targets + targets_offset, losses);
    if (tile.first_row + TILE_ROWS > rows) {
      FOR_EACH_GRADIENT(CLEAR)
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    FOR_EACH_GRADIENT(ADD)
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (STORAGE_BITS == 16) factor /= weights[0];
  bool finite = true;
  FOR_EACH_GRADIENT(DELIVER)
  if (!finite && STORAGE_BITS == 16) atomic_xchg(faults + OVERFLOWED_STEP, stamp);
  UNROLLED (i, TERM_COUNT) {
    add_across_team(losses + i, 1, GROUP, (local real*)memory);
    if (ITEM == 0) record_loss(losses[i], accounts + account + i * shares + get_group_id(0), faults);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
