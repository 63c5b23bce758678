// The arithmetic of reductions, softmax and layer norm, whoever shares out the columns.
#pragma once

#include "common/storage.cl"

#define SUM 0
#define MEAN 1
#define MINIMUM 2
#define MAXIMUM 3
#define ARGMAX 4
#define SOFTMAX 5
#define LOG_SOFTMAX 6
#define LAYER_NORM 7
#define RMS_NORM 8

// Adds to a compensated sum, (total, lost low bits), whose error does not grow with the length of the run.
INLINE REALS(2) add_term(REALS(2) sum, real term) {
  const real corrected = term + sum.y;
  const real total = sum.x + corrected;
  return (REALS(2))(total, isfinite(total) ? corrected - (total - sum.x) : 0);
}

// For SUM, MINIMUM and MAXIMUM, of which the others are made. A NaN wins.
INLINE real combined(int operation, real a, real b) {
  if (operation == MINIMUM) return b < a || b != b ? b : a;
  if (operation == MAXIMUM) return b > a || b != b ? b : a;
  return a + b;
}

INLINE real neutral_of(int operation) {
  return operation == SUM ? 0 : operation == MINIMUM ? INFINITY : -INFINITY;
}

// Whether `first`, in column `a`, wins over `second`, in column `b`: a NaN does, then the more extreme value,
// then the earlier column.
INLINE bool outranks(int operation, real first, uint a, real second, uint b) {
  if (isnan(first) != isnan(second)) return isnan(first);
  if (first == second || isnan(first)) return a < b;
  return operation == MINIMUM ? first < second : first > second;
}

// Softmax and the norms take each column's offset from a centre, add up a term for each offset, and turn the
// total into a scale.
INLINE real term_of(int operation, real offset) {
  return operation <= LOG_SOFTMAX ? exp(offset) : offset * offset;
}

INLINE real scale_of(int operation, real total, uint span, real epsilon) {
  if (operation == LOG_SOFTMAX) return log(total);
  return 1 / (operation == SOFTMAX ? total : sqrt(total / span + epsilon));
}

INLINE real scaled(int operation, real offset, real scale) {
  if (operation == LOG_SOFTMAX) return offset - scale;
  return (operation == SOFTMAX ? exp(offset) : offset) * scale;
}

INLINE real4 scaled_four(int operation, real4 offsets, real scale) {
  return (real4)(scaled(operation, offsets.x, scale), scaled(operation, offsets.y, scale),
                 scaled(operation, offsets.z, scale), scaled(operation, offsets.w, scale));
}
