// Products on NVIDIA's tensor cores (compute capability 8.0 and later), in blocks of 16 × 16 that a warp
// holds in its registers. Half and, with TF32 set, float go in as they are; otherwise a float is split in
// two, to keep its accuracy.
//
// Lane 4g + t has rows g and g + 8 of a block of inputs or sums. Weights are packed
// (parameters/fragments.hpp) so that its sums are columns 4t to 4t + 3, and, in "lane order", so
// that its inputs are too: one layer's results are then the next one's inputs, with no exchange between
// lanes.
#pragma once

#include "nvidia/warps.cl"

PARAMETER(TF32);         // Whether floats are rounded to TF32, rather than split.
PARAMETER(WARP_GROUPS);  // Whether the products are Hopper's, by warp groups.

#define STEPS (STORAGE_BITS / 16)  // Instructions along the depth of a block.
#define SPLIT (STORAGE_BITS == 32 && !TF32)
#define BLOCKS(extent) DIVIDE_UP(extent, 16)
#define BLOCK_SIZE (32 * STEPS)  // In uint4: [step][lane].

#define LANE_ROW (LANE / 4)
#define LANE_COLUMN (LANE % 4 * 4)

typedef struct {
  uint4 steps[STEPS];
} Block;

// A block as the tensor cores take it. `rest` is only for the split product.
typedef struct {
  uint4 steps[STEPS];
  uint4 rest[STEPS];
} Factor;

typedef struct {
  float4 rows[2];
} Sums;

INLINE Sums zero_sums(void) { return (Sums){{(float4)(0), (float4)(0)}}; }

// x·w is high(x)·high(w) + low(x)·w + x·low(w), where high is what the tensor cores read of a float: 11 bits.
// The last two terms are 2^-10 of the first, so bfloat16 does for them, and one instruction adds both: x is
// the pair (low, whole), and w the pair (whole, low). The pair stays finite, so that an infinite x gives
// infinity and not NaN.
INLINE uint split_rest(uint bits, bool is_weight) {
  const float whole = as_float(bits);
  const float low = fmax(whole - as_float(bits & 0xffffe000u), -0x1p118f);
  uint pair;
  asm("cvt.rn.satfinite.bf16x2.f32 %0, %1, %2;"
      : "=r"(pair)
      : "f"(is_weight ? low : whole), "f"(is_weight ? whole : low));
  return pair;
}

INLINE uint4 split_rests(uint4 bits, bool is_weight) {
  return (uint4)(split_rest(bits.x, is_weight), split_rest(bits.y, is_weight), split_rest(bits.z, is_weight),
                 split_rest(bits.w, is_weight));
}

INLINE uint round_to_tf32(uint bits) {
#if WARP_GROUPS
  // Hopper has this one in hardware; the other takes three instructions.
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(as_float(bits)));
#else
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(as_float(bits)));
#endif
  return bits;
}

INLINE Factor factor_of(Block block, bool is_weight) {
  Factor factor;
  UNROLLED (s, STEPS) {
    const uint4 bits = block.steps[s];
    factor.steps[s] = bits;
#if SPLIT
    factor.rest[s] = split_rests(bits, is_weight);
#elif TF32
    // The host has rounded the weights.
    if (!is_weight)
      factor.steps[s] =
          (uint4)(round_to_tf32(bits.x), round_to_tf32(bits.y), round_to_tf32(bits.z), round_to_tf32(bits.w));
#endif
  }
  return factor;
}

// Adds 16 rows × 8 columns to `sums`, which is (row g: two columns, row g + 8: the same two).
#define MMA(shape, type, sums, x, w)                               \
  asm("mma.sync.aligned." shape ".row.col.f32." type "." type      \
      ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) \
      : "r"(x.s0), "r"(x.s1), "r"(x.s2), "r"(x.s3), "r"(w.s0), "r"(w.s1))

INLINE float4 add_eight_columns(float4 before, Factor x, Factor w, bool second) {
  // Tensor cores round their sums toward zero, which over a long sum is a bias that float would not have. So
  // a split block starts from zero, and an ordinary addition takes it from there.
  const float4 start = SPLIT ? (float4)(0) : before;
  float sums[4] = {start.x, start.y, start.z, start.w};
#if SPLIT
  UNROLLED (s, STEPS) MMA("m16n8k16", "bf16", sums, x.rest[s], (second ? w.rest[s].hi : w.rest[s].lo));
#endif
#if STORAGE_BITS == 16
  MMA("m16n8k16", "f16", sums, x.steps[0], (second ? w.steps[0].hi : w.steps[0].lo));
#else
  UNROLLED (s, STEPS) MMA("m16n8k8", "tf32", sums, x.steps[s], (second ? w.steps[s].hi : w.steps[s].lo));
#endif
  const float4 after = (float4)(sums[0], sums[1], sums[2], sums[3]);
  return SPLIT ? before + after : after;
}

INLINE void add_product(Sums* sums, Factor x, Factor w) {
  const float4 first = add_eight_columns((float4)(sums->rows[0].lo, sums->rows[1].lo), x, w, false);
  const float4 second = add_eight_columns((float4)(sums->rows[0].hi, sums->rows[1].hi), x, w, true);
  sums->rows[0] = (float4)(first.lo, second.lo);
  sums->rows[1] = (float4)(first.hi, second.hi);
}

INLINE uint pack_halves(float low, float high) {
  uint bits;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  return bits;
}

// Four squares of 8 rows × 16 bytes. Lane 8i + r has the address of row r of square i.
INLINE uint4 load_matrices(local const uint4* row) {
  uint a, b, c, d;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "r"(LOCAL_ADDRESS(row)));
  return (uint4)(a, b, c, d);
}

// A block in the order of its registers, from any address space.
#if STEPS == 1
#define READ_BLOCK(from) ((Block){{(from)[LANE]}})
#else
#define READ_BLOCK(from) ((Block){{(from)[LANE], (from)[32 + LANE]}})
#endif
