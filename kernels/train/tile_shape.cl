// What every form of row_sums.cl is told.
#pragma once

#include "train/gradient_tile.cl"

PARAMETER(GROUP);
PARAMETER(TILE_LINES);
PARAMETER(TILE_COLUMNS);
PARAMETER(SLAB_ROWS);  // Work-groups share the rows in multiples of this.

#define ITEM ((uint)get_local_id(0))
