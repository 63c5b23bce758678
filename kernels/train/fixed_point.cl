// Sums in 64-bit fixed point, which come out the same in any order. Their unit follows the largest term,
// which a pass before them finds: its `peak` is that term's exponent plus PEAK_BIAS, or 0 if all are zero.
#pragma once

#include "common/storage.cl"

// Additions to one place wait for each other, and a table's first numbers are usually the busiest: a grid's
// coarse levels, or the commonest tokens. So those have several copies. All but the first follow the table.
PARAMETER(BUSY_NUMBERS);
PARAMETER(COPIES);

INLINE uint place_of_copy(uint place, uint copy, uint table_size) {
  return place < BUSY_NUMBERS && copy > 0 ? table_size + (copy - 1) * BUSY_NUMBERS + place : place;
}

#define PEAK_BIAS 2048
#define NOT_FINITE INT_MAX

INLINE int peak_of(real size) {
  return size == 0 ? 0 : isfinite(size) ? ilogb(size) + PEAK_BIAS : NOT_FINITE;
}

// The bits after the point that leave room for 2^`headroom` terms.
INLINE int fraction_bits(int peak, int headroom) {
  return peak == 0 || peak == NOT_FINITE ? 0 : 61 - headroom - (peak - PEAK_BIAS);
}

// As two factors, since one may be beyond the range of a real.
INLINE REALS(2) power_of_two(int exponent) {
  return (REALS(2))(ldexp((real)1, exponent / 2), ldexp((real)1, exponent - exponent / 2));
}

#if defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INLINE void add_fixed(global long* sum, long term) { atom_add(sum, term); }
#else
#ifdef __ENDIAN_LITTLE__
#define LOW_WORD 0
#else
#define LOW_WORD 1
#endif
// Whoever makes the low word wrap around carries the one.
INLINE void add_fixed(global long* sum, long term) {
  global uint* words = (global uint*)sum;
  const uint before = atomic_add(words + LOW_WORD, (uint)term);
  const uint high = (uint)(term >> 32) + (before + (uint)term < before);
  if (high != 0) atomic_add(words + 1 - LOW_WORD, high);
}
#endif
