// Where the rows of a kernel's input x lie. Those of a convolution overlap: they are windows on sequences,
// which lie end to end.
#pragma once

#include "common/prelude.cl"

PARAMETER(X_STRIDE);   // Elements from one row to the next.
PARAMETER(X_WINDOWS);  // Rows on each sequence; 1 if they do not overlap.
PARAMETER(X_GAP);      // Further elements from a sequence's last row to the next one's first.

#define ROWS_ALIGNED(elements) (X_STRIDE % (elements) == 0 && X_GAP % (elements) == 0)

INLINE uint row_start(uint row) { return row * X_STRIDE + row / X_WINDOWS * X_GAP; }
