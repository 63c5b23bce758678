// A weight in the type that a kernel wants.
#pragma once

#include "common/storage.cl"

// As tf32_weight in parameters/fragments.hpp.
INLINE float to_tf32(float weight) {
  return as_float(isnan(weight) ? 0x7fc00000u : (as_uint(weight) + 0x1000u) & 0xffffe000u);
}

// As an element of `bytes`. `tf32_factor` is 0 for a float that stays as it is.
INLINE void store_weight(global uint* to, uint index, uint bytes, float tf32_factor, real weight) {
  if (bytes == 2) vstore_half((float)weight, index, (global half*)to);
  if (bytes == 4)
    ((global float*)to)[index] = tf32_factor == 0 ? (float)weight : to_tf32((float)weight * tf32_factor);
#ifdef cl_khr_fp64
  if (bytes == 8) ((global double*)to)[index] = weight;
#endif
}
