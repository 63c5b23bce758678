// A matrix instruction, as a vendor's file describes it to lanes.cl.
//
// The lanes of a sub-group multiply a block together, one step deep. Its left operand is the weights, so
// that a lane's results are neighbouring columns, which go to local memory in one piece. The order of the
// depth is free as long as both operands agree on it; weights are [block][k / run][column][k % run].
#pragma once

#include "common/storage.cl"

PARAMETER(EMULATED);  // Whether emulated.cl stands in for `instruction`.

// The vendor's file defines these before it includes this one.
PARAMETER(LANES);
PARAMETER(BLOCK_ROWS);
PARAMETER(BLOCK_COLUMNS);  // 16, or 8 if a lane has results in them all.
PARAMETER(LANE_COLUMNS);   // Result `e` of a lane is its column `e / LANE_ROWS`, in its row `e % LANE_ROWS`.
PARAMETER(Left);           // A lane's part of the weights,
PARAMETER(Right);          // of the inputs,
PARAMETER(Results);        // and of the sums.

#define LANE_RESULTS (BLOCK_ROWS * BLOCK_COLUMNS / LANES)
#define LANE_ROWS (LANE_RESULTS / LANE_COLUMNS)

typedef union {
  Results all;
  float each[LANE_RESULTS];
} LaneResults;

INLINE Left left_of(uint lane, global const storage* block);

// `block` is the packet of its first row and first k. The next packet of that row is `pitch` further.
INLINE Right right_of(uint lane, local const uint4* block, int pitch);

// Where a lane's results start in the block.
INLINE uint lane_row(uint lane);
INLINE uint lane_column(uint lane);

#if !EMULATED
INLINE Results instruction(Left left, Right right, Results sums);
#endif
