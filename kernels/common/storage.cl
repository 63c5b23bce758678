// A network's numbers: held in memory as `storage`, computed as `real`. Half is only ever loaded and stored,
// which needs no extension.
#pragma once

#include "common/prelude.cl"

PARAMETER(STORAGE_BITS);  // 16, 32 or 64.

#if STORAGE_BITS == 64
#define REAL double
#else
#define REAL float
#endif

#define REALS(lanes) JOIN(REAL, lanes)
typedef REAL real;
typedef REALS(4) real4;

// Each macro takes the address of its first element: one element in any address space, and lanes in global
// memory.
#if STORAGE_BITS == 16
typedef half storage;
#define LOAD(from) vload_half(0, from)
#define STORE(to, value) vstore_half(value, 0, to)
#define LOAD_LANES(lanes, from) JOIN(load_halves, lanes)(from)
#define STORE_LANES(lanes, to, values) JOIN(store_halves, lanes)(to, values)

// PoCL's own vload_half8 and vstore_half8 crash on an address that is not aligned to the whole vector.
#define DEFINE_HALVES(lanes)                                                \
  INLINE float##lanes load_halves##lanes(global const half* from) {         \
    const ushort##lanes bits = vload##lanes(0, (global const ushort*)from); \
    return vload_half##lanes(0, (const half*)&bits);                        \
  }                                                                         \
  INLINE void store_halves##lanes(global half* to, float##lanes values) {   \
    ushort##lanes bits;                                                     \
    vstore_half##lanes(values, 0, (half*)&bits);                            \
    vstore##lanes(bits, 0, (global ushort*)to);                             \
  }
DEFINE_HALVES(2)
DEFINE_HALVES(4)
DEFINE_HALVES(8)
DEFINE_HALVES(16)
#else
typedef REAL storage;
#define LOAD(from) (*(from))
#define STORE(to, value) (*(to) = (value))
#define LOAD_LANES(lanes, from) JOIN(vload, lanes)(0, from)
#define STORE_LANES(lanes, to, values) JOIN(vstore, lanes)(values, 0, to)
#endif

// Four elements, a multiple of four from the start of a tensor, which is 16-byte aligned. Unlike vload4,
// this lets a GPU use its widest instruction.
INLINE real4 load_aligned(global const storage* from) {
#if STORAGE_BITS == 16
  const ushort4 bits = *(global const ushort4*)from;
  return vload_half4(0, (const half*)&bits);
#elif STORAGE_BITS == 32
  return *(global const float4*)from;
#else
  return (double4)(((global const double2*)from)[0], ((global const double2*)from)[1]);
#endif
}

INLINE void store_aligned(global storage* to, real4 values) {
#if STORAGE_BITS == 16
  ushort4 bits;
  vstore_half4(values, 0, (half*)&bits);
  *(global ushort4*)to = bits;
#elif STORAGE_BITS == 32
  *(global float4*)to = values;
#else
  ((global double2*)to)[0] = values.lo;
  ((global double2*)to)[1] = values.hi;
#endif
}

// Four columns of a row from `column`, a multiple of four, with zeros from `width` on: what lies there may be
// NaN, or outside the buffer. `aligned` says that rows are a multiple of four elements apart.
INLINE real4 load_four(global const storage* row, uint column, uint width, bool aligned) {
  if (aligned && width % 4 == 0) return column < width ? load_aligned(row + column) : (real4)(0);
  if (aligned && column + 4 <= width) return load_aligned(row + column);
  real values[4];
  UNROLLED (i, 4) values[i] = column + i < width ? LOAD(row + column + i) : 0;
  return (real4)(values[0], values[1], values[2], values[3]);
}

INLINE real lane_of(real4 values, int lane) {
  return lane == 0 ? values.x : lane == 1 ? values.y : lane == 2 ? values.z : values.w;
}

// The counterpart of load_four: columns from `width` on are left as they are.
INLINE void store_four(global storage* row, uint column, uint width, bool aligned, real4 values) {
  if (aligned && (width % 4 == 0 ? column < width : column + 4 <= width)) {
    store_aligned(row + column, values);
  } else if (!aligned || width % 4 != 0) {
    UNROLLED (i, 4) {
      if (column + i < width) STORE(row + column + i, lane_of(values, i));
    }
  }
}
