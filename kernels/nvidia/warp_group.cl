// Hopper's products by warp groups: four warps multiply 64 rows by weights in local memory, while they go on
// with other work. A warp's inputs and sums are laid out as in blocks.cl, with the sums in one flat array.
//
// Weights are [step][block of columns][32 uint4]. The instruction names every register, so the host writes
// `wgmma`, `wgmma_rest` and `wgmma_local` for the widths in use. Each starts one step, on `blocks` blocks of
// columns, and adds to `sums` or replaces them.
//
// OpenCL's compiler does not know these instructions. They pass through it as comments that begin with SM90A,
// which device/ptx_target.hpp uncovers.
#pragma once

#include "nvidia/blocks.cl"

#include "generated/wgmma.cl"

#define SM90A "//sm_90a "

INLINE ulong descriptor(local const uint4* start, uint depth_bytes, uint row_bytes, uint swizzle) {
  return upsample(row_bytes / 16 | swizzle << 30,
                  (LOCAL_ADDRESS(start) / 16 & 0x3fff) | depth_bytes / 16 << 16);
}

// A step's weights are squares of 8 columns × 16 bytes: two along the depth, then the next 8 columns. Adding
// n to a descriptor moves it on by n uint4.
INLINE ulong weights_descriptor(local const uint4* start) { return descriptor(start, 128, 256, 0); }

// Rows of 128 bytes, swizzled as in slabs.cl.
INLINE ulong inputs_descriptor(local const uint4* start) { return descriptor(start, 16, 1024, 1); }

// Each writer of local memory calls this before the barrier after which a product reads it.
INLINE void publish_to_products(void) { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// These keep the compiler from moving work on a register to where a product is using it.
INLINE void pin_sums(float* sums, int blocks) {
  UNROLLED (i, blocks * 8) asm volatile("" : "+f"(sums[i])::"memory");
}

INLINE uint4 pinned(uint4 bits) {
  uint a = bits.x, b = bits.y, c = bits.z, d = bits.w;
  asm volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
  return (uint4)(a, b, c, d);
}

INLINE Factor pinned_inputs(Block block) {
  Factor factor = factor_of(block, false);
  UNROLLED (s, STEPS) {
    factor.steps[s] = pinned(factor.steps[s]);
    if (SPLIT) factor.rest[s] = pinned(factor.rest[s]);
  }
  return factor;
}

INLINE void begin_products(void) { asm volatile(SM90A "wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void end_products(void) { asm volatile(SM90A "wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Waits for all but the `later` newest runs of products.
#define AWAIT_PRODUCTS(later) asm volatile(SM90A "wgmma.wait_group.sync.aligned %0;" ::"n"(later) : "memory")

// Starts `sums` = inputs × weights over `depth_blocks`. `rest` has the split weights' second parts; their
// first parts are the floats themselves, whose last 13 bits the tensor cores ignore. The small terms go
// first, so that few additions round a large sum toward zero.
INLINE void start_products(float* sums, int blocks, const Factor* inputs, int depth_blocks,
                           local const uint4* weights, local const uint4* rest) {
#if SPLIT
  UNROLLED (step, depth_blocks * STEPS) {
    wgmma_rest(blocks, sums, inputs[step / STEPS].rest[step % STEPS],
               weights_descriptor(rest) + step * blocks * 32, step > 0);
  }
#endif
  UNROLLED (step, depth_blocks * STEPS) {
    wgmma(blocks, sums, inputs[step / STEPS].steps[step % STEPS],
          weights_descriptor(weights) + step * blocks * 32, SPLIT || step > 0);
  }
}

INLINE Sums sums_of_block(const float* sums, int block) {
  sums += block * 8;
  return (Sums){{(float4)(sums[0], sums[1], sums[4], sums[5]), (float4)(sums[2], sums[3], sums[6], sums[7])}};
}
