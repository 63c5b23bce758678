// A chain: dense layers of which each is the only reader of the one before.
#pragma once

#include "common/epilogue.cl"
#include "common/input_rows.cl"

PARAMETER(LAYERS);
PARAMETER(DEPTH);        // Of the first layer.
PARAMETER(COLUMNS);      // Of the last layer.
PARAMETER(Y_STRIDE);     // Elements from one row of y to the next.
PARAMETER(ALL_WEIGHTS);  // In uint4.
#ifndef FOR_EACH_LAYER
#error "FOR_EACH_LAYER(LAYER), which calls LAYER(layer, depth, columns, first weight) for each, is needed"
#endif
