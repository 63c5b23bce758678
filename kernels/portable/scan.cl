// A whole recurrence in one launch. A work-group takes a tile of rows through every step.
//
// Only a product needs other cells: they put its operand in local memory, tasks multiply that by a part of
// the depth each, and the cells add the parts up. A GPU holds the weights in registers, as far as they fit,
// and finds the rest in its cache. On a CPU, a work-group is one work-item, and a cell a vector.

#include "common/cell.cl"

PARAMETER(GROUP);
PARAMETER(TILE_ROWS);
PARAMETER(PHASE_MATRICES);  // The most of one phase.
PARAMETER(PARTS);           // Tasks that share each sum.
PARAMETER(PART_DEPTH);      // The depth of each; a multiple of RUN.
PARAMETER(HELD_DEPTH);      // As much of it as stays in registers. Above 0, a work-item has one task at most.

#if CELL_UNITS == 1
#define SHARE_CELL(to, value) (*(to) = (value))
#else
#define SHARE_CELL(to, value) JOIN(vstore, CELL_UNITS)(value, 0, to)
#endif

#define RUN (GROUP == 1 ? 1 : 4)  // Weights along the depth in one load.
#define DEPTH (PARTS * PART_DEPTH)
#define BLOCKS (UNITS / CELL_UNITS)
#define TASKS (PARTS * BLOCKS)
#define CELLS (TILE_ROWS * BLOCKS)
#define ITEM_CELLS DIVIDE_UP(CELLS, GROUP)
#define HELD_RUNS (HELD_DEPTH / RUN)

#if GROUP > 1 && ITEM_CELLS <= 8
#define OWN_CELLS(c)       \
  UNROLLED (c, ITEM_CELLS) \
    if (has_cell(c))
#else
#define OWN_CELLS(c)                   \
  for (int c = 0; c < ITEM_CELLS; ++c) \
    if (has_cell(c))
#endif

INLINE uint item(void) { return GROUP == 1 ? 0 : get_local_id(0); }
INLINE uint cell_of(int c) { return item() + c * GROUP; }
INLINE bool has_cell(int c) { return (c + 1) * GROUP <= CELLS || cell_of(c) < CELLS; }
INLINE uint tile_row_of(int c) { return cell_of(c) / BLOCKS; }
INLINE uint row_of(int c) { return get_group_id(0) * TILE_ROWS + tile_row_of(c); }
INLINE uint unit_of(int c) { return cell_of(c) % BLOCKS * CELL_UNITS; }

// Also for a lone work-item: PoCL 7 miscompiles the loop over the steps if it has no barrier.
INLINE void wait_for_group(void) { barrier(CLK_LOCAL_MEM_FENCE); }

// A matrix is [block][k][lane] for a CPU, and [k / 4][unit][k % 4] for a GPU, whose loads then coalesce.
INLINE void load_run(global const storage* w, int matrix, uint block, uint k, cell* run) {
  w += matrix * UNITS * DEPTH;
#if GROUP == 1
  run[0] = LOAD_CELL(w + (block * DEPTH + k) * CELL_UNITS);
#else
  const real4 four = load_aligned(w + k * UNITS + block * 4);
  UNROLLED (i, 4) run[i] = lane_of(four, i);
#endif
}

// `runs` is [matrix][RUN], and `sums` is [matrix][row].
INLINE void add_run(const cell* runs, int matrices, local const real* operand, cell* sums) {
  UNROLLED (r, TILE_ROWS) {
#if GROUP == 1
    const real4 factors = (real4)(operand[r * DEPTH]);
#else
    const real4 factors = *(local const real4*)(operand + r * DEPTH);
#endif
    UNROLLED (i, RUN)
      UNROLLED_UP_TO (m, matrices, PHASE_MATRICES)
        sums[m * TILE_ROWS + r] += lane_of(factors, i) * runs[m * RUN + i];
  }
}

// `held` is [run][matrix][RUN], and `parts` is [part][matrix][cell].
INLINE void multiply(int phase, uint task, const cell* held, global const storage* w,
                     local const real* operand, local cell* parts) {
  const int first = first_matrix(phase);
  const int matrices = first_matrix(phase + 1) - first;
  const uint first_k = task / BLOCKS * PART_DEPTH;
  cell sums[PHASE_MATRICES * TILE_ROWS];
  UNROLLED (i, PHASE_MATRICES * TILE_ROWS) sums[i] = 0;
  UNROLLED (run, HELD_RUNS)
    add_run(held + (run * MATRICES + first) * RUN, matrices, operand + first_k + run * RUN, sums);
    // Unrolled whole, its loads would move out of the loop over the steps, into registers that are not there.
#pragma unroll 2
  for (uint k = HELD_DEPTH; k < PART_DEPTH; k += RUN) {
    cell runs[PHASE_MATRICES * RUN];
    UNROLLED_UP_TO (m, matrices, PHASE_MATRICES)
      load_run(w, first + m, task % BLOCKS, first_k + k, runs + m * RUN);
    add_run(runs, matrices, operand + first_k + k, sums);
  }
  parts += task / BLOCKS * PHASE_MATRICES * CELLS + task % BLOCKS;
  UNROLLED_UP_TO (m, matrices, PHASE_MATRICES)
    UNROLLED (r, TILE_ROWS) parts[m * CELLS + r * BLOCKS] = sums[m * TILE_ROWS + r];
}

INLINE cell advance_cell(int phase, cell* values, local const cell* parts) {
  const int matrices = phase == 0 ? 0 : first_matrix(phase) - first_matrix(phase - 1);
  cell sums[PHASE_MATRICES];
  UNROLLED_UP_TO (m, matrices, PHASE_MATRICES) {
    sums[m] = parts[m * CELLS];
    UNROLLED (part, PARTS - 1) sums[m] += parts[((part + 1) * PHASE_MATRICES + m) * CELLS];
  }
  return advance(phase, values, sums);
}

KERNEL(GROUP)
scan(uint rows, global const storage* restrict w, global storage* restrict y, ulong y_offset,
     EPILOGUE_PARAMETERS) {
  // Not an array of real4: Mesa 22 takes a constant index into that, as reals, for a lane of the first
  // vector.
  local real operand[TILE_ROWS * DEPTH] __attribute__((aligned(sizeof(real4))));
  local cell parts[PARTS * PHASE_MATRICES * CELLS];
  // The weights' padding is zero, and so must this be: zero times NaN is NaN.
  for (uint i = item(); i < TILE_ROWS * DEPTH; i += GROUP) {
    if (i % DEPTH >= UNITS) operand[i] = 0;
  }

  cell held[HELD_RUNS == 0 ? 1 : HELD_RUNS * MATRICES * RUN];
  const uint own_task = min(item(), (uint)TASKS - 1);
  UNROLLED (run, HELD_RUNS)
    UNROLLED (m, MATRICES) {
      load_run(w, m, own_task % BLOCKS, own_task / BLOCKS * PART_DEPTH + run * RUN,
               held + (run * MATRICES + m) * RUN);
    }
  // NVIDIA's compiler would rather load an untouched number again in each step.
  UNROLLED (i, HELD_RUNS * MATRICES * RUN) held[i] += 0;

  cell values[ITEM_CELLS][KEPT];
  cell ahead[ITEM_CELLS][READS];
  OWN_CELLS (c) {
    const uint row = min(row_of(c), rows - 1);
    UNROLLED (i, READS) ahead[c][i] = 0;
    start_cell(values[c], row, unit_of(c), EPILOGUE_ARGUMENTS);
    fetch_reads(values[c], ahead[c], row, unit_of(c), step_after(0), EPILOGUE_ARGUMENTS);
  }

#pragma unroll 1
  for (uint taken = 0; taken < SCAN_STEPS; ++taken) {
    // A step's inputs travel during the step before.
    const uint next = step_after(min(taken + 1, (uint)SCAN_STEPS - 1));
    OWN_CELLS (c)
      fetch_reads(values[c], ahead[c], min(row_of(c), rows - 1), unit_of(c), next, EPILOGUE_ARGUMENTS);
    UNROLLED (phase, PHASES) {
      OWN_CELLS (c) {
        SHARE_CELL(operand + tile_row_of(c) * DEPTH + unit_of(c),
                   advance_cell(phase, values[c], parts + cell_of(c)));
      }
      wait_for_group();
      for (uint first = 0; first < TASKS; first += GROUP) {
        if (TASKS % GROUP == 0 || first + item() < TASKS)
          multiply(phase, first + item(), held, w, operand, parts);
      }
      wait_for_group();
    }
    OWN_CELLS (c) {
      advance_cell(PHASES, values[c], parts + cell_of(c));
      if (row_of(c) < rows)
        store_states(values[c], y + y_offset + row_of(c) * Y_STRIDE + unit_of(c), step_after(taken),
                     taken == SCAN_STEPS - 1);
    }
  }
}
