// A softmax or a layer norm in the epilogue of the last layer. Each warp holds a share of some rows' columns.
// It publishes that share's centre and total, and its sums stay in registers until it has those of the
// others.
#pragma once

#include "nvidia/marks.cl"
#include "nvidia/quads.cl"
#include "nvidia/warp_sums.cl"

PARAMETER(NORM_EPSILON);
PARAMETER(FIRST_STATISTIC);  // Where the shares' centres and totals start in a row of `between`.

#define IS_SOFTMAX (NORM == SOFTMAX || NORM == LOG_SOFTMAX)
#define SHARES (TILES(COLUMNS) * COLUMN_WARPS)

INLINE global float2* statistics_of(Tile tile, uint row) {
  return (global float2*)(tile.exchange.between + row * BETWEEN_STRIDE + FIRST_STATISTIC);
}

// The last shares may be short, or empty.
INLINE float share_columns(Tile tile, uint share) {
  return clamp(COLUMNS - (int)share * warp_blocks(tile) * 16, 0, warp_blocks(tile) * 16);
}

// The sum or the maximum of the lane's four columns of `block`, as far as they exist.
INLINE float reduce_four(Tile tile, float4 values, uint block, bool adds) {
  if (COLUMNS % (tile.blocks * 16) != 0) {
    const int4 exist = block * 16 + LANE_COLUMN + (uint4)(0, 1, 2, 3) < (uint)COLUMNS;
    values = exist ? values : (float4)(adds ? 0 : -INFINITY);
  }
  return adds ? (values.x + values.y) + (values.z + values.w)
              : fmax(fmax(values.x, values.y), fmax(values.z, values.w));
}

// Turns the sums of the lane's row number `which` into the layer's results, and publishes their statistics.
INLINE void publish_share(Tile tile, Sums* sums, int which, uint first_row, EPILOGUE_PARAMETERS) {
  const uint row = first_row + LANE_ROW + 8 * which;
  const uint first_block = tile.first_block + warp_block(tile);
  const uint share = first_block / warp_blocks(tile);
  // A maximum stays finite, so that a share that is all masked adds nothing.
  float centre = IS_SOFTMAX ? -FLT_MAX : 0;
  UNROLLED_UP_TO (c, warp_blocks(tile), WARP_COLUMNS) {
    const float4 values = epilogue_values(tile.layer, sums[c].rows[which], min(row, tile.rows - 1),
                                          first_block + c, COLUMNS, EPILOGUE_ARGUMENTS);
    sums[c].rows[which] = values;
    const float part = reduce_four(tile, values, first_block + c, !IS_SOFTMAX);
    centre = IS_SOFTMAX ? fmax(centre, part) : centre + part;
    if (NORM_OPERAND_STRIDE != 0) {
      const uint column = (first_block + c) * 16 + LANE_COLUMN;
      const Four four = four_of(values);
      STORE_FOUR_IF(row < tile.rows && column < COLUMNS,
                    tile.exchange.norm_operand + row * NORM_OPERAND_STRIDE + column, four);
    }
  }
  centre = NORM == RMS_NORM ? 0 : across_quad(centre, 16, !IS_SOFTMAX);
  if (NORM == LAYER_NORM) centre /= fmax(share_columns(tile, share), 1);

  float total = 0;
  UNROLLED_UP_TO (c, warp_blocks(tile), WARP_COLUMNS)
    total += reduce_four(tile, terms_of(NORM, sums[c].rows[which] - centre), first_block + c, true);
  total = across_quad(total, 16, true);
  if (row < tile.rows && LANE % 4 == 0) statistics_of(tile, row)[share] = (float2)(centre, total);
}

// The centre and the total of a whole row. The lanes of a quad take turns at its shares.
INLINE float2 combine_shares(Tile tile, uint row) {
  float2 shares[DIVIDE_UP(SHARES, 4)];
  float centre = IS_SOFTMAX ? -FLT_MAX : 0;
  UNROLLED (i, DIVIDE_UP(SHARES, 4)) {
    const uint share = i * 4 + LANE % 4;
    shares[i] = statistics_of(tile, row)[min(share, (uint)SHARES - 1)];
    centre = IS_SOFTMAX ? fmax(centre, shares[i].x) : centre + share_columns(tile, share) * shares[i].x;
  }
  centre = across_quad(centre, 16, !IS_SOFTMAX) / (IS_SOFTMAX ? 1 : COLUMNS);

  float total = 0;
  UNROLLED (i, DIVIDE_UP(SHARES, 4)) {
    const uint share = i * 4 + LANE % 4;
    const float shift = shares[i].x - centre;
    const float about_centre =
        IS_SOFTMAX ? shares[i].y * exp(shift) : shares[i].y + share_columns(tile, share) * shift * shift;
    total += share < SHARES ? about_centre : 0;
  }
  return (float2)(centre, across_quad(total, 16, true));
}

// Leaves the heads of the norm's stage in `sums`. A work-group that waits in vain goes through the other
// tiles of its rows itself, and then through its own again.
INLINE void multiply_and_normalise(Tile tile, Slab* slabs, WarpSums sums, EPILOGUE_PARAMETERS) {
  const uint tiles = TILES(COLUMNS);
  const uint own = tile.first_block / tile.blocks;
#pragma unroll 1
  for (uint turn = 0;; ++turn) {
    const uint index = (own + turn) % tiles;
    tile.first_block = index * tile.blocks;
    multiply(tile, slabs, sums);
    UNROLLED (r, WARP_ROWS)
      UNROLLED (i, 2) publish_share(tile, sums[r], i, tile.first_row + warp_row(r), EPILOGUE_ARGUMENTS);
    set_mark(tile.exchange.marks + index, tile.exchange.stamp);
    if (tiles == 1 || turn == tiles) break;
    if (turn == 0 && wait_for_marks(tile.exchange.marks, tiles, tile.exchange.stamp)) break;
  }

  UNROLLED (r, WARP_ROWS)
    UNROLLED (i, 2) {
      const float2 whole = combine_shares(tile, lane_row(tile.first_row + warp_row(r), i, tile.rows));
      const float scale = scale_of(NORM, whole.y, COLUMNS, NORM_EPSILON);
      UNROLLED_UP_TO (c, warp_blocks(tile), WARP_COLUMNS) {
        const float4 offsets = sums[r][c].rows[i] - whole.x;
        sums[r][c].rows[i] =
            NORM == SOFTMAX ? exponentials(offsets) * scale : scaled_four(NORM, offsets, scale);
      }
    }
}
