// Dense stages on a GPU. Weights are [k / 4][column][k % 4], so neighbouring work-items take neighbouring
// columns: their loads coalesce, and they all read the same inputs. The `parts` work-items of one column take
// turns along the depth.

// What a work-item needs for its share of one slice. It stays in registers while the input is awaited.
typedef struct {
  real4 fours[TURNS];
} held_weights;

// Which four of the depth a work-item takes in a turn. It may lie past the end.
INLINE uint four_in_turn(dense_stage layer, uint turn) {
  const uint part = ITEM / layer.slice_columns;
  const bool is_idle = layer.parts * layer.slice_columns < GROUP && part >= layer.parts;
  return is_idle ? layer.depth : turn * layer.parts + part;
}

INLINE uint turns_of(dense_stage layer) { return DIVIDE_UP(layer.depth, 4 * layer.parts); }

INLINE real4 load_weights(dense_stage layer, uint slice, uint turn, global const storage* weights) {
  const uint four = min(four_in_turn(layer, turn), (layer.depth - 1) / 4);
  const uint column = min(slice * layer.slice_columns + ITEM % layer.slice_columns, layer.columns - 1);
  return load_aligned(weights + layer.weights + (four * layer.columns + column) * 4);
}

INLINE real4 add_turn(real4 sums, dense_stage layer, uint turn, real4 weight, local word* words) {
  const uint k = 4 * four_in_turn(layer, turn);
  real4 input = ((local real4*)REALS_AT(layer.input))[min(k, layer.depth - 1) / 4];
  if (layer.depth % 4 != 0) {  // What follows the input may be NaN.
    input.y = k + 1 < layer.depth ? input.y : 0;
    input.z = k + 2 < layer.depth ? input.z : 0;
    input.w = k + 3 < layer.depth ? input.w : 0;
  }
  const bool all_inside = layer.depth % (4 * layer.parts) == 0 && layer.parts * layer.slice_columns == GROUP;
  return all_inside || k < layer.depth ? sums + input * weight : sums;
}

// Adds each column's parts, and finishes it.
INLINE void finish_slice(dense_stage layer, uint slice, real4 sums, ROW_PARAMETERS) {
  real sum = (sums.x + sums.y) + (sums.z + sums.w);
  if (layer.parts > 1) {
    shared[ITEM] = sum;
    GROUP_BARRIER;
  }
  const column_range own = columns_of_slice(layer, slice);
  if (own.x + ITEM < own.y) {
    real chains[4] = {sum, 0, 0, 0};
    UNROLLED (part, MOST_PARTS) {
      if (part > 0 && part < layer.parts) chains[part % 4] += shared[part * layer.slice_columns + ITEM];
    }
    finish(layer.stage, (chains[0] + chains[1]) + (chains[2] + chains[3]), own.x + ITEM, ROW_ARGUMENTS);
  }
  GROUP_BARRIER;
}

INLINE void hold_weights(held_weights* held, dense_stage layer, uint slice, global const storage* weights) {
  UNROLLED (turn, TURNS) {
    if (turn < turns_of(layer)) held->fours[turn] = load_weights(layer, slice, turn, weights);
  }
}

INLINE void compute_slice(const held_weights* held, dense_stage layer, uint slice, ROW_PARAMETERS) {
  real4 sums = 0;
  UNROLLED (turn, TURNS) {
    if (turn < turns_of(layer)) sums = add_turn(sums, layer, turn, held->fours[turn], words);
  }
  finish_slice(layer, slice, sums, ROW_ARGUMENTS);
}

INLINE void compute_dense(dense_stage layer, ROW_PARAMETERS) {
#pragma unroll 1
  for (uint slice = 0; slice < DIVIDE_UP(layer.columns, layer.slice_columns); ++slice) {
    real4 sums = 0;
#pragma unroll 1
    for (uint first = 0; first < turns_of(layer); first += TURNS) {
      real4 fours[TURNS];
      UNROLLED (turn, TURNS) {
        if (turn < turns_of(layer)) fours[turn] = load_weights(layer, slice, first + turn, weights);
      }
      UNROLLED (turn, TURNS) {
        if (first + turn < turns_of(layer)) sums = add_turn(sums, layer, first + turn, fours[turn], words);
      }
    }
    finish_slice(layer, slice, sums, ROW_ARGUMENTS);
  }
}
