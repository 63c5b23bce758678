// A pack is LANES consecutive elements of a row, held as a vector. Half is held as its bits.
#pragma once

#include "common/prelude.cl"

PARAMETER(LANES);
PARAMETER(ALIGNED);  // Whether whole packs start at a multiple of their size: a GPU then moves one at once.

#if LANES == 1
#define PACK(type) type
#define PACK_AT(from) (*(from))
#define UNPACK_TO(to, pack) (*(to) = (pack))
#else
#define PACK(type) JOIN(type, LANES)
#define PACK_AT(from) JOIN(vload, LANES)(0, from)
#define UNPACK_TO(to, pack) JOIN(vstore, LANES)(pack, 0, to)
#endif

// The host asks for these for each type that a kernel touches. Only the first `count` elements are touched; a
// load fills the other lanes with the first.
#define DEFINE_ACCESS(type)                                                \
  INLINE PACK(type) load_##type(global const type* from, int count) {      \
    if (count == LANES && ALIGNED) return *(global const PACK(type)*)from; \
    if (count == LANES) return PACK_AT(from);                              \
    type lanes[LANES];                                                     \
    UNROLLED (i, LANES) lanes[i] = from[i < count ? i : 0];                \
    return PACK_AT(lanes);                                                 \
  }                                                                        \
  INLINE void store_##type(global type* to, PACK(type) pack, int count) {  \
    if (count == LANES && ALIGNED) {                                       \
      *(global PACK(type)*)to = pack;                                      \
    } else if (count == LANES) {                                           \
      UNPACK_TO(to, pack);                                                 \
    } else {                                                               \
      type lanes[LANES];                                                   \
      UNPACK_TO(lanes, pack);                                              \
      UNROLLED (i, LANES) {                                                \
        if (i < count) to[i] = lanes[i];                                   \
      }                                                                    \
    }                                                                      \
  }

// The place of an array is its offset (x) and its row stride (y), in elements.
INLINE ulong row_start(ulong2 place, ulong row) { return place.x + row * place.y; }

#define DEFINE_HALF(lanes)                                   \
  INLINE float##lanes from_half##lanes(ushort##lanes bits) { \
    return vload_half##lanes(0, (const half*)&bits);         \
  }                                                          \
  INLINE ushort##lanes to_half##lanes(float##lanes values) { \
    ushort##lanes bits;                                      \
    vstore_half##lanes(values, 0, (half*)&bits);             \
    return bits;                                             \
  }
#define DEFINE_HALF_EXPANDED(lanes) DEFINE_HALF(lanes)

DEFINE_HALF()
#if LANES > 1
DEFINE_HALF_EXPANDED(LANES)
#endif
