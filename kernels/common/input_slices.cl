// A layer's input that is slices of other tensors, side by side. They are read where they lie.
#pragma once

#include "common/epilogue.cl"

PARAMETER(INPUT_SLICES);     // 0 if the input is one whole tensor.
PARAMETER(INPUT_ALIGNMENT);  // The input is runs of so many elements, each on a multiple of that in memory.

typedef struct {
  global const storage* start;
  uint stride;
  uint first_column;  // Within the layer's input.
} Slice;

typedef struct {
  Slice each[INPUT_SLICES ? INPUT_SLICES : 1];
} Slices;

// The host's SLICE_LIST finds the tensors among the epilogue's parameters.
INLINE Slices input_slices(EPILOGUE_PARAMETERS) {
#if INPUT_SLICES
  const Slices slices = {{SLICE_LIST}};
#else
  const Slices slices = {{{0, 0, 0}}};
#endif
  return slices;
}

INLINE global const storage* input_address(Slices slices, uint row, uint column) {
  Slice slice = slices.each[0];
  UNROLLED (i, INPUT_SLICES - 1) {
    if (column >= slices.each[i + 1].first_column) slice = slices.each[i + 1];
  }
  return slice.start + (row * slice.stride + column - slice.first_column);
}

// As `load_four`.
INLINE real4 load_input_four(Slices slices, uint row, uint column, uint width) {
  if (INPUT_ALIGNMENT % 4 == 0 && column + 4 <= width)
    return load_aligned(input_address(slices, row, column));
  if (INPUT_ALIGNMENT % 4 == 0 && width % 4 == 0) return 0;
  real values[4];
  UNROLLED (i, 4) values[i] = column + i < width ? LOAD(input_address(slices, row, column + i)) : 0;
  return (real4)(values[0], values[1], values[2], values[3]);
}
