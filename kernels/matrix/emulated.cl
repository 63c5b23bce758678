// Any vendor's instruction in plain OpenCL C, for tests: D[m][n] += A[m][k] B[k][n], with each number in the
// lane and the element where the vendor's manual has it. Work-items cannot pass registers to each other
// without a barrier, so each loads for itself what another lane would hold.
#pragma once

#include "matrix/instruction.cl"

#if EMULATED

// The host names the layout.
#define INTEL 1
#define WMMA_GFX11 2
#define WMMA_GFX12 3
#define MFMA 4
#define MMA_SYNC 5
PARAMETER(LAYOUT);

// (lane, element) of A[m][k] and of B[k][n], as `reader` gets them; and (m, n) of a lane's result `e`.
#if LAYOUT == INTEL
#define A_AT(m, k, reader) (LANES == 8 ? (uint2)(k / 2, 2 * m + k % 2) : (uint2)(k, m))
#define B_AT(n, k, reader) (uint2)(n, k)
#define D_OF(lane, e) (uint2)(e, lane)
#elif LAYOUT == WMMA_GFX11
#define A_AT(m, k, reader) (uint2)(reader / 16 * 16 + m, k)
#define B_AT A_AT
#define D_OF(lane, e) (uint2)(2 * e + lane / 16, lane % 16)
#elif LAYOUT == WMMA_GFX12
#define A_AT(m, k, reader) (uint2)(k / 4 % 2 * 16 + m, k / 8 * 4 + k % 4)
#define B_AT A_AT
#define D_OF(lane, e) (uint2)(lane / 16 * 8 + e, lane % 16)
#elif LAYOUT == MFMA
#define A_AT(m, k, reader) (uint2)(k / (STEP_DEPTH / 4) * 16 + m, k % (STEP_DEPTH / 4))
#define B_AT A_AT
#define D_OF(lane, e) (uint2)(lane / 16 * 4 + e, lane % 16)
#elif LAYOUT == MMA_SYNC
#define A_AT(m, k, reader) (uint2)(m % 8 * 4 + k % 8 / 2, k / 8 * 4 + m / 8 * 2 + k % 2)
#define B_AT(n, k, reader) (uint2)(n * 4 + k % 8 / 2, k / 8 * 2 + k % 2)
#define D_OF(lane, e) (uint2)(e / 2 * 8 + lane / 4, lane % 4 * 2 + e % 2)
#endif

// Not inlined: there are hundreds of calls.
static __attribute__((noinline)) Results emulate(uint lane, global const storage* weights,
                                                 local const uint4* inputs, int pitch, Results sums) {
  LaneResults results = {sums};
  for (uint e = 0; e < LANE_RESULTS; ++e) {
    const uint2 d = D_OF(lane, e);
    for (uint k = 0; k < STEP_DEPTH; ++k) {
      const uint2 a = A_AT(d.x, k, lane);
      const uint2 b = B_AT(d.y, k, lane);
      const Left left = left_of(a.x, weights);
      const Right right = right_of(b.x, inputs, pitch);
      results.each[e] += LOAD((const storage*)&left + a.y) * LOAD((const storage*)&right + b.y);
    }
  }
  return results.all;
}

#endif
