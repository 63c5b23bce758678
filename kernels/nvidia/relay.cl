// Small batches on the tensor cores: one layer, or several in one launch.
//
// Tiles are small, TILE_ROWS × TILE_COLUMNS blocks, and a work-group's warps share out the depth, so that a
// few rows fill the device. See handover.cl. The padding in `between` is zero.
//
// `counters` is the ticket, the work-groups that have left, then the finished tiles of each
// [tile of rows][layer]. All are zero between launches.

#define GROUP (32 * WARPS)
#define TILE_FOURS (TILE_ROWS * TILE_COLUMNS * 2 * 32)
#define FINISHED_TILES(row_tile, layer) (counters + 2 + (row_tile)*LAYERS + (layer))

// Counts from 0 to the number of work-groups less one, and then returns to 0.
INLINE uint count_group(global uint* counter) {
  uint count;
  asm volatile("atom.relaxed.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(count)
               : "l"(counter), "r"((uint)get_num_groups(0) - 1)
               : "memory");
  return count;
}

INLINE Block load_between(global const storage* from, uint first_row, uint block, uint rows) {
  Four fours[2];
  UNROLLED (i, 2)
    fours[i] = *(global const Four*)(from + lane_row(first_row, i, rows) * BETWEEN_STRIDE + block * 16 +
                                     LANE_COLUMN);
  return block_of(fours[0], fours[1]);
}

// Leaves each warp's share of the tile's sums in `shares`, as [warp][row block][column block][row][lane].
INLINE void multiply(int layer, int depth, int columns, global const storage* from, global const uint4* w,
                     uint first_row, uint first_block, uint rows, local float4* shares) {
  Sums sums[TILE_ROWS][TILE_COLUMNS];
  UNROLLED (r, TILE_ROWS)
    UNROLLED (c, TILE_COLUMNS) sums[r][c] = zero_sums();
#pragma unroll 1
  for (uint first_k = WARP; first_k < BLOCKS(depth); first_k += WARPS * AHEAD) {
    // All the loads go out before the first product waits for one.
    Block inputs[AHEAD][TILE_ROWS];
    Block weights[AHEAD][TILE_COLUMNS];
    const int ahead = min(AHEAD, DIVIDE_UP(BLOCKS(depth), WARPS));
    UNROLLED (i, ahead) {
      const uint k = min(first_k + i * WARPS, (uint)BLOCKS(depth) - 1);
      UNROLLED (c, TILE_COLUMNS) {
        weights[i][c] = READ_BLOCK(w + (min(first_block + c, (uint)BLOCKS(columns) - 1) * BLOCKS(depth) + k) *
                                           BLOCK_SIZE);
      }
      UNROLLED (r, TILE_ROWS) {
        inputs[i][r] = layer == 0 ? load_input(from, first_row + r * 16, k, rows)
                                  : load_between(from, first_row + r * 16, k, rows);
      }
    }
    UNROLLED (i, ahead) {
      if (BLOCKS(depth) % (WARPS * ahead) != 0 && first_k + i * WARPS >= BLOCKS(depth)) continue;
      UNROLLED (r, TILE_ROWS)
        UNROLLED (c, TILE_COLUMNS) {
          add_product(&sums[r][c], factor_of(inputs[i][r], false), factor_of(weights[i][c], true));
        }
    }
  }
  UNROLLED (r, TILE_ROWS)
    UNROLLED (c, TILE_COLUMNS)
      UNROLLED (i, 2) {
        shares[WARP * TILE_FOURS + ((r * TILE_COLUMNS + c) * 2 + i) * 32 + LANE] = sums[r][c].rows[i];
      }
}

INLINE void add_shares(int layer, int columns, local const float4* shares, uint first_row, uint first_block,
                       uint rows, global storage* to, EPILOGUE_PARAMETERS) {
  for (uint four = get_local_id(0); four < TILE_FOURS; four += GROUP) {
    float4 sums = 0;
    UNROLLED (warp, WARPS) sums += shares[warp * TILE_FOURS + four];
    const uint row = first_row + four / (64 * TILE_COLUMNS) * 16 + four / 32 % 2 * 8 + LANE_ROW;
    const uint block = first_block + four / 64 % TILE_COLUMNS;
    if (layer + 1 == LAYERS) {
      store_row(layer, to, sums, row, block, rows, EPILOGUE_ARGUMENTS);
    } else if (row < rows && block < BLOCKS(columns)) {
      *(global Four*)(to + row * BETWEEN_STRIDE + block * 16 + LANE_COLUMN) =
          zero_padded(finish_row(layer, sums, row, block, columns, EPILOGUE_ARGUMENTS), block, columns);
    }
  }
}

INLINE void leave(global uint* counters, Task task, uint row_tiles) {
  if (task.layer + 1 < LAYERS) {
    announce(FINISHED_TILES(task.row_tile, task.layer));
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  }
  if (count_group(counters + 1) + 1 < get_num_groups(0)) return;
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
  for (uint i = 0; i < row_tiles * LAYERS; ++i) counters[2 + i] = 0;
}

KERNEL(GROUP) tensor_relay(HANDOVER_PARAMETERS) {
  local float4 shares[WARPS * TILE_FOURS];
  local uint ticket;
  local bool is_late;
  const uint row_tiles = DIVIDE_UP(rows, 16 * TILE_ROWS);
  if (LAYERS > 1) {
    if (get_local_id(0) == 0) {
      ticket = count_group(counters);
      const Task own = task_of(ticket, row_tiles);
      is_late =
          own.layer > 0 && !wait_until(FINISHED_TILES(own.row_tile, own.layer - 1), own.tiles_before, 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
  const Task task = task_of(LAYERS > 1 ? ticket : get_group_id(0), row_tiles);
  const uint first_row = task.row_tile * 16 * TILE_ROWS;

  global const storage* from = x + x_offset;
  between += between_offset;
#define RUN_TILE(layer, depth, columns, w, tile, from, to)                                \
  multiply(layer, depth, columns, from, w, first_row, (tile)*TILE_COLUMNS, rows, shares); \
  barrier(CLK_LOCAL_MEM_FENCE);                                                           \
  add_shares(layer, columns, shares, first_row, (tile)*TILE_COLUMNS, rows, to, EPILOGUE_ARGUMENTS)
  FOR_EACH_LAYER(RUN_OWN_TILES)
  if (LAYERS > 1 && get_local_id(0) == 0) leave(counters, task, row_tiles);
}
