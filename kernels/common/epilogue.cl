// What a kernel does with each value before it stores it. The host writes `epilogue`, which adds the bias and
// applies everything fused after layer number `layer` of the kernel, and lists the tensors and constants that
// it reads in EPILOGUE_PARAMETERS and EPILOGUE_ARGUMENTS. `row` and `column` must exist.
#pragma once

#include "common/storage.cl"
#include "generated/epilogue.cl"

PARAMETER(EPILOGUE_HAS_LANES);  // Whether there is `epilogue_lanes` too, for a vector of columns.
PARAMETER(INTEGER_RESULT);      // Whether the last stage gives integers.
PARAMETER(WIDE_RESULT);         // Whether it gives reals that are stored as they are computed.

#define EPILOGUE(layer, head, row, column) epilogue(layer, head, row, column, EPILOGUE_ARGUMENTS)

// Zero from `width` on, so that the result can be the next layer's padded input.
INLINE real epilogue_or_zero(int layer, real head, uint row, uint column, uint width, EPILOGUE_PARAMETERS) {
  const real value = EPILOGUE(layer, head, row, min(column, width - 1));
  return column < width ? value : 0;
}

#define EPILOGUE_OR_ZERO(layer, head, row, column, width) \
  epilogue_or_zero(layer, head, row, column, width, EPILOGUE_ARGUMENTS)

// `column` is a multiple of four, and below `width`.
INLINE real4 epilogue_four(int layer, real4 heads, uint row, uint column, uint width, EPILOGUE_PARAMETERS) {
  real values[4];
  UNROLLED (i, 4) {
    const real head = lane_of(heads, i);
    values[i] = width % 4 == 0 ? EPILOGUE(layer, head, row, column + i)
                               : EPILOGUE_OR_ZERO(layer, head, row, column + i, width);
  }
  return (real4)(values[0], values[1], values[2], values[3]);
}

#define EPILOGUE_FOUR(layer, heads, row, column, width) \
  epilogue_four(layer, heads, row, column, width, EPILOGUE_ARGUMENTS)

// A stage without a dense layer may give another type than `storage`.
#if INTEGER_RESULT
typedef long stage_result;
#define STORE_RESULT(to, value) (*(to) = (value))
#elif WIDE_RESULT
typedef real stage_result;
#define STORE_RESULT(to, value) (*(to) = (value))
#define STORE_RESULT_LANES(lanes, to, values) JOIN(vstore, lanes)(values, 0, to)
#else
typedef storage stage_result;
#define STORE_RESULT STORE
#define STORE_RESULT_LANES STORE_LANES
#endif
