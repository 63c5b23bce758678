// For softmax and layer norm of sums in lane order, where the four lanes of a quad share each row.
#pragma once

#include "common/reduce_rules.cl"
#include "nvidia/lane_order.cl"

#define NO_NORM (-1)

// The sum or the maximum. Up to four columns are all the first lane's.
INLINE float across_quad(float value, int columns, bool adds) {
  UNROLLED_UP_TO (step, columns > 8 ? 2 : columns > 4, 2) {
    const float other = other_lane(value, 1 << step);
    value = adds ? value + other : fmax(value, other);
  }
  return value;
}

// Of numbers up to 0, for which the hardware's exponential is accurate enough in float too.
INLINE float4 exponentials(float4 x) {
  float each[4];
  UNROLLED (i, 4) asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(each[i]) : "f"(lane_of(x, i) * M_LOG2E_F));
  return (float4)(each[0], each[1], each[2], each[3]);
}

// As `term_of`.
INLINE float4 terms_of(int operation, float4 offsets) {
  return operation <= LOG_SOFTMAX ? exponentials(offsets) : offsets * offsets;
}
