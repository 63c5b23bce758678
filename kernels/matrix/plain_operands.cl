// The part of the matrix interface that is the same wherever operands are plain numbers in local memory.
#pragma once

#include "matrix/interface.cl"

INLINE void publish_operands(void) {}
INLINE real4 rests_of(real4 values) { return 0; }

INLINE uint two_halves(float2 values) {
  ushort2 bits;
  vstore_half2(values, 0, (half*)&bits);
  return as_uint(bits);
}
