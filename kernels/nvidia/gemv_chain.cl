// One row of large layers, whose cost is reading the weights once. A work-group asks for its first weights
// before it waits for the layer before (see handover.cl), so memory stays busy where a launch for each layer
// would let it drain.
//
// In a sweep along the depth, each work-item takes a packet of 16 bytes. w is
// [column][k], in rows of whole cache lines.
//
// A layer has thousands of tiles, too many to look at one by one, so they are counted. `counters` starts as
// zeros, with a cache line for the tickets, and then one for each layer's finished tiles. None is ever
// cleared, which would keep every work-group a while longer: a ticket gives the task, and also the launch.

#include "nvidia/handover.cl"
#include "nvidia/marks.cl"
#include "nvidia/warps.cl"

PARAMETER(UNROLL);  // Sweeps in a chunk.
PARAMETER(GROUPS);  // Work-groups in a launch.
PARAMETER(KEPT);    // The thousandths of the weights that may stay in the cache.

#define WARPS (GROUP / 32)
#define ITEM ((int)get_local_id(0))
#define PACKET (128 / STORAGE_BITS)
#define SWEEP (GROUP * PACKET)
#define CHUNK (UNROLL * SWEEP)
#define FINISHED_TILES(layer) (counters + 16 * ((layer) + 1))

// `lines` has a chunk for each of the tile's columns, then one of the inputs. It points at a work-item's own
// first packet. Each reads only the packets that it copied, and so needs no barrier.
#define LINE (UNROLL * GROUP)

// `length` is that of a whole chunk, or of what is left after the last one, and is known when compiling. What
// lies past it is filled with zeros and not read. A `passing` line is the first to leave the shared cache.
INLINE void request_line(local uint4* to, global const storage* from, int length, bool passing) {
  ulong evict_first;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(evict_first));
  UNROLLED (sweep, DIVIDE_UP(length, SWEEP)) {
    const int k = sweep * SWEEP + ITEM * PACKET;
    const int bytes = (sweep + 1) * SWEEP <= length ? 16 : clamp(length - k, 0, PACKET) * STORAGE_BITS / 8;
    const uint place = LOCAL_ADDRESS(to + sweep * GROUP);
    global const storage* packet = bytes > 0 ? from + k : from;
    if (passing) {
      asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2, %3;" ::"r"(place),
                   "l"(packet), "r"(bytes), "l"(evict_first)
                   : "memory");
    } else {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(place), "l"(packet), "r"(bytes)
                   : "memory");
    }
  }
}

// The first KEPT thousandths of each layer's weights may stay in the cache until the next row. Without that
// choice, weights that are larger than the cache would all be gone by then.
INLINE void request_weights(local uint4* lines, global const uint4* w, int depth, uint columns, uint tile,
                            int first_k, int length) {
  UNROLLED (c, TILE_WIDTH) {
    const uint column =
        columns % TILE_WIDTH == 0 ? tile * TILE_WIDTH + c : min(tile * TILE_WIDTH + c, columns - 1);
    global const uint4* from = w + column * ROUND_UP(DIVIDE_UP(depth, PACKET), 8);
    request_line(lines + c * LINE, (global const storage*)from + first_k, length,
                 tile >= (uint)((ulong)TILES(columns) * KEPT / 1000));
  }
}

INLINE void await_lines(void) { asm volatile("cp.async.wait_all;" ::: "memory"); }

// The weights have been requested.
INLINE void add_chunk(float* sums, local uint4* lines, global const storage* from, int length) {
  request_line(lines + TILE_WIDTH * LINE, from, length, false);
  await_lines();
  UNROLLED (sweep, DIVIDE_UP(length, SWEEP)) {
    const uint4 inputs = lines[TILE_WIDTH * LINE + sweep * GROUP];
    UNROLLED (c, TILE_WIDTH) {
      const uint4 weights = lines[c * LINE + sweep * GROUP];
      UNROLLED (i, PACKET) sums[c] += LOAD((const storage*)&inputs + i) * LOAD((const storage*)&weights + i);
    }
  }
}

// The first chunk's weights have been requested.
INLINE void run_tile(int layer, int depth, int columns, global const uint4* w, uint tile, local uint4* lines,
                     global const storage* from, global storage* to, local float* shares,
                     EPILOGUE_PARAMETERS) {
  float sums[TILE_WIDTH] = {0};
  add_chunk(sums, lines, from, min(depth, CHUNK));
#pragma unroll 1
  for (int k = CHUNK; k + CHUNK <= depth; k += CHUNK) {
    request_weights(lines, w, depth, columns, tile, k, CHUNK);
    add_chunk(sums, lines, from + k, CHUNK);
  }
  if (depth > CHUNK && depth % CHUNK != 0) {
    request_weights(lines, w, depth, columns, tile, depth / CHUNK * CHUNK, depth % CHUNK);
    add_chunk(sums, lines, from + depth / CHUNK * CHUNK, depth % CHUNK);
  }
  UNROLLED (c, TILE_WIDTH) {
    const float share = warp_sum(sums[c]);
    if (LANE == 0) shares[c * WARPS + WARP] = share;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint column = tile * TILE_WIDTH + ITEM;
  if (ITEM < TILE_WIDTH && column < columns) {
    float sum = 0;
    UNROLLED (warp, WARPS) sum += shares[ITEM * WARPS + warp];
    STORE(to + column, EPILOGUE(layer, sum, 0, column));
  }
}

INLINE ulong draw_ticket(global ulong* counters) {
  ulong ticket;
  asm volatile("atom.global.add.u64 %0, [%1], 1;" : "=l"(ticket) : "l"(counters) : "memory");
  return ticket;
}

KERNEL(GROUP) gemv_chain(HANDOVER_PARAMETERS, global ulong* counters) {
  local uint4 packets[(TILE_WIDTH + 1) * LINE] __attribute__((aligned(128)));
  local float shares[TILE_WIDTH * WARPS];
  local ulong ticket;
  local bool is_late;
  local uint4* lines = packets + ITEM;
  if (ITEM == 0) ticket = draw_ticket(counters);
  barrier(CLK_LOCAL_MEM_FENCE);
  const Task task = task_of(ticket % GROUPS, 1);
#define REQUEST_OWN(index, depth, columns, first) \
  if (index == task.layer)                        \
    request_weights(lines, WEIGHTS + first, depth, columns, task.column_tile, 0, min(depth, CHUNK));
  FOR_EACH_LAYER(REQUEST_OWN)
  if (ITEM == 0) {
    const ulong launches = ticket / GROUPS + 1;
    is_late =
        task.layer > 0 && !wait_for_mark(FINISHED_TILES(task.layer - 1), launches * task.tiles_before, true);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

#define RUN_TILE(layer, depth, columns, w, tile, from, to)                            \
  if (is_late) request_weights(lines, w, depth, columns, tile, 0, min(depth, CHUNK)); \
  run_tile(layer, depth, columns, w, tile, lines, from, to, shares, EPILOGUE_ARGUMENTS)
  if (is_late) {
    await_lines();
    RUN_LAYERS(RUN_EARLIER_TILES)
  }
  RUN_LAYERS(RUN_OWN_TILE)
  if (task.layer + 1 < LAYERS) count_in_mark(FINISHED_TILES(task.layer));
}
