// What sum.cl and extreme.cl work on.
#pragma once

#include "array/packs.cl"

PARAMETER(LANE);     // The type in which a work-item accumulates.
PARAMETER(TOTAL);    // The type that work-items exchange.
PARAMETER(OUTCOME);  // The type that is converted to the result.
PARAMETER(BATCH);    // Packs that a work-item loads before it uses any.
