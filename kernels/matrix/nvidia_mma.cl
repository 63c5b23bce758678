// The matrix interface on NVIDIA's tensor cores, a warp to a team.

#define TEAM_WARPS 1
#include "matrix/nvidia.cl"

#if STORAGE_BITS == 64
PARAMETER(DOUBLE_COLUMNS);  // Of one instruction: 16 from Hopper on, and 8 before.

INLINE void add_eight_rows(double* sums, double2 weights, double input) {
#if DOUBLE_COLUMNS == 16
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(weights.x), "d"(weights.y), "d"(input));
#else
  UNROLLED (i, 2) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(sums[2 * i]), "+d"(sums[2 * i + 1])
        : "d"(i == 0 ? weights.x : weights.y), "d"(input));
  }
#endif
}

INLINE void multiply(Tile tile, Dense layer, Value operand, uint first, int steps, const Weights* weights,
                     real sums[MOST_STRIPS][ITEM_SUMS]) {
  local const double* own = kept_at(tile, operand.place + 2 * first, LANE / 4, LANE % 4);
  UNROLLED_UP_TO (step, steps, AHEAD) {
    if (!has_step(layer, first + step)) continue;
    UNROLLED (eight, TILE_ROWS / 8) {
      const double input = own[(2 * step * PITCH + tap_shift(layer, first + step) + eight * 8) * 2];
      UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS)
        add_eight_rows(sums[strip] + 4 * eight, as_double2(weights->steps[step][strip]), input);
    }
  }
}

#else

// One step of 16 rows: eight in `lo`, and eight in `hi`.
INLINE uint4 read_rows(Tile tile, Dense layer, int place, uint step, int first_row) {
  return load_matrices(step_at(tile, layer, place, step) + LANE / 8 % 2 * PITCH + first_row + LANE / 16 * 8 +
                       LANE % 8);
}

INLINE void add_sixteen_rows(float* sums, uint4 weights, uint4 inputs, bool are_rests) {
  UNROLLED (i, 2) {
    const uint2 eight = i == 0 ? inputs.lo : inputs.hi;
    if (are_rests) {
      MMA("m16n8k16", "bf16", (sums + 4 * i), weights, eight);
    } else if (STORAGE_BITS == 16) {
      MMA("m16n8k16", "f16", (sums + 4 * i), weights, eight);
    } else {
      MMA("m16n8k8", "tf32", (sums + 4 * i), weights, eight);
    }
  }
}

INLINE void multiply(Tile tile, Dense layer, Value operand, uint first, int steps, const Weights* weights,
                     real sums[MOST_STRIPS][ITEM_SUMS]) {
  // Split sums start from zero: see add_eight_columns in blocks.cl.
  float parts[MOST_STRIPS][ITEM_SUMS] = {{0}};
  UNROLLED_UP_TO (step, steps, AHEAD) {
    if (!has_step(layer, first + step)) continue;
    UNROLLED (block, TILE_ROWS / 16) {
      const uint4 inputs = read_rows(tile, layer, operand.place, first + step, 16 * block);
      const uint4 rests = SPLIT ? read_rows(tile, layer, operand.rest, first + step, 16 * block) : (uint4)(0);
      UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) {
        const Step own = weights->steps[step][strip];
        if (SPLIT) add_sixteen_rows(parts[strip] + 8 * block, split_rests(own, true), rests, true);
        add_sixteen_rows((SPLIT ? parts : sums)[strip] + 8 * block, own, inputs, false);
      }
    }
  }
  UNROLLED_UP_TO (strip, SPLIT ? layer.strips : 0, MOST_STRIPS)
    UNROLLED (i, ITEM_SUMS) sums[strip][i] += parts[strip][i];
}

#endif

INLINE void publish_operands(void) {}
