// What the kernels for a recurrence share. A cell is one row's value of CELL_UNITS units. Its states stay
// with one work-item, in `values`, from the first step to the last.
#pragma once

#include "common/storage.cl"

PARAMETER(CELL_UNITS);  // It divides UNITS.
PARAMETER(UNITS);
PARAMETER(SCAN_STEPS);
PARAMETER(REVERSED);
PARAMETER(KEPT);      // Values that a cell has from one phase to the next.
PARAMETER(READS);     // Those of them that come from the sequence; at least 1.
PARAMETER(PHASES);    // Operands that a step multiplies, one after the other.
PARAMETER(MATRICES);  // Those of all phases.
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

#if CELL_UNITS == 1
typedef real cell;
#define LOAD_CELL LOAD
#define STORE_CELL STORE
#else
typedef REALS(CELL_UNITS) cell;
#define LOAD_CELL(from) LOAD_LANES(CELL_UNITS, from)
#define STORE_CELL(to, value) STORE_LANES(CELL_UNITS, to, value)
#endif

// A load for a later step. Converting a half at once would wait for it. A number that arrives must pass
// through an instruction, or else NVIDIA's compiler puts the load off until then.
#if CELL_UNITS == 1 && STORAGE_BITS == 16
INLINE cell request_cell(global const storage* from) { return as_float((uint) * (global const ushort*)from); }
INLINE cell arrived_cell(cell request) {
  const ushort bits = (ushort)as_uint(request);
  return vload_half(0, (const half*)&bits);
}
#else
INLINE cell request_cell(global const storage* from) { return LOAD_CELL(from); }
INLINE cell arrived_cell(cell request) { return request + 0; }
#endif

INLINE uint step_after(uint taken) { return REVERSED ? SCAN_STEPS - 1 - taken : taken; }

// The host writes these, as the epilogue:
//   first_matrix(phase)                       the phase's first matrix, and MATRICES after the last phase
//   start_cell(values, row, unit)             reads what no step changes, and the first states
//   fetch_reads(values, ahead, row, unit, s)  takes what is in `ahead`, and asks for step s in its place
//   advance(phase, values, sums)              goes on from the sums of the phase before, and returns this
//                                             one's operand; after the last, it sets the next states
//   store_states(values, y, step, is_last)    y is the cell's first column
#include "generated/epilogue.cl"
