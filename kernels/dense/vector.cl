// The product for one or a few rows, whose cost is reading the weights once.
//
// A team of TEAM work-items computes TEAM_COLUMNS columns of TILE_ROWS rows. Its members take turns along the
// depth, 16 bytes each, so that their loads coalesce; each weight meets all the rows while it is in a
// register. Several teams in a work-group share the input through local memory. w is [column][k], in rows of
// whole packets that are padded with zeros.

#define TEAMS (GROUP / TEAM)
#define PACKET (STORAGE_BITS == 16 ? 8 : 4)
#define FOURS (PACKET / 4)
#define CHUNK (TEAM * TURNS * PACKET)
#define COLUMN_TILES DIVIDE_UP(COLUMNS, TEAMS* TEAM_COLUMNS)
#define PART_DEPTH ROUND_UP(DIVIDE_UP(DEPTH, PARTS), CHUNK)

INLINE void load_packet(global const storage* column, uint k, real4* packet) {
  const bool inside = DEPTH % (CHUNK * PARTS) == 0 || k < DEPTH;
#if STORAGE_BITS == 16
  const uint4 bits = inside ? *(global const uint4*)(column + k) : (uint4)(0);
  UNROLLED (f, FOURS) packet[f] = vload_half4(f, (const half*)&bits);
#else
  packet[0] = inside ? load_aligned(column + k) : (real4)(0);
#endif
}

INLINE real4 load_input(global const storage* x, uint row, uint k) {
  if (DEPTH % (CHUNK * PARTS) == 0 && X_STRIDE % 4 == 0) return load_aligned(x + row * X_STRIDE + k);
  return load_four(x + row * X_STRIDE, k, DEPTH, X_STRIDE % 4 == 0);
}

KERNEL(GROUP) dense_vector(PRODUCT_PARAMETERS) {
  local real4 inputs[TILE_ROWS][TEAMS > 1 ? CHUNK / 4 : 1];
  local real shared[TEAM > 1 ? TILE_ROWS * TEAM_COLUMNS * GROUP : 1];
  const uint member = item_index() % TEAM;
  const uint first_column = (get_group_id(0) % COLUMN_TILES * TEAMS + item_index() / TEAM) * TEAM_COLUMNS;
  const uint part = get_group_id(0) / COLUMN_TILES % PARTS;
  const uint first_row = get_group_id(0) / (COLUMN_TILES * PARTS) * TILE_ROWS;
  x += x_offset;

  real sums[TILE_ROWS * TEAM_COLUMNS] = {0};
  for (uint step = 0; step < PART_DEPTH; step += CHUNK) {
    const uint first_k = part * PART_DEPTH + step;
    // Ask for the weights first: they travel while the input is staged.
    real4 weights[TURNS][TEAM_COLUMNS][FOURS];
    UNROLLED (turn, TURNS)
      UNROLLED (c, TEAM_COLUMNS) {
        const uint column = min(first_column + c, (uint)COLUMNS - 1);
        load_packet(w + (size_t)column * W_STRIDE, first_k + (turn * TEAM + member) * PACKET,
                    weights[turn][c]);
      }
#if TEAMS > 1
    if (PART_DEPTH > CHUNK) barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (r, TILE_ROWS) {
      for (uint four = item_index(); four < CHUNK / 4; four += GROUP) {
        inputs[r][four] = load_input(x, min(first_row + r, rows - 1), first_k + four * 4);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    UNROLLED (turn, TURNS)
      UNROLLED (f, FOURS)
        UNROLLED (r, TILE_ROWS) {
          const uint four = (turn * TEAM + member) * FOURS + f;
          const real4 input =
              TEAMS > 1 ? inputs[r][four] : load_input(x, min(first_row + r, rows - 1), first_k + four * 4);
          UNROLLED (c, TEAM_COLUMNS) {
            const real4 weight = weights[turn][c][f];
            sums[r * TEAM_COLUMNS + c] +=
                input.x * weight.x + input.y * weight.y + input.z * weight.z + input.w * weight.w;
          }
        }
  }

  add_across_team(sums, TILE_ROWS * TEAM_COLUMNS, TEAM, shared);
  UNROLLED (r, TILE_ROWS)
    UNROLLED (c, TEAM_COLUMNS) {
      if (member == 0 && first_row + r < rows && first_column + c < COLUMNS) {
        deliver(y + y_offset, part, first_row + r, first_column + c, sums[r * TEAM_COLUMNS + c],
                EPILOGUE_ARGUMENTS);
      }
    }
}
