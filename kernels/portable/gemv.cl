// The product for one or a few rows, whose cost is reading the weights once.
//
// A team's members take turns along the depth, a packet of 16 bytes each, so that their loads coalesce; each
// weight meets all the rows while it is in a register. Several teams in a work-group share the input through
// local memory. w is [column][k], in rows of whole packets that are padded with zeros.

#include "common/team.cl"
#include "portable/product.cl"

PARAMETER(GROUP);
PARAMETER(TEAM);          // Work-items that share each sum.
PARAMETER(TEAM_COLUMNS);  // Columns for each team.
PARAMETER(TILE_ROWS);     // Rows for each work-group.
PARAMETER(UNROLL);        // Packets that a work-item asks for at once, for each column.

#define TEAMS (GROUP / TEAM)
#define PACKET (STORAGE_BITS == 16 ? 8 : 4)
#define FOURS (PACKET / 4)
#define SWEEP (TEAM * PACKET)
#define CHUNK (UNROLL * SWEEP)
#define COLUMN_TILES DIVIDE_UP(COLUMNS, (TEAMS * TEAM_COLUMNS))

INLINE void load_packet(global const storage* from, bool inside, real4* packet) {
#if STORAGE_BITS == 16
  const uint4 bits = inside ? *(global const uint4*)from : (uint4)(0);
  UNROLLED (f, FOURS) packet[f] = vload_half4(f, (const half*)&bits);
#else
  packet[0] = inside ? load_aligned(from) : (real4)(0);
#endif
}

// `inside` is known when compiling, and says that the four cannot reach past the depth.
INLINE real4 load_input(global const storage* x, uint row, uint k, bool inside) {
  x += input_start(row);
  if (!inside) return load_four(x, k, DEPTH, X_ALIGNED);
  return X_GROUP_STEP % 4 == 0 && input_start(row) % 4 == 0 ? load_aligned(x + k) : LOAD_LANES(4, x + k);
}

// Adds the `length` values of k from `first_k` on: a whole chunk, or what is left after the last one.
INLINE void add_chunk(uint first_k, uint length, global const storage* x, uint first_row, uint rows,
                      global const storage* w, uint first_column, local real4* inputs, real* sums) {
  const uint own_k = item_index() % TEAM * PACKET;
  // Ask for the weights first: they travel while the input is staged.
  real4 weights[UNROLL][TEAM_COLUMNS][FOURS];
  UNROLLED (sweep, DIVIDE_UP(length, SWEEP))
    UNROLLED (c, TEAM_COLUMNS) {
      const size_t column = min(first_column + c, (uint)COLUMNS - 1);
      const uint k = sweep * SWEEP + own_k;
      load_packet(w + column * W_STRIDE + first_k + k, (sweep + 1) * SWEEP <= length || k < length,
                  weights[sweep][c]);
    }
#if TEAMS > 1
  if (DEPTH > CHUNK) barrier(CLK_LOCAL_MEM_FENCE);
  for (uint four = item_index(); four < ROUND_UP(length, SWEEP) / 4; four += GROUP) {
    // All rows at once, since a store to local memory holds back the loads after it.
    real4 fours[TILE_ROWS];
    UNROLLED (r, TILE_ROWS)
      fours[r] = load_input(x, min(first_row + r, rows - 1), first_k + four * 4, length % SWEEP == 0);
    UNROLLED (r, TILE_ROWS) inputs[r * CHUNK / 4 + four] = fours[r];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  UNROLLED (sweep, DIVIDE_UP(length, SWEEP))
    UNROLLED (f, FOURS)
      UNROLLED (r, TILE_ROWS) {
        const uint k = sweep * SWEEP + own_k + f * 4;
        const real4 input = TEAMS > 1 ? inputs[(r * CHUNK + k) / 4]
                                      : load_input(x, min(first_row + r, rows - 1), first_k + k,
                                                   (sweep + 1) * SWEEP <= length);
        UNROLLED (c, TEAM_COLUMNS) {
          const real4 weight = weights[sweep][c][f];
          sums[r * TEAM_COLUMNS + c] +=
              input.x * weight.x + input.y * weight.y + input.z * weight.z + input.w * weight.w;
        }
      }
}

KERNEL(GROUP) gemv(PRODUCT_PARAMETERS) {
  local real4 inputs[TEAMS > 1 ? TILE_ROWS * CHUNK / 4 : 1];
  local real shared[TEAM > 1 ? TILE_ROWS * TEAM_COLUMNS * GROUP : 1];
  const Share share = own_share(COLUMN_TILES);
  const uint first_column = (share.column_tile * TEAMS + item_index() / TEAM) * TEAM_COLUMNS;
  const uint first_row = share.row_tile * TILE_ROWS;
  rows *= POSITIONS;
  x += x_offset + share.group * X_GROUP_STEP;
  w += (size_t)share.group * W_GROUP_STEP;

  real sums[TILE_ROWS * TEAM_COLUMNS] = {0};
  for (uint k = share.part * CHUNK; k + CHUNK <= DEPTH; k += SPLIT_K * CHUNK) {
    add_chunk(k, CHUNK, x, first_row, rows, w, first_column, inputs, sums);
  }
  if (DEPTH % CHUNK != 0 && share.part == SPLIT_K - 1) {
    add_chunk(DEPTH / CHUNK * CHUNK, DEPTH % CHUNK, x, first_row, rows, w, first_column, inputs, sums);
  }

  add_across_team(sums, TILE_ROWS * TEAM_COLUMNS, TEAM, shared);
  UNROLLED (r, TILE_ROWS)
    UNROLLED (c, TEAM_COLUMNS) {
      if (item_index() % TEAM == 0 && first_row + r < rows && first_column + c < COLUMNS) {
        deliver(y + y_offset, share, first_row + r, first_column + c, sums[r * TEAM_COLUMNS + c],
                EPILOGUE_ARGUMENTS);
      }
    }
}
