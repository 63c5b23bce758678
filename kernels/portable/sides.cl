// The operands of a product of two values, read through strides.
#pragma once

#include "common/storage.cl"

// Where one lies, in elements. Its `lines` are the rows of a left side, or the columns of a right one.
typedef struct {
  uint stride, first, matrix_step, line_step, term_step, lines, terms;
} Side;

INLINE uint matrix_start(Side side, uint row, uint matrix) {
  return row * side.stride + side.first + matrix * side.matrix_step;
}

// Four terms from `term` on, of four lines from `line` on. Terms past the end are zero, and lines past it
// hold anything. `term` is a multiple of four, and `line` one of `line_multiple`.
INLINE void load_lines(global const storage* matrix, Side side, uint line, int line_multiple, uint term,
                       real block[4][4]) {
  const bool aligned = (side.stride | side.first | side.matrix_step) % 4 == 0;
  UNROLLED (i, 4) {
    if (side.term_step == 1) {
      const real4 terms = load_four(matrix + min(line + i, side.lines - 1) * side.line_step, term, side.terms,
                                    aligned && side.line_step % 4 == 0);
      UNROLLED (k, 4) block[i][k] = lane_of(terms, k);
    } else if (side.line_step == 1) {
      const real4 lines = load_four(matrix + min(term + i, side.terms - 1) * side.term_step, line, side.lines,
                                    aligned && (side.term_step | line_multiple) % 4 == 0);
      UNROLLED (j, 4) block[j][i] = term + i < side.terms ? lane_of(lines, j) : 0;
    } else {
      global const storage* terms = matrix + min(line + i, side.lines - 1) * side.line_step;
      UNROLLED (k, 4) block[i][k] = term + k < side.terms ? LOAD(terms + (term + k) * side.term_step) : 0;
    }
  }
}

INLINE void load_block(global const storage* matrix, Side side, uint line, uint term, real block[4][4]) {
  load_lines(matrix, side, line, 4, term, block);
}
