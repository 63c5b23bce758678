// A whole recurrence on the matrix interface. The host includes common/cell.cl and a unit first.
//
// A team has one strip of units, in every matrix. So all the sums that a cell needs end in the registers of
// its own work-item, and a phase takes one barrier: its operand goes to one of two places in turn.

#include "common/cell.cl"
#include "fused/keep.cl"

PARAMETER(TAKEN_ROWS);       // Of the tile. Fewer leave fewer cells to each work-item.
PARAMETER(HELD_BATCHES);     // Of AHEAD steps of depth, which stay in registers. The cache has the rest.
PARAMETER(MATRIX_ELEMENTS);  // From one matrix to the next.

#define BATCHES (DIVIDE_UP(UNITS, STEP_DEPTH) / AHEAD)
#define OPERAND_PACKETS (ROUND_UP(UNITS, STEP_DEPTH) / PACKET)
#define OWN_CELLS(r, c)        \
  UNROLLED (r, ITEM_ROWS)      \
    UNROLLED (c, ITEM_COLUMNS) \
      if (row_offset(r) < TAKEN_ROWS)

INLINE uint tile_row(int r) { return item_row() + row_offset(r); }
INLINE uint unit_of(int c) { return TEAM * STRIP_COLUMNS + item_column() + c; }
INLINE bool is_unit(int c) { return UNITS % STRIP_COLUMNS == 0 || unit_of(c) < UNITS; }
// A cell that does not exist repeats one that does.
INLINE uint read_row(Tile tile, int r) { return batch_row(tile, min(tile_row(r), TAKEN_ROWS - 1u)); }
INLINE uint read_unit(int c) { return is_unit(c) ? unit_of(c) : UNITS - 1; }

// The matrices of a phase are the strips of one layer.
INLINE Dense layer_of(int phase, global const storage* w) {
  return (Dense){.weights = w + first_matrix(phase) * MATRIX_ELEMENTS,
                 .depth = UNITS,
                 .columns = UNITS,
                 .strips = first_matrix(phase + 1) - first_matrix(phase),
                 .split_k = 1};
}

INLINE void fetch_batch(Weights* weights, Dense layer, uint batch) {
  UNROLLED_UP_TO (m, layer.strips, MOST_STRIPS) {
    UNROLLED (i, AHEAD) weights->steps[i][m] = fetch_step(layer, TEAM, batch * AHEAD + i);
    layer.weights += MATRIX_ELEMENTS;
  }
}

INLINE void multiply_phase(Tile tile, Dense layer, Value operand, const Weights* held,
                           real sums[MOST_STRIPS][ITEM_SUMS]) {
  UNROLLED (m, MOST_STRIPS)
    UNROLLED (i, ITEM_SUMS) sums[m][i] = 0;
  UNROLLED (batch, HELD_BATCHES) multiply(tile, layer, operand, batch * AHEAD, AHEAD, held + batch, sums);
#pragma unroll 1
  for (uint batch = HELD_BATCHES; batch < BATCHES; ++batch) {
    Weights weights;
    fetch_batch(&weights, layer, batch);
    multiply(tile, layer, operand, batch * AHEAD, AHEAD, &weights, sums);
  }
}

INLINE real advance_cell(int phase, cell* values, real sums[MOST_STRIPS][ITEM_SUMS], int r, int c) {
  real own[MOST_STRIPS];
  UNROLLED (m, MOST_STRIPS) own[m] = lane_of(sums_of_row(sums[m] + c / 4 * 4, r), c % 4);
  return advance(phase, values, own);
}

INLINE void share_operand(int phase, Tile tile, Value operand, cell values[ITEM_ROWS][ITEM_COLUMNS][KEPT],
                          real sums[MOST_STRIPS][ITEM_SUMS]) {
  UNROLLED (r, ITEM_ROWS)
    UNROLLED (run, ITEM_RUNS) {
      if (row_offset(r) >= TAKEN_ROWS) continue;
      real each[4] = {0, 0, 0, 0};
      UNROLLED (i, RUN_COLUMNS) {
        const real value = advance_cell(phase, values[r][4 * run + i], sums, r, 4 * run + i);
        each[i] = is_unit(4 * run + i) ? value : 0;
      }
      if (UNITS % STRIP_COLUMNS == 0 || unit_of(4 * run) < padded_width(operand))
        keep_value(tile, operand, tile_row(r), unit_of(4 * run), RUN_COLUMNS, vload4(0, each));
    }
  end_stage();
}

KERNEL(GROUP)
matrix_scan(uint rows, global const storage* restrict w, global storage* restrict y, ulong y_offset,
            EPILOGUE_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(128)));
  for (uint i = ITEM; i < LOCAL_SIZE; i += GROUP) memory[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  Tile tile = {.first_row = get_group_id(0) * TAKEN_ROWS, .rows = rows};
  const Value operand = {UNITS, 0, PACKETS > 2 * OPERAND_PACKETS ? OPERAND_PACKETS : NOWHERE};

  Weights held[PHASES][HELD_BATCHES == 0 ? 1 : HELD_BATCHES];
  UNROLLED (phase, PHASES)
    UNROLLED (batch, HELD_BATCHES) fetch_batch(&held[phase][batch], layer_of(phase, w), batch);
  cell values[ITEM_ROWS][ITEM_COLUMNS][KEPT];
  cell ahead[ITEM_ROWS][ITEM_COLUMNS][READS] = {{{0}}};
  OWN_CELLS (r, c) {
    start_cell(values[r][c], read_row(tile, r), read_unit(c), EPILOGUE_ARGUMENTS);
    fetch_reads(values[r][c], ahead[r][c], read_row(tile, r), read_unit(c), step_after(0),
                EPILOGUE_ARGUMENTS);
  }

#pragma unroll 1
  for (uint taken = 0; taken < SCAN_STEPS; ++taken) {
    const uint next = step_after(min(taken + 1, SCAN_STEPS - 1u));
    OWN_CELLS (r, c)
      fetch_reads(values[r][c], ahead[r][c], read_row(tile, r), read_unit(c), next, EPILOGUE_ARGUMENTS);
    real sums[MOST_STRIPS][ITEM_SUMS] = {{0}};
    UNROLLED (phase, PHASES) {
      tile.memory = memory + (taken * PHASES + phase) % 2 * (LOCAL_SIZE / 2);
      share_operand(phase, tile, operand, values, sums);
      multiply_phase(tile, layer_of(phase, w), operand, held[phase], sums);
    }
    OWN_CELLS (r, c) advance_cell(PHASES, values[r][c], sums, r, c);
    OWN_CELLS (r, c) {
      const uint row = tile.first_row + tile_row(r);
      if (tile_row(r) < TAKEN_ROWS && row < rows && is_unit(c))
        store_states(values[r][c], y + y_offset + row * Y_STRIDE + unit_of(c), step_after(taken),
                     taken == SCAN_STEPS - 1);
    }
  }
}
