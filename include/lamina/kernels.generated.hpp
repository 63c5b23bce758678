// Generated from kernels/ by cmake/embed_kernels.cmake. Do not edit.
// clang-format off
#pragma once

namespace lamina::detail::kernels {

struct File {
  const char* path;
  const char* text;
};

inline constexpr File files[] = {

{"array/extreme.cl", R"lamina(// The least or the greatest element, for reduce.cl. NaN beats every number, and the first of equals wins.
#pragma once

#include "array/reduce_types.cl"

PARAMETER(GREATEST);
PARAMETER(INDEX);       // Whether the outcome is the element's column.
PARAMETER(NEUTRAL);     // A LANE that beats nothing.
PARAMETER(LANE_INDEX);  // An integer type as wide as LANE.

typedef struct {
  PACK(LANE) best;
  PACK(LANE_INDEX) column;
} Lanes;

typedef struct {
  TOTAL best;
  ulong column;
} State;

#if GREATEST
#define AHEAD >
#define NOT_AHEAD <=
#else
#define AHEAD <
#define NOT_AHEAD >=
#endif
#define BEATS(a, b) (!(a NOT_AHEAD b) & (b == b))

INLINE void clear(Lanes* lanes) {
  lanes->best = (PACK(LANE))(NEUTRAL);
  lanes->column = (PACK(LANE_INDEX))(0);
}

// Packs must come in the order of their columns.
INLINE void take(Lanes* lanes, PACK(LANE) values, int column) {
  const PACK(LANE_INDEX) wins = BEATS(values, lanes->best);
  lanes->column = wins ? (PACK(LANE_INDEX))(column) : lanes->column;
  // Choosing by `wins` would cost a CPU a branch that it cannot predict.
  const PACK(LANE) ahead = values AHEAD lanes->best ? values : lanes->best;
  lanes->best = values != values ? values : ahead;
}

INLINE void take_batch(Lanes* lanes, PACK(LANE) values[BATCH], int column, int step) {
  UNROLLED (i, BATCH) take(lanes, values[i], column + i * step);
}

INLINE State lane_state(const Lanes* lanes, int lane, ulong origin) {
  const ulong column = origin + ((const LANE_INDEX*)&lanes->column)[lane] + lane;
  const State state = {((const LANE*)&lanes->best)[lane], INDEX ? column : 0};
  return state;
}

INLINE State merge(State a, State b) {
  const bool b_wins = BEATS(b.best, a.best) | (!BEATS(a.best, b.best) & (b.column < a.column));
  return b_wins ? b : a;
}

INLINE OUTCOME outcome(State state, ulong width) {
  return INDEX ? (OUTCOME)state.column : (OUTCOME)state.best;
}
)lamina"},

{"array/map.cl", R"lamina(// Stores `expression` of each pack in the result. A work-group takes `share` consecutive packs: a few for
// each work-item on a GPU, and a long run for its only one on a CPU. The result may be one of the operands.

#include "array/operands.cl"

PARAMETER(FLAT);   // Whether there is one row.
PARAMETER(BATCH);  // Packs that a work-item loads before it uses any.

#define store_result JOIN(store_, RESULT)

kernel void map(OPERAND_PARAMETERS global RESULT* result, ulong2 place, ulong rows, ulong width,
                ulong share) {
  const uint step = get_local_size(0);
  const ulong row_packs = DIVIDE_UP(width, LANES);
  const ulong first = get_group_id(0) * share;
  const ulong end = min(first + share, rows * row_packs);
  ulong pack = first + get_local_id(0);

#if FLAT
  // All loads of a batch come before its stores, so that they are in flight together.
  const ulong whole_end = min(end, width / LANES);
  for (; pack + (BATCH - 1) * step < whole_end; pack += BATCH * step) {
    Packs in[BATCH];
    UNROLLED (i, BATCH) load_packs(OPERAND_ARGUMENTS 0, (pack + i * step) * LANES, LANES, &in[i]);
    UNROLLED (i, BATCH) store_result(result + place.x + (pack + i * step) * LANES, expression(&in[i]), LANES);
  }
#endif

  for (; pack < end; pack += step) {
    const ulong row = FLAT ? 0 : pack / row_packs;
    const ulong column = (pack - row * row_packs) * LANES;
    const int count = min(width - column, (ulong)LANES);
    Packs in;
    load_packs(OPERAND_ARGUMENTS row, column, count, &in);
    store_result(result + row_start(place, row) + column, expression(&in), count);
  }
}
)lamina"},

{"array/operands.cl", R"lamina(// The operands of an expression. The host writes
//   OPERAND_PARAMETERS, OPERAND_ARGUMENTS   each array and its place, then each scalar; they end with a comma
//   Packs                                   a struct with one pack of each operand
//   load_packs(OPERAND_ARGUMENTS row, column, count, &in)
//   expression(&in)                         its value for one pack
#pragma once

#include "array/packs.cl"
#include "generated/expression.cl"

PARAMETER(RESULT);  // The type of the result's elements. Half is ushort.
)lamina"},

{"array/packs.cl", R"lamina(// A pack is LANES consecutive elements of a row, held as a vector. Half is held as its bits.
#pragma once

#include "common/prelude.cl"

PARAMETER(LANES);
PARAMETER(ALIGNED);  // Whether whole packs start at a multiple of their size: a GPU then moves one at once.

#if LANES == 1
#define PACK(type) type
#define PACK_AT(from) (*(from))
#define UNPACK_TO(to, pack) (*(to) = (pack))
#else
#define PACK(type) JOIN(type, LANES)
#define PACK_AT(from) JOIN(vload, LANES)(0, from)
#define UNPACK_TO(to, pack) JOIN(vstore, LANES)(pack, 0, to)
#endif

// The host asks for these for each type that a kernel touches. Only the first `count` elements are touched; a
// load fills the other lanes with the first.
#define DEFINE_ACCESS(type)                                                \
  INLINE PACK(type) load_##type(global const type* from, int count) {      \
    if (count == LANES && ALIGNED) return *(global const PACK(type)*)from; \
    if (count == LANES) return PACK_AT(from);                              \
    type lanes[LANES];                                                     \
    UNROLLED (i, LANES) lanes[i] = from[i < count ? i : 0];                \
    return PACK_AT(lanes);                                                 \
  }                                                                        \
  INLINE void store_##type(global type* to, PACK(type) pack, int count) {  \
    if (count == LANES && ALIGNED) {                                       \
      *(global PACK(type)*)to = pack;                                      \
    } else if (count == LANES) {                                           \
      UNPACK_TO(to, pack);                                                 \
    } else {                                                               \
      type lanes[LANES];                                                   \
      UNPACK_TO(lanes, pack);                                              \
      UNROLLED (i, LANES) {                                                \
        if (i < count) to[i] = lanes[i];                                   \
      }                                                                    \
    }                                                                      \
  }

// The place of an array is its offset (x) and its row stride (y), in elements.
INLINE ulong row_start(ulong2 place, ulong row) { return place.x + row * place.y; }

#define DEFINE_HALF(lanes)                                   \
  INLINE float##lanes from_half##lanes(ushort##lanes bits) { \
    return vload_half##lanes(0, (const half*)&bits);         \
  }                                                          \
  INLINE ushort##lanes to_half##lanes(float##lanes values) { \
    ushort##lanes bits;                                      \
    vstore_half##lanes(values, 0, (half*)&bits);             \
    return bits;                                             \
  }
#define DEFINE_HALF_EXPANDED(lanes) DEFINE_HALF(lanes)

DEFINE_HALF()
#if LANES > 1
DEFINE_HALF_EXPANDED(LANES)
#endif
)lamina"},

{"array/reduce.cl", R"lamina(// Reduces `expression` over each row, with the Lanes and State of sum.cl or extreme.cl.
//
// A row is cut into `pieces` of `share` packs, and a team of work-items reduces each piece. Teams of one
// serve short rows and CPUs, and many pieces serve a few long rows. Where there are several pieces,
// reduce_pieces finishes what reduce_rows left. Teams and work-groups are powers of two, up to LARGEST_GROUP.

#include "array/operands.cl"
#include "generated/reduction.cl"  // One of the two, and `to_result`, which converts an OUTCOME.

PARAMETER(LARGEST_GROUP);

// Returns the team's state to its first member. Every work-item of the group must call it.
INLINE State merge_team(State state, uint team, local State* states) {
#if LARGEST_GROUP > 1
  const uint item = get_local_id(0);
  const uint member = item & (team - 1);
  // Each step writes slots that no other step touches, so one barrier does for it.
  for (uint distance = team / 2; distance > 0; distance /= 2) {
    if (member >= distance && member < 2 * distance) states[item] = state;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member < distance) state = merge(state, states[item + distance]);
  }
#endif
  return state;
}

INLINE void take_some(OPERAND_PARAMETERS ulong row, ulong column, int count, ulong origin, Lanes* lanes) {
  Packs in;
  load_packs(OPERAND_ARGUMENTS row, column, count, &in);
  LANE values[LANES];
  UNPACK_TO(values, expression(&in));
  UNROLLED (i, LANES) values[i] = LANES == 1 || i < count ? values[i] : NEUTRAL;
  take(lanes, PACK_AT(values), column - origin);
}

// Takes every `step`th pack from `pack` to `end`. So that packs are aligned in memory, the row's first one
// starts `skew` columns before the row does. Lanes count columns from `origin`.
INLINE void take_packs(OPERAND_PARAMETERS ulong row, ulong width, uint skew, ulong pack, ulong end, uint step,
                       ulong origin, Lanes* lanes) {
  if (pack == 0 && skew != 0) {
    take_some(OPERAND_ARGUMENTS row, 0, min(width, (ulong)(LANES - skew)), origin, lanes);
    pack += step;
  }
  const ulong whole_end = min(end, (width + skew) / LANES);
  for (; pack + (BATCH - 1) * step < whole_end; pack += BATCH * step) {
    const ulong column = pack * LANES - skew;
    Packs in[BATCH];
    PACK(LANE) values[BATCH];
    UNROLLED (i, BATCH) load_packs(OPERAND_ARGUMENTS row, column + i * step * LANES, LANES, &in[i]);
    UNROLLED (i, BATCH) values[i] = expression(&in[i]);
    take_batch(lanes, values, column - origin, step * LANES);
  }
  for (; pack < end; pack += step) {
    const ulong column = pack * LANES - skew;
    take_some(OPERAND_ARGUMENTS row, column, min(width - column, (ulong)LANES), origin, lanes);
  }
}

INLINE State merge_lanes(const Lanes* lanes, ulong origin) {
  State state = lane_state(lanes, 0, origin);
  UNROLLED (i, LANES - 1) state = merge(state, lane_state(lanes, i + 1, origin));
  return state;
}

// Each team takes `rounds` pieces, one after the other. `lead` is the place that packs are aligned to.
kernel void reduce_rows(OPERAND_PARAMETERS global RESULT* result, ulong2 place, global State* partial,
                        ulong2 lead, ulong rows, ulong width, ulong pieces, ulong share, uint team_bits,
                        uint rounds) {
  local State states[LARGEST_GROUP];
  const uint team = LARGEST_GROUP == 1 ? 1 : 1U << team_bits;
  const uint teams = LARGEST_GROUP == 1 ? 1 : get_local_size(0) >> team_bits;
  const uint member = get_local_id(0) & (team - 1);
  ulong task = (ulong)get_group_id(0) * rounds * teams + (get_local_id(0) >> team_bits);

  if (LANES == 1) pieces = 1;  // As it is anyway; short rows run faster if the compiler knows.

  for (uint done = 0; done < rounds; ++done, task += teams) {
    const ulong row = pieces == 1 ? task : task / pieces;
    const ulong first = (task - row * pieces) * share;
    const uint skew = ALIGNED ? row_start(lead, row) % LANES : 0;
    const ulong end = min(first + share, DIVIDE_UP(width + skew, LANES));
    const ulong origin = first * LANES;
    Lanes lanes;
    clear(&lanes);
    if (row < rows) take_packs(OPERAND_ARGUMENTS row, width, skew, first + member, end, team, origin, &lanes);

    if (team > 1 && done > 0) barrier(CLK_LOCAL_MEM_FENCE);
    const State state = merge_team(merge_lanes(&lanes, origin), team, states);
    if (member != 0 || row >= rows) continue;
    if (pieces == 1) {
      result[row_start(place, row)] = to_result(outcome(state, width));
    } else {
      partial[task] = state;
    }
  }
}

// One work-group for each row, no larger than the number of pieces.
kernel void reduce_pieces(global RESULT* result, ulong2 place, global const State* partial, ulong width,
                          ulong pieces) {
  local State states[LARGEST_GROUP];
  const ulong row = get_group_id(0);
  const uint team = get_local_size(0);
  State state = partial[row * pieces + get_local_id(0)];
  for (ulong piece = get_local_id(0) + team; piece < pieces; piece += team)
    state = merge(state, partial[row * pieces + piece]);
  state = merge_team(state, team, states);
  if (get_local_id(0) == 0) result[row_start(place, row)] = to_result(outcome(state, width));
}
)lamina"},

{"array/reduce_types.cl", R"lamina(// What sum.cl and extreme.cl work on.
#pragma once

#include "array/packs.cl"

PARAMETER(LANE);     // The type in which a work-item accumulates.
PARAMETER(TOTAL);    // The type that work-items exchange.
PARAMETER(OUTCOME);  // The type that is converted to the result.
PARAMETER(BATCH);    // Packs that a work-item loads before it uses any.
)lamina"},

{"array/sum.cl", R"lamina(// Sums and means, for reduce.cl. Reals carry the rounding error of each addition along, so a sum's error does
// not grow with its length. Integers are exact: TOTAL has 64 bits, and LANE is narrower only where the host
// knows that it cannot overflow.
#pragma once

#include "array/reduce_types.cl"

PARAMETER(IS_REAL);
PARAMETER(MEAN);  // Whether the sum is divided by the width.

#define NEUTRAL 0

typedef struct {
  PACK(LANE) sum;
  PACK(LANE) error;
} Lanes;

typedef struct {
  TOTAL sum;
  TOTAL error;
} State;

// Knuth's two-sum.
#define ADD(type, total, term)                                                  \
  const type sum = (total).sum + (term);                                        \
  const type taken = sum - (total).sum;                                         \
  if (IS_REAL) (total).error += ((total).sum - (sum - taken)) + ((term)-taken); \
  (total).sum = sum

INLINE void clear(Lanes* lanes) { lanes->sum = lanes->error = (PACK(LANE))(0); }

INLINE void take(Lanes* lanes, PACK(LANE) values, int column) { ADD(PACK(LANE), *lanes, values); }

// Adding a batch pairwise first leaves one two-sum for all of it.
INLINE void take_batch(Lanes* lanes, PACK(LANE) values[BATCH], int column, int step) {
  UNROLLED (i, BATCH - 1) values[(BATCH - 2 - i) / 2] += values[BATCH - 1 - i];
  take(lanes, values[0], column);
}

INLINE State lane_state(const Lanes* lanes, int lane, ulong origin) {
  const State state = {((const LANE*)&lanes->sum)[lane], ((const LANE*)&lanes->error)[lane]};
  return state;
}

INLINE State merge(State a, State b) {
  a.error += b.error;
  ADD(TOTAL, a, b.sum);
  return a;
}

INLINE OUTCOME outcome(State state, ulong width) {
#if IS_REAL
  // An infinite term makes the error NaN.
  if (isfinite(state.error)) state.sum += state.error;
#endif
  return MEAN ? (OUTCOME)state.sum / (OUTCOME)width : (OUTCOME)state.sum;
}
)lamina"},

{"calibration/matrix.cl", R"lamina(// As rates.cl, for the matrix instruction in half whose file the host includes first.

#include "matrix/instruction.cl"

PARAMETER(GROUP);

#define CHAINS (32 / LANE_RESULTS)

// 512 multiply-adds in a step, for each work-item.
KERNEL(GROUP) matrix_products(global float* data, uint steps) {
  const Left left = ((global const Left*)data)[get_local_id(0)];
  const Right right = ((global const Right*)data)[get_local_id(0)];
  LaneResults sums[CHAINS];
  UNROLLED (i, CHAINS) sums[i].all = i;
  for (uint step = 0; step < steps; ++step) {
    UNROLLED (i, CHAINS) sums[i].all = instruction(left, right, sums[i].all);
  }
  float total = 0;
  UNROLLED (i, 32) total += sums[i / LANE_RESULTS].each[i % LANE_RESULTS];
  if (total == -1) *data = total;
}
)lamina"},

{"calibration/rates.cl", R"lamina(// Kernels that each keep one part of the device busy for `steps` steps. `data` holds zeros, which the
// compiler cannot know.

#include "common/storage.cl"

PARAMETER(GROUP);

#define RATE_PARAMETERS global real4 *data, uint steps

// Never stores, but keeps the work from being left out.
INLINE void use(global real4* data, real4 total) {
  if (total.x + total.y + total.z + total.w == -1) *data = total;
}

// 64 multiply-adds in a step.
KERNEL(GROUP) products(RATE_PARAMETERS) {
  const real4 factors = data[get_local_id(0)];
  real4 sums[4];
  UNROLLED (i, 4) sums[i] = data[get_local_id(0) + i];
  for (uint step = 0; step < steps; ++step) {
    UNROLLED (i, 16) sums[i % 4] = sums[i % 4] * factors.x + factors.y;
  }
  use(data, sums[0] + sums[1] + sums[2] + sums[3]);
}

// The same, of 8 by 8 numbers from local memory, as in a tiled product.
KERNEL(GROUP) staged_products(RATE_PARAMETERS) {
  local real4 slab[2 * GROUP];
  UNROLLED (i, 2) slab[i * GROUP + get_local_id(0)] = data[i * GROUP + get_local_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  real4 sums[16];
  UNROLLED (i, 16) sums[i] = 0;
  for (uint step = 0; step < steps; ++step) {
    local const real4* inputs = slab + (step + get_local_id(0) / 8) % GROUP;
    local const real4* weights = slab + (step + get_local_id(0) % 8) % GROUP + 2;
    UNROLLED (i, 16) sums[i] += lane_of(inputs[i / 8], i / 2 % 4) * weights[i % 2];
  }
  UNROLLED (i, 15) sums[15] += sums[i];
  use(data, sums[15]);
}

// 16 reals for each work-item, whatever the steps: a loop would read them from a cache.
KERNEL(GROUP) reads(RATE_PARAMETERS) {
  real4 total = 0;
  UNROLLED (i, 4) total += data[(4 * get_group_id(0) + i) * GROUP + get_local_id(0)];
  use(data, total);
}
)lamina"},

{"common/cell.cl", R"lamina(// What the kernels for a recurrence share. A cell is one row's value of CELL_UNITS units. Its states stay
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
)lamina"},

{"common/epilogue.cl", R"lamina(// What a kernel does with each value before it stores it. The host writes `epilogue`, which adds the bias and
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
)lamina"},

{"common/input_rows.cl", R"lamina(// Where the rows of a kernel's input x lie. Those of a convolution overlap: they are windows on sequences,
// which lie end to end.
#pragma once

#include "common/prelude.cl"

PARAMETER(X_STRIDE);   // Elements from one row to the next.
PARAMETER(X_WINDOWS);  // Rows on each sequence; 1 if they do not overlap.
PARAMETER(X_GAP);      // Further elements from a sequence's last row to the next one's first.

#define ROWS_ALIGNED(elements) (X_STRIDE % (elements) == 0 && X_GAP % (elements) == 0)

INLINE uint row_start(uint row) { return row * X_STRIDE + row / X_WINDOWS * X_GAP; }
)lamina"},

{"common/input_slices.cl", R"lamina(// A layer's input that is slices of other tensors, side by side. They are read where they lie.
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
)lamina"},

{"common/math.cl", R"lamina(// What the scalar functions of function_table.hpp are built from. This text is repeated for each type T that
// a program computes in: float or double (T_BITS), as a scalar or a vector (T_LANES). C(0.5) is a constant of
// that type, and F(name) a function's name for it.
//
// COARSE asks for no more digits than a half holds. NATIVE allows the driver's native functions, whose
// accuracy is unknown, and NVIDIA_PTX that vendor's instructions. The polynomials are minimax fits. Nothing
// here overflows on the way to a finite result, and NaN always passes through.

#if !defined(T) || !defined(T_SCALAR) || !defined(T_BITS) || !defined(T_LANES) || !defined(C) || !defined(F)
#error "the type to compute in is not described"
#elif !defined(COARSE) || !defined(NATIVE) || !defined(NVIDIA_PTX)
#error "COARSE, NATIVE and NVIDIA_PTX are needed"
#endif

#define T_COARSE (COARSE && T_BITS == 32)
#define T_PTX (NVIDIA_PTX && T_BITS == 32 && T_LANES == 1)

// The same bits as another type of as many lanes.
#define T_PASTE_EXPANDED(a, b) a##b
#define T_PASTE(a, b) T_PASTE_EXPANDED(a, b)
#if T_LANES == 1
#define T_AS(type, x) as_##type(x)
#else
#define T_AS(type, x) T_PASTE(as_##type, T_LANES)(x)
#endif

typedef union {
  T whole;
  T_SCALAR lanes[T_LANES];
} F(Lanes);

static inline T F(exp2)(T x) {
#if T_PTX
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#elif NATIVE && T_BITS == 32
  return native_exp2(x);
#else
  return exp2(x);
#endif
}

static inline T F(exp)(T x) {
#if T_COARSE && (T_PTX || NATIVE)
  return F(exp2)(x * C(1.44269504));
#else
  return exp(x);
#endif
}

// x / y for y >= 1, which needs none of a division's care for the range.
static inline T F(over)(T x, T y) {
#if T_PTX
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(y));
  return x * reciprocal;
#elif NVIDIA_PTX && T_LANES == 1
  double rough;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(y));
  const double miss = fma(-y, rough, 1.0);
  return y == INFINITY ? x * rough : x * fma(rough, fma(miss, miss, miss), rough);
#else
  return x / y;
#endif
}

// exp(x) - 1 for x <= 0.
static inline T F(expm1_below_zero)(T x) {
#if T_BITS == 32
  // The series keeps the digits that the subtraction would cancel; both cost less than expm1.
  const T difference = F(exp)(x) - C(1.0);
#if T_COARSE && (T_PTX || !NATIVE)
  return x > C(-0.0005) ? x : difference;
#else
  const T higher = C(0.0416666667) + x * (C(0.00833333333) + x * C(0.00138888889));
  const T series = x + x * x * (C(0.5) + x * (C(0.166666667) + x * higher));
  return x > C(-0.25) ? series : difference;
#endif
#else
  // x is k ln 2 + r. Adding 1.5 * 2^52 rounds to a whole number, and leaves that in the low bits.
  const T bounded = x < C(-40.0) ? C(-40.0) : x;
  const T rounded = bounded * C(1.4426950408889634) + C(6755399441055744.0);
  const T k = rounded - C(6755399441055744.0);
  const T r = (bounded - k * C(0.6931471803691238)) - k * C(1.9082149292705877e-10);
  const T highest =
      C(1.0 / 3628800) + r * (C(1.0 / 39916800) + r * (C(1.0 / 479001600) + r * C(1.0 / 6227020800)));
  const T higher =
      C(1.0 / 720) + r * (C(1.0 / 5040) + r * (C(1.0 / 40320) + r * (C(1.0 / 362880) + r * highest)));
  const T series =
      r + r * r * (C(0.5) + r * (C(1.0 / 6) + r * (C(1.0 / 24) + r * (C(1.0 / 120) + r * higher))));
  const T power = T_AS(double, (T_AS(ulong, rounded) + 1023) << 52);
  return power * series + (power - C(1.0));
#endif
}

// Computing both sides first keeps a compiler from branching.
static inline T F(elu)(T x, T alpha) {
  const T below = alpha * F(expm1_below_zero)(x);
  return x < C(0.0) ? below : x;
}

static inline T F(tanh)(T x) {
#if T_COARSE && T_PTX
  float result;
  asm("tanh.approx.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#elif T_BITS == 32
  // On [0, 9], within 4e-7 of tanh, relative. It has no branch, unlike drivers' own.
  const T size = fabs(x);
  const T s = x * x;
  const T p =
      C(1.0) + s * (C(0.133839801) + s * (C(3.49899638e-3) + s * (C(2.06612658e-5) + s * C(1.34198279e-8))));
  const T q =
      C(1.0) + s * (C(0.46717301) + s * (C(2.58902069e-2) + s * (C(3.29103874e-4) + s * C(7.80473158e-7))));
  const T ratio = F(over)(size * p, q);
  return copysign(size >= C(9.0) || ratio > C(1.0) ? C(1.0) : ratio, x);
#else
  const T u = F(expm1_below_zero)(C(-2.0) * fabs(x));
  return copysign(F(over)(u, u + C(2.0)), x);
#endif
}

// fmax would turn NaN into 0.
static inline T F(relu)(T x) {
#if T_PTX
  float result;
  asm("max.NaN.f32 %0, %1, 0f00000000;" : "=f"(result) : "f"(x));
  return result;
#else
  return x < C(0.0) ? C(0.0) : x;
#endif
}

static inline T F(unit_clamp)(T x) { return x > C(1.0) ? C(1.0) : F(relu)(x); }

static inline T F(sigmoid)(T x) { return F(over)(C(1.0), C(1.0) + F(exp)(-x)); }

// log(1 + u) for u in [0, 1].
static inline T F(unit_log1p)(T u) {
#if T_COARSE
  const T tail = C(-0.497774273) + u * (C(0.309223175) + u * (C(-0.161359906) + u * C(0.0431044139)));
  return u + u * u * tail;
#elif T_BITS == 32
  const T higher = C(-0.13753742) + u * (C(0.0792037621) + u * (C(-0.0300652795) + u * C(0.00536468718)));
  const T tail = C(0.33321321) + u * (C(-0.248571575) + u * (C(0.191536292) + u * higher));
  return u + u * u * (C(-0.499996483) + u * tail);
#else
  return log1p(u);
#endif
}

static inline T F(softplus)(T x) { return F(relu)(x) + F(unit_log1p)(F(exp)(-fabs(x))); }

static inline T F(erf)(T x) {
#if T_BITS == 32
  // The fit is of log(erfc(a)) / a. From 4 on, erf is 1.
  const T a = fabs(x) > C(4.0) ? C(4.0) : fabs(x);
#if T_COARSE
  const T fit = C(-1.12834346) + a * (C(-0.637682199) + a * (C(-0.0985229462) + a * C(0.0148347737)));
#else
  const T higher =
      C(-0.000205864155) + a * (C(-0.00125164306) + a * (C(0.000380965066) + a * C(-4.07031985e-05)));
  const T fit =
      C(-1.12837923) + a * (C(-0.636616468) + a * (C(-0.102814451) + a * (C(0.0193218254) + a * higher)));
#endif
  return copysign(F(expm1_below_zero)(a * fit), x);
#else
  return erf(x);
#endif
}

static inline T F(normal_cdf)(T x) {
#if T_BITS == 32
  const T a = fabs(x);
#if T_COARSE
  // The fit is of the tail's logarithm on [0, 6]. It goes on falling beyond.
  const T higher = C(-0.0490585715) + a * (C(0.00604723534) + a * C(-0.000341333129));
  const T tail = F(exp2)(C(-1.0) + a * (C(-1.14996243) + a * (C(-0.46282801) + a * higher)));
#else
  // The fit is of the tail over the Gaussian, which keeps its digits far out.
  const T t = F(over)(C(1.0), C(1.0) + C(0.35) * a);
  const T higher = C(0.00266813231) + t * (C(0.218723714) + t * (C(-0.189142838) + t * C(0.0457741283)));
  const T ratio = t * (C(0.139822036) + t * (C(0.136300668) + t * (C(0.145854026) + t * higher)));
  const T tail = ratio * F(exp2)(C(-0.72134752) * a * a);
#endif
  return x < C(0.0) ? tail : C(1.0) - tail;
#else
  return C(0.5) * erfc(x * C(-0.7071067811865476));
#endif
}

// (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative x.
static inline T F(gelu_gate)(T x) {
  return F(sigmoid)(C(1.5957691216057308) * x * (C(1.0) + C(0.044715) * x * x));
}

// tanh(softplus(x)), from one exponential.
static inline T F(mish_gate)(T x) {
  const T e = F(exp)(x > C(20.0) ? C(20.0) : x);
  const T n = e * (e + C(2.0));
  return F(over)(n, n + C(2.0));
}

// OpenCL lets a float quotient or root be 3 ulp off, so that 41 / 41 may fall short of 1. A step of Newton's
// method on the exact residual mends that.
static inline T F(corrected)(T estimate, T error) {
  return error != C(0.0) && isfinite(error) ? estimate + error : estimate;
}

static inline T F(exact_divide)(T x, T y) {
  const T quotient = x / y;
  return T_BITS == 32 ? F(corrected)(quotient, fma(-quotient, y, x) / y) : quotient;
}

static inline T F(exact_sqrt)(T x) {
  const T root = sqrt(x);
  return T_BITS == 32 ? F(corrected)(root, fma(-root, root, x) / (root + root)) : root;
}

static inline T F(round_to_float)(T x) {
  F(Lanes) parts = {x};
  for (int i = 0; i < T_LANES; ++i) parts.lanes[i] = (float)parts.lanes[i];
  return parts.whole;
}

static inline T F(round_to_half)(T x) {
  F(Lanes) parts = {x};
  for (int i = 0; i < T_LANES; ++i) {
    ushort bits;
    vstore_half((float)parts.lanes[i], 0, (half*)&bits);
    parts.lanes[i] = vload_half(0, (const half*)&bits);
  }
  return parts.whole;
}

// With AVX-512, a special value in one lane spoils its neighbours in PoCL 3.1's pow of eight doubles.
static inline T F(pow)(T x, T y) {
#if T_BITS == 64 && T_LANES >= 8
  F(Lanes) bases = {x};
  const F(Lanes) exponents = {y};
  for (int i = 0; i < T_LANES; ++i) bases.lanes[i] = pow(bases.lanes[i], exponents.lanes[i]);
  return bases.whole;
#else
  return pow(x, y);
#endif
}

#include "common/sine.cl"

#undef T_AS
#undef T_PASTE
#undef T_PASTE_EXPANDED
#undef T_PTX
#undef T_COARSE
)lamina"},

{"common/prelude.cl", R"lamina(// Names that every program uses.
#pragma once

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Declares a constant that the host must define. If it has not, the build fails here, by name.
#define PARAMETER(name) void parameter_is_defined(char size[sizeof(name)])

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

// Arrays stay in registers only if every index is known, which takes both of these.
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (int)(count); ++i)
// For a count that is known only once the function is inlined, by when the compiler may have given up.
#define UNROLLED_UP_TO(i, count, most) \
  UNROLLED (i, most)                   \
    if (i < (int)(count))

// The host defines FIXED_LANES where it does not leave the size of a sub-group to the compiler.
#ifdef FIXED_LANES
#define KERNEL(group_size) \
  kernel __attribute__((reqd_work_group_size(group_size, 1, 1), intel_reqd_sub_group_size(FIXED_LANES))) void
#else
#define KERNEL(group_size) kernel __attribute__((reqd_work_group_size(group_size, 1, 1))) void
#endif

#define DIVIDE_UP(count, step) (((count) + (step)-1) / (step))
#define ROUND_UP(count, step) (DIVIDE_UP(count, step) * (step))
)lamina"},

{"common/reduce_rules.cl", R"lamina(// The arithmetic of reductions, softmax and layer norm, whoever shares out the columns.
#pragma once

#include "common/storage.cl"

#define SUM 0
#define MEAN 1
#define MINIMUM 2
#define MAXIMUM 3
#define ARGMAX 4
#define SOFTMAX 5
#define LOG_SOFTMAX 6
#define LAYER_NORM 7
#define RMS_NORM 8

// Adds to a compensated sum, (total, lost low bits), whose error does not grow with the length of the run.
INLINE REALS(2) add_term(REALS(2) sum, real term) {
  const real corrected = term + sum.y;
  const real total = sum.x + corrected;
  return (REALS(2))(total, isfinite(total) ? corrected - (total - sum.x) : 0);
}

// For SUM, MINIMUM and MAXIMUM, of which the others are made. A NaN wins.
INLINE real combined(int operation, real a, real b) {
  if (operation == MINIMUM) return b < a || b != b ? b : a;
  if (operation == MAXIMUM) return b > a || b != b ? b : a;
  return a + b;
}

INLINE real neutral_of(int operation) {
  return operation == SUM ? 0 : operation == MINIMUM ? INFINITY : -INFINITY;
}

// Whether `first`, in column `a`, wins over `second`, in column `b`: a NaN does, then the more extreme value,
// then the earlier column.
INLINE bool outranks(int operation, real first, uint a, real second, uint b) {
  if (isnan(first) != isnan(second)) return isnan(first);
  if (first == second || isnan(first)) return a < b;
  return operation == MINIMUM ? first < second : first > second;
}

// Softmax and the norms take each column's offset from a centre, add up a term for each offset, and turn the
// total into a scale.
INLINE real term_of(int operation, real offset) {
  return operation <= LOG_SOFTMAX ? exp(offset) : offset * offset;
}

INLINE real scale_of(int operation, real total, uint span, real epsilon) {
  if (operation == LOG_SOFTMAX) return log(total);
  return 1 / (operation == SOFTMAX ? total : sqrt(total / span + epsilon));
}

INLINE real scaled(int operation, real offset, real scale) {
  if (operation == LOG_SOFTMAX) return offset - scale;
  return (operation == SOFTMAX ? exp(offset) : offset) * scale;
}

INLINE real4 scaled_four(int operation, real4 offsets, real scale) {
  return (real4)(scaled(operation, offsets.x, scale), scaled(operation, offsets.y, scale),
                 scaled(operation, offsets.z, scale), scaled(operation, offsets.w, scale));
}
)lamina"},

{"common/sine.cl", R"lamina(// sin and cos, as a part of math.cl. Floats take a short form, several times faster than drivers' own. The
// rare angles beyond T_LARGEST_ANGLE, for which its digits of pi are too few, are reduced out of line.

#if T_BITS == 32
#define T_LARGEST_ANGLE C(65536.0)
// Adding it rounds to a whole number, and leaves that in the low bits.
#define T_ROUNDER C(12582912.0)

// sin(x + quarters * pi / 2), for 0 or 1 quarters.
static inline T F(shifted_sin)(T x, int quarters) {
#if T_COARSE
  // Within 2e-4 on [-pi / 2, pi / 2], and 1 at its end.
  const T rounded = (quarters == 0 ? x * C(0.318309886) : x * C(0.318309886) + C(0.5)) + T_ROUNDER;
  const T halves = quarters == 0 ? rounded - T_ROUNDER : (rounded - T_ROUNDER) - C(0.5);
  const T r = fma(halves, C(-1.50995803e-7), fma(halves, C(-3.1415925), x));
  const T s = r * r;
  const T value = r * (C(1.0) + s * (C(-0.166053995) + s * C(0.00761187356)));
  // An odd number of half turns flips the sign.
  return T_AS(float, T_AS(uint, value) + (T_AS(uint, rounded) << 31));
#else
  // Within 2 ulp, from fits on [-pi / 4, pi / 4].
  const T rounded = fma(x, C(0.636619772), T_ROUNDER);
  const T turns = rounded - T_ROUNDER;
  const T rough = fma(turns, C(-1.57079637), x);
  const T r = fma(turns, C(1.71512451e-15), fma(turns, C(4.37113883e-8), rough));
  const T s = r * r;
  const T sine = r + r * s * (C(-0.166666538) + s * (C(0.00833211467) + s * C(-0.000195089524)));
  const T tail = C(0.0416666456) + s * (C(-0.00138872536) + s * C(2.44259227e-05));
  const T cosine = C(1.0) + s * (C(-0.5) + s * tail);
  const T value = ((T_AS(int, rounded) + quarters) & 1) == 0 ? sine : cosine;
  const T turned = ((T_AS(int, rounded) + quarters) & 2) == 0 ? value : -value;
  if (quarters != 0) return turned;
  return x == C(0.0) ? x : turned;
#endif
}

// The same for any float from T_LARGEST_ANGLE on. Its digits are a whole number, and its exponent picks those
// 64 bits of 1 / (2 pi) that leave the fraction of a turn.
static __attribute__((noinline)) float F(far_sin)(float x, int quarters) {
  const uint shift = 278 - (as_uint(x) >> 23 & 255);
  const ulong low = shift < 64    ? 0x36d8a5664f10e410UL
                    : shift < 128 ? 0x7f09d5f47d4d3770UL
                                  : 0x28be60db9391054aUL;
  const ulong high = shift < 64 ? 0x7f09d5f47d4d3770UL : shift < 128 ? 0x28be60db9391054aUL : 0;
  const ulong size =
      (low >> shift % 64 | high << 1 << (63 - shift % 64)) * ((as_uint(x) & 0x7fffff) | 0x800000);
  const ulong turn = (x < 0 ? -size : size) + ((ulong)quarters << 62);
  // From the nearest half turn, in [-pi / 2, pi / 2].
  const float r = (float)(long)(turn << 1) * 1.70306079e-19f;
  const float s = r * r;
  const float tail = -0.166666582f + s * (0.0083330106f + s * (-0.000198054026f + s * 2.59626472e-06f));
  const float value = clamp(r + r * s * tail, -1.0f, 1.0f);
  return (x - x) + ((turn + (1UL << 62)) >> 63 == 0 ? value : -value);  // NaN for infinity.
}

#undef T_ROUNDER
#else
// One lane beyond this spoils its neighbours in PoCL 3.1's vector forms.
#define T_LARGEST_ANGLE C(8388608.0)

static inline T F(shifted_sin)(T x, int quarters) { return quarters == 0 ? sin(x) : cos(x); }
static inline double F(far_sin)(double x, int quarters) { return quarters == 0 ? sin(x) : cos(x); }
#endif

static inline T F(any_sin)(T x, int quarters) {
#if T_LANES > 1
  const T near = F(shifted_sin)(fabs(x) < T_LARGEST_ANGLE ? x : C(0.0), quarters);
  if (all(fabs(x) < T_LARGEST_ANGLE)) return near;
  F(Lanes) far = {x};
  for (int i = 0; i < T_LANES; ++i) far.lanes[i] = F(far_sin)(far.lanes[i], quarters);
  return fabs(x) < T_LARGEST_ANGLE ? near : far.whole;
#elif T_BITS == 32
  T result = F(shifted_sin)(x, quarters);
  if (fabs(x) >= T_LARGEST_ANGLE) result = F(far_sin)(x, quarters);
  return result;
#else
  return F(shifted_sin)(x, quarters);
#endif
}

static inline T F(sin)(T x) { return F(any_sin)(x, 0); }
static inline T F(cos)(T x) { return F(any_sin)(x, 1); }

#undef T_LARGEST_ANGLE
)lamina"},

{"common/storage.cl", R"lamina(// A network's numbers: held in memory as `storage`, computed as `real`. Half is only ever loaded and stored,
// which needs no extension.
#pragma once

#include "common/prelude.cl"

PARAMETER(STORAGE_BITS);  // 16, 32 or 64.

#if STORAGE_BITS == 64
#define REAL double
#else
#define REAL float
#endif

#define REALS(lanes) JOIN(REAL, lanes)
typedef REAL real;
typedef REALS(4) real4;

// Each macro takes the address of its first element: one element in any address space, and lanes in global
// memory.
#if STORAGE_BITS == 16
typedef half storage;
#define LOAD(from) vload_half(0, from)
#define STORE(to, value) vstore_half(value, 0, to)
#define LOAD_LANES(lanes, from) JOIN(load_halves, lanes)(from)
#define STORE_LANES(lanes, to, values) JOIN(store_halves, lanes)(to, values)

// PoCL's own vload_half8 and vstore_half8 crash on an address that is not aligned to the whole vector.
#define DEFINE_HALVES(lanes)                                                \
  INLINE float##lanes load_halves##lanes(global const half* from) {         \
    const ushort##lanes bits = vload##lanes(0, (global const ushort*)from); \
    return vload_half##lanes(0, (const half*)&bits);                        \
  }                                                                         \
  INLINE void store_halves##lanes(global half* to, float##lanes values) {   \
    ushort##lanes bits;                                                     \
    vstore_half##lanes(values, 0, (half*)&bits);                            \
    vstore##lanes(bits, 0, (global ushort*)to);                             \
  }
DEFINE_HALVES(2)
DEFINE_HALVES(4)
DEFINE_HALVES(8)
DEFINE_HALVES(16)
#else
typedef REAL storage;
#define LOAD(from) (*(from))
#define STORE(to, value) (*(to) = (value))
#define LOAD_LANES(lanes, from) JOIN(vload, lanes)(0, from)
#define STORE_LANES(lanes, to, values) JOIN(vstore, lanes)(values, 0, to)
#endif

// Four elements, a multiple of four from the start of a tensor, which is 16-byte aligned. Unlike vload4,
// this lets a GPU use its widest instruction.
INLINE real4 load_aligned(global const storage* from) {
#if STORAGE_BITS == 16
  const ushort4 bits = *(global const ushort4*)from;
  return vload_half4(0, (const half*)&bits);
#elif STORAGE_BITS == 32
  return *(global const float4*)from;
#else
  return (double4)(((global const double2*)from)[0], ((global const double2*)from)[1]);
#endif
}

INLINE void store_aligned(global storage* to, real4 values) {
#if STORAGE_BITS == 16
  ushort4 bits;
  vstore_half4(values, 0, (half*)&bits);
  *(global ushort4*)to = bits;
#elif STORAGE_BITS == 32
  *(global float4*)to = values;
#else
  ((global double2*)to)[0] = values.lo;
  ((global double2*)to)[1] = values.hi;
#endif
}

// Four columns of a row from `column`, a multiple of four, with zeros from `width` on: what lies there may be
// NaN, or outside the buffer. `aligned` says that rows are a multiple of four elements apart.
INLINE real4 load_four(global const storage* row, uint column, uint width, bool aligned) {
  if (aligned && width % 4 == 0) return column < width ? load_aligned(row + column) : (real4)(0);
  if (aligned && column + 4 <= width) return load_aligned(row + column);
  real values[4];
  UNROLLED (i, 4) values[i] = column + i < width ? LOAD(row + column + i) : 0;
  return (real4)(values[0], values[1], values[2], values[3]);
}

INLINE real lane_of(real4 values, int lane) {
  return lane == 0 ? values.x : lane == 1 ? values.y : lane == 2 ? values.z : values.w;
}

// The counterpart of load_four: columns from `width` on are left as they are.
INLINE void store_four(global storage* row, uint column, uint width, bool aligned, real4 values) {
  if (aligned && (width % 4 == 0 ? column < width : column + 4 <= width)) {
    store_aligned(row + column, values);
  } else if (!aligned || width % 4 != 0) {
    UNROLLED (i, 4) {
      if (column + i < width) STORE(row + column + i, lane_of(values, i));
    }
  }
}
)lamina"},

{"common/team.cl", R"lamina(// Combining one value from each member of a team: `size` consecutive work-items, a power of two that divides
// the work-group. Every work-item of the group must make the same calls.
#pragma once

#include "common/storage.cl"

// Only the build options that bring sub-group functions define it.
#ifndef SUB_GROUPS
#define SUB_GROUPS 0
#endif

#if SUB_GROUPS
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
// Drivers choose which work-items share a sub-group, so number them by sub-group.
INLINE uint item_index(void) {
  return get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id();
}
#else
INLINE uint item_index(void) { return get_local_id(0); }
#endif

// Leaves each team's `count` sums in its first member's `sums`. `shared` has `count` places for each
// work-item.
INLINE void add_across_team(real* sums, int count, uint size, local real* shared) {
  if (size == 1) return;
  uint added = 1;
#if SUB_GROUPS
  if (size % get_max_sub_group_size() == 0) {
    added = get_max_sub_group_size();
    UNROLLED (i, count) sums[i] = sub_group_reduce_add(sums[i]);
  }
#endif
  const uint group_size = get_local_size(0);
  shared += item_index();
  for (uint distance = size / 2; distance >= added; distance /= 2) {
    if (item_index() % size / distance == 1) {
      UNROLLED (i, count) shared[i * group_size] = sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // Each step writes places that no other step touches, so it needs no second barrier.
    if (item_index() % size < distance) {
      UNROLLED (i, count) sums[i] += shared[i * group_size + distance];
    }
  }
}
)lamina"},

{"export/rows.cl", R"lamina(// The operations on whole rows. One work-item does each alone, in its private memory.

#ifndef REAL
#error "REAL is needed: float or double"
#endif

static inline void lamina_dense(const REAL* x, uint inputs, constant REAL* weights, REAL* y, uint outputs) {
  for (uint output = 0; output < outputs; ++output) {
    REAL sum = 0;
    for (uint input = 0; input < inputs; ++input) sum += weights[output * inputs + input] * x[input];
    y[output] = sum;
  }
}

#ifdef WEIGHT  // The type of a buffer of weights, if there is one.
static inline void lamina_strided_dense(const REAL* x, uint inputs, global const WEIGHT* weights,
                                        uint output_step, uint input_step, REAL* y, uint outputs) {
  for (uint output = 0; output < outputs; ++output) {
    REAL sum = 0;
    for (uint input = 0; input < inputs; ++input)
      sum += (REAL)weights[output * output_step + input * input_step] * x[input];
    y[output] = sum;
  }
}
#endif

static inline REAL lamina_sum(const REAL* x, uint count) {
  REAL sum = 0;
  for (uint i = 0; i < count; ++i) sum += x[i];
  return sum;
}

static inline REAL lamina_mean(const REAL* x, uint count) { return lamina_sum(x, count) / count; }

// The first NaN, or else the first x for which sign * x is greatest.
static inline uint lamina_winner(const REAL* x, uint count, REAL sign) {
  uint winner = 0;
  REAL best = sign * x[0];
  for (uint i = 1; i < count; ++i) {
    if (sign * x[i] <= best || isnan(best)) continue;
    winner = i;
    best = sign * x[i];
  }
  return winner;
}

static inline REAL lamina_minimum(const REAL* x, uint count) { return x[lamina_winner(x, count, -1)]; }
static inline REAL lamina_maximum(const REAL* x, uint count) { return x[lamina_winner(x, count, 1)]; }
static inline long lamina_argmax(const REAL* x, uint count) { return lamina_winner(x, count, 1); }

static inline void lamina_softmax(const REAL* x, REAL* y, uint count, bool logarithm) {
  const REAL largest = lamina_maximum(x, count);
  for (uint i = 0; i < count; ++i) y[i] = exp(x[i] - largest);
  const REAL total = lamina_sum(y, count);
  for (uint i = 0; i < count; ++i) y[i] = logarithm ? x[i] - largest - log(total) : y[i] / total;
}

static inline void lamina_layer_norm(const REAL* x, REAL* y, uint count, REAL epsilon, bool centered) {
  const REAL mean = centered ? lamina_mean(x, count) : 0;
  for (uint i = 0; i < count; ++i) y[i] = (x[i] - mean) * (x[i] - mean);
  const REAL deviation = sqrt(lamina_mean(y, count) + epsilon);
  for (uint i = 0; i < count; ++i) y[i] = (x[i] - mean) / deviation;
}
)lamina"},

{"fused/copies.cl", R"lamina(// Values between a tile and global memory.
#pragma once

#include "fused/results.cl"

// Tokens are packed in global memory.
INLINE int token_step(Value value) { return value.tokens == 1 ? 0 : value.width; }

// Whether whole packets can move as they are.
INLINE bool moves_packets(Value value, int stride) {
  return KEPT_BITS == STORAGE_BITS && value.width % STEP_DEPTH == 0 && stride % PACKET == 0;
}

// The loads of a batch all go out before the first is waited for. With several `windows`, rows overlap as in
// common/input_rows.cl.
INLINE void load_value(Tile tile, Value value, global const storage* from, int stride, int windows) {
  const int gap = windows == 1 ? 0 : value.width - stride;
  const bool aligned = (stride | gap | value.group_step | token_step(value)) % 4 == 0;
  from += tile.group * value.group_step;
  const bool in_packets = moves_packets(value, stride) && value.rest == NOWHERE;
  const uint lanes = in_packets ? PACKET : 4;
  const uint row_pieces = padded_width(value) / lanes;
  const uint pieces = TILE_ROWS * row_pieces;
  const int batch = DIVIDE_UP(pieces, GROUP * DIVIDE_UP(pieces, 12 * GROUP));
#pragma unroll 1
  for (uint first = 0; first < pieces; first += batch * GROUP) {
    uint4 packets[12];
    real4 fours[12];
    UNROLLED_UP_TO (i, batch, 12) {
      const uint piece = min(first + i * GROUP + ITEM, pieces - 1);
      const uint index = batch_row(tile, piece / row_pieces);
      global const storage* row =
          from + (index * stride + index / windows * gap +
                  token_start(tile, value, piece / row_pieces, value.tokens * value.width));
      if (in_packets) packets[i] = ((global const uint4*)row)[piece % row_pieces];
      if (!in_packets) fours[i] = load_four(row, piece % row_pieces * 4, value.width, aligned);
    }
    UNROLLED_UP_TO (i, batch, 12) {
      const uint piece = first + i * GROUP + ITEM;
      if (pieces % (batch * GROUP) != 0 && piece >= pieces) continue;
      if (in_packets)
        tile.memory[(value.place + piece % row_pieces) * PITCH + piece / row_pieces] = packets[i];
      if (!in_packets) keep_value(tile, value, piece / row_pieces, piece % row_pieces * 4, 4, fours[i]);
    }
  }
}

// `count` columns from `first` on, both multiples of a step's depth, as far as they exist.
INLINE void store_columns(Tile tile, Value value, uint first, uint count, global storage* to, int stride) {
  const bool in_packets = moves_packets(value, stride);
  // Unaligned rows go an element at a time, so that neighbouring work-items still write neighbours.
  const uint lanes = in_packets ? PACKET : (stride | value.group_step | token_step(value)) % 4 == 0 ? 4 : 1;
  to += tile.group * value.group_step;
  const uint row_pieces = (count < value.width ? count : ROUND_UP(value.width, lanes)) / lanes;
#pragma unroll 4
  for (uint piece = ITEM; piece < BATCH_ROWS * value.tokens * row_pieces; piece += GROUP) {
    const uint index = piece / row_pieces / value.tokens;
    const uint token = piece / row_pieces % value.tokens;
    const uint row = index * TOKEN_ROWS + token * value.spacing;
    const uint column = first + piece % row_pieces * lanes;
    if (tile.first_row + index >= tile.rows || column >= value.width) continue;
    global storage* start = to + ((tile.first_row + index) * stride + token * value.width);
    if (in_packets) {
      *(global uint4*)(start + column) = tile.memory[(value.place + column / PACKET) * PITCH + row];
    } else if (lanes == 4) {
      store_four(start, column, value.width, true, kept_four(tile, value.place, row, column));
    } else {
      STORE(start + column, kept_one(tile, value.place, row, column));
    }
  }
}

// As [column][token].
INLINE void store_transposed(Tile tile, Value value, global storage* to, int stride) {
  const uint columns = value.tokens * value.width;
#pragma unroll 4
  for (uint i = ITEM; i < min((uint)BATCH_ROWS, tile.rows - tile.first_row) * columns; i += GROUP) {
    const uint column = i % columns;
    const uint row = i / columns * TOKEN_ROWS + column % value.tokens;
    STORE(to + ((tile.first_row + i / columns) * stride + column),
          kept_one(tile, value.place, row, column / value.tokens));
  }
}

INLINE void store_value(Tile tile, Value value, global storage* to, int stride) {
  store_columns(tile, value, 0, padded_width(value), to, stride);
}
)lamina"},

{"fused/dense.cl", R"lamina(// Dense layers within a tile, on any matrix unit. In a pass, each team takes some strips through the whole
// depth. Its next weights are always on their way, even those of the next layer.
#pragma once

#include "fused/results.cl"
#include "matrix/interface.cl"

// The strips from x up to y are this work-group's.
INLINE uint2 own_strips(Tile tile, Dense layer) {
  const uint all = DIVIDE_UP(layer.columns, STRIP_COLUMNS);
  if (layer.shares == 1 || tile.alone) return (uint2)(0, all);
  const uint each = DIVIDE_UP(all, layer.shares);
  return (uint2)(tile.share * each, min((tile.share + 1) * each, all));
}

// Teams lie along the columns first, and then along the depth.
INLINE int column_teams(Dense layer) { return TEAMS / layer.split_k; }
INLINE uint depth_part(Dense layer) { return layer.split_k == 1 ? 0 : TEAM / column_teams(layer); }
INLINE int part_steps(Dense layer) { return DIVIDE_UP(steps_of(layer), layer.split_k); }

INLINE uint strip_in_pass(Dense layer, uint pass, int strip) {
  return pass + strip * column_teams(layer) + TEAM % column_teams(layer);
}

// A pass is known by its first strip.
INLINE bool works_in_pass(Tile tile, Dense layer, uint pass) {
  return strip_in_pass(layer, pass, 0) < own_strips(tile, layer).y && depth_part(layer) < layer.split_k;
}

// `first` counts within the team's part of the depth. A team with nothing to do fetches too, to no purpose
// but that a branch would cost the others registers.
INLINE void fetch(Weights* weights, Dense layer, uint pass, uint first) {
  const bool is_whole = part_steps(layer) % AHEAD == 0 && layer.split_k == 1;
  UNROLLED_UP_TO (i, part_steps(layer), AHEAD)
    UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) {
      const uint step = depth_part(layer) * part_steps(layer) + first + i;
      weights->steps[i][strip] = fetch_step(layer, strip_in_pass(layer, pass, strip),
                                            is_whole ? step : min(step, (uint)steps_of(layer) - 1));
    }
}

// A layer of no columns is none.
INLINE void start_layer(Weights* weights, Tile tile, Dense layer) {
  if (layer.columns != 0) fetch(weights, layer, own_strips(tile, layer).x, 0);
}

// Leaves the totals with the teams of the first part.
INLINE void add_depth_parts(Tile tile, Dense layer, real* sums) {
  local real* own = (local real*)(tile.memory + layer.scratch * PITCH) + ITEM;
  UNROLLED (i, ITEM_SUMS) own[i * GROUP] = sums[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (depth_part(layer) == 0) {
    UNROLLED (part, layer.split_k - 1)
      UNROLLED (i, ITEM_SUMS) sums[i] += own[i * GROUP + (part + 1) * column_teams(layer) * TEAM_DISTANCE];
  }
}

// `own` starts at the work-item's first row. Rows go in batches for the reason given at `run_expression`.
INLINE void finish_strip(int stage, Tile own, Value result, uint column, const real* sums,
                         EPILOGUE_PARAMETERS) {
  const int batch = ITEM_ROWS % 8 == 0 ? 8 : ITEM_ROWS % 4 == 0 ? 4 : 1;
  UNROLLED (first, ITEM_ROWS / batch) {
    real4 results[8];
    UNROLLED (i, batch) {
      const int r = first * batch + i;
      results[i] = results_of(stage, own, result, row_offset(r), column, RUN_COLUMNS, sums_of_row(sums, r),
                              EPILOGUE_ARGUMENTS);
    }
    UNROLLED (i, batch)
      keep_value(own, result, row_offset(first * batch + i), column, RUN_COLUMNS, results[i]);
  }
}

// `next` comes with the first weights of `layer`, and leaves with those of `following`.
INLINE void run_dense(int stage, Tile tile, Dense layer, Value operand, Value result, Weights* next,
                      Dense following, EPILOGUE_PARAMETERS) {
  const uint2 own = own_strips(tile, layer);
  const uint pass_strips = layer.strips * column_teams(layer);
  const uint first_step = depth_part(layer) * part_steps(layer);
  const int last_steps = (part_steps(layer) - 1) % AHEAD + 1;
  // A do loop with this pragma crashes Mesa's compiler.
  bool goes_on = true;
#pragma unroll 1
  for (uint pass = own.x; goes_on; pass += pass_strips) {
    const bool works = works_in_pass(tile, layer, pass);
    real sums[MOST_STRIPS][ITEM_SUMS];
    UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS)
      UNROLLED (i, ITEM_SUMS) sums[strip][i] = 0;
    if (works) {
#ifdef __AMDGCN__  // That compiler would start all the loads of a layer at once, and spill them.
#pragma unroll 1
#else
#pragma unroll 2
#endif
      for (uint step = 0; step < part_steps(layer) - last_steps; step += AHEAD) {
        const Weights current = *next;
        fetch(next, layer, pass, step + AHEAD);
        multiply(tile, layer, operand, first_step + step, AHEAD, &current, sums);
      }
    }
    const Weights last = *next;
    if (pass + pass_strips < own.y) {
      fetch(next, layer, pass + pass_strips, 0);
    } else {
      start_layer(next, tile, following);
    }
    if (works)
      multiply(tile, layer, operand, first_step + part_steps(layer) - last_steps, last_steps, &last, sums);

    if (layer.in_place || (layer.split_k > 1 && layer.shares > 1)) barrier(CLK_LOCAL_MEM_FENCE);
    if (layer.split_k > 1) add_depth_parts(tile, layer, sums[0]);
    UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) {
      const uint index = strip_in_pass(layer, pass, strip);
      const uint column = index * STRIP_COLUMNS + item_column();
      if (index >= own.y || column >= padded_width(result) || depth_part(layer) != 0) continue;
      UNROLLED (run, ITEM_RUNS)
        finish_strip(stage, from_row(tile, item_row()), result, column + 4 * run, sums[strip] + 4 * run,
                     EPILOGUE_ARGUMENTS);
    }
    goes_on = pass + pass_strips < own.y;
  }
}
)lamina"},

{"fused/entries.cl", R"lamina(// A layer for which each row names its own weights, an entry of a table, as in a population. A work-item
// takes four columns of four rows, and reads each entry once for those of them that name it.
#pragma once

#include "fused/results.cl"

// An entry is [k][column], padded to fours both ways.
typedef struct {
  global const storage* table;
  int count;
  global const long* indices;
} Entries;

// Memory needs many loads on their way, and a small work-group has the registers for more.
#define ENTRY_BATCH (GROUP > 128 ? 8 : 16)

INLINE void add_entry(real4 sums[4], Tile own, global const storage* entry, Value operand, int line) {
  const int depth = ROUND_UP(operand.width, 4);
  const int batch = 4 * DIVIDE_UP(depth / 4, DIVIDE_UP(depth, ENTRY_BATCH));
#pragma unroll 2
  for (uint first = 0; first < depth; first += batch) {
    real4 lines[ENTRY_BATCH];
    UNROLLED_UP_TO (i, batch, ENTRY_BATCH)
      lines[i] = load_aligned(entry + (depth % batch == 0 ? first + i : min(first + i, depth - 1u)) * line);
    UNROLLED_UP_TO (step, batch / 4, ENTRY_BATCH / 4) {
      if (depth % batch != 0 && first + 4 * step >= depth) continue;
      UNROLLED (r, 4) {
        const real4 inputs = kept_four(own, operand.place, r, first + 4 * step);
        UNROLLED (i, 4) sums[r] += lane_of(inputs, i) * lines[4 * step + i];
      }
    }
  }
}

// -1 if it is out of range.
INLINE int entry_of(Tile tile, Entries entries, uint row) {
  const long index = entries.indices[batch_row(tile, row)];
  return index < -entries.count || index >= entries.count ? -1 : index < 0 ? index + entries.count : index;
}

INLINE void run_entries(int stage, Tile tile, Entries entries, Value operand, Value result,
                        EPILOGUE_PARAMETERS) {
  const int line = ROUND_UP(result.width, 4);
  const uint row_fours = padded_width(result) / 4;
#pragma unroll 1
  for (uint block = ITEM; block < TILE_ROWS / 4 * row_fours; block += GROUP) {
    const Tile own = from_row(tile, block / row_fours * 4);
    const uint column = block % row_fours * 4;
    int left[4];
    real4 heads[4];
    UNROLLED (r, 4) {
      left[r] = entry_of(own, entries, r);
      heads[r] = NAN;
      if (left[r] < 0) BAD_INDEX;
    }
    for (int entry; column < line && (entry = max(max(left[0], left[1]), max(left[2], left[3]))) >= 0;) {
      real4 sums[4] = {0, 0, 0, 0};
      add_entry(sums, own, entries.table + (ulong)entry * (ROUND_UP(operand.width, 4) * line) + column,
                operand, line);
      UNROLLED (r, 4) {
        heads[r] = left[r] == entry ? sums[r] : heads[r];
        left[r] = left[r] == entry ? -1 : left[r];
      }
    }
    UNROLLED (r, 4) heads[r] = results_of(stage, own, result, r, column, 4, heads[r], EPILOGUE_ARGUMENTS);
    UNROLLED (r, 4) keep_value(own, result, r, column, 4, heads[r]);
  }
}
)lamina"},

{"fused/keep.cl", R"lamina(// How numbers reach the tile, `lanes` columns at a time: 1, 2 or 4, from a multiple of that.
#pragma once

#include "fused/tile.cl"
#include "matrix/interface.cl"

INLINE int padded_width(Value value) { return ROUND_UP(value.width, STEP_DEPTH); }

INLINE void keep(Tile tile, int place, uint row, uint column, int lanes, real4 values) {
  local kept* to = kept_at(tile, place, row, column);
#if KEPT_BITS == 16
  if (lanes == 1) vstore_half(values.x, 0, to);
  if (lanes == 2) *(local uint*)to = two_halves(values.lo);
  if (lanes == 4) *(local uint2*)to = (uint2)(two_halves(values.lo), two_halves(values.hi));
#else
  if (lanes == 1) *to = values.x;
  if (lanes == 2 || (lanes == 4 && PACKET == 2)) *(local REALS(2)*)to = values.lo;
  if (lanes == 4 && PACKET == 2) ((local REALS(2)*)to)[PITCH] = values.hi;
  if (lanes == 4 && PACKET == 4) *(local real4*)to = values;
#endif
}

INLINE void keep_value(Tile tile, Value value, uint row, uint column, int lanes, real4 values) {
  keep(tile, value.place, row, column, lanes, values);
  if (value.rest != NOWHERE) keep(tile, value.rest, row, column, lanes, rests_of(values));
}

// The columns before `first` have been written.
INLINE void clear_padding(Tile tile, Value value, int first) {
  for (uint i = ITEM; i < TILE_ROWS * (padded_width(value) - first); i += GROUP)
    keep_value(tile, value, i % TILE_ROWS, first + i / TILE_ROWS, 1, (real4)(0));
}

INLINE void end_stage(void) {
  publish_operands();
  barrier(CLK_LOCAL_MEM_FENCE);
}
)lamina"},

{"fused/kernel.cl", R"lamina(// A run of stages in one launch, with a work-group for each tile of rows. The host includes a file of
// matrix/ first, and writes `run_stages`: the calls of the stages, in order.

#include "fused/copies.cl"
#include "fused/dense.cl"
#include "fused/runs.cl"

PARAMETER(WEIGHT_GROUPS);  // Each takes a work-group for every tile.
#if !defined(TILE_PARAMETERS) || !defined(TILE_ARGUMENTS)
#error "TILE_PARAMETERS and TILE_ARGUMENTS, the weights and the tensors of the stages, are needed"
#endif

#include "generated/stages.cl"

KERNEL(GROUP) fused_tile(uint rows, TILE_PARAMETERS, EPILOGUE_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(128)));
  const Tile tile = {.memory = memory,
                     .reals = fetch_reals(memory + PACKETS * PITCH, reals),
                     .first_row = get_group_id(0) / WEIGHT_GROUPS * BATCH_ROWS,
                     .rows = rows,
                     .alone = true,
                     .group = get_group_id(0) % WEIGHT_GROUPS};
  run_stages(tile, TILE_ARGUMENTS, EPILOGUE_ARGUMENTS);
}
)lamina"},

{"fused/pooling.cl", R"lamina(// A reduction over tokens, which reads them where they lie in the tile.
#pragma once

#include "common/reduce_rules.cl"
#include "fused/results.cl"

// An `operation` of reduce_rules.cl, up to MAXIMUM, on `span` terms. The rest counts rows of the tile.
typedef struct {
  int operation, span;
  int first, term_step, token_step;
} Pooling;

INLINE real4 pooled_four(Tile tile, Pooling pooling, Value operand, uint first_row, uint column) {
  const int operation = pooling.operation == MEAN ? SUM : pooling.operation;
  real totals[4];
  UNROLLED (i, 4) totals[i] = neutral_of(operation);
#pragma unroll 8
  for (int term = 0; term < pooling.span; ++term) {
    const real4 terms = kept_four(from_row(tile, first_row), operand.place, term * pooling.term_step, column);
    UNROLLED (i, 4) totals[i] = combined(operation, totals[i], lane_of(terms, i));
  }
  return vload4(0, totals) / (real)(pooling.operation == MEAN ? pooling.span : 1);
}

INLINE void run_pooling(int stage, Tile tile, Pooling pooling, Value operand, Value result,
                        EPILOGUE_PARAMETERS) {
  const uint row_fours = padded_width(result) / 4;
#pragma unroll 1
  for (uint four = ITEM; four < BATCH_ROWS * result.tokens * row_fours; four += GROUP) {
    const uint start = four / row_fours / result.tokens * TOKEN_ROWS;
    const uint token = four / row_fours % result.tokens;
    const uint column = four % row_fours * 4;
    const real4 heads =
        pooled_four(tile, pooling, operand, start + pooling.first + token * pooling.token_step, column);
    finish_columns(stage, tile, result, start + token, column, 4, heads, EPILOGUE_ARGUMENTS);
  }
}
)lamina"},

{"fused/results.cl", R"lamina(// A stage's results, from its heads and its epilogue to the tile.
#pragma once

#include "fused/keep.cl"

// `column` is below the padded width.
INLINE real4 results_of(int stage, Tile tile, Value result, uint row, uint column, int lanes, real4 heads,
                        EPILOGUE_PARAMETERS) {
  const bool is_padded = result.width % STEP_DEPTH != 0;
  real each[4] = {0, 0, 0, 0};
  UNROLLED_UP_TO (i, lanes, 4) {
    const uint inside = is_padded ? min(column + i, (uint)result.width - 1) : column + i;
    const real value = epilogue(stage, lane_of(heads, i), tile, result, row,
                                tile.group * result.group_step + inside, EPILOGUE_ARGUMENTS);
    each[i] = inside == column + i ? value : 0;
  }
  return (real4)(each[0], each[1], each[2], each[3]);
}

INLINE void finish_columns(int stage, Tile tile, Value result, uint row, uint column, int lanes, real4 heads,
                           EPILOGUE_PARAMETERS) {
  keep_value(tile, result, row, column, lanes,
             results_of(stage, tile, result, row, column, lanes, heads, EPILOGUE_ARGUMENTS));
}

// A work-item computes a batch before it keeps any, since a store to local memory holds back the loads after
// it.
INLINE void run_expression(int stage, Tile tile, Value result, EPILOGUE_PARAMETERS) {
  const uint row_pairs = padded_width(result) / 2;
  const uint pairs = TILE_ROWS * row_pairs;
  const int batch = pairs > 3 * GROUP ? 4 : DIVIDE_UP(pairs, GROUP);
#pragma unroll 1
  for (uint first = ITEM; first < pairs; first += batch * GROUP) {
    real4 results[4];
    UNROLLED_UP_TO (i, batch, 4) {
      const uint pair = pairs % (batch * GROUP) == 0 || first + i * GROUP < pairs ? first + i * GROUP : first;
      results[i] = results_of(stage, tile, result, pair / row_pairs, pair % row_pairs * 2, 2, (real4)(0),
                              EPILOGUE_ARGUMENTS);
    }
    UNROLLED_UP_TO (i, batch, 4) {
      const uint pair = first + i * GROUP;
      if (pairs % (batch * GROUP) == 0 || pair < pairs)
        keep_value(tile, result, pair / row_pairs, pair % row_pairs * 2, 2, results[i]);
    }
  }
}
)lamina"},

{"fused/runs.cl", R"lamina(// Reductions, softmax and layer norm within a tile. Neighbouring work-items take neighbouring rows.
#pragma once

#include "common/reduce_rules.cl"
#include "fused/results.cl"

// An `operation` of reduce_rules.cl on `runs` runs of `span` columns in each row. A team of `team` work-items
// shares a run, `lanes` columns at a time, and compares notes at the place `scratch`.
typedef struct {
  int operation;
  int runs, span, team, lanes, scratch;
  real epsilon;
} Runs;

INLINE real4 kept_lanes(Tile tile, Value value, uint row, uint column, int lanes) {
  return lanes == 4 ? kept_four(tile, value.place, row, column)
                    : (real4)(kept_one(tile, value.place, row, column));
}

// The SUM, MINIMUM or MAXIMUM of a run, for the whole team. With `of_terms`, that of the terms about
// `centre`.
INLINE real reduce_run(Tile tile, Runs runs, Value operand, uint row, uint start, int operation,
                       bool of_terms, real centre) {
  const uint teams = GROUP / runs.team;
  const real neutral = neutral_of(operation);
  real totals[4] = {neutral, neutral, neutral, neutral};
#pragma unroll 4
  for (uint column = ITEM / teams * runs.lanes; column < runs.span; column += runs.team * runs.lanes) {
    const real4 values = kept_lanes(tile, operand, row, start + column, runs.lanes);
    UNROLLED_UP_TO (i, runs.lanes, 4) {
      const real term = of_terms ? term_of(runs.operation, lane_of(values, i) - centre) : lane_of(values, i);
      if (runs.span % runs.lanes == 0 || column + i < runs.span)
        totals[i] = combined(operation, totals[i], term);
    }
  }
  real total = combined(operation, combined(operation, totals[0], totals[1]),
                        combined(operation, totals[2], totals[3]));
  if (runs.team == 1) return total;

  // The two reductions of a stage have a half each, so that one barrier does for either.
  local real* shares = (local real*)(tile.memory + runs.scratch * PITCH) + (of_terms ? GROUP : 0);
  shares[ITEM] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  total = neutral;
  UNROLLED_UP_TO (member, runs.team, 16)
    total = combined(operation, total, shares[member * teams + ITEM % teams]);
  return total;
}

INLINE real centre_of(Tile tile, Runs runs, Value operand, uint row, uint start) {
  if (runs.operation == RMS_NORM) return 0;
  const bool adds = runs.operation <= MEAN || runs.operation == LAYER_NORM;
  const int operation = adds ? SUM : runs.operation == MINIMUM ? MINIMUM : MAXIMUM;
  const real total = reduce_run(tile, runs, operand, row, start, operation, false, 0);
  return adds && runs.operation != SUM ? total / runs.span : total;
}

// Teams of several work-items take all the runs at once.
INLINE void run_reductions(int stage, Tile tile, Runs runs, Value operand, Value result,
                           EPILOGUE_PARAMETERS) {
  const uint teams = GROUP / runs.team;
  const uint member = ITEM / teams;
#pragma unroll 1
  for (uint first = 0; first < TILE_ROWS * runs.runs; first += teams) {
    // A team past the end repeats a run, because it must reach the barriers too. One work-item has none.
    const uint wanted = first + ITEM % teams;
    const bool exists = wanted < TILE_ROWS * runs.runs;
    if (runs.team == 1 && !exists) continue;
    const uint row = wanted % TILE_ROWS;
    const uint run = min(wanted / TILE_ROWS, (uint)runs.runs - 1);
    const uint start = run * runs.span;

    const real centre = centre_of(tile, runs, operand, row, start);
    if (runs.operation <= ARGMAX) {
      if (exists && member == 0)
        finish_columns(stage, tile, result, row, run, 1, (real4)(centre), EPILOGUE_ARGUMENTS);
      continue;
    }
    const real total = reduce_run(tile, runs, operand, row, start, SUM, true, centre);
    const real scale = scale_of(runs.operation, total, runs.span, runs.epsilon);
#pragma unroll 2
    for (uint column = member * runs.lanes; exists && column < runs.span; column += runs.team * runs.lanes) {
      const real4 offsets = kept_lanes(tile, operand, row, start + column, runs.lanes) - centre;
      const real4 heads = scaled_four(runs.operation, offsets, scale);
      finish_columns(stage, tile, result, row, start + column, runs.lanes, heads, EPILOGUE_ARGUMENTS);
    }
  }
  clear_padding(tile, result, ROUND_UP(result.width, runs.operation <= ARGMAX ? 1 : runs.lanes));
}
)lamina"},

{"fused/shared_kernel.cl", R"lamina(// As kernel.cl, for too few rows to fill the device: several work-groups take each tile. They share the
// columns of its large layers and exchange the results through global memory; the rest is cheaper to repeat.
// One that waits in vain starts again, and does everything alone.

#include "fused/copies.cl"
#include "fused/dense.cl"
#include "fused/runs.cl"
#include "nvidia/marks.cl"

PARAMETER(SHARES);          // Work-groups for each tile.
PARAMETER(BETWEEN_STRIDE);  // Elements from one row of `between` to the next.
PARAMETER(FIRST_MARK);      // Where the marks start there, in the first row of each tile.
#if !defined(TILE_PARAMETERS) || !defined(TILE_ARGUMENTS)
#error "TILE_PARAMETERS and TILE_ARGUMENTS, the weights and the tensors of the stages, are needed"
#endif

// Stores this work-group's columns of a layer's result.
INLINE void store_share(Tile tile, Dense layer, Value value, global storage* to, int stride) {
  const uint count = DIVIDE_UP(DIVIDE_UP(layer.columns, STRIP_COLUMNS), SHARES) * STRIP_COLUMNS;
#pragma unroll 1
  for (uint share = tile.alone ? 0 : tile.share; share < (tile.alone ? SHARES : tile.share + 1); ++share)
    store_columns(tile, value, share * count, count, to, stride);
}

// Completes a value of which each work-group has stored its share. Returns false if the wait ran out.
INLINE bool gather(int stage, Tile tile, Value value, global const storage* from, int stride,
                   global storage* between, ulong stamp) {
  global ulong* marks =
      (global ulong*)(between + tile.first_row * BETWEEN_STRIDE + FIRST_MARK) + stage * SHARES;
  set_mark(marks + tile.share, stamp);
  if (tile.alone) return true;
  if (!wait_for_marks(marks, SHARES, stamp)) return false;
  load_value(tile, value, from, stride, 1);
  end_stage();
  return true;
}

#include "generated/stages.cl"

KERNEL(GROUP) fused_tile(uint rows, TILE_PARAMETERS, EPILOGUE_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(128)));
  Tile tile = {.memory = memory,
               .reals = fetch_reals(memory + PACKETS * PITCH, reals),
               .first_row = get_group_id(0) / SHARES * TILE_ROWS,
               .rows = rows,
               .share = get_group_id(0) % SHARES};
#pragma unroll 1
  while (!run_stages(tile, TILE_ARGUMENTS, EPILOGUE_ARGUMENTS)) tile.alone = true;
}
)lamina"},

{"fused/slices.cl", R"lamina(// A stage that only cuts, joins and pads values, which needs no expression for each element.
#pragma once

#include "fused/keep.cl"

// `count` columns from `first` on go to the result's from `to` on. They are in the tile at `place`, or if
// that is NOWHERE in global memory.
typedef struct {
  int first, count, to;
  // The tokens that take them. The others are padding, and take the constants from `fill` on.
  int first_token, end_token, fill, fill_step;
  int token_step;  // In rows of the tile, or in elements of global memory.
  int place, first_row;
  global const storage* from;
  int stride, column_step;
} Slice;

// A token of padding reads the nearest of the others.
INLINE int token_offset(Slice slice, uint row) {
  const int token = clamp((int)(row % TOKEN_ROWS), slice.first_token, slice.end_token - 1);
  return TOKEN_ROWS == 1 ? 0 : (token - slice.first_token) * slice.token_step;
}

INLINE uint source_row(Slice slice, uint row) {
  if (TOKEN_ROWS == 1) return row;
  return min(row / TOKEN_ROWS, BATCH_ROWS - 1u) * TOKEN_ROWS + slice.first_row + token_offset(slice, row);
}

INLINE global const storage* source_start(Tile tile, Slice slice, uint row) {
  return slice.from + (batch_row(tile, row) * slice.stride + slice.first + token_offset(slice, row));
}

// `column` counts within the slice.
INLINE real filled(Tile tile, Slice slice, uint row, uint column, real value) {
  const int token = row % TOKEN_ROWS;
  if (slice.fill == NOWHERE || (token >= slice.first_token && token < slice.end_token)) return value;
  return tile.reals[slice.fill + column * slice.fill_step];
}

INLINE real slice_one(Tile tile, Slice slice, uint row, uint column) {
  if (slice.place != NOWHERE)
    return kept_one(tile, slice.place, source_row(slice, row), slice.first + column);
  return LOAD(source_start(tile, slice, row) + (int)column * slice.column_step);
}

INLINE real4 slice_four(Tile tile, Slice slice, uint row, uint column, bool aligned) {
  real each[4];
  if (aligned && slice.place != NOWHERE) {
    vstore4(kept_four(tile, slice.place, source_row(slice, row), slice.first + column), 0, each);
  } else if (aligned && slice.column_step == 1 && (slice.stride | slice.token_step) % 4 == 0) {
    vstore4(load_aligned(source_start(tile, slice, row) + column), 0, each);
  } else {
    UNROLLED (i, 4) each[i] = slice_one(tile, slice, row, column + i);
  }
  UNROLLED (i, 4) each[i] = filled(tile, slice, row, column + i, each[i]);
  return vload4(0, each);
}

// The row and the column of a four. Neighbouring work-items take tokens, unless that scatters their loads.
INLINE uint2 place_of_four(Slice slice, uint four, uint row_fours) {
  if (TOKEN_ROWS > 1 && (slice.place != NOWHERE || slice.column_step != 1))
    return (uint2)(four % TILE_ROWS, four / TILE_ROWS * 4);
  return (uint2)(four / row_fours, four % row_fours * 4);
}

// Whole fours of the result, from the slice's column `skipped` on.
INLINE void copy_fours(Tile tile, Value result, Slice slice, int skipped, uint row_fours) {
  const uint fours = TILE_ROWS * row_fours;
  const int batch = DIVIDE_UP(fours, GROUP * DIVIDE_UP(fours, 8 * GROUP));
#pragma unroll 1
  for (uint first = ITEM; first < fours; first += batch * GROUP) {
    real4 values[8];
    UNROLLED_UP_TO (i, batch, 8) {
      const uint2 at = place_of_four(slice, min(first + i * GROUP, fours - 1), row_fours);
      values[i] = slice_four(tile, slice, at.x, skipped + at.y, (slice.first + skipped) % 4 == 0);
    }
    UNROLLED_UP_TO (i, batch, 8) {
      const uint2 at = place_of_four(slice, first + i * GROUP, row_fours);
      if (fours % (batch * GROUP) == 0 || first + i * GROUP < fours)
        keep_value(tile, result, at.x, slice.to + skipped + at.y, 4, values[i]);
    }
  }
}

INLINE void copy_slice(Tile tile, Value result, Slice slice) {
  const int to_four = ROUND_UP(slice.to, 4) - slice.to;
  const int before = to_four < slice.count ? to_four : slice.count;
  const int fours = (slice.count - before) / 4;
  if (fours > 0) copy_fours(tile, result, slice, before, fours);
  for (uint i = ITEM; i < TILE_ROWS * (slice.count - 4 * fours); i += GROUP) {
    const uint row = i % TILE_ROWS;
    const uint column = i / TILE_ROWS + (i / TILE_ROWS < before ? 0 : 4 * fours);
    const real value = filled(tile, slice, row, column, slice_one(tile, slice, row, column));
    keep_value(tile, result, row, slice.to + column, 1, (real4)(value));
  }
}
)lamina"},

{"fused/tile.cl", R"lamina(// A tile of rows in local memory. A work-group takes it through a run of stages, and only the values that are
// needed afterwards go to global memory.
//
// A value is kept in packets of 16 bytes, as [packet of columns][row], which is how matrix units read it.
// A row of the tile is a row of the batch, or else one of its tokens. Those that are neither hold anything.
// Columns of padding are zero. Every function that computes a stage is followed by `end_stage`.
#pragma once

#include "common/storage.cl"

PARAMETER(GROUP);
PARAMETER(TILE_ROWS);
PARAMETER(TOKEN_ROWS);   // Of the tile, for each row of the batch.
PARAMETER(HALO_ROWS);    // Past the tile, for windows that reach there.
PARAMETER(KEPT_BITS);    // Of an element in local memory.
PARAMETER(STEP_DEPTH);   // Of one step of a product. Values are padded to a multiple of it.
PARAMETER(PACKETS);      // Of local memory, for each row.
PARAMETER(LOCAL_REALS);  // The constants, if there is room to copy them to local memory; or else 0.

#if LOCAL_REALS
#define REALS_SPACE local
#else
#define REALS_SPACE global
#endif

#define ITEM ((uint)get_local_id(0))
#define PACKET (128 / KEPT_BITS)
// The odd one spreads a row over the banks.
#define PITCH (TILE_ROWS + HALO_ROWS + 1)
#define BATCH_ROWS (TILE_ROWS / TOKEN_ROWS)
#define NOWHERE (-1)
#define LOCAL_SIZE (PACKETS * PITCH + LOCAL_REALS * sizeof(real) / 16)

typedef struct {
  local uint4* memory;
  REALS_SPACE const real* reals;
  uint first_row;
  uint rows;
  uint skipped;  // Rows of the tile before `memory`.
  // Among the work-groups that share the columns of these rows, unless this one now works alone.
  uint share;
  bool alone;
  // Of weights, such as an ensemble's member. The tile holds only that group's part of each value.
  uint group;
} Tile;

typedef struct {
  int width;
  // In packets. `rest` is for the second parts of a split product's operand, and otherwise NOWHERE.
  int place;
  int rest;
  int group_step;  // Columns from one group's part to the next.
  // Each token is `width` wide, and `spacing` rows after the one before.
  int tokens, spacing;
} Value;

#if KEPT_BITS == 16
typedef half kept;
#else
typedef real kept;
#endif

// The tile without its first rows, so that the addresses of a work-item's own are a constant apart.
INLINE Tile from_row(Tile tile, uint row) {
  tile.memory += row;
  tile.skipped += row;
  return tile;
}

INLINE local kept* kept_at(Tile tile, int place, uint row, uint column) {
  local kept* first = (local kept*)(tile.memory + column / PACKET * PITCH) + column % PACKET;
  return first + (place * PITCH + row) * PACKET;
}

INLINE real kept_one(Tile tile, int place, uint row, uint column) {
#if KEPT_BITS == 16
  return vload_half(0, kept_at(tile, place, row, column));
#else
  return *kept_at(tile, place, row, column);
#endif
}

// `column` is a multiple of four.
INLINE real4 kept_four(Tile tile, int place, uint row, uint column) {
  local const kept* from = kept_at(tile, place, row, column);
#if KEPT_BITS == 16
  const ushort4 bits = *(local const ushort4*)from;
  return vload_half4(0, (const half*)&bits);
#elif KEPT_BITS == 32
  return *(local const float4*)from;
#else
  return (double4)(((local const double2*)from)[0], ((local const double2*)from)[PITCH]);
#endif
}

// Past the end of the batch, a tile repeats the last row.
INLINE uint batch_row(Tile tile, uint row) {
  return min(tile.first_row + (tile.skipped + row) / TOKEN_ROWS, tile.rows - 1);
}

// Where the row's token starts in a value that has `columns` in all, and the tokens of `like`. A row that is
// no token repeats one.
INLINE uint token_start(Tile tile, Value like, uint row, uint columns) {
  if (like.tokens == 1) return 0;
  return min((tile.skipped + row) % TOKEN_ROWS / like.spacing, like.tokens - 1u) * (columns / like.tokens);
}

// A constant is needed at the very end of a layer, when there is nothing left to hide a trip to global
// memory.
INLINE REALS_SPACE const real* fetch_reals(local uint4* room, global const real* reals) {
#if LOCAL_REALS
  UNROLLED (i, DIVIDE_UP(LOCAL_REALS * sizeof(real) / 16, GROUP)) {
    const uint packet = i * GROUP + ITEM;
    const uint4 bits = ((global const uint4*)reals)[min(packet, (uint)(LOCAL_REALS * sizeof(real) / 16 - 1))];
    if (packet < LOCAL_REALS * sizeof(real) / 16) room[packet] = bits;
  }
  return (local const real*)room;
#else
  return reals;
#endif
}

// The host writes `epilogue`, which gives a column of a stage's result from that of its head.
#include "generated/epilogue.cl"
)lamina"},

{"matrix/amd_mfma.cl", R"lamina(// The matrix units of AMD's Instinct cards, in half and in true float: MFMA, on waves of 64 lanes. Each
// quarter of a wave has a quarter of the depth, with a lane for every row of the inputs and for every column
// of the weights.

#define LANES 64
#define BLOCK_ROWS 16
#define BLOCK_COLUMNS 16
#define LANE_COLUMNS 4

#if STORAGE_BITS == 16
typedef uint2 Left;
#else
typedef float Left;
#endif
typedef Left Right;
typedef float4 Results;

#include "matrix/instruction.cl"

INLINE Left left_of(uint lane, global const storage* block) { return ((global const Left*)block)[lane]; }

INLINE Right right_of(uint lane, local const uint4* block, int pitch) {
  const uint in_packet = 16 / sizeof(Right);
  return ((local const Right*)(block + lane / 16 / in_packet * pitch + lane % 16))[lane / 16 % in_packet];
}

INLINE uint lane_row(uint lane) { return lane % 16; }
INLINE uint lane_column(uint lane) { return lane / 16 * 4; }

#if !EMULATED
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

INLINE Results instruction(Left left, Right right, Results sums) {
#if STORAGE_BITS == 16
  return __builtin_amdgcn_mfma_f32_16x16x16f16(as_half4(left), as_half4(right), sums, 0, 0, 0);
#else
  return __builtin_amdgcn_mfma_f32_16x16x4f32(left, right, sums, 0, 0, 0);
#endif
}
#endif
)lamina"},

{"matrix/amd_wmma.cl", R"lamina(// The matrix units of AMD's Radeons, in half: WMMA, on waves of 32 lanes. Each half of a wave has a lane for
// every row of the inputs and for every column of the weights. On gfx11 both halves hold the whole depth, and
// on gfx12 they share it.

#define LANES 32
#define BLOCK_ROWS 16
#define BLOCK_COLUMNS 16
#define LANE_COLUMNS 8

#if GFX == 11
typedef uint8 Left;
#else
typedef uint4 Left;
#endif
typedef Left Right;
typedef float8 Results;

#include "matrix/instruction.cl"

PARAMETER(GFX);  // 11 or 12.

#if GFX == 11
// The halves get alternate results, so the columns go in interleaved.
INLINE Left left_of(uint lane, global const storage* block) {
  return ((global const Left*)block)[lane % 2 * 8 + lane % 16 / 2];
}

INLINE Right right_of(uint lane, local const uint4* block, int pitch) {
  return (Right)(block[lane % 16], block[pitch + lane % 16]);
}
#else
INLINE Left left_of(uint lane, global const storage* block) { return ((global const Left*)block)[lane]; }

INLINE Right right_of(uint lane, local const uint4* block, int pitch) {
  return block[lane / 16 * pitch + lane % 16];
}
#endif

INLINE uint lane_row(uint lane) { return lane % 16; }
INLINE uint lane_column(uint lane) { return lane / 16 * 8; }

#if !EMULATED
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

INLINE Results instruction(Left left, Right right, Results sums) {
#if GFX == 11
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(as_half16(left), as_half16(right), sums);
#else
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(as_half8(left), as_half8(right), sums);
#endif
}
#endif
)lamina"},

{"matrix/emulated.cl", R"lamina(// Any vendor's instruction in plain OpenCL C, for tests: D[m][n] += A[m][k] B[k][n], with each number in the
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
)lamina"},

{"matrix/instruction.cl", R"lamina(// A matrix instruction, as a vendor's file describes it to lanes.cl.
//
// The lanes of a sub-group multiply a block together, one step deep. Its left operand is the weights, so
// that a lane's results are neighbouring columns, which go to local memory in one piece. The order of the
// depth is free as long as both operands agree on it; weights are [block][k / run][column][k % run].
#pragma once

#include "common/storage.cl"

PARAMETER(EMULATED);  // Whether emulated.cl stands in for `instruction`.

// The vendor's file defines these before it includes this one.
PARAMETER(LANES);
PARAMETER(BLOCK_ROWS);
PARAMETER(BLOCK_COLUMNS);  // 16, or 8 if a lane has results in them all.
PARAMETER(LANE_COLUMNS);   // Result `e` of a lane is its column `e / LANE_ROWS`, in its row `e % LANE_ROWS`.
PARAMETER(Left);           // A lane's part of the weights,
PARAMETER(Right);          // of the inputs,
PARAMETER(Results);        // and of the sums.

#define LANE_RESULTS (BLOCK_ROWS * BLOCK_COLUMNS / LANES)
#define LANE_ROWS (LANE_RESULTS / LANE_COLUMNS)

typedef union {
  Results all;
  float each[LANE_RESULTS];
} LaneResults;

INLINE Left left_of(uint lane, global const storage* block);

// `block` is the packet of its first row and first k. The next packet of that row is `pitch` further.
INLINE Right right_of(uint lane, local const uint4* block, int pitch);

// Where a lane's results start in the block.
INLINE uint lane_row(uint lane);
INLINE uint lane_column(uint lane);

#if !EMULATED
INLINE Results instruction(Left left, Right right, Results sums);
#endif
)lamina"},

{"matrix/intel.cl", R"lamina(// The matrix engines of Intel's GPUs, in half: cl_intel_subgroup_matrix_multiply_accumulate. A lane has one
// row of the inputs and of the results, and one or two k of every column of the weights.

// LANES, 8 or 16, comes from the host, as does FIXED_LANES: both must be the device's smallest sub-group.
#define BLOCK_ROWS LANES
#define BLOCK_COLUMNS 8
#define LANE_COLUMNS 8
#define LONG_LOOPS_STAY  // This compiler does not unroll them, whatever the pragma says.

#if LANES == 8
typedef int8 Left;
#else
typedef short8 Left;
#endif
typedef int8 Right;
typedef float8 Results;

#include "matrix/instruction.cl"

INLINE Left left_of(uint lane, global const storage* block) { return ((global const Left*)block)[lane]; }

INLINE Right right_of(uint lane, local const uint4* block, int pitch) {
  return as_int8((uint8)(block[lane], block[pitch + lane]));
}

INLINE uint lane_row(uint lane) { return lane; }
INLINE uint lane_column(uint lane) { return 0; }

#if !EMULATED
INLINE Results instruction(Left left, Right right, Results sums) {
  return intel_sub_group_f16_f16_matrix_mad_k16(left, right, sums);
}
#endif
)lamina"},

{"matrix/interface.cl", R"lamina(// What a tile asks of a matrix unit. portable.cl, lanes.cl, nvidia_mma.cl and nvidia_wgmma.cl provide it.
//
// A team of work-items multiplies all the rows of the tile by a strip of columns, one step of depth after the
// other. The rows come from local memory, and the weights straight from global memory into registers. So
// teams never wait for each other within a layer, and a tile can have any number of rows.
#pragma once

#include "fused/tile.cl"

PARAMETER(AHEAD);        // Steps of weights that a team fetches at once.
PARAMETER(MOST_STRIPS);  // Strips that it multiplies at once.

// The unit defines these before it includes this file.
PARAMETER(TEAMS);          // In a work-group.
PARAMETER(TEAM_DISTANCE);  // In work-items, from one of a team to its counterpart in the next.
PARAMETER(STRIP_COLUMNS);
PARAMETER(ITEM_COLUMNS);  // A work-item's sums of one strip are this many consecutive columns,
PARAMETER(ITEM_ROWS);     // in this many rows.
PARAMETER(Step);          // The type of a work-item's weights for one step of one strip.

#define TEAM (ITEM / TEAM_DISTANCE % TEAMS)
#define ITEM_SUMS (ITEM_ROWS * ITEM_COLUMNS)
// Those columns are finished in runs of at most four.
#define ITEM_RUNS DIVIDE_UP(ITEM_COLUMNS, 4)
#define RUN_COLUMNS (ITEM_COLUMNS / ITEM_RUNS)

typedef struct {
  global const storage* weights;
  int depth, columns;
  int strips;   // For each team at once.
  int split_k;  // Teams that share each sum. They add up at the place `scratch`.
  int scratch;
  int shares;     // Work-groups that share the columns.
  bool in_place;  // Whether the result or the scratch takes the operand's place.
  // A convolution goes on `tap_rows` further down after each `tap_steps` of depth. They are 0 in other
  // layers.
  int tap_steps, tap_rows;
} Dense;

// In packets, how far a step's inputs are from where a plain layer has them.
INLINE int tap_shift(Dense layer, uint step) {
  if (layer.tap_steps == 0) return 0;
  return (int)(step / layer.tap_steps) * (layer.tap_rows - layer.tap_steps * (STEP_DEPTH / PACKET) * PITCH);
}

INLINE int steps_of(Dense layer) { return DIVIDE_UP(layer.depth, STEP_DEPTH); }

// Whether a step exists. Only where teams share the depth unevenly is that not known when compiling.
INLINE bool has_step(Dense layer, uint step) {
  return steps_of(layer) % layer.split_k == 0 || step < steps_of(layer);
}

typedef struct {
  Step steps[AHEAD][MOST_STRIPS];
} Weights;

// The work-item's first column within a strip, and its first row. Then, of its row number `r`, how far that
// is from the first, and the sums of its first run. Those of the next run are given by `sums + 4`.
INLINE uint item_column(void);
INLINE uint item_row(void);
INLINE int row_offset(int r);
INLINE real4 sums_of_row(const real* sums, int r);

// A strip past the last may give any weights.
INLINE Step fetch_step(Dense layer, uint strip, uint step);

// Adds those of the `steps` steps from `first` on that exist.
INLINE void multiply(Tile tile, Dense layer, Value operand, uint first, int steps, const Weights* weights,
                     real sums[MOST_STRIPS][ITEM_SUMS]);

// The writers of an operand call it before the barrier after which a product reads.
INLINE void publish_operands(void);

// The second parts of numbers, where the product is split.
INLINE real4 rests_of(real4 values);

// Two numbers, rounded and packed.
INLINE uint two_halves(float2 values);
)lamina"},

{"matrix/lanes.cl", R"lamina(// The matrix interface on any instruction of instruction.cl, a sub-group to a team. The host includes the
// vendor's file first. A work-group's consecutive work-items are taken to be a sub-group's lanes.

#include "fused/tile.cl"
#include "matrix/emulated.cl"

#define LANE (ITEM % LANES)
#define TEAM_DISTANCE LANES
#define TEAMS (GROUP / LANES)
#define STRIP_COLUMNS 16
#define STRIP_BLOCKS (STRIP_COLUMNS / BLOCK_COLUMNS)
#define ITEM_COLUMNS (STRIP_BLOCKS * LANE_COLUMNS)
#define ITEM_ROWS (TILE_ROWS / BLOCK_ROWS * LANE_ROWS)

// The emulation keeps a block's address where the hardware has its numbers.
#if EMULATED
typedef global const storage* HeldBlock;
#define HOLD(block) (block)
#define MULTIPLY(held, inputs, sums) emulate(LANE, held, inputs, PITCH, sums)
#else
typedef Left HeldBlock;
#define HOLD(block) left_of(LANE, block)
#define MULTIPLY(held, inputs, sums) instruction(held, right_of(LANE, inputs, PITCH), sums)
#endif

typedef struct {
  HeldBlock blocks[STRIP_BLOCKS];
} Step;

#include "matrix/plain_operands.cl"

INLINE uint item_column(void) { return lane_column(LANE); }
INLINE uint item_row(void) { return lane_row(LANE); }
INLINE int row_offset(int r) { return r / LANE_ROWS * BLOCK_ROWS + r % LANE_ROWS; }

INLINE real4 sums_of_row(const real* sums, int r) {
  const real* row = sums + r * ITEM_COLUMNS;
  return RUN_COLUMNS == 2 ? (real4)(row[0], row[1], 0, 0) : (real4)(row[0], row[1], row[2], row[3]);
}

INLINE Step fetch_step(Dense layer, uint strip, uint step) {
  Step weights;
  UNROLLED (i, STRIP_BLOCKS) {
    const uint block = min(strip * STRIP_BLOCKS + i, (uint)DIVIDE_UP(layer.columns, BLOCK_COLUMNS) - 1);
    weights.blocks[i] = HOLD(layer.weights + (block * steps_of(layer) + step) * (BLOCK_COLUMNS * STEP_DEPTH));
  }
  return weights;
}

// `sums` starts at the block's first row and column.
INLINE void add_block(real* sums, HeldBlock weights, local const uint4* inputs) {
  LaneResults results;
  UNROLLED (e, LANE_RESULTS) results.each[e] = sums[e % LANE_ROWS * ITEM_COLUMNS + e / LANE_ROWS];
  results.all = MULTIPLY(weights, inputs, results.all);
  UNROLLED (e, LANE_RESULTS) sums[e % LANE_ROWS * ITEM_COLUMNS + e / LANE_ROWS] = results.each[e];
}

INLINE void multiply(Tile tile, Dense layer, Value operand, uint first, int steps, const Weights* weights,
                     real sums[MOST_STRIPS][ITEM_SUMS]) {
  UNROLLED_UP_TO (step, steps, AHEAD) {
    if (!has_step(layer, first + step)) continue;
    local const uint4* inputs =
        tile.memory +
        ((operand.place + (first + step) * (STEP_DEPTH / PACKET)) * PITCH + tap_shift(layer, first + step));
    UNROLLED (block, TILE_ROWS / BLOCK_ROWS)
      UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS)
        UNROLLED (i, STRIP_BLOCKS)
          add_block(sums[strip] + block * LANE_ROWS * ITEM_COLUMNS + i * LANE_COLUMNS,
                    weights->steps[step][strip].blocks[i], inputs + block * BLOCK_ROWS);
  }
}
)lamina"},

{"matrix/nvidia.cl", R"lamina(// What NVIDIA's forms of the matrix interface share. The weights are the instructions' left operand, so a
// warp has 16 columns of the result. Lane 4g + t has columns 2g and 2g + 1, in rows 2t and 2t + 1 of every
// eight. Weights are [block of 16 columns][step][lane]: see parameters/fragments.hpp.
#pragma once

#include "fused/tile.cl"
#include "nvidia/blocks.cl"

PARAMETER(TEAM_WARPS);

#define TEAM_DISTANCE (32 * TEAM_WARPS)
#define TEAMS (GROUP / TEAM_DISTANCE)
#define STRIP_COLUMNS (16 * TEAM_WARPS)
#define ITEM_COLUMNS 2
#define ITEM_ROWS (TILE_ROWS / 4)

typedef uint4 Step;

#include "matrix/interface.cl"

INLINE uint item_column(void) { return WARP % TEAM_WARPS * 16 + LANE / 4 * 2; }
INLINE uint item_row(void) { return LANE % 4 * 2; }
INLINE int row_offset(int r) { return r / 2 * 8 + r % 2; }
INLINE real4 sums_of_row(const real* sums, int r) {
  return (real4)(sums[r / 2 * 4 + r % 2], sums[r / 2 * 4 + r % 2 + 2], 0, 0);
}

// The compiler would put off a plain load until its value is needed.
INLINE Step fetch_step(Dense layer, uint strip, uint step) {
  const uint block = min(strip * TEAM_WARPS + WARP % TEAM_WARPS, (uint)BLOCKS(layer.columns) - 1);
  global const uint4* from =
      (global const uint4*)layer.weights + (block * BLOCKS(layer.depth) * BLOCK_SIZE + LANE);
  uint a, b, c, d;
  asm volatile("ld.global.v4.b32 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "l"(from + step * 32));
  return (Step)(a, b, c, d);
}

// A step is two packets deep.
INLINE local const uint4* step_at(Tile tile, Dense layer, int place, uint step) {
  return tile.memory + (place + 2 * step) * PITCH + tap_shift(layer, step);
}

INLINE real4 rests_of(real4 values) {
#if SPLIT
  return as_float4(split_rests(as_uint4(values), false));
#else
  return 0;
#endif
}

INLINE uint two_halves(float2 values) { return pack_halves(values.x, values.y); }
)lamina"},

{"matrix/nvidia_mma.cl", R"lamina(// The matrix interface on NVIDIA's tensor cores, a warp to a team.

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
)lamina"},

{"matrix/nvidia_turing.cl", R"lamina(// NVIDIA's tensor cores in half, with `mma.sync` and no other instruction of NVIDIA's own. Of every eight k,
// lane 4g + t has 2t and 2t + 1: of row g of the inputs, and of columns 2g and 2g + 1 of the weights.

#define LANES 32
#define BLOCK_ROWS 8
#define BLOCK_COLUMNS 16
#define LANE_COLUMNS 2

typedef uint4 Left;
typedef uint2 Right;
typedef float4 Results;

#include "matrix/instruction.cl"

INLINE Left left_of(uint lane, global const storage* block) {
  global const uint2* own = (global const uint2*)block + lane % 4 * 8 + lane / 4;
  return (Left)(own[0], own[32]);
}

INLINE Right right_of(uint lane, local const uint4* block, int pitch) {
  return (Right)(((local const uint*)block)[lane], ((local const uint*)(block + pitch))[lane]);
}

INLINE uint lane_row(uint lane) { return lane % 4 * 2; }
INLINE uint lane_column(uint lane) { return lane / 4 * 2; }

#if !EMULATED
// Turing has m16n8k16 only as its two halves.
INLINE Results instruction(Left left, Right right, Results sums) {
  float a = sums.x, b = sums.y, c = sums.z, d = sums.w;
  UNROLLED (i, 2) {
    const uint2 weights = i == 0 ? left.lo : left.hi;
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
        : "r"(weights.x), "r"(weights.y), "r"(i == 0 ? right.x : right.y));
  }
  return (Results)(a, b, c, d);
}
#endif
)lamina"},

{"matrix/nvidia_wgmma.cl", R"lamina(// The matrix interface on Hopper's tensor cores, a warp group to a team. While one team waits for its
// products, another starts its own.

#define TEAM_WARPS 4
#include "matrix/nvidia.cl"
#include "nvidia/warp_group.cl"

INLINE ulong step_descriptor(Tile tile, Dense layer, int place, uint step) {
  return descriptor(tile.memory, 16 * PITCH, 128, 0) + (place + 2 * step) * PITCH + tap_shift(layer, step);
}

INLINE void multiply(Tile tile, Dense layer, Value operand, uint first, int steps, const Weights* weights,
                     real sums[MOST_STRIPS][ITEM_SUMS]) {
  const int blocks = TILE_ROWS / 16;
#if SPLIT
  UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) {
    // Split sums start from zero, and take the small terms first: see add_eight_columns in blocks.cl.
    float part[ITEM_SUMS];
    uint4 rests[AHEAD];
    UNROLLED_UP_TO (step, steps, AHEAD) rests[step] = pinned(split_rests(weights->steps[step][strip], true));
    begin_products();
    UNROLLED_UP_TO (step, steps, AHEAD)
      wgmma_rest(blocks, part, rests[step], step_descriptor(tile, layer, operand.rest, first + step),
                 step > 0);
    UNROLLED_UP_TO (step, steps, AHEAD)
      wgmma(blocks, part, weights->steps[step][strip],
            step_descriptor(tile, layer, operand.place, first + step), true);
    end_products();
    AWAIT_PRODUCTS(0);
    pin_sums(part, blocks);
    UNROLLED (i, ITEM_SUMS) sums[strip][i] += part[i];
  }
#else
  UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) pin_sums(sums[strip], blocks);
  begin_products();
  UNROLLED_UP_TO (step, steps, AHEAD)
    UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS)
      wgmma(blocks, sums[strip], weights->steps[step][strip],
            step_descriptor(tile, layer, operand.place, first + step), true);
  end_products();
  AWAIT_PRODUCTS(0);
  UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) pin_sums(sums[strip], blocks);
#endif
}

INLINE void publish_operands(void) { publish_to_products(); }
)lamina"},

{"matrix/plain_operands.cl", R"lamina(// The part of the matrix interface that is the same wherever operands are plain numbers in local memory.
#pragma once

#include "matrix/interface.cl"

INLINE void publish_operands(void) {}
INLINE real4 rests_of(real4 values) { return 0; }

INLINE uint two_halves(float2 values) {
  ushort2 bits;
  vstore_half2(values, 0, (half*)&bits);
  return as_uint(bits);
}
)lamina"},

{"matrix/portable.cl", R"lamina(// The matrix interface in plain multiply-adds. A team is the work-items that share a strip of four columns;
// neighbouring work-items are of different teams, so their loads of weights coalesce. Weights are
// [k][column], padded to fours both ways.

#include "fused/tile.cl"

#define TEAMS (GROUP / (TILE_ROWS / ITEM_ROWS))
#define TEAM_DISTANCE 1
#define STRIP_COLUMNS 4
#define ITEM_COLUMNS 4

typedef struct {
  real4 lines[4];
} Step;

#include "matrix/plain_operands.cl"

INLINE uint item_column(void) { return 0; }
INLINE uint item_row(void) { return ITEM / TEAMS; }
INLINE int row_offset(int r) { return r * (TILE_ROWS / ITEM_ROWS); }
INLINE real4 sums_of_row(const real* sums, int r) {
  return (real4)(sums[4 * r], sums[4 * r + 1], sums[4 * r + 2], sums[4 * r + 3]);
}

INLINE Step fetch_step(Dense layer, uint strip, uint step) {
  const uint strips = DIVIDE_UP(layer.columns, 4);
  Step weights;
  UNROLLED (k, 4)
    weights.lines[k] = load_aligned(layer.weights + ((step * 4 + k) * strips + min(strip, strips - 1)) * 4);
  return weights;
}

INLINE void multiply(Tile tile, Dense layer, Value operand, uint first, int steps, const Weights* weights,
                     real sums[MOST_STRIPS][ITEM_SUMS]) {
  const uint start = (operand.place + first * (4 / PACKET)) * PITCH + item_row();
  UNROLLED_UP_TO (step, steps, AHEAD) {
    if (!has_step(layer, first + step)) continue;
    // The steps of a plain layer are a constant apart.
    const int plain_packets = layer.tap_steps == 0 ? step * (4 / PACKET) : 0;
    const Tile own = from_row(
        tile, start + (step * (4 / PACKET) - plain_packets) * PITCH + tap_shift(layer, first + step));
    UNROLLED (r, ITEM_ROWS) {
      const real4 inputs = kept_four(own, plain_packets, row_offset(r), 0);
      UNROLLED (k, 4)
        UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS)
          UNROLLED (c, 4)
            sums[strip][4 * r + c] += lane_of(inputs, k) * lane_of(weights->steps[step][strip].lines[k], c);
    }
  }
}
)lamina"},

{"matrix/scan.cl", R"lamina(// A whole recurrence on the matrix interface. The host includes common/cell.cl and a unit first.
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
)lamina"},

{"matrix/tiled.cl", R"lamina(// A layer of any size on the matrix interface. The host includes a unit first.
//
// A work-group computes a tile of the result, and each team some strips of it. The inputs pass through local
// memory in slabs, of which the next is fetched while this one is multiplied. Weights are padded to whole
// slabs.

#include "matrix/interface.cl"
#include "portable/product.cl"

#define SLAB_PACKETS (PACKETS / 2)
#define SLAB_DEPTH (SLAB_PACKETS * PACKET)
#define SLAB_STEPS (SLAB_DEPTH / STEP_DEPTH)
#define SLAB_SIZE (TILE_ROWS * SLAB_PACKETS)
#define FETCHES DIVIDE_UP(SLAB_SIZE, GROUP)
#define TILE_STRIPS (TEAMS * MOST_STRIPS)
#define IN_PACKETS ((X_STRIDE | X_STEP | X_GROUP_STEP | DEPTH) % PACKET == 0)

// With zeros from DEPTH on.
INLINE uint4 packet_at(global const storage* row, uint k) {
  if (IN_PACKETS) return DEPTH % SLAB_DEPTH == 0 || k < DEPTH ? *(global const uint4*)(row + k) : (uint4)(0);
  const float4 low = load_four(row, k, DEPTH, X_ALIGNED);
  if (PACKET == 4) return as_uint4(low);
  const float4 high = load_four(row, k + 4, DEPTH, X_ALIGNED);
  return (uint4)(two_halves(low.lo), two_halves(low.hi), two_halves(high.lo), two_halves(high.hi));
}

INLINE void fetch_slab(Tile tile, global const storage* x, uint slab, uint4* packets) {
  UNROLLED (i, FETCHES) {
    const uint packet = (i * GROUP + ITEM) % SLAB_SIZE;
    packets[i] = packet_at(x + input_start(batch_row(tile, packet / SLAB_PACKETS)),
                           slab * SLAB_DEPTH + packet % SLAB_PACKETS * PACKET);
  }
}

INLINE void stash_slab(Tile tile, Value slab, const uint4* packets) {
  UNROLLED (i, FETCHES) {
    const uint packet = i * GROUP + ITEM;
    if (SLAB_SIZE % GROUP == 0 || packet < SLAB_SIZE)
      tile.memory[(slab.place + packet % SLAB_PACKETS) * PITCH + packet / SLAB_PACKETS] = packets[i];
  }
}

INLINE void fetch_weights(Weights* weights, Dense layer, uint first_strip, uint first_step) {
  UNROLLED (step, AHEAD)
    UNROLLED (strip, MOST_STRIPS)
      weights->steps[step][strip] = fetch_step(layer, first_strip + strip, first_step + step);
}

// Where `r` stays a variable, using it as an index would move all the sums to memory.
INLINE real4 select_row(const real* sums, int r) {
#ifdef LONG_LOOPS_STAY
  real4 selected = 0;
  UNROLLED (each, ITEM_ROWS) {
    const real4 row = sums_of_row(sums, each);
    selected = each == r ? row : selected;
  }
  return selected;
#else
  return sums_of_row(sums, r);
#endif
}

INLINE void deliver_run(global storage* y, Share share, uint row, uint column, real4 sums,
                        EPILOGUE_PARAMETERS) {
  if (RUN_COLUMNS == 4) deliver_four(y, share, row, column, sums, EPILOGUE_ARGUMENTS);
  UNROLLED (i, RUN_COLUMNS % 4) {
    if (column + i < COLUMNS) deliver(y, share, row, column + i, lane_of(sums, i), EPILOGUE_ARGUMENTS);
  }
}

KERNEL(GROUP) matrix_tiled(PRODUCT_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE];
  const uint slabs = DIVIDE_UP(DEPTH, SLAB_DEPTH);
  const Share share = own_share(DIVIDE_UP(COLUMNS, TILE_STRIPS * STRIP_COLUMNS));
  const Tile tile = {.memory = memory, .first_row = share.row_tile * TILE_ROWS, .rows = rows * POSITIONS};
  const Dense layer = {.weights = w + (size_t)share.group * W_GROUP_STEP,
                       .depth = slabs * SLAB_DEPTH,
                       .columns = COLUMNS,
                       .strips = MOST_STRIPS,
                       .split_k = 1};
  const uint first_strip = share.column_tile * TILE_STRIPS + TEAM * MOST_STRIPS;
  x += x_offset + share.group * X_GROUP_STEP;

  real sums[MOST_STRIPS][ITEM_SUMS];
  UNROLLED (strip, MOST_STRIPS)
    UNROLLED (i, ITEM_SUMS) sums[strip][i] = 0;
  uint4 packets[FETCHES];
  Weights next;
  fetch_slab(tile, x, 0, packets);
  fetch_weights(&next, layer, first_strip, 0);
#pragma unroll 1
  for (uint slab = 0; slab < slabs; ++slab) {
    const Value operand = {.width = SLAB_DEPTH, .place = slab % 2 * SLAB_PACKETS, .rest = NOWHERE};
    stash_slab(tile, operand, packets);
    publish_operands();
    barrier(CLK_LOCAL_MEM_FENCE);
    fetch_slab(tile, x, min(slab + 1, slabs - 1), packets);
#pragma unroll 1
    for (uint step = 0; step < SLAB_STEPS; step += AHEAD) {
      const Weights current = next;
      fetch_weights(&next, layer, first_strip,
                    min(slab * SLAB_STEPS + step + AHEAD, slabs * SLAB_STEPS - AHEAD));
      multiply(tile, layer, operand, step, AHEAD, &current, sums);
    }
  }

  UNROLLED (r, ITEM_ROWS) {
    const uint row = tile.first_row + item_row() + row_offset(r);
    if (row >= tile.rows) continue;
    UNROLLED (strip, MOST_STRIPS)
      UNROLLED (run, ITEM_RUNS)
        deliver_run(y + y_offset, share, row, (first_strip + strip) * STRIP_COLUMNS + item_column() + 4 * run,
                    select_row(sums[strip] + 4 * run, r), EPILOGUE_ARGUMENTS);
  }
}
)lamina"},

{"nvidia/async_copies.cl", R"lamina(// Requests of asynchronous copies to local memory.
#pragma once

#include "common/prelude.cl"

// The copies since the last call are one request, even if there are none.
INLINE void end_request(void) { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until this work-item's copies have arrived, but for the `later` newest requests.
#define AWAIT_SLAB(later) asm volatile("cp.async.wait_group %0;" ::"n"(later) : "memory")
)lamina"},

{"nvidia/blocks.cl", R"lamina(// Products on NVIDIA's tensor cores (compute capability 8.0 and later), in blocks of 16 × 16 that a warp
// holds in its registers. Half and, with TF32 set, float go in as they are; otherwise a float is split in
// two, to keep its accuracy.
//
// Lane 4g + t has rows g and g + 8 of a block of inputs or sums. Weights are packed
// (parameters/fragments.hpp) so that its sums are columns 4t to 4t + 3, and, in "lane order", so
// that its inputs are too: one layer's results are then the next one's inputs, with no exchange between
// lanes.
#pragma once

#include "nvidia/warps.cl"

PARAMETER(TF32);         // Whether floats are rounded to TF32, rather than split.
PARAMETER(WARP_GROUPS);  // Whether the products are Hopper's, by warp groups.

#define STEPS (STORAGE_BITS / 16)  // Instructions along the depth of a block.
#define SPLIT (STORAGE_BITS == 32 && !TF32)
#define BLOCKS(extent) DIVIDE_UP(extent, 16)
#define BLOCK_SIZE (32 * STEPS)  // In uint4: [step][lane].

#define LANE_ROW (LANE / 4)
#define LANE_COLUMN (LANE % 4 * 4)

typedef struct {
  uint4 steps[STEPS];
} Block;

// A block as the tensor cores take it. `rest` is only for the split product.
typedef struct {
  uint4 steps[STEPS];
  uint4 rest[STEPS];
} Factor;

typedef struct {
  float4 rows[2];
} Sums;

INLINE Sums zero_sums(void) { return (Sums){{(float4)(0), (float4)(0)}}; }

// x·w is high(x)·high(w) + low(x)·w + x·low(w), where high is what the tensor cores read of a float: 11 bits.
// The last two terms are 2^-10 of the first, so bfloat16 does for them, and one instruction adds both: x is
// the pair (low, whole), and w the pair (whole, low). The pair stays finite, so that an infinite x gives
// infinity and not NaN.
INLINE uint split_rest(uint bits, bool is_weight) {
  const float whole = as_float(bits);
  const float low = fmax(whole - as_float(bits & 0xffffe000u), -0x1p118f);
  uint pair;
  asm("cvt.rn.satfinite.bf16x2.f32 %0, %1, %2;"
      : "=r"(pair)
      : "f"(is_weight ? low : whole), "f"(is_weight ? whole : low));
  return pair;
}

INLINE uint4 split_rests(uint4 bits, bool is_weight) {
  return (uint4)(split_rest(bits.x, is_weight), split_rest(bits.y, is_weight), split_rest(bits.z, is_weight),
                 split_rest(bits.w, is_weight));
}

INLINE uint round_to_tf32(uint bits) {
#if WARP_GROUPS
  // Hopper has this one in hardware; the other takes three instructions.
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(as_float(bits)));
#else
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(as_float(bits)));
#endif
  return bits;
}

INLINE Factor factor_of(Block block, bool is_weight) {
  Factor factor;
  UNROLLED (s, STEPS) {
    const uint4 bits = block.steps[s];
    factor.steps[s] = bits;
#if SPLIT
    factor.rest[s] = split_rests(bits, is_weight);
#elif TF32
    // The host has rounded the weights.
    if (!is_weight)
      factor.steps[s] =
          (uint4)(round_to_tf32(bits.x), round_to_tf32(bits.y), round_to_tf32(bits.z), round_to_tf32(bits.w));
#endif
  }
  return factor;
}

// Adds 16 rows × 8 columns to `sums`, which is (row g: two columns, row g + 8: the same two).
#define MMA(shape, type, sums, x, w)                               \
  asm("mma.sync.aligned." shape ".row.col.f32." type "." type      \
      ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) \
      : "r"(x.s0), "r"(x.s1), "r"(x.s2), "r"(x.s3), "r"(w.s0), "r"(w.s1))

INLINE float4 add_eight_columns(float4 before, Factor x, Factor w, bool second) {
  // Tensor cores round their sums toward zero, which over a long sum is a bias that float would not have. So
  // a split block starts from zero, and an ordinary addition takes it from there.
  const float4 start = SPLIT ? (float4)(0) : before;
  float sums[4] = {start.x, start.y, start.z, start.w};
#if SPLIT
  UNROLLED (s, STEPS) MMA("m16n8k16", "bf16", sums, x.rest[s], (second ? w.rest[s].hi : w.rest[s].lo));
#endif
#if STORAGE_BITS == 16
  MMA("m16n8k16", "f16", sums, x.steps[0], (second ? w.steps[0].hi : w.steps[0].lo));
#else
  UNROLLED (s, STEPS) MMA("m16n8k8", "tf32", sums, x.steps[s], (second ? w.steps[s].hi : w.steps[s].lo));
#endif
  const float4 after = (float4)(sums[0], sums[1], sums[2], sums[3]);
  return SPLIT ? before + after : after;
}

INLINE void add_product(Sums* sums, Factor x, Factor w) {
  const float4 first = add_eight_columns((float4)(sums->rows[0].lo, sums->rows[1].lo), x, w, false);
  const float4 second = add_eight_columns((float4)(sums->rows[0].hi, sums->rows[1].hi), x, w, true);
  sums->rows[0] = (float4)(first.lo, second.lo);
  sums->rows[1] = (float4)(first.hi, second.hi);
}

INLINE uint pack_halves(float low, float high) {
  uint bits;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  return bits;
}

// Four squares of 8 rows × 16 bytes. Lane 8i + r has the address of row r of square i.
INLINE uint4 load_matrices(local const uint4* row) {
  uint a, b, c, d;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "r"(LOCAL_ADDRESS(row)));
  return (uint4)(a, b, c, d);
}

// A block in the order of its registers, from any address space.
#if STEPS == 1
#define READ_BLOCK(from) ((Block){{(from)[LANE]}})
#else
#define READ_BLOCK(from) ((Block){{(from)[LANE], (from)[32 + LANE]}})
#endif
)lamina"},

{"nvidia/chain.cl", R"lamina(// A chain: dense layers of which each is the only reader of the one before.
#pragma once

#include "common/epilogue.cl"
#include "common/input_rows.cl"

PARAMETER(LAYERS);
PARAMETER(DEPTH);        // Of the first layer.
PARAMETER(COLUMNS);      // Of the last layer.
PARAMETER(Y_STRIDE);     // Elements from one row of y to the next.
PARAMETER(ALL_WEIGHTS);  // In uint4.
#ifndef FOR_EACH_LAYER
#error "FOR_EACH_LAYER(LAYER), which calls LAYER(layer, depth, columns, first weight) for each, is needed"
#endif
)lamina"},

{"nvidia/chain_parameters.cl", R"lamina(// The parameters of a kernel that runs a chain. Weights are counted in uint4 from WEIGHTS.
#pragma once

#include "nvidia/chain.cl"

PARAMETER(WEIGHTS_APART);  // Whether they have a buffer of their own, or follow the constants in theirs.
PARAMETER(FIRST_WEIGHT);   // In the second case, as an index of `reals`.

#define INPUT_PARAMETERS uint rows, global const storage *restrict x, ulong x_offset
#define RESULT_PARAMETERS global storage *restrict y, ulong y_offset, EPILOGUE_PARAMETERS
#if WEIGHTS_APART
#define CHAIN_PARAMETERS INPUT_PARAMETERS, global const uint4 *restrict own_weights, RESULT_PARAMETERS
#define WEIGHTS own_weights
#else
#define CHAIN_PARAMETERS INPUT_PARAMETERS, RESULT_PARAMETERS
#define WEIGHTS ((global const uint4*)(reals + FIRST_WEIGHT))
#endif
)lamina"},

{"nvidia/gemv_chain.cl", R"lamina(// One row of large layers, whose cost is reading the weights once. A work-group asks for its first weights
// before it waits for the layer before (see handover.cl), so memory stays busy where a launch for each layer
// would let it drain.
//
// In a sweep along the depth, each work-item takes a packet of 16 bytes. w is
// [column][k], in rows of whole cache lines.
//
// A layer has thousands of tiles, too many to look at one by one, so they are counted. `counters` starts as
// zeros, with a cache line for the tickets, and then one for each layer's finished tiles. None is ever
// cleared, which would keep every work-group a while longer: a ticket gives the task, and also the launch.

#include "nvidia/handover.cl"
#include "nvidia/marks.cl"
#include "nvidia/warps.cl"

PARAMETER(UNROLL);  // Sweeps in a chunk.
PARAMETER(GROUPS);  // Work-groups in a launch.
PARAMETER(KEPT);    // The thousandths of the weights that may stay in the cache.

#define WARPS (GROUP / 32)
#define ITEM ((int)get_local_id(0))
#define PACKET (128 / STORAGE_BITS)
#define SWEEP (GROUP * PACKET)
#define CHUNK (UNROLL * SWEEP)
#define FINISHED_TILES(layer) (counters + 16 * ((layer) + 1))

// `lines` has a chunk for each of the tile's columns, then one of the inputs. It points at a work-item's own
// first packet. Each reads only the packets that it copied, and so needs no barrier.
#define LINE (UNROLL * GROUP)

// `length` is that of a whole chunk, or of what is left after the last one, and is known when compiling. What
// lies past it is filled with zeros and not read. A `passing` line is the first to leave the shared cache.
INLINE void request_line(local uint4* to, global const storage* from, int length, bool passing) {
  ulong evict_first;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(evict_first));
  UNROLLED (sweep, DIVIDE_UP(length, SWEEP)) {
    const int k = sweep * SWEEP + ITEM * PACKET;
    const int bytes = (sweep + 1) * SWEEP <= length ? 16 : clamp(length - k, 0, PACKET) * STORAGE_BITS / 8;
    const uint place = LOCAL_ADDRESS(to + sweep * GROUP);
    global const storage* packet = bytes > 0 ? from + k : from;
    if (passing) {
      asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2, %3;" ::"r"(place),
                   "l"(packet), "r"(bytes), "l"(evict_first)
                   : "memory");
    } else {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(place), "l"(packet), "r"(bytes)
                   : "memory");
    }
  }
}

// The first KEPT thousandths of each layer's weights may stay in the cache until the next row. Without that
// choice, weights that are larger than the cache would all be gone by then.
INLINE void request_weights(local uint4* lines, global const uint4* w, int depth, uint columns, uint tile,
                            int first_k, int length) {
  UNROLLED (c, TILE_WIDTH) {
    const uint column =
        columns % TILE_WIDTH == 0 ? tile * TILE_WIDTH + c : min(tile * TILE_WIDTH + c, columns - 1);
    global const uint4* from = w + column * ROUND_UP(DIVIDE_UP(depth, PACKET), 8);
    request_line(lines + c * LINE, (global const storage*)from + first_k, length,
                 tile >= (uint)((ulong)TILES(columns) * KEPT / 1000));
  }
}

INLINE void await_lines(void) { asm volatile("cp.async.wait_all;" ::: "memory"); }

// The weights have been requested.
INLINE void add_chunk(float* sums, local uint4* lines, global const storage* from, int length) {
  request_line(lines + TILE_WIDTH * LINE, from, length, false);
  await_lines();
  UNROLLED (sweep, DIVIDE_UP(length, SWEEP)) {
    const uint4 inputs = lines[TILE_WIDTH * LINE + sweep * GROUP];
    UNROLLED (c, TILE_WIDTH) {
      const uint4 weights = lines[c * LINE + sweep * GROUP];
      UNROLLED (i, PACKET) sums[c] += LOAD((const storage*)&inputs + i) * LOAD((const storage*)&weights + i);
    }
  }
}

// The first chunk's weights have been requested.
INLINE void run_tile(int layer, int depth, int columns, global const uint4* w, uint tile, local uint4* lines,
                     global const storage* from, global storage* to, local float* shares,
                     EPILOGUE_PARAMETERS) {
  float sums[TILE_WIDTH] = {0};
  add_chunk(sums, lines, from, min(depth, CHUNK));
#pragma unroll 1
  for (int k = CHUNK; k + CHUNK <= depth; k += CHUNK) {
    request_weights(lines, w, depth, columns, tile, k, CHUNK);
    add_chunk(sums, lines, from + k, CHUNK);
  }
  if (depth > CHUNK && depth % CHUNK != 0) {
    request_weights(lines, w, depth, columns, tile, depth / CHUNK * CHUNK, depth % CHUNK);
    add_chunk(sums, lines, from + depth / CHUNK * CHUNK, depth % CHUNK);
  }
  UNROLLED (c, TILE_WIDTH) {
    const float share = warp_sum(sums[c]);
    if (LANE == 0) shares[c * WARPS + WARP] = share;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint column = tile * TILE_WIDTH + ITEM;
  if (ITEM < TILE_WIDTH && column < columns) {
    float sum = 0;
    UNROLLED (warp, WARPS) sum += shares[ITEM * WARPS + warp];
    STORE(to + column, EPILOGUE(layer, sum, 0, column));
  }
}

INLINE ulong draw_ticket(global ulong* counters) {
  ulong ticket;
  asm volatile("atom.global.add.u64 %0, [%1], 1;" : "=l"(ticket) : "l"(counters) : "memory");
  return ticket;
}

KERNEL(GROUP) gemv_chain(HANDOVER_PARAMETERS, global ulong* counters) {
  local uint4 packets[(TILE_WIDTH + 1) * LINE] __attribute__((aligned(128)));
  local float shares[TILE_WIDTH * WARPS];
  local ulong ticket;
  local bool is_late;
  local uint4* lines = packets + ITEM;
  if (ITEM == 0) ticket = draw_ticket(counters);
  barrier(CLK_LOCAL_MEM_FENCE);
  const Task task = task_of(ticket % GROUPS, 1);
#define REQUEST_OWN(index, depth, columns, first) \
  if (index == task.layer)                        \
    request_weights(lines, WEIGHTS + first, depth, columns, task.column_tile, 0, min(depth, CHUNK));
  FOR_EACH_LAYER(REQUEST_OWN)
  if (ITEM == 0) {
    const ulong launches = ticket / GROUPS + 1;
    is_late =
        task.layer > 0 && !wait_for_mark(FINISHED_TILES(task.layer - 1), launches * task.tiles_before, true);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

#define RUN_TILE(layer, depth, columns, w, tile, from, to)                            \
  if (is_late) request_weights(lines, w, depth, columns, tile, 0, min(depth, CHUNK)); \
  run_tile(layer, depth, columns, w, tile, lines, from, to, shares, EPILOGUE_ARGUMENTS)
  if (is_late) {
    await_lines();
    RUN_LAYERS(RUN_EARLIER_TILES)
  }
  RUN_LAYERS(RUN_OWN_TILE)
  if (task.layer + 1 < LAYERS) count_in_mark(FINISHED_TILES(task.layer));
}
)lamina"},

{"nvidia/handover.cl", R"lamina(// Several layers in one launch. A work-group computes one tile of one layer, once the layer before is
// finished for its rows. Tasks are numbered layer by layer, so one waits only for earlier ones. If its
// patience runs out, the work-group computes the earlier layers itself. Layers hand over their results
// through `between`.
#pragma once

#include "nvidia/chain_parameters.cl"

PARAMETER(TILE_WIDTH);      // Columns for each work-group.
PARAMETER(BETWEEN_STRIDE);  // Elements from one row of `between` to the next.
PARAMETER(BETWEEN_STEP);    // Each layer's results there are padded to a multiple of this.

#define HANDOVER_PARAMETERS CHAIN_PARAMETERS, global storage *between, ulong between_offset
#define TILES(columns) DIVIDE_UP(columns, TILE_WIDTH)

typedef struct {
  int layer;
  uint row_tile;
  uint column_tile;
  uint tiles_before;   // In the layer before, for the same rows.
  uint earlier_tiles;  // In all earlier layers, for the same rows.
} Task;

INLINE Task task_of(uint number, uint row_tiles) {
  Task task = {0};
  uint earlier = 0;
#define LOOK_IN_LAYER(index, depth, columns, first)                                            \
  if (number >= earlier * row_tiles) {                                                         \
    const uint tile = number - earlier * row_tiles;                                            \
    task = (Task){index, tile / TILES(columns), tile % TILES(columns), TILES(depth), earlier}; \
  }                                                                                            \
  earlier += TILES(columns);
  FOR_EACH_LAYER(LOOK_IN_LAYER)
  return task;
}

// These two are for FOR_EACH_LAYER, and call the kernel's RUN_TILE(layer, depth, columns, weights, tile,
// from, to). `from` starts as the kernel's input, and `to` as `between`.
#define NEXT_LAYER(columns) \
  from = to;                \
  to += ROUND_UP(columns, BETWEEN_STEP);

#define RUN_EARLIER_TILES(index, depth, columns, first)                      \
  if (index + 1 < LAYERS && index < task.layer) {                            \
    _Pragma("unroll 1") for (uint tile = 0; tile < TILES(columns); ++tile) { \
      RUN_TILE(index, depth, columns, WEIGHTS + first, tile, from, to);      \
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                   \
    }                                                                        \
  }                                                                          \
  NEXT_LAYER(columns)

#define RUN_OWN_TILE(index, depth, columns, first)                           \
  if (index == task.layer) {                                                 \
    RUN_TILE(index, depth, columns, WEIGHTS + first, task.column_tile, from, \
             (index + 1 == LAYERS ? y + y_offset : to));                     \
  }                                                                          \
  NEXT_LAYER(columns)

// Calls one of the two for each layer. They are apart because a loop would slow the usual case down.
#define RUN_LAYERS(RUN)                            \
  {                                                \
    global const storage* from = x + x_offset;     \
    global storage* to = between + between_offset; \
    FOR_EACH_LAYER(RUN)                            \
  }
)lamina"},

{"nvidia/lane_order.cl", R"lamina(// Between rows in memory and blocks in lane order: see blocks.cl. Weights in lane order are
// [block of columns][block of depth].
#pragma once

#include "nvidia/blocks.cl"
#include "nvidia/chain.cl"

// Four columns of one row, as they are stored.
#if STORAGE_BITS == 16
typedef uint2 Four;

INLINE Four four_of(float4 values) {
  return (Four)(pack_halves(values.x, values.y), pack_halves(values.z, values.w));
}

INLINE Four four_of_elements(Element a, Element b, Element c, Element d) {
  uint low, high;
  asm("mov.b32 %0, {%1,%2};" : "=r"(low) : "h"(a), "h"(b));
  asm("mov.b32 %0, {%1,%2};" : "=r"(high) : "h"(c), "h"(d));
  return (Four)(low, high);
}

INLINE Block block_of(Four upper, Four lower) {
  return (Block){{(uint4)(upper.x, lower.x, upper.y, lower.y)}};
}
#else
typedef uint4 Four;

INLINE Four four_of(float4 values) { return as_uint4(values); }
INLINE Four four_of_elements(Element a, Element b, Element c, Element d) { return (Four)(a, b, c, d); }

INLINE Block block_of(Four upper, Four lower) {
  return (Block){{(uint4)(upper.x, lower.x, upper.y, lower.y), (uint4)(upper.z, lower.z, upper.w, lower.w)}};
}
#endif

// The lane's first (0) or second (1) row of the block at `first_row`. Past the end it repeats the last row.
INLINE uint lane_row(uint first_row, int which, uint rows) {
  return min(first_row + LANE_ROW + 8 * which, rows - 1);
}

// A block of the kernel's input on its way from memory. Nothing waits for it until `arrived`.
#define WHOLE_FOURS (ROWS_ALIGNED(4) && DEPTH % 4 == 0)
#define WHOLE_PAIRS (STORAGE_BITS == 16 && ROWS_ALIGNED(2) && DEPTH % 2 == 0)
typedef struct {
  Four fours[2];
  Element elements[2][4];
} Request;

// The compiler would put off a plain read-only load until its value is needed.
INLINE Four load_four_bits(global const Element* from) {
#if STORAGE_BITS == 16
  uint a, b;
  asm volatile("ld.global.v2.b32 {%0,%1}, [%2];" : "=r"(a), "=r"(b) : "l"(from) : "memory");
  return (Four)(a, b);
#else
  uint a, b, c, d;
  asm volatile("ld.global.v4.b32 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "l"(from)
               : "memory");
  return (Four)(a, b, c, d);
#endif
}

INLINE uint load_word(global const Element* from) {
  uint word;
  asm volatile("ld.global.b32 %0, [%1];" : "=r"(word) : "l"(from) : "memory");
  return word;
}

// `block` counts along the depth. Columns past the end are zero.
INLINE Request request_input(global const storage* x, uint first_row, uint block, uint rows) {
  const uint column = block * 16 + LANE_COLUMN;
  const bool inside = block * 16 + 16 <= DEPTH;
  Request request = {0};
  UNROLLED (i, 2) {
    global const Element* from = (global const Element*)x + row_start(lane_row(first_row, i, rows)) + column;
#if WHOLE_FOURS
    if (DEPTH % 16 == 0 || inside || column < DEPTH) request.fours[i] = load_four_bits(from);
#elif WHOLE_PAIRS
    if (inside || column < DEPTH) request.fours[i].x = load_word(from);
    if (inside || column + 2 < DEPTH) request.fours[i].y = load_word(from + 2);
#else
    UNROLLED (e, 4) request.elements[i][e] = inside || column + e < DEPTH ? from[e] : 0;
#endif
  }
  return request;
}

INLINE Block arrived(Request request) {
#if !WHOLE_FOURS && !WHOLE_PAIRS
  UNROLLED (i, 2) {
    const Element* each = request.elements[i];
    request.fours[i] = four_of_elements(each[0], each[1], each[2], each[3]);
  }
#endif
  return block_of(request.fours[0], request.fours[1]);
}

INLINE Block load_input(global const storage* x, uint first_row, uint block, uint rows) {
  return arrived(request_input(x, first_row, block, rows));
}

// A layer's results for the lane's four columns of `block`. Past the end they repeat the last column: a
// branch would hold back the loads after it.
INLINE float4 epilogue_values(int layer, float4 sums, uint row, uint block, uint columns,
                              EPILOGUE_PARAMETERS) {
  const uint column = min(block * 16 + LANE_COLUMN, (columns - 1) / 4 * 4);
  float values[4];
  UNROLLED (i, 4) {
    values[i] =
        EPILOGUE(layer, lane_of(sums, i), row, columns % 4 == 0 ? column + i : min(column + i, columns - 1));
  }
  return (float4)(values[0], values[1], values[2], values[3]);
}

INLINE Four epilogue_row(int layer, float4 sums, uint row, uint block, uint columns, EPILOGUE_PARAMETERS) {
  return four_of(epilogue_values(layer, sums, row, block, columns, EPILOGUE_ARGUMENTS));
}

// The lane's four columns of `block`, with zeros from `columns` on.
INLINE Four zero_padded(Four four, uint block, uint columns) {
  if (columns % 16 == 0 || block < columns / 16) return four;
  const uint4 kept = as_uint4(block * 16 + LANE_COLUMN + (uint4)(0, 1, 2, 3) < columns);
#if STORAGE_BITS == 16
  return four & (kept.even >> 16 | kept.odd << 16);
#else
  return four & kept;
#endif
}

// The next layer's input.
INLINE Block epilogue_block(int layer, Sums sums, uint first_row, uint block, uint columns, uint rows,
                            EPILOGUE_PARAMETERS) {
  Four fours[2];
  UNROLLED (i, 2) {
    const uint row = lane_row(first_row, i, rows);
    fours[i] = zero_padded(epilogue_row(layer, sums.rows[i], row, block, columns, EPILOGUE_ARGUMENTS), block,
                           columns);
  }
  return block_of(fours[0], fours[1]);
}
)lamina"},

{"nvidia/large_tile.cl", R"lamina(// `run_tile` for the strategies that multiply slabs.

#include "nvidia/tile_norm.cl"

INLINE void run_tile(Tile tile, local uint4* memory, EPILOGUE_PARAMETERS) {
  WarpSums sums;
  if (has_norm(tile)) {
    multiply_and_normalise(tile, (Slab*)memory, sums, EPILOGUE_ARGUMENTS);
  } else {
    multiply(tile, (Slab*)memory, sums);
  }
  if (stages_results(tile)) barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED (r, WARP_ROWS) {
    store_tile_blocks(tile, sums[r], warp_blocks(tile), warp_row(r), warp_block(tile), (local Four*)memory,
                      EPILOGUE_ARGUMENTS);
  }
}

#include "nvidia/tiled_layers.cl"
)lamina"},

{"nvidia/marks.cl", R"lamina(// How a work-group tells others that its results are in global memory: it brings a mark to a value that no
// earlier launch left there, so marks need no clearing. That value is the launch's stamp or, where thousands
// of work-groups share a mark, their count over all launches. docs/architecture.md says why there are tagged
// words too.
#pragma once

#include "common/prelude.cl"

PARAMETER(GROUP);
PARAMETER(PATIENCE);  // Looks at a mark, until a work-group stops waiting.

// The whole work-group calls these two.
INLINE void set_mark(global ulong* mark, ulong stamp) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(mark), "l"(stamp) : "memory");
}

INLINE void count_in_mark(global ulong* mark) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) asm volatile("red.release.gpu.global.add.u64 [%0], 1;" ::"l"(mark) : "memory");
}

// Looks by hundreds of work-groups at a mark that `is_counted` would hold up those that count.
INLINE bool wait_for_mark(global const ulong* mark, ulong wanted, bool is_counted) {
#pragma unroll 1
  for (uint look = 0; look < PATIENCE; ++look) {
    ulong seen;
    asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(seen) : "l"(mark) : "memory");
    if (seen == wanted) return true;
    if (is_counted) asm volatile("nanosleep.u32 400;");
  }
  return false;
}

// The whole work-group calls it, and gets one answer.
INLINE bool wait_for_marks(global const ulong* marks, uint count, ulong stamp) {
  int all_set = true;
  for (uint i = get_local_id(0); i < count && all_set; i += GROUP)
    all_set = wait_for_mark(marks + i, stamp, false);
  asm volatile(
      "{ .reg .pred set; setp.ne.b32 set, %0, 0; barrier.red.and.pred set, 0, set; selp.b32 %0, 1, 0, set; }"
      : "+r"(all_set)::"memory");
  return all_set;
}
)lamina"},

{"nvidia/mma_small_batch.cl", R"lamina(// Tiles for small batches on the tensor cores. They are small, and a work-group's warps share out the depth,
// so that a few rows fill the device.

#include "nvidia/tile.cl"

PARAMETER(AHEAD);  // Blocks of depth that a warp fetches at once.

#define WARPS (GROUP / 32)
#define TILE_FOURS (ROW_BLOCKS * COLUMN_BLOCKS * 2 * 32)
#define LOCAL_SIZE (WARPS * TILE_FOURS)

INLINE Block load_between(global const storage* from, uint first_row, uint block, uint rows) {
  Four fours[2];
  UNROLLED (i, 2)
    fours[i] = *(global const Four*)(from + lane_row(first_row, i, rows) * BETWEEN_STRIDE + block * 16 +
                                     LANE_COLUMN);
  return block_of(fours[0], fours[1]);
}

// Leaves each warp's share of the tile's sums in `shares`, as [warp][row block][column block][row][lane].
INLINE void multiply(Tile tile, local float4* shares) {
  const uint depth_blocks = BLOCKS(tile.depth);
  Sums sums[ROW_BLOCKS][COLUMN_BLOCKS];
  UNROLLED (r, ROW_BLOCKS)
    UNROLLED (c, COLUMN_BLOCKS) sums[r][c] = zero_sums();
#pragma unroll 1
  for (uint first_k = WARP; first_k < depth_blocks; first_k += WARPS * AHEAD) {
    // All the loads go out before the first product waits for one.
    Block inputs[AHEAD][ROW_BLOCKS];
    Block weights[AHEAD][COLUMN_BLOCKS];
    const int ahead = min(AHEAD, DIVIDE_UP(BLOCKS(tile.depth), WARPS));
    UNROLLED (i, ahead) {
      const uint k = min(first_k + i * WARPS, depth_blocks - 1);
      UNROLLED (c, COLUMN_BLOCKS) {
        const uint block = min(tile.first_block + c, (uint)BLOCKS(tile.columns) - 1);
        weights[i][c] = READ_BLOCK(tile.w + (block * depth_blocks + k) * BLOCK_SIZE);
      }
      UNROLLED (r, ROW_BLOCKS) {
        inputs[i][r] = tile.layer == 0 ? load_input(tile.x, tile.first_row + r * 16, k, tile.rows)
                                       : load_between(tile.x, tile.first_row + r * 16, k, tile.rows);
      }
    }
    UNROLLED (i, ahead) {
      if (depth_blocks % (WARPS * ahead) != 0 && first_k + i * WARPS >= depth_blocks) continue;
      UNROLLED (r, ROW_BLOCKS)
        UNROLLED (c, COLUMN_BLOCKS) {
          add_product(&sums[r][c], factor_of(inputs[i][r], false), factor_of(weights[i][c], true));
        }
    }
  }
  UNROLLED (r, ROW_BLOCKS)
    UNROLLED (c, COLUMN_BLOCKS)
      UNROLLED (i, 2) {
        shares[WARP * TILE_FOURS + ((r * COLUMN_BLOCKS + c) * 2 + i) * 32 + LANE] = sums[r][c].rows[i];
      }
}

INLINE void run_tile(Tile tile, local uint4* memory, EPILOGUE_PARAMETERS) {
  local float4* shares = (local float4*)memory;
  multiply(tile, shares);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint four = get_local_id(0); four < TILE_FOURS; four += GROUP) {
    float4 sums = 0;
    UNROLLED (warp, WARPS) sums += shares[warp * TILE_FOURS + four];
    const uint row = tile.first_row + four / (64 * COLUMN_BLOCKS) * 16 + four / 32 % 2 * 8 + LANE_ROW;
    store_tile_row(tile, sums, row, tile.first_block + four / 64 % COLUMN_BLOCKS, EPILOGUE_ARGUMENTS);
  }
}

#include "nvidia/tiled_layers.cl"
)lamina"},

{"nvidia/mma_tiles.cl", R"lamina(// Large tiles on the tensor cores. While a slab is multiplied, the next STAGES - 1 are on their way.

#include "nvidia/warp_sums.cl"

#define LOCAL_SIZE (STAGES * (X_SLAB + W_SLAB))

INLINE void multiply_block(local const uint4* slab, int block, WarpSums sums) {
  local const uint4* own_weights = slab + X_SLAB + column_warp() * WARP_COLUMNS * 128 + block * BLOCK_SIZE;
  Factor weights[WARP_COLUMNS];
  UNROLLED (c, WARP_COLUMNS) weights[c] = factor_of(READ_BLOCK(own_weights + c * 128), true);
  UNROLLED (r, WARP_ROWS) {
    const Factor inputs = factor_of(read_inputs(slab, warp_row(r), block), false);
    UNROLLED (c, WARP_COLUMNS) add_product(&sums[r][c], inputs, weights[c]);
  }
}

INLINE void multiply(Tile tile, Slab* slabs, WarpSums sums) {
  UNROLLED (slab, STAGES - 1) request_slab(slabs, tile, slab);
  UNROLLED (r, WARP_ROWS)
    UNROLLED (c, WARP_COLUMNS) sums[r][c] = zero_sums();

#pragma unroll 1
  for (uint slab = 0; slab < slab_count(tile); ++slab) {
    AWAIT_SLAB(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    // The tensor cores get work before the copies take the warp's attention.
    multiply_block(slabs[slab % STAGES], 0, sums);
    request_slab(slabs, tile, slab + STAGES - 1);
    UNROLLED (block, SLAB_BLOCKS - 1) multiply_block(slabs[slab % STAGES], block + 1, sums);
  }
}

#include "nvidia/large_tile.cl"
)lamina"},

{"nvidia/narrow.cl", R"lamina(// A run of narrow layers on the tensor cores. All the weights stay in local memory, and a warp takes
// WARP_ROWS blocks of rows through every layer in its registers, while its next rows are on their way.

#include "nvidia/chain_parameters.cl"
#include "nvidia/narrow_inputs.cl"
#include "nvidia/norms.cl"
#include "nvidia/results.cl"

PARAMETER(TEAM_WARPS);     // Warps that multiply together.
PARAMETER(LOCAL_WEIGHTS);  // The uint4 that the weights take in local memory.

// The file that ends with this one defines the products.
INLINE void keep_weights(local uint4* to, uint4 weights);
INLINE void publish_weights(void);
INLINE void multiply(int depth, int columns, local const uint4* w, Block values[WARP_ROWS][MOST_INPUTS],
                     Sums sums[WARP_ROWS][MOST_OUTPUTS]);

INLINE void run_layer(int layer, int depth, int columns, local const uint4* w,
                      Block values[WARP_ROWS][MOST_INPUTS], uint first_row, uint rows, global storage* y,
                      local Four* stages, EPILOGUE_PARAMETERS) {
  Sums sums[WARP_ROWS][MOST_OUTPUTS];
  multiply(depth, columns, w, values, sums);
  const Norm norm = norm_after(layer);
  const int stage = norm.layer_stage + (norm.operation != NO_NORM);
  UNROLLED (r, WARP_ROWS) {
    if (norm.operation != NO_NORM)
      apply_norm(norm, sums[r], columns, first_row + r * 16, rows, EPILOGUE_ARGUMENTS);
    if (layer + 1 == LAYERS) {
      store_blocks(stage, y, sums[r], BLOCKS(columns), first_row + r * 16, 0, rows, stages,
                   EPILOGUE_ARGUMENTS);
      continue;
    }
    UNROLLED (c, BLOCKS(columns)) {
      values[r][c] =
          epilogue_block(stage, sums[r][c], first_row + r * 16, c, columns, rows, EPILOGUE_ARGUMENTS);
    }
  }
}

KERNEL(GROUP) mma_narrow(CHAIN_PARAMETERS) {
  local uint4 weights[LOCAL_WEIGHTS] __attribute__((aligned(128)));
  local Four stages[STAGES_RESULTS ? GROUP / 2 * STAGE_PITCH(BLOCKS(COLUMNS)) : 1];
  local uint4 inputs[INPUT_STAGE] __attribute__((aligned(128)));
  const uint step = get_num_groups(0) * (GROUP / 32) * TILE_ROWS;
  uint first_row = get_global_id(0) / 32 * TILE_ROWS;
  NextTile next = request_tile(x + x_offset, first_row, rows, inputs);
#pragma unroll 8
  for (uint i = get_local_id(0); i < ALL_WEIGHTS; i += GROUP) keep_weights(weights + i, WEIGHTS[i]);
  publish_weights();
  barrier(CLK_LOCAL_MEM_FENCE);

  // The warps of a team multiply together, so they leave together.
#pragma unroll 1
  for (; first_row - WARP % TEAM_WARPS * TILE_ROWS < rows; first_row += step) {
    Block values[WARP_ROWS][MOST_INPUTS];
    receive_tile(next, values);
    next = request_tile(x + x_offset, first_row + step, rows, inputs);
    // Keeps the compiler from putting off those loads, and from holding every weight in a register.
    sync_warp();
#define RUN_LAYER(layer, depth, columns, first)                                                    \
  run_layer(layer, depth, columns, weights + first, values, first_row, rows, y + y_offset, stages, \
            EPILOGUE_ARGUMENTS);
    FOR_EACH_LAYER(RUN_LAYER)
  }
}
)lamina"},

{"nvidia/narrow_inputs.cl", R"lamina(// How a warp of narrow.cl has its next TILE_ROWS rows on their way while it works.
#pragma once

#include "nvidia/lane_order.cl"

PARAMETER(GROUP);
PARAMETER(WARP_ROWS);     // Blocks of rows for each warp.
PARAMETER(MOST_INPUTS);   // The widest layer's input, in blocks.
PARAMETER(MOST_OUTPUTS);  // The same of the results.

#define TILE_ROWS (16 * WARP_ROWS)

#if ROWS_ALIGNED(4) || WHOLE_PAIRS

// Aligned rows go straight to the lanes' registers.
#define INPUT_STAGE 1
typedef struct {
  Request blocks[WARP_ROWS][BLOCKS(DEPTH)];
} NextTile;

INLINE NextTile request_tile(global const storage* x, uint first_row, uint rows, local uint4* unused) {
  NextTile next;
  UNROLLED (r, WARP_ROWS)
    UNROLLED (k, BLOCKS(DEPTH)) next.blocks[r][k] = request_input(x, first_row + r * 16, k, rows);
  return next;
}

INLINE void receive_tile(NextTile next, Block values[WARP_ROWS][MOST_INPUTS]) {
  UNROLLED (r, WARP_ROWS)
    UNROLLED (k, BLOCKS(DEPTH)) values[r][k] = arrived(next.blocks[r][k]);
}

#else

// Other rows are packed, so a tile is one stretch of memory. It is copied to local memory whole. Only one of
// windows may start within a piece of 16 bytes.
#define PIECE (128 / STORAGE_BITS)
#define TILE_PIECES \
  DIVIDE_UP(TILE_ROWS* X_STRIDE + (X_GAP ? (TILE_ROWS / X_WINDOWS + 2) * X_GAP + PIECE : 0), PIECE)
#define INPUT_STAGE (GROUP / 32 * TILE_PIECES + 4)  // The last row's last block reads past the tile.

typedef struct {
  local const Element* first;
  uint first_row;
} NextTile;

INLINE NextTile request_tile(global const storage* x, uint first_row, uint rows, local uint4* stage) {
  const uint skipped = X_GAP ? row_start(first_row) % PIECE : 0;
  stage += WARP * TILE_PIECES;
  if (first_row < rows) {
    const uint start = row_start(first_row) - skipped;
    const uint end = row_start(min(first_row + TILE_ROWS, rows) - 1) + DEPTH;
    global const uint4* from = (global const uint4*)(x + start) + LANE;
    const int bytes = (end - start) * sizeof(Element) - LANE * 16;
    UNROLLED (i, DIVIDE_UP(TILE_PIECES, 32)) {
      if (i * 512 >= bytes) continue;
      asm volatile(
          "cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(LOCAL_ADDRESS(stage + LANE) + i * 512),
          "l"(from + i * 32), "r"(min(bytes - i * 512, 16))
          : "memory");
    }
  }
  return (NextTile){(local const Element*)stage + skipped + LANE_COLUMN, first_row};
}

// Rows past the end of the batch hold anything.
INLINE void receive_tile(NextTile next, Block values[WARP_ROWS][MOST_INPUTS]) {
  asm volatile("cp.async.wait_all;" ::: "memory");
  sync_warp();
  const uint window = next.first_row % X_WINDOWS;
  UNROLLED (r, WARP_ROWS)
    UNROLLED (k, BLOCKS(DEPTH)) {
      Four fours[2];
      UNROLLED (i, 2) {
        local const Element* from =
            next.first + (row_start(window + LANE_ROW + r * 16 + i * 8) - row_start(window)) + k * 16;
        fours[i] = zero_padded(four_of_elements(from[0], from[1], from[2], from[3]), k, DEPTH);
      }
      values[r][k] = block_of(fours[0], fours[1]);
    }
  sync_warp();
}

#endif
)lamina"},

{"nvidia/narrow_warp_groups.cl", R"lamina(// The products of narrow.cl, by Hopper's warp groups. Weights are split once, on their way to local memory.

#include "nvidia/narrow_inputs.cl"
#include "nvidia/warp_group.cl"

#define TEAM_WARPS 4
#define LOCAL_WEIGHTS ((SPLIT ? 2 : 1) * ALL_WEIGHTS)

INLINE void keep_weights(local uint4* to, uint4 weights) {
  *to = weights;
  if (SPLIT) to[ALL_WEIGHTS] = split_rests(weights, true);
}

INLINE void publish_weights(void) { publish_to_products(); }

INLINE void multiply(int depth, int columns, local const uint4* w, Block values[WARP_ROWS][MOST_INPUTS],
                     Sums sums[WARP_ROWS][MOST_OUTPUTS]) {
  Factor inputs[WARP_ROWS][MOST_INPUTS];
  float flat[WARP_ROWS][MOST_OUTPUTS * 8];
  UNROLLED (r, WARP_ROWS)
    UNROLLED (k, BLOCKS(depth)) inputs[r][k] = pinned_inputs(values[r][k]);
  begin_products();
  UNROLLED (r, WARP_ROWS)
    start_products(flat[r], BLOCKS(columns), inputs[r], BLOCKS(depth), w, w + ALL_WEIGHTS);
  end_products();
  AWAIT_PRODUCTS(0);
  UNROLLED (r, WARP_ROWS) {
    pin_sums(flat[r], BLOCKS(columns));
    UNROLLED (c, BLOCKS(columns)) sums[r][c] = sums_of_block(flat[r], c);
  }
}

#include "nvidia/narrow.cl"
)lamina"},

{"nvidia/narrow_warps.cl", R"lamina(// The products of narrow.cl, by single warps.

#include "nvidia/narrow_inputs.cl"

#define TEAM_WARPS 1
#define LOCAL_WEIGHTS ALL_WEIGHTS

INLINE void keep_weights(local uint4* to, uint4 weights) { *to = weights; }
INLINE void publish_weights(void) {}

INLINE void multiply(int depth, int columns, local const uint4* w, Block values[WARP_ROWS][MOST_INPUTS],
                     Sums sums[WARP_ROWS][MOST_OUTPUTS]) {
  UNROLLED (r, WARP_ROWS)
    UNROLLED (c, BLOCKS(columns)) sums[r][c] = zero_sums();
  UNROLLED (k, BLOCKS(depth)) {
    Factor inputs[WARP_ROWS];
    UNROLLED (r, WARP_ROWS) inputs[r] = factor_of(values[r][k], false);
    UNROLLED (c, BLOCKS(columns)) {
      const Factor weights = factor_of(READ_BLOCK(w + (c * BLOCKS(depth) + k) * BLOCK_SIZE), true);
      UNROLLED (r, WARP_ROWS) add_product(&sums[r][c], inputs[r], weights);
    }
  }
}

#include "nvidia/narrow.cl"
)lamina"},

{"nvidia/norms.cl", R"lamina(// Softmax and layer norm of whole rows that a warp holds as sums.
#pragma once

#include "nvidia/quads.cl"

PARAMETER(MOST_OUTPUTS);  // The widest layer's results, in blocks.

// What follows a layer: an `operation` of reduce_rules.cl, as the stage after the layer's own.
typedef struct {
  int layer_stage;
  int operation;
  float epsilon;
} Norm;

// The host writes `norm_after(layer)`.
#include "generated/norms.cl"

// The sum or the maximum of one of the lane's rows. A maximum may skip a NaN, since a sum follows.
INLINE float reduce_row(const float4* values, int columns, bool adds) {
  const float neutral = adds ? 0 : -INFINITY;
  float total = neutral;
  UNROLLED_UP_TO (block, BLOCKS(columns), MOST_OUTPUTS)
    UNROLLED_UP_TO (i, columns - block * 16, 4) {
      const bool exists =
          columns <= 4 || block * 16 + 12 + i < columns || block * 16 + LANE_COLUMN + i < columns;
      const float value = exists ? lane_of(values[block], i) : neutral;
      total = block + i == 0 ? value : adds ? total + value : fmax(total, value);
    }
  return across_quad(total, columns, adds);
}

// Turns a layer's sums into the heads of the norm's stage.
INLINE void apply_norm(Norm norm, Sums* sums, int columns, uint first_row, uint rows, EPILOGUE_PARAMETERS) {
  const bool is_softmax = norm.operation <= LOG_SOFTMAX;
  UNROLLED (row, 2) {
    float4 offsets[MOST_OUTPUTS];
    float4 terms[MOST_OUTPUTS];
    UNROLLED_UP_TO (block, BLOCKS(columns), MOST_OUTPUTS) {
      offsets[block] = epilogue_values(norm.layer_stage, sums[block].rows[row],
                                       lane_row(first_row, row, rows), block, columns, EPILOGUE_ARGUMENTS);
    }
    const float centre = norm.operation == RMS_NORM
                             ? 0
                             : reduce_row(offsets, columns, !is_softmax) / (is_softmax ? 1 : columns);
    UNROLLED_UP_TO (block, BLOCKS(columns), MOST_OUTPUTS) {
      offsets[block] -= centre;
      terms[block] = terms_of(norm.operation, offsets[block]);
    }
    const float scale = scale_of(norm.operation, reduce_row(terms, columns, true), columns, norm.epsilon);
    UNROLLED_UP_TO (block, BLOCKS(columns), MOST_OUTPUTS) {
      sums[block].rows[row] = norm.operation == SOFTMAX ? terms[block] * scale
                                                        : scaled_four(norm.operation, offsets[block], scale);
    }
  }
}
)lamina"},

{"nvidia/pad_rows.cl", R"lamina(// Copies unaligned rows to a stride that suits asynchronous copies. A work-item takes four elements.

#include "common/input_rows.cl"
#include "common/storage.cl"

PARAMETER(GROUP);
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

KERNEL(GROUP)
pad_rows(uint rows, global const storage* restrict x, ulong x_offset, global storage* restrict y,
         ulong y_offset) {
  const uint row = get_global_id(0) / (Y_STRIDE / 4);
  const uint column = get_global_id(0) % (Y_STRIDE / 4) * 4;
  if (row >= rows) return;
  store_aligned(y + y_offset + row * Y_STRIDE + column,
                load_four(x + x_offset + row_start(row), column, COLUMNS, false));
}
)lamina"},

{"nvidia/quads.cl", R"lamina(// For softmax and layer norm of sums in lane order, where the four lanes of a quad share each row.
#pragma once

#include "common/reduce_rules.cl"
#include "nvidia/lane_order.cl"

#define NO_NORM (-1)

// The sum or the maximum. Up to four columns are all the first lane's.
INLINE float across_quad(float value, int columns, bool adds) {
  UNROLLED_UP_TO (step, columns > 8 ? 2 : columns > 4, 2) {
    const float other = other_lane(value, 1 << step);
    value = adds ? value + other : fmax(value, other);
  }
  return value;
}

// Of numbers up to 0, for which the hardware's exponential is accurate enough in float too.
INLINE float4 exponentials(float4 x) {
  float each[4];
  UNROLLED (i, 4) asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(each[i]) : "f"(lane_of(x, i) * M_LOG2E_F));
  return (float4)(each[0], each[1], each[2], each[3]);
}

// As `term_of`.
INLINE float4 terms_of(int operation, float4 offsets) {
  return operation <= LOG_SOFTMAX ? exponentials(offsets) : offsets * offsets;
}
)lamina"},

{"nvidia/results.cl", R"lamina(// Storing a kernel's results.
#pragma once

#include "nvidia/lane_order.cl"

// Without a branch, which would hold back the loads after it.
#define STORE_IF(condition, instruction, address, values)                             \
  asm volatile("{ .reg .pred wanted; setp.ne.b32 wanted, %0, 0; @wanted " instruction \
               "; }" ::"r"((int)(condition)),                                         \
               "l"(address), values)
#define TWO_WORDS(four) "r"(four.s0), "r"(four.s1)
#define FOUR_WORDS(four) TWO_WORDS(four), "r"(four.s2), "r"(four.s3)

#if STORAGE_BITS == 16
#define STORE_FOUR_IF(condition, to, four) \
  STORE_IF(condition, "st.global.v2.b32 [%1], {%2,%3}", to, TWO_WORDS(four))
#define STORE_ONE_IF(condition, to, element) STORE_IF(condition, "st.global.b16 [%1], %2", to, "h"(element))
INLINE Element element_of(Four four, int i) { return (i < 2 ? four.x : four.y) >> i % 2 * 16; }

// An even lane gets eight consecutive columns of the `first` block, and an odd one of the `second`.
INLINE uint4 swapped_fours(Four first, Four second) {
  const bool is_odd = LANE % 2 != 0;
  const float2 given = as_float2(is_odd ? first : second);
  const Four taken = as_uint2((float2)(other_lane(given.x, 1), other_lane(given.y, 1)));
  return is_odd ? (uint4)(taken, second) : (uint4)(first, taken);
}
#else
#define STORE_FOUR_IF(condition, to, four) \
  STORE_IF(condition, "st.global.v4.b32 [%1], {%2,%3,%4,%5}", to, FOUR_WORDS(four))
#define STORE_ONE_IF(condition, to, element) STORE_IF(condition, "st.global.b32 [%1], %2", to, "r"(element))
INLINE Element element_of(Four four, int i) { return as_uint(lane_of(as_float4(four), i)); }
#endif

// The lane's four columns of one row. Where rows are padded, the padding may be written too.
INLINE void store_row(int layer, global storage* y, float4 sums, uint row, uint block, uint rows,
                      EPILOGUE_PARAMETERS) {
  const uint column = block * 16 + LANE_COLUMN;
  const Four four = epilogue_row(layer, sums, min(row, rows - 1), block, COLUMNS, EPILOGUE_ARGUMENTS);
  global storage* to = y + row * Y_STRIDE + column;
#if Y_STRIDE % 4 == 0
  STORE_FOUR_IF(row < rows && column < COLUMNS, to, four);
#else
  UNROLLED_UP_TO (i, COLUMNS, 4)
    STORE_ONE_IF(row < rows && column + i < COLUMNS, to + i, element_of(four, i));
#endif
}

INLINE void store_block(int layer, global storage* y, Sums sums, uint first_row, uint block, uint rows,
                        EPILOGUE_PARAMETERS) {
  UNROLLED (i, 2)
    store_row(layer, y, sums.rows[i], first_row + LANE_ROW + 8 * i, block, rows, EPILOGUE_ARGUMENTS);
}

// As `store_block` for `count` blocks, into rows that are a multiple of four apart. With `pads`, the last
// block's padding becomes zero. A store costs as much for 32 bytes of a row as for 64, so in half,
// neighbouring lanes swap their parts of two blocks.
INLINE void store_aligned_blocks(int layer, global storage* y, int stride, int columns, bool pads,
                                 const Sums* sums, int count, uint first_row, uint first_block, uint rows,
                                 EPILOGUE_PARAMETERS) {
  const uint width = pads ? ROUND_UP(columns, 16) : columns;
  UNROLLED (pair, DIVIDE_UP(count, 2))
    UNROLLED (i, 2) {
      const uint row = first_row + LANE_ROW + 8 * i;
      const uint block = first_block + 2 * pair;
      const int blocks = 2 * pair + 1 < count ? 2 : 1;
      Four fours[2];
      UNROLLED_UP_TO (c, blocks, 2) {
        fours[c] = epilogue_row(layer, sums[2 * pair + c].rows[i], min(row, rows - 1), block + c, columns,
                                EPILOGUE_ARGUMENTS);
        if (pads) fours[c] = zero_padded(fours[c], block + c, columns);
      }
#if STORAGE_BITS == 16
      if (blocks == 2 && stride % 8 == 0) {
        const uint4 eight = swapped_fours(fours[0], fours[1]);
        const uint column = (block + LANE % 2) * 16 + LANE % 4 / 2 * 8;
        STORE_IF(row < rows && column < width, "st.global.v4.b32 [%1], {%2,%3,%4,%5}",
                 y + row * stride + column, FOUR_WORDS(eight));
        continue;
      }
#endif
      UNROLLED_UP_TO (c, blocks, 2) {
        const uint column = (block + c) * 16 + LANE_COLUMN;
        const Four four = fours[c];
        STORE_FOUR_IF(row < rows && column < width, y + row * stride + column, four);
      }
    }
}

// Rows that are not aligned take one element at a time. Straight from the lanes, and unless rows are short,
// each such store would write a scrap of many cache lines, so a warp first lays its blocks out in local
// memory, and then stores neighbours.
#define STAGES_RESULTS (Y_STRIDE % 4 != 0 && Y_STRIDE > 8)
#define STAGE_PITCH(count) (((count) | 1) * 4)  // In Fours. The odd block spreads the rows over the banks.

// A warp's `count` blocks, side by side. `stages` has 16 × STAGE_PITCH(count) Fours for each warp.
INLINE void store_blocks(int layer, global storage* y, const Sums* sums, int count, uint first_row,
                         uint first_block, uint rows, local Four* stages, EPILOGUE_PARAMETERS) {
#if STAGES_RESULTS
  local Four* stage = stages + WARP * 16 * STAGE_PITCH(count);
  UNROLLED (c, count)
    UNROLLED (i, 2) {
      stage[(LANE_ROW + 8 * i) * STAGE_PITCH(count) + c * 4 + LANE % 4] = epilogue_row(
          layer, sums[c].rows[i], lane_row(first_row, i, rows), first_block + c, COLUMNS, EPILOGUE_ARGUMENTS);
    }
  sync_warp();
  // The lanes lie along one row, or along two of a single block.
  const uint lanes = count == 1 ? 16 : 32;
  const uint own_row = LANE / lanes;
  const uint own_column = first_block * 16 + LANE % lanes;
  const int rows_left = rows - first_row - own_row;
  local const Element* from = (local const Element*)(stage + own_row * STAGE_PITCH(count)) + LANE % lanes;
  global storage* to = y + (first_row + own_row) * Y_STRIDE + own_column;
  UNROLLED (pass, lanes / 2) {
    const int row = pass * (32 / lanes);
    UNROLLED (i, DIVIDE_UP(count, 2)) {
      const bool inside = i * 32 + LANE % lanes < count * 16 && own_column + i * 32 < COLUMNS;
      STORE_ONE_IF(row < rows_left && inside, to + row * Y_STRIDE + i * 32,
                   (Element)(inside ? from[row * STAGE_PITCH(count) * 4 + i * 32] : 0));
    }
  }
  sync_warp();
#elif Y_STRIDE % 4 == 0
  store_aligned_blocks(layer, y, Y_STRIDE, COLUMNS, false, sums, count, first_row, first_block, rows,
                       EPILOGUE_ARGUMENTS);
#else
  UNROLLED (c, count) store_block(layer, y, sums[c], first_row, first_block + c, rows, EPILOGUE_ARGUMENTS);
#endif
}
)lamina"},

{"nvidia/slabs.cl", R"lamina(// Asynchronous copies of a tile's operands to local memory, in slabs that are 128 bytes deep. The weights are
// in plain order, which is how the inputs arrive, and their depth is padded to whole slabs.
#pragma once

#include "nvidia/async_copies.cl"
#include "nvidia/tile.cl"

PARAMETER(STAGES);  // Slabs in local memory.

#define SLAB_BLOCKS (4 / STEPS)
// In uint4: a slab is 8 for each row, then 128 for each block of columns.
#define X_SLAB (TILE_ROWS * 8)
#define W_SLAB (COLUMN_BLOCKS * 128)

typedef local uint4 Slab[X_SLAB + W_SLAB];

INLINE int weights_size(Tile tile) { return tile.blocks * 128; }
INLINE int row_bytes(Tile tile) { return tile.depth * (STORAGE_BITS / 8); }
INLINE int slab_count(Tile tile) { return DIVIDE_UP(row_bytes(tile), 128); }

// A row's eight uint4 are shuffled by its number, so that eight rows lie in different banks.
INLINE uint swizzled(uint row, uint index) { return row * 8 + (index ^ row % 8); }

// Copies `bytes`, and fills the rest of a `piece` with zeros. Only 16 bytes may bypass the first-level cache.
INLINE void copy_piece(int piece, uint to, global const char* from, int bytes) {
#define COPY_PIECE(cache, size)                                                                              \
  asm volatile("cp.async." cache ".shared.global [%0], [%1], " size ", %2;" ::"r"(to), "l"(from), "r"(bytes) \
               : "memory")
  if (piece == 16) COPY_PIECE("cg", "16");
  if (piece == 8) COPY_PIECE("ca", "8");
  if (piece == 4) COPY_PIECE("ca", "4");
}

INLINE void copy_inputs(local uint4* to, Tile tile, uint slab) {
  // The widest copy that the rows' alignment allows.
  const int alignment = input_alignment(tile) * (STORAGE_BITS / 8);
  const int piece = alignment % 16 == 0 ? 16 : alignment % 8 == 0 ? 8 : 4;
  const uint row_pieces = 128 / piece;
  const uint byte = (uint)get_local_id(0) % row_pieces * piece;
  // What lies past the end of a row, or past the last row, is not read.
  const int left =
      row_bytes(tile) % 128 == 0 ? piece : clamp(row_bytes(tile) - (int)(slab * 128 + byte), 0, piece);
  UNROLLED (i, DIVIDE_UP(TILE_ROWS * row_pieces, GROUP)) {
    const uint row = i * (GROUP / row_pieces) + (uint)get_local_id(0) / row_pieces;
    if (TILE_ROWS * row_pieces % GROUP != 0 && row >= TILE_ROWS) continue;
    const uint from_row = min(tile.first_row + row, tile.rows - 1);
    const uint from_byte = left > 0 ? slab * 128 + byte : 0;
    global const char* from =
        (global const char*)tile.x + (input_start(tile, from_row) * (STORAGE_BITS / 8) + from_byte);
    if (reads_slices(tile))
      from = (global const char*)input_address(tile.slices, from_row, from_byte / (STORAGE_BITS / 8));
    copy_piece(piece, LOCAL_ADDRESS(to + swizzled(row, byte / 16)) + byte % 16, from,
               tile.first_row + row < tile.rows ? left : 0);
  }
}

// A slab keeps the weights' own order: [step][block] for warp groups, and [block][step] for warps.
INLINE void copy_weights(local uint4* to, Tile tile, uint slab) {
  const uint blocks = BLOCKS(tile.columns);
  UNROLLED (i, DIVIDE_UP(weights_size(tile), GROUP)) {
    const uint index = i * GROUP + get_local_id(0);
    if (weights_size(tile) % GROUP != 0 && index >= weights_size(tile)) continue;
    const uint step = WARP_GROUPS ? index / 32 / tile.blocks : index / 32 % 4;
    const uint wanted = tile.first_block + (WARP_GROUPS ? index / 32 % tile.blocks : index / 128);
    const uint block = blocks % tile.blocks == 0 ? wanted : min(wanted, blocks - 1);
    const uint piece = WARP_GROUPS ? step * blocks + block : block * (slab_count(tile) * 4) + step;
    global const uint4* from = tile.w + piece * 32 + LANE + slab * 128 * (WARP_GROUPS ? blocks : 1);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(LOCAL_ADDRESS(to + index)), "l"(from)
                 : "memory");
  }
}

// A request past the last slab is empty, but still counts, so that AWAIT_SLAB can count from the newest.
INLINE void request_slab(Slab* slabs, Tile tile, uint slab) {
  if (slab < slab_count(tile)) {
    copy_inputs(slabs[slab % STAGES], tile, slab);
    copy_weights(slabs[slab % STAGES] + X_SLAB, tile, slab);
  }
  end_request();
}

// The block of a slab's inputs at `first_row`, and number `block` along the depth.
INLINE Block read_inputs(local const uint4* slab, uint first_row, int block) {
  Block inputs;
  UNROLLED (s, STEPS)
    inputs.steps[s] =
        load_matrices(slab + first_row * 8 + swizzled(LANE % 16, (block * STEPS + s) * 2 + LANE / 16));
  return inputs;
}
)lamina"},

{"nvidia/tile.cl", R"lamina(// What a work-group computes in tiled_layers.cl: TILE_ROWS rows and up to TILE_WIDTH columns of one layer.
#pragma once

#include "common/input_slices.cl"
#include "nvidia/handover.cl"
#include "nvidia/quads.cl"
#include "nvidia/results.cl"

PARAMETER(GROUP);
PARAMETER(TILE_ROWS);
PARAMETER(NORM);                 // What follows the last layer: an operation of reduce_rules.cl, or NO_NORM.
PARAMETER(NORM_OPERAND_STRIDE);  // Where later stages need that layer's own result too; otherwise 0.

#define ROW_BLOCKS (TILE_ROWS / 16)
#define COLUMN_BLOCKS (TILE_WIDTH / 16)
// Warp groups take any width, so a layer's tiles share its columns evenly.
#define TILE_BLOCKS(columns) (WARP_GROUPS ? DIVIDE_UP(BLOCKS(columns), TILES(columns)) : COLUMN_BLOCKS)

// For tile_norm.cl.
typedef struct {
  global storage* between;
  global ulong* marks;  // Of this layer's tiles, for these rows.
  ulong stamp;
  global storage* norm_operand;
} Exchange;

typedef struct {
  // These four are known when compiling.
  int layer;
  int depth;
  int columns;
  int blocks;  // Of columns, in this tile.
  global const storage* x;
  global const uint4* w;
  global storage* y;
  uint rows;
  uint first_row;
  uint first_block;
  Slices slices;
  Exchange exchange;
} Tile;

INLINE bool reads_slices(Tile tile) { return INPUT_SLICES != 0 && tile.layer == 0; }
INLINE bool has_norm(Tile tile) { return NORM != NO_NORM && tile.layer + 1 == LAYERS; }
// Only its powers of two count.
INLINE int input_alignment(Tile tile) {
  return reads_slices(tile) ? INPUT_ALIGNMENT : tile.layer == 0 ? X_STRIDE | X_GAP : BETWEEN_STRIDE;
}
INLINE uint input_start(Tile tile, uint row) {
  return tile.layer == 0 ? row_start(row) : row * BETWEEN_STRIDE;
}

// The lane's four columns of one row. Between layers, a block's padding is zero.
INLINE void store_tile_row(Tile tile, float4 sums, uint row, uint block, EPILOGUE_PARAMETERS) {
  if (tile.layer + 1 == LAYERS) {
    store_row(tile.layer + has_norm(tile), tile.y, sums, row, block, tile.rows, EPILOGUE_ARGUMENTS);
    return;
  }
  const Four finished =
      epilogue_row(tile.layer, sums, min(row, tile.rows - 1), block, tile.columns, EPILOGUE_ARGUMENTS);
  const Four four = zero_padded(finished, block, tile.columns);
  STORE_FOUR_IF(row < tile.rows && block < BLOCKS(tile.columns),
                tile.y + row * BETWEEN_STRIDE + block * 16 + LANE_COLUMN, four);
}

// Whether `store_tile_blocks` uses local memory.
INLINE bool stages_results(Tile tile) { return STAGES_RESULTS && tile.layer + 1 == LAYERS; }

// As `store_blocks`, with the row and the block counted within the tile.
INLINE void store_tile_blocks(Tile tile, const Sums* sums, int count, uint row, uint block,
                              local Four* stages, EPILOGUE_PARAMETERS) {
  row += tile.first_row;
  block += tile.first_block;
  if (tile.layer + 1 == LAYERS) {
    store_blocks(tile.layer + has_norm(tile), tile.y, sums, count, row, block, tile.rows, stages,
                 EPILOGUE_ARGUMENTS);
  } else {
    store_aligned_blocks(tile.layer, tile.y, BETWEEN_STRIDE, tile.columns, true, sums, count, row, block,
                         tile.rows, EPILOGUE_ARGUMENTS);
  }
}
)lamina"},

{"nvidia/tile_norm.cl", R"lamina(// A softmax or a layer norm in the epilogue of the last layer. Each warp holds a share of some rows' columns.
// It publishes that share's centre and total, and its sums stay in registers until it has those of the
// others.
#pragma once

#include "nvidia/marks.cl"
#include "nvidia/quads.cl"
#include "nvidia/warp_sums.cl"

PARAMETER(NORM_EPSILON);
PARAMETER(FIRST_STATISTIC);  // Where the shares' centres and totals start in a row of `between`.

#define IS_SOFTMAX (NORM == SOFTMAX || NORM == LOG_SOFTMAX)
#define SHARES (TILES(COLUMNS) * COLUMN_WARPS)

INLINE global float2* statistics_of(Tile tile, uint row) {
  return (global float2*)(tile.exchange.between + row * BETWEEN_STRIDE + FIRST_STATISTIC);
}

// The last shares may be short, or empty.
INLINE float share_columns(Tile tile, uint share) {
  return clamp(COLUMNS - (int)share * warp_blocks(tile) * 16, 0, warp_blocks(tile) * 16);
}

// The sum or the maximum of the lane's four columns of `block`, as far as they exist.
INLINE float reduce_four(Tile tile, float4 values, uint block, bool adds) {
  if (COLUMNS % (tile.blocks * 16) != 0) {
    const int4 exist = block * 16 + LANE_COLUMN + (uint4)(0, 1, 2, 3) < (uint)COLUMNS;
    values = exist ? values : (float4)(adds ? 0 : -INFINITY);
  }
  return adds ? (values.x + values.y) + (values.z + values.w)
              : fmax(fmax(values.x, values.y), fmax(values.z, values.w));
}

// Turns the sums of the lane's row number `which` into the layer's results, and publishes their statistics.
INLINE void publish_share(Tile tile, Sums* sums, int which, uint first_row, EPILOGUE_PARAMETERS) {
  const uint row = first_row + LANE_ROW + 8 * which;
  const uint first_block = tile.first_block + warp_block(tile);
  const uint share = first_block / warp_blocks(tile);
  // A maximum stays finite, so that a share that is all masked adds nothing.
  float centre = IS_SOFTMAX ? -FLT_MAX : 0;
  UNROLLED_UP_TO (c, warp_blocks(tile), WARP_COLUMNS) {
    const float4 values = epilogue_values(tile.layer, sums[c].rows[which], min(row, tile.rows - 1),
                                          first_block + c, COLUMNS, EPILOGUE_ARGUMENTS);
    sums[c].rows[which] = values;
    const float part = reduce_four(tile, values, first_block + c, !IS_SOFTMAX);
    centre = IS_SOFTMAX ? fmax(centre, part) : centre + part;
    if (NORM_OPERAND_STRIDE != 0) {
      const uint column = (first_block + c) * 16 + LANE_COLUMN;
      const Four four = four_of(values);
      STORE_FOUR_IF(row < tile.rows && column < COLUMNS,
                    tile.exchange.norm_operand + row * NORM_OPERAND_STRIDE + column, four);
    }
  }
  centre = NORM == RMS_NORM ? 0 : across_quad(centre, 16, !IS_SOFTMAX);
  if (NORM == LAYER_NORM) centre /= fmax(share_columns(tile, share), 1);

  float total = 0;
  UNROLLED_UP_TO (c, warp_blocks(tile), WARP_COLUMNS)
    total += reduce_four(tile, terms_of(NORM, sums[c].rows[which] - centre), first_block + c, true);
  total = across_quad(total, 16, true);
  if (row < tile.rows && LANE % 4 == 0) statistics_of(tile, row)[share] = (float2)(centre, total);
}

// The centre and the total of a whole row. The lanes of a quad take turns at its shares.
INLINE float2 combine_shares(Tile tile, uint row) {
  float2 shares[DIVIDE_UP(SHARES, 4)];
  float centre = IS_SOFTMAX ? -FLT_MAX : 0;
  UNROLLED (i, DIVIDE_UP(SHARES, 4)) {
    const uint share = i * 4 + LANE % 4;
    shares[i] = statistics_of(tile, row)[min(share, (uint)SHARES - 1)];
    centre = IS_SOFTMAX ? fmax(centre, shares[i].x) : centre + share_columns(tile, share) * shares[i].x;
  }
  centre = across_quad(centre, 16, !IS_SOFTMAX) / (IS_SOFTMAX ? 1 : COLUMNS);

  float total = 0;
  UNROLLED (i, DIVIDE_UP(SHARES, 4)) {
    const uint share = i * 4 + LANE % 4;
    const float shift = shares[i].x - centre;
    const float about_centre =
        IS_SOFTMAX ? shares[i].y * exp(shift) : shares[i].y + share_columns(tile, share) * shift * shift;
    total += share < SHARES ? about_centre : 0;
  }
  return (float2)(centre, across_quad(total, 16, true));
}

// Leaves the heads of the norm's stage in `sums`. A work-group that waits in vain goes through the other
// tiles of its rows itself, and then through its own again.
INLINE void multiply_and_normalise(Tile tile, Slab* slabs, WarpSums sums, EPILOGUE_PARAMETERS) {
  const uint tiles = TILES(COLUMNS);
  const uint own = tile.first_block / tile.blocks;
#pragma unroll 1
  for (uint turn = 0;; ++turn) {
    const uint index = (own + turn) % tiles;
    tile.first_block = index * tile.blocks;
    multiply(tile, slabs, sums);
    UNROLLED (r, WARP_ROWS)
      UNROLLED (i, 2) publish_share(tile, sums[r], i, tile.first_row + warp_row(r), EPILOGUE_ARGUMENTS);
    set_mark(tile.exchange.marks + index, tile.exchange.stamp);
    if (tiles == 1 || turn == tiles) break;
    if (turn == 0 && wait_for_marks(tile.exchange.marks, tiles, tile.exchange.stamp)) break;
  }

  UNROLLED (r, WARP_ROWS)
    UNROLLED (i, 2) {
      const float2 whole = combine_shares(tile, lane_row(tile.first_row + warp_row(r), i, tile.rows));
      const float scale = scale_of(NORM, whole.y, COLUMNS, NORM_EPSILON);
      UNROLLED_UP_TO (c, warp_blocks(tile), WARP_COLUMNS) {
        const float4 offsets = sums[r][c].rows[i] - whole.x;
        sums[r][c].rows[i] =
            NORM == SOFTMAX ? exponentials(offsets) * scale : scaled_four(NORM, offsets, scale);
      }
    }
}
)lamina"},

{"nvidia/tiled_layers.cl", R"lamina(// The kernel for one layer or several, in tiles. A strategy's file defines `run_tile`, and ends with this
// one.

#include "nvidia/marks.cl"
#include "nvidia/tile.cl"

PARAMETER(LOCAL_SIZE);  // The uint4 of local memory that `run_tile` takes.
PARAMETER(FIRST_MARK);  // Where the marks start in a row of `between`.

INLINE void run_tile(Tile tile, local uint4* memory, EPILOGUE_PARAMETERS);

#define RUN_TILE(layer, depth, columns, w, tile, from, to)                                                   \
  run_tile((Tile){layer, depth, columns, TILE_BLOCKS(columns), from, w, to, rows, task.row_tile * TILE_ROWS, \
                  (tile)*TILE_BLOCKS(columns), input_slices(EPILOGUE_ARGUMENTS), exchange},                  \
           memory, EPILOGUE_ARGUMENTS)

#if LAYERS == 1 && NORM == NO_NORM

KERNEL(GROUP) tiled_layers(CHAIN_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(1024)));
  const Task task = task_of(get_group_id(0), 1);
  const Exchange exchange = {0};
  RUN_TILE(0, DEPTH, COLUMNS, WEIGHTS, task.column_tile, x + x_offset, y + y_offset);
}

#else

#if NORM_OPERAND_STRIDE
#define NORM_PARAMETERS , global storage *norm_operand, ulong norm_operand_offset
#define NORM_OPERAND (norm_operand + norm_operand_offset)
#else
#define NORM_PARAMETERS
#define NORM_OPERAND 0
#endif

// See handover.cl. In `between`, the first row of each tile of rows has a mark for each of its tiles.
// Work-groups start in the order of their numbers. Nothing promises that, and only the speed depends on it.
KERNEL(GROUP) tiled_layers(HANDOVER_PARAMETERS, ulong stamp NORM_PARAMETERS) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(1024)));
  const Task task = task_of(get_group_id(0), DIVIDE_UP(rows, TILE_ROWS));
  global storage* first_row = between + between_offset + task.row_tile * TILE_ROWS * BETWEEN_STRIDE;
  global ulong* marks = (global ulong*)(first_row + FIRST_MARK) + task.earlier_tiles;
  const Exchange exchange = {between + between_offset, marks, stamp, NORM_OPERAND};
  if (task.layer > 0 && !wait_for_marks(marks - task.tiles_before, task.tiles_before, stamp))
    RUN_LAYERS(RUN_EARLIER_TILES)
  RUN_LAYERS(RUN_OWN_TILE)
  if (task.layer + 1 < LAYERS) set_mark(marks + task.column_tile, stamp);
}

#endif
)lamina"},

{"nvidia/warp_group.cl", R"lamina(// Hopper's products by warp groups: four warps multiply 64 rows by weights in local memory, while they go on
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
)lamina"},

{"nvidia/warp_sums.cl", R"lamina(// How the warps of a work-group share a large tile.
#pragma once

#include "nvidia/slabs.cl"

PARAMETER(ROW_WARPS);  // Warps along a tile's rows; the rest lie along its columns.

// A warp's part of the tile, in blocks.
#define COLUMN_WARPS (GROUP / 32 / ROW_WARPS)
#define WARP_ROWS (ROW_BLOCKS / ROW_WARPS)
#define WARP_COLUMNS (COLUMN_BLOCKS / COLUMN_WARPS)

typedef Sums WarpSums[WARP_ROWS][WARP_COLUMNS];

INLINE uint column_warp(void) { return COLUMN_WARPS == 1 ? 0 : WARP / ROW_WARPS; }

// Within the tile: the first row of the warp's block number `r`, and the warp's blocks of columns.
INLINE uint warp_row(int r) { return ((COLUMN_WARPS == 1 ? WARP : WARP % ROW_WARPS) * WARP_ROWS + r) * 16; }
INLINE int warp_blocks(Tile tile) { return tile.blocks / COLUMN_WARPS; }
INLINE uint warp_block(Tile tile) { return column_warp() * warp_blocks(tile); }

// A strategy's file defines it, and ends with large_tile.cl.
INLINE void multiply(Tile tile, Slab* slabs, WarpSums sums);
)lamina"},

{"nvidia/warps.cl", R"lamina(// What every kernel for NVIDIA's GPUs knows of its warps.
#pragma once

#include "common/storage.cl"

#define LANE ((uint)get_local_id(0) % 32)
#define WARP ((uint)get_local_id(0) / 32)
#define LOCAL_ADDRESS(pointer) ((uint)(size_t)(pointer))

// Orders a warp's own use of local memory.
INLINE void sync_warp(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

// The value of the lane whose number differs in the bits of `distance`.
INLINE float other_lane(float value, int distance) {
  float other;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(value), "r"(distance));
  return other;
}

INLINE float warp_sum(float value) {
  UNROLLED (step, 5) value += other_lane(value, 16 >> step);
  return value;
}

// A stored number's bits.
#if STORAGE_BITS == 16
typedef ushort Element;
#else
typedef uint Element;
#endif
)lamina"},

{"nvidia/wgmma_tiles.cl", R"lamina(// Large tiles on Hopper's warp groups. Each takes 64 rows of the tile, and all of its columns.

#include "nvidia/warp_group.cl"
#include "nvidia/warp_sums.cl"

// A split product keeps the second parts of two slabs' weights after the slabs.
#define LOCAL_SIZE (STAGES * (X_SLAB + W_SLAB) + (SPLIT ? 2 * W_SLAB : 0))

#if !SPLIT

// An instruction takes 16 blocks of columns at most, so a wider tile takes two.
INLINE void start_step(int blocks, float* sums, ulong inputs, ulong weights) {
  const int first = blocks > 16 ? blocks / 2 : blocks;
  wgmma_local(first, sums, inputs, weights, true);
  if (first < blocks) wgmma_local(blocks - first, sums + first * 8, inputs, weights + first * 32, true);
}

// Both operands go from local memory to the tensor cores untouched. Two slabs are being multiplied at any
// time, and the other stages filled.
INLINE void add_products(Tile tile, Slab* slabs, float* sums) {
  UNROLLED (slab, STAGES - 2) request_slab(slabs, tile, slab);
  pin_sums(sums, tile.blocks);
#pragma unroll 1
  for (uint slab = 0; slab < slab_count(tile); ++slab) {
    AWAIT_SLAB(STAGES - 3);
    publish_to_products();
    barrier(CLK_LOCAL_MEM_FENCE);
    const ulong inputs = inputs_descriptor(slabs[slab % STAGES] + WARP / 4 * 64 * 8);
    const ulong weights = weights_descriptor(slabs[slab % STAGES] + X_SLAB);
    begin_products();
    UNROLLED (step, 4) start_step(tile.blocks, sums, inputs + step * 2, weights + step * tile.blocks * 32);
    end_products();
    request_slab(slabs, tile, slab + STAGES - 2);
    AWAIT_PRODUCTS(1);
  }
  AWAIT_PRODUCTS(0);
  pin_sums(sums, tile.blocks);
}

#else

// Splits a slab that has arrived: the inputs into registers, and the weights into `rest`.
INLINE void prepare(Tile tile, local const uint4* slab, Factor* inputs, local uint4* rest) {
  UNROLLED (block, SLAB_BLOCKS) inputs[block] = pinned_inputs(read_inputs(slab, WARP * 16, block));
  UNROLLED (i, DIVIDE_UP(weights_size(tile), GROUP)) {
    const uint index = i * GROUP + get_local_id(0);
    if (weights_size(tile) % GROUP == 0 || index < weights_size(tile))
      rest[index] = split_rests(slab[X_SLAB + index], true);
  }
}

// Multiplies a slab, and meanwhile prepares the next. Its sums start from zero: see add_eight_columns.
INLINE void take_slab(Tile tile, uint slab, Slab* slabs, const Factor* inputs, local const uint4* rest,
                      Factor* next_inputs, local uint4* next_rest, float* sums) {
  AWAIT_SLAB(STAGES - 3);
  publish_to_products();
  barrier(CLK_LOCAL_MEM_FENCE);
  float part[COLUMN_BLOCKS * 8];
  begin_products();
  start_products(part, tile.blocks, inputs, SLAB_BLOCKS, slabs[slab % STAGES] + X_SLAB, rest);
  end_products();
  request_slab(slabs, tile, slab + STAGES - 1);
  // After the last slab this prepares a stale one, which nothing uses; a branch would stall the products.
  prepare(tile, slabs[(slab + 1) % STAGES], next_inputs, next_rest);
  AWAIT_PRODUCTS(0);
  pin_sums(part, tile.blocks);
  UNROLLED (i, tile.blocks * 8) sums[i] += part[i];
}

INLINE void add_products(Tile tile, Slab* slabs, float* sums) {
  local uint4* rests = slabs[STAGES];
  const uint count = slab_count(tile);
  UNROLLED (slab, STAGES - 1) request_slab(slabs, tile, slab);
  AWAIT_SLAB(STAGES - 2);
  barrier(CLK_LOCAL_MEM_FENCE);
  Factor even[SLAB_BLOCKS];
  Factor odd[SLAB_BLOCKS];
  prepare(tile, slabs[0], even, rests);
#pragma unroll 1
  for (uint slab = 0; slab + 1 < count; slab += 2) {
    take_slab(tile, slab, slabs, even, rests, odd, rests + W_SLAB, sums);
    take_slab(tile, slab + 1, slabs, odd, rests + W_SLAB, even, rests, sums);
  }
  if (count % 2 != 0) take_slab(tile, count - 1, slabs, even, rests, odd, rests + W_SLAB, sums);
}

#endif

INLINE void multiply(Tile tile, Slab* slabs, WarpSums sums) {
  float each[COLUMN_BLOCKS * 8];
  UNROLLED (i, tile.blocks * 8) each[i] = 0;
  add_products(tile, slabs, each);
  UNROLLED (c, tile.blocks) sums[0][c] = sums_of_block(each, c);
}

#include "nvidia/large_tile.cl"
)lamina"},

{"one_launch/dense.cl", R"lamina(// What a dense stage is, on any device. dense_cpu.cl and dense_gpu.cl each compute it in two ways:
//   compute_dense                 all of its columns
//   hold_weights, compute_slice   one slice, whose weights are fetched while the input is awaited
#pragma once

#include "generated/epilogue.cl"
#include "one_launch/row.cl"

typedef struct {
  int stage;
  uint input;                                                // A place.
  uint depth, columns, positions, step, groups, group_step;  // See lamina::Product.
  uint weights;                                              // Its first element.
  uint group_weights;                                        // Elements from one group's to the next one's.
  uint slice_columns;
  uint split_k;  // Work-items that share each sum.
} DenseStage;

// The result is a run of `columns` for each group and position. Slices are cut from all of it.
INLINE uint width_of(DenseStage layer) { return layer.groups * layer.positions * layer.columns; }

INLINE uint run_of(DenseStage layer, uint column) {
  return width_of(layer) == layer.columns ? 0 : column / layer.columns;
}

INLINE local const real* input_of_run(const Row* row, DenseStage layer, uint run) {
  return reals_at(row, layer.input) + run / layer.positions * layer.group_step +
         run % layer.positions * layer.step;
}

INLINE global const storage* weights_of_run(const Row* row, DenseStage layer, uint run) {
  return row->weights + layer.weights + run / layer.positions * layer.group_weights;
}

INLINE Columns columns_of_slice(DenseStage layer, uint slice) {
  return (Columns)(slice * layer.slice_columns, min((slice + 1) * layer.slice_columns, width_of(layer)));
}
)lamina"},

{"one_launch/dense_cpu.cl", R"lamina(// Dense stages on a CPU, where a work-group is one work-item and a slice is whole panels of a plain layer, or
// whole runs. Weights are [column / PANEL][k][column % PANEL], padded with zeros, so a core reads them in one
// stream.
#pragma once

#include "one_launch/dense.cl"

PARAMETER(LANES);  // Reals in a vector.

#define PANEL (2 * LANES)
#define CHAINS 4

// The core's cache holds the weights.
typedef int HeldWeights;
INLINE void hold_weights(const Row* row, DenseStage layer, uint slice, HeldWeights* held) {}

INLINE void store_vector(const Row* row, DenseStage layer, uint run, uint column, REALS(LANES) sums) {
  const uint to = run * layer.columns + column;
  if (column + LANES <= layer.columns && epilogue_lanes(row, layer.stage, sums, to)) return;
  real each[LANES];
  JOIN(vstore, LANES)(sums, 0, each);
#pragma unroll 1
  for (uint i = 0; i < LANES && column + i < layer.columns; ++i) epilogue(row, layer.stage, each[i], to + i);
}

INLINE void add_line(REALS(LANES) sums[2], real input, global const storage* line) {
  UNROLLED (v, 2) sums[v] += input * LOAD_LANES(LANES, line + v * LANES);
}

// All layers call this one copy, which halves the time to compile a deep network.
__attribute__((noinline)) static void multiply_panel(local const real* input, global const storage* panel,
                                                     uint depth, REALS(LANES) totals[2]) {
  // Sums that alternate along the depth, so that no multiply-add waits for the one before.
  REALS(LANES) sums[CHAINS][2];
  UNROLLED (chain, CHAINS) sums[chain][0] = sums[chain][1] = 0;
  size_t k = 0;
#pragma unroll 1
  for (; k + CHAINS <= depth; k += CHAINS) {
    UNROLLED (chain, CHAINS) add_line(sums[chain], input[k + chain], panel + (k + chain) * PANEL);
  }
#pragma unroll 1
  for (; k < depth; ++k) add_line(sums[0], input[k], panel + k * PANEL);
  UNROLLED (v, 2) totals[v] = (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]);
}

// `own` counts within the run.
INLINE void compute_run(const Row* row, DenseStage layer, uint run, Columns own) {
  local const real* input = input_of_run(row, layer, run);
#pragma unroll 1
  for (uint column = own.x; column < own.y; column += PANEL) {
    global const storage* panel = weights_of_run(row, layer, run) + (size_t)column * layer.depth;
    REALS(LANES) totals[2];
    multiply_panel(input, panel, layer.depth, totals);
#pragma unroll 1
    for (uint v = 0; v < 2; ++v) store_vector(row, layer, run, column + v * LANES, totals[v]);
  }
}

INLINE void compute_columns(const Row* row, DenseStage layer, Columns own) {
  const Columns within = width_of(layer) == layer.columns ? own : (Columns)(0, layer.columns);
#pragma unroll 1
  for (uint run = run_of(layer, own.x); run <= run_of(layer, own.y - 1); ++run)
    compute_run(row, layer, run, within);
}

INLINE void compute_slice(const Row* row, DenseStage layer, uint slice, const HeldWeights* held) {
  compute_columns(row, layer, columns_of_slice(layer, slice));
}

INLINE void compute_dense(const Row* row, DenseStage layer) {
  compute_columns(row, layer, (Columns)(0, width_of(layer)));
}
)lamina"},

{"one_launch/dense_gpu.cl", R"lamina(// Dense stages on a GPU. Weights are [k / 4][column][k % 4], so neighbouring work-items take neighbouring
// columns: their loads coalesce, and they all read the same inputs. The `split_k` work-items of one column go
// along the depth together, with four weights each in a step.
#pragma once

#include "one_launch/dense.cl"

PARAMETER(UNROLL);        // Steps whose weights a work-item holds, or has in flight.
PARAMETER(MOST_SPLIT_K);  // The greatest `split_k` of any stage.

// What a work-item needs for its share of one slice. It stays in registers while the input is awaited.
typedef struct {
  real4 fours[UNROLL];
} HeldWeights;

// Which four of the depth a work-item takes in a step. It may lie past the end.
INLINE uint four_in_step(DenseStage layer, uint step) {
  const uint part = ITEM / layer.slice_columns;
  const bool is_idle = layer.split_k * layer.slice_columns < GROUP && part >= layer.split_k;
  return is_idle ? layer.depth : step * layer.split_k + part;
}

INLINE uint steps_of(DenseStage layer) { return DIVIDE_UP(layer.depth, 4 * layer.split_k); }

// The column of the result that a work-item takes, or the last one.
INLINE uint column_in_slice(DenseStage layer, uint slice) {
  return min(slice * layer.slice_columns + ITEM % layer.slice_columns, width_of(layer) - 1);
}

INLINE real4 load_weights(const Row* row, DenseStage layer, uint slice, uint step) {
  const uint four = min(four_in_step(layer, step), (layer.depth - 1) / 4);
  const uint run = run_of(layer, column_in_slice(layer, slice));
  const uint column = column_in_slice(layer, slice) - run * layer.columns;
  return load_aligned(weights_of_run(row, layer, run) + (four * layer.columns + column) * 4);
}

// What it gives from the depth on is not specified.
INLINE real4 load_inputs(const Row* row, DenseStage layer, uint slice, uint k) {
  local const real* input = input_of_run(row, layer, run_of(layer, column_in_slice(layer, slice)));
  const uint last = layer.depth - 1;
  if (layer.step % 4 == 0 && layer.group_step % 4 == 0) return ((local const real4*)input)[min(k, last) / 4];
  return (real4)(input[min(k, last)], input[min(k + 1, last)], input[min(k + 2, last)],
                 input[min(k + 3, last)]);
}

INLINE real4 add_step(const Row* row, DenseStage layer, uint slice, uint step, real4 weight, real4 sums) {
  const uint k = 4 * four_in_step(layer, step);
  real4 input = load_inputs(row, layer, slice, k);
  if (layer.depth % 4 != 0) {  // What follows the input may be NaN.
    input.y = k + 1 < layer.depth ? input.y : 0;
    input.z = k + 2 < layer.depth ? input.z : 0;
    input.w = k + 3 < layer.depth ? input.w : 0;
  }
  const bool all_inside =
      layer.depth % (4 * layer.split_k) == 0 && layer.split_k * layer.slice_columns == GROUP;
  return all_inside || k < layer.depth ? sums + input * weight : sums;
}

// Adds each column's parts, and applies the epilogue.
INLINE void reduce_slice(const Row* row, DenseStage layer, uint slice, real4 sums) {
  real sum = (sums.x + sums.y) + (sums.z + sums.w);
  if (layer.split_k > 1) {
    row->shared[ITEM] = sum;
    group_barrier();
  }
  const Columns own = columns_of_slice(layer, slice);
  if (own.x + ITEM < own.y) {
    real chains[4] = {sum, 0, 0, 0};
    UNROLLED (part, MOST_SPLIT_K) {
      if (part > 0 && part < layer.split_k)
        chains[part % 4] += row->shared[part * layer.slice_columns + ITEM];
    }
    epilogue(row, layer.stage, (chains[0] + chains[1]) + (chains[2] + chains[3]), own.x + ITEM);
  }
  group_barrier();
}

INLINE void hold_weights(const Row* row, DenseStage layer, uint slice, HeldWeights* held) {
  UNROLLED (step, UNROLL) {
    if (step < steps_of(layer)) held->fours[step] = load_weights(row, layer, slice, step);
  }
}

INLINE void compute_slice(const Row* row, DenseStage layer, uint slice, const HeldWeights* held) {
  real4 sums = 0;
  UNROLLED (step, UNROLL) {
    if (step < steps_of(layer)) sums = add_step(row, layer, slice, step, held->fours[step], sums);
  }
  reduce_slice(row, layer, slice, sums);
}

INLINE void compute_dense(const Row* row, DenseStage layer) {
#pragma unroll 1
  for (uint slice = 0; slice < DIVIDE_UP(width_of(layer), layer.slice_columns); ++slice) {
    real4 sums = 0;
#pragma unroll 1
    for (uint first = 0; first < steps_of(layer); first += UNROLL) {
      real4 fours[UNROLL];
      UNROLLED (step, UNROLL) {
        if (step < steps_of(layer)) fours[step] = load_weights(row, layer, slice, first + step);
      }
      UNROLLED (step, UNROLL) {
        if (first + step < steps_of(layer))
          sums = add_step(row, layer, slice, first + step, fours[step], sums);
      }
    }
    reduce_slice(row, layer, slice, sums);
  }
}
)lamina"},

{"one_launch/exchange.cl", R"lamina(// Passing values between work-groups, and to and from the host. OpenCL promises none of this.
//
// A word travels in 64 bits along with the tag of its pass, so a reader that sees the tag has the word: there
// is no flag, and no order between words to rely on. Every word that is ever sent is sent in every pass, and
// no pass has tag 0.
#pragma once

#include "one_launch/row.cl"

PARAMETER(HEADER);            // Places for other uses, before the one for each word of the row.
PARAMETER(STOP_PLACE);        // The one among them that holds the last session that must end.
PARAMETER(TIMER);             // Whether waits are timed by the device's clock.
PARAMETER(POLL_NANOSECONDS);  // If not, what one poll is taken to last.

typedef volatile global ulong* TaggedWords;

// One row on its way. A wait ends in vain after `patience` nanoseconds or when `session` must end, and then
// sets `late`.
typedef struct {
  uint tag;
  ulong session, patience;
  local int* late;
} Pass;

// The count of polls stands still while the device runs another process, which holds up the sender too.
INLINE ulong nanoseconds(ulong polls) {
#if TIMER
  ulong time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
#else
  return polls * POLL_NANOSECONDS;
#endif
}

#define WORDS_PER_POLL 4
#define POLLS_PER_CHECK 8

// Whether the `i`th word of a poll exists. The first half is known when compiling.
INLINE bool is_wanted(uint first, uint i, uint count) {
  return i * GROUP < count && first + i * GROUP < count;
}

// Fetches `count` words from `place` on. No two work-items read the same word, and only those that `watch`
// read STOP_PLACE.
INLINE void poll_words(const Row* row, const Pass* pass, TaggedWords from, uint place, uint count,
                       bool watch) {
  volatile local int* late = pass->late;
  const ulong start = nanoseconds(0);
#pragma unroll 1
  for (uint first = ITEM; first < count; first += WORDS_PER_POLL * GROUP) {
    ulong seen[WORDS_PER_POLL];
    for (ulong polls = 1;; ++polls) {
      const bool checks = polls % POLLS_PER_CHECK == 0;
      const ulong stopped = checks && watch ? from[STOP_PLACE] : 0;
      bool complete = true;
      UNROLLED (i, WORDS_PER_POLL) {
        seen[i] =
            is_wanted(first, i, count) ? from[HEADER + place + first + i * GROUP] : upsample(pass->tag, 0u);
      }
      UNROLLED (i, WORDS_PER_POLL) complete &= (uint)(seen[i] >> 32) == pass->tag;
      if (complete) break;
      if (checks && (*late || stopped >= pass->session || nanoseconds(polls) - start > pass->patience)) {
        *late = 1;
        return;
      }
    }
    UNROLLED (i, WORDS_PER_POLL) {
      if (is_wanted(first, i, count)) row->words[place + first + i * GROUP] = (uint)seen[i];
    }
  }
}

// Waits for `count` words that other work-groups send.
INLINE void receive(const Row* row, const Pass* pass, TaggedWords from, uint place, uint count) {
  poll_words(row, pass, from, place, count, true);
}

// Whether all waits of this work-group have succeeded. It is a barrier.
INLINE bool all_arrived(const Pass* pass) {
  group_barrier();
  return !*pass->late;
}

// Sends the columns `own` of the value at `place`, whose elements have `size` words.
INLINE void send(const Row* row, const Pass* pass, TaggedWords to, uint place, uint size, Columns own) {
  FOR_OWN(i, place + own.x * size, place + own.y * size) to[HEADER + i] = upsample(pass->tag, row->words[i]);
}
)lamina"},

{"one_launch/polled.cl", R"lamina(// One row from the host and back, through tagged words in host memory: the mailbox (transfer/mailbox.hpp).
//
// A resident kernel stays for pass after pass, its weights in registers, until a wait ends in vain. A
// work-group then gives up. So does one that meets a bad index, and it sends nothing.
#pragma once

#include "one_launch/exchange.cl"

PARAMETER(INPUT_WORDS);        // The inputs are the first words of the row.
PARAMETER(INPUTS_IN_REQUEST);  // Whether they come with the launch. If not, the host posts them.
PARAMETER(TAG_STEP);           // From one pass to the next.
PARAMETER(ENDED_PLACE);        // Where the host looks for the last session that gave up.

// As RequestHeader in strategies/polled_launch.hpp.
typedef struct {
  ulong session, patience;
  uint tag, unused[3];
#if INPUTS_IN_REQUEST
  uint4 inputs[INPUT_WORDS / 4];
#endif
} Request;

#if INPUTS_IN_REQUEST
INLINE void read_request(const Row* row, const Request* request) {
  FOR_OWN(i, 0, INPUT_WORDS / 4) vstore4(request->inputs[i], i, (local uint*)row->words);
}
#endif

// Reads of one line of host memory queue up, at over a microsecond each, so one work-item watches for the
// end.
INLINE void read_mailbox(const Row* row, const Pass* pass, TaggedWords mailbox) {
  poll_words(row, pass, mailbox, 0, INPUT_WORDS, ITEM == 0);
}

// A barrier must follow.
INLINE void clear_flag(local int* flag) {
  if (ITEM == 0) *flag = 0;
}

// The other work-groups then end too, and the host takes another way.
INLINE void give_up(const Pass* pass, TaggedWords exchange, TaggedWords mailbox) {
  if (ITEM == 0) exchange[STOP_PLACE] = mailbox[ENDED_PLACE] = pass->session;
}
)lamina"},

{"one_launch/row.cl", R"lamina(// A whole network for one row, out of local memory. The host writes the kernel itself, as calls of the
// functions in this folder: see strategies/one_launch/kernel_writer.hpp.
//
// Every stored value has a place in one array of 32-bit words, the same in every work-group. Reals are held
// as `real` and integers as `long`. Each function that computes a stage leaves its result there, and ends
// with a barrier.
#pragma once

#include "common/storage.cl"

PARAMETER(GROUP);
PARAMETER(LOCAL_REALS);      // How many constants are copied to local memory: all or none.
PARAMETER(LOCAL_BAD_INDEX);  // Whether the flag for a bad index is the work-group's own.

#define ITEM (GROUP == 1 ? 0u : (uint)get_local_id(0))
#define FOR_OWN(i, first, end) for (uint i = (first) + ITEM; i < (end); i += GROUP)

typedef uint __attribute__((may_alias)) word;

// Columns from x up to y.
typedef uint2 Columns;

// A bias is needed at the very end of a layer, when there is nothing left to hide a trip to global memory.
#if LOCAL_REALS
typedef local real* RealPool;
#else
typedef global const real* RealPool;
#endif

typedef struct {
  local word* words;
  local real* shared;  // A place for each work-item.
  global const storage* weights;
  RealPool reals;
  // Most networks look nothing up, and have neither of these: each argument makes a launch dearer.
  global const long* integers;
#if LOCAL_BAD_INDEX
  local int* bad_index;
#else
  global int* bad_index;
#endif
} Row;

#define BAD_INDEX atomic_or(row->bad_index, 1)

INLINE local real* reals_at(const Row* row, uint place) { return (local real*)(row->words + place); }
INLINE local long* integers_at(const Row* row, uint place) { return (local long*)(row->words + place); }

INLINE void group_barrier(void) {
  // A CPU's compiler takes seconds over barriers, even those of a lone work-item.
#if GROUP > 1
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// A barrier must follow before the constants are used.
INLINE void fetch_reals(const Row* row, global const real* from) {
#if LOCAL_REALS
  UNROLLED (step, DIVIDE_UP(LOCAL_REALS / 4, GROUP)) {
    const uint four = min(step * GROUP + ITEM, (uint)LOCAL_REALS / 4 - 1);
    const real4 fetched = ((global const real4*)from)[four];
    if (step * GROUP + ITEM == four) ((local real4*)row->reals)[four] = fetched;
  }
#endif
}
)lamina"},

{"one_launch/stages.cl", R"lamina(// The stages without a dense layer. They are cheap, so each work-group that needs one computes all of it.
#pragma once

#include "common/reduce_rules.cl"
#include "generated/epilogue.cl"
#include "one_launch/row.cl"

INLINE void compute_expression(const Row* row, int stage, uint columns) {
  FOR_OWN(column, 0, columns) epilogue(row, stage, 0, column);
  group_barrier();
}

// Where a matmul's operand lies. Its `lines` are the rows of the left side, or the columns of the right.
typedef struct {
  uint place, first, matrix_step, line_step, term_step, lines;
} Side;

INLINE local const real* line_of(const Row* row, Side side, uint matrix, uint line) {
  return reals_at(row, side.place) + side.first + matrix * side.matrix_step + line * side.line_step;
}

INLINE void compute_matmul(const Row* row, int stage, uint count, uint depth, Side left, Side right) {
  FOR_OWN(column, 0, count * left.lines * right.lines) {
    const uint matrix = column / (left.lines * right.lines);
    local const real* a = line_of(row, left, matrix, column / right.lines % left.lines);
    local const real* b = line_of(row, right, matrix, column % right.lines);
    real sum = 0;
    for (uint k = 0; k < depth; ++k) sum += a[k * left.term_step] * b[k * right.term_step];
    epilogue(row, stage, sum, column);
  }
  group_barrier();
}

// An `operation` of reduce_rules.cl on `runs` runs of `span` columns. A team of `team` work-items takes one
// run.
typedef struct {
  int stage, operation;
  uint input, runs, span, team;
  real epsilon;
} ReduceStage;

#define FOR_OWN_COLUMNS(i) for (uint i = ITEM % runs.team; i < runs.span; i += runs.team)

// Returns the values of all members of the team.
INLINE local const real* gather(const Row* row, ReduceStage runs, real value) {
  group_barrier();
  row->shared[ITEM] = value;
  group_barrier();
  return row->shared + ITEM / runs.team * runs.team;
}

INLINE real team_sum(const Row* row, ReduceStage runs, real own) {
  local const real* sums = gather(row, runs, own);
  real sum = 0;
  for (uint member = 0; member < runs.team; ++member) sum += sums[member];
  return sum;
}

INLINE uint better_column(ReduceStage runs, local const real* run, uint a, uint b) {
  return outranks(runs.operation, run[a], a, run[b], b) ? a : b;
}

// A reduction's result, or the centre of a softmax or norm. A real holds any column's number exactly.
INLINE real centre_of(const Row* row, ReduceStage runs, local const real* run) {
  if (runs.operation == RMS_NORM) return 0;
  if (runs.operation <= MEAN || runs.operation == LAYER_NORM) {
    REALS(2) sum = 0;
    FOR_OWN_COLUMNS(i) sum = add_term(sum, run[i]);
    return team_sum(row, runs, sum.x) / (runs.operation == SUM ? 1 : runs.span);
  }
  uint best = 0;
  FOR_OWN_COLUMNS(i) best = better_column(runs, run, i, best);
  local const real* winners = gather(row, runs, best);
  for (uint member = 0; member < runs.team; ++member) best = better_column(runs, run, winners[member], best);
  return runs.operation == ARGMAX ? best : run[best];
}

INLINE void compute_reduction(const Row* row, ReduceStage runs) {
  for (uint first = 0; first < runs.runs; first += GROUP / runs.team) {
    // A team past the end repeats the last run, because it must reach the barriers too.
    const uint index = first + ITEM / runs.team;
    local const real* run = reals_at(row, runs.input) + min(index, runs.runs - 1) * runs.span;
    const real centre = centre_of(row, runs, run);
    if (runs.operation <= ARGMAX) {
      if (index < runs.runs && ITEM % runs.team == 0) epilogue(row, runs.stage, centre, index);
      continue;
    }
    REALS(2) sum = 0;
    FOR_OWN_COLUMNS(i) sum = add_term(sum, term_of(runs.operation, run[i] - centre));
    const real scale = scale_of(runs.operation, team_sum(row, runs, sum.x), runs.span, runs.epsilon);
    FOR_OWN_COLUMNS(i) {
      const real head = scaled(runs.operation, run[i] - centre, scale);
      if (index < runs.runs) epilogue(row, runs.stage, head, index * runs.span + i);
    }
  }
  group_barrier();
}
)lamina"},

{"one_launch/tensors.cl", R"lamina(// Ports that are tensors in device memory. `from` and `to` point at the start of the row.
#pragma once

#include "one_launch/row.cl"

INLINE void load_reals(const Row* row, uint place, uint width, global const storage* from) {
  FOR_OWN(i, 0, width) reals_at(row, place)[i] = LOAD(from + i);
}

INLINE void load_integers(const Row* row, uint place, uint width, global const long* from) {
  FOR_OWN(i, 0, width) integers_at(row, place)[i] = from[i];
}

INLINE void store_reals(const Row* row, uint place, Columns own, global storage* to) {
  FOR_OWN(i, own.x, own.y) STORE(to + i, reals_at(row, place)[i]);
}

INLINE void store_integers(const Row* row, uint place, Columns own, global long* to) {
  FOR_OWN(i, own.x, own.y) to[i] = integers_at(row, place)[i];
}
)lamina"},

{"one_launch/tickets.cl", R"lamina(// For work-groups that wait for each other with no host to watch over them.
//
// A work-group draws a ticket when it starts, and the ticket says what it does. It waits only for lower
// tickets, whose work-groups have therefore started. If a wait ends in vain all the same, it computes the
// whole row alone, and sends and stores everything.
#pragma once

#include "one_launch/exchange.cl"

PARAMETER(GROUPS);  // Tickets in a pass.

// The counter holds the pass above TICKET_BITS, and the next ticket below.
#define TICKET_BITS 24
#define COUNTER_PLACE 1

INLINE uint ticket_of(uint count) { return count % (1u << TICKET_BITS); }
INLINE uint tag_of(uint count) { return (count >> TICKET_BITS) + 1; }

// The last work-item gets the count. The inputs can be loaded while it is on its way.
INLINE uint draw_ticket(TaggedWords exchange) {
  if (ITEM != GROUP - 1) return 0;
  volatile global uint* counter = (volatile global uint*)(exchange + COUNTER_PLACE);
  const uint count = atomic_inc(counter);
  if (ticket_of(count) == GROUPS - 1) atomic_add(counter, (1u << TICKET_BITS) - GROUPS);
  return count;
}

// Gives that count to every work-item, and clears `late`.
INLINE uint share_ticket(uint drawn, local uint* count, local int* late) {
  if (ITEM == GROUP - 1) {
    *count = drawn;
    *late = 0;
  }
  group_barrier();
  return *count;
}
)lamina"},

{"portable/attention.cl", R"lamina(// Scores, their softmax and the weighted sum of values in one launch. A work-item takes a few queries of one
// head through all the keys, four at a time, and rescales its sums whenever the largest score grows. So no
// score is ever stored.

#include "common/epilogue.cl"
#include "portable/sides.cl"

PARAMETER(GROUP);
PARAMETER(ITEM_QUERIES);  // 1, 2 or 4.
PARAMETER(HEADS);
PARAMETER(DEPTH);     // Of a query or a key.
PARAMETER(FEATURES);  // Of a value.
PARAMETER(QUERIES);   // Each of these four is a Side. The terms of VALUES are the keys.
PARAMETER(KEYS);
PARAMETER(VALUES);
PARAMETER(RESULTS);

#define DEPTH_FOURS DIVIDE_UP(DEPTH, 4)
#define FEATURE_FOURS DIVIDE_UP(FEATURES, 4)
// The stages of the epilogue.
#define SCORES 0
#define MIXING 2

typedef struct {
  real query[4 * DEPTH_FOURS];
  real peak, total;
  real sums[4 * FEATURE_FOURS];
} Query;

INLINE void start_queries(Query* own, global const storage* queries, uint first) {
  UNROLLED (four, DEPTH_FOURS) {
    real block[4][4];
    load_lines(queries, QUERIES, first, ITEM_QUERIES, 4 * four, block);
    UNROLLED (i, 4 * ITEM_QUERIES) own[i / 4].query[4 * four + i % 4] = block[i / 4][i % 4];
  }
  UNROLLED (q, ITEM_QUERIES) {
    // Finite, so that a masked key at the start weighs 0.
    own[q].peak = nextafter((real)-INFINITY, (real)0);
    own[q].total = 0;
    UNROLLED (i, 4 * FEATURE_FOURS) own[q].sums[i] = 0;
  }
}

INLINE void multiply_keys(const Query* own, global const storage* keys, uint key, real scores[][4]) {
  UNROLLED (four, DEPTH_FOURS) {
    real block[4][4];
    load_block(keys, KEYS, key, 4 * four, block);
    UNROLLED (k, 4)
      UNROLLED (i, 4 * ITEM_QUERIES) scores[i / 4][i % 4] += own[i / 4].query[4 * four + k] * block[i % 4][k];
  }
}

// Turns four scores into weights.
INLINE void weigh(Query* own, real* scores) {
  const real peak = fmax(fmax(fmax(scores[0], scores[1]), fmax(scores[2], scores[3])), own->peak);
  const real fading = exp(own->peak - peak);
  UNROLLED (j, 4) scores[j] = exp(scores[j] - peak);
  own->peak = peak;
  own->total = own->total * fading + ((scores[0] + scores[1]) + (scores[2] + scores[3]));
  UNROLLED (i, 4 * FEATURE_FOURS) own->sums[i] *= fading;
}

INLINE void add_values(Query* own, global const storage* values, uint key, real weights[][4]) {
  UNROLLED (four, FEATURE_FOURS) {
    real block[4][4];
    load_block(values, VALUES, 4 * four, key, block);
    UNROLLED (j, 4)
      UNROLLED (i, 4 * ITEM_QUERIES) own[i / 4].sums[4 * four + i % 4] += weights[i / 4][j] * block[i % 4][j];
  }
}

// `line` counts the queries of all heads.
INLINE void store_query(const Query* own, global storage* to, uint row, uint line, EPILOGUE_PARAMETERS) {
  const real scale = 1 / own->total;
  const bool aligned = (RESULTS.stride | RESULTS.matrix_step | RESULTS.line_step) % 4 == 0;
  UNROLLED (four, FEATURE_FOURS) {
    real each[4];
    UNROLLED (i, 4)
      each[i] = EPILOGUE(MIXING, own->sums[4 * four + i] * scale, row,
                         line * FEATURES + min(4 * four + i, FEATURES - 1));
    store_four(to, 4 * four, FEATURES, aligned, (real4)(each[0], each[1], each[2], each[3]));
  }
}

KERNEL(GROUP)
attention(uint rows, global const storage* queries, ulong queries_offset, global const storage* keys,
          ulong keys_offset, global const storage* values, ulong values_offset, global storage* restrict y,
          ulong y_offset, EPILOGUE_PARAMETERS) {
  const uint head_items = DIVIDE_UP(QUERIES.lines, ITEM_QUERIES);
  const uint first = (uint)get_global_id(0) % head_items * ITEM_QUERIES;
  const uint head = (uint)get_global_id(0) / head_items % HEADS;
  const uint row = (uint)get_global_id(0) / head_items / HEADS;
  if (row >= rows) return;
  keys += keys_offset + matrix_start(KEYS, row, head);
  values += values_offset + matrix_start(VALUES, row, head);
  Query own[ITEM_QUERIES];
  start_queries(own, queries + queries_offset + matrix_start(QUERIES, row, head), first);

#pragma unroll 1
  for (uint key = 0; key < KEYS.lines; key += 4) {
    real scores[ITEM_QUERIES][4] = {{0}};
    multiply_keys(own, keys, key, scores);
    UNROLLED (q, ITEM_QUERIES) {
      const uint line = head * QUERIES.lines + min(first + q, QUERIES.lines - 1);
      UNROLLED (j, 4) {
        const real score =
            EPILOGUE(SCORES, scores[q][j], row, line * KEYS.lines + min(key + j, KEYS.lines - 1));
        scores[q][j] = KEYS.lines % 4 == 0 || key + j < KEYS.lines ? score : -INFINITY;
      }
      weigh(own + q, scores[q]);
    }
    add_values(own, values, key, scores);
  }

  y += y_offset + matrix_start(RESULTS, row, head);
  UNROLLED (q, ITEM_QUERIES) {
    if (first + q < QUERIES.lines)
      store_query(own + q, y + (first + q) * RESULTS.line_step, row, head * QUERIES.lines + first + q,
                  EPILOGUE_ARGUMENTS);
  }
}
)lamina"},

{"portable/copy_rows.cl", R"lamina(// Copies rows between two buffers that may differ in element type and stride.

#include "common/prelude.cl"

PARAMETER(FROM);  // The element types.
PARAMETER(TO);
PARAMETER(ITEM_ELEMENTS);  // Consecutive elements for each work-item.
#if !defined(LOAD_ELEMENT) || !defined(STORE_ELEMENT)
#error "LOAD_ELEMENT(from) and STORE_ELEMENT(to, value), which convert, are needed"
#endif

kernel void copy_rows(uint elements, uint width, global const FROM* from, ulong from_offset,
                      ulong from_stride, global TO* to, ulong to_offset, ulong to_stride) {
  const uint first = get_global_id(0) * ITEM_ELEMENTS;
  uint row = first / width;
  uint column = first % width;
  for (uint element = first; element < min(first + ITEM_ELEMENTS, elements); ++element) {
    STORE_ELEMENT(to + to_offset + row * to_stride + column,
                  LOAD_ELEMENT(from + from_offset + row * from_stride + column));
    if (++column == width) {
      column = 0;
      ++row;
    }
  }
}
)lamina"},

{"portable/gemv.cl", R"lamina(// The product for one or a few rows, whose cost is reading the weights once.
//
// A team's members take turns along the depth, a packet of 16 bytes each, so that their loads coalesce; each
// weight meets all the rows while it is in a register. Several teams in a work-group share the input through
// local memory. w is [column][k], in rows of whole packets that are padded with zeros.

#include "common/team.cl"
#include "portable/product.cl"

PARAMETER(GROUP);
PARAMETER(TEAM);          // Work-items that share each sum.
PARAMETER(TEAM_COLUMNS);  // Columns for each team.
PARAMETER(TILE_ROWS);     // Rows for each work-group.
PARAMETER(UNROLL);        // Packets that a work-item asks for at once, for each column.

#define TEAMS (GROUP / TEAM)
#define PACKET (STORAGE_BITS == 16 ? 8 : 4)
#define FOURS (PACKET / 4)
#define SWEEP (TEAM * PACKET)
#define CHUNK (UNROLL * SWEEP)
#define COLUMN_TILES DIVIDE_UP(COLUMNS, (TEAMS * TEAM_COLUMNS))

INLINE void load_packet(global const storage* from, bool inside, real4* packet) {
#if STORAGE_BITS == 16
  const uint4 bits = inside ? *(global const uint4*)from : (uint4)(0);
  UNROLLED (f, FOURS) packet[f] = vload_half4(f, (const half*)&bits);
#else
  packet[0] = inside ? load_aligned(from) : (real4)(0);
#endif
}

// `inside` is known when compiling, and says that the four cannot reach past the depth.
INLINE real4 load_input(global const storage* x, uint row, uint k, bool inside) {
  x += input_start(row);
  if (!inside) return load_four(x, k, DEPTH, X_ALIGNED);
  return X_GROUP_STEP % 4 == 0 && input_start(row) % 4 == 0 ? load_aligned(x + k) : LOAD_LANES(4, x + k);
}

// Adds the `length` values of k from `first_k` on: a whole chunk, or what is left after the last one.
INLINE void add_chunk(uint first_k, uint length, global const storage* x, uint first_row, uint rows,
                      global const storage* w, uint first_column, local real4* inputs, real* sums) {
  const uint own_k = item_index() % TEAM * PACKET;
  // Ask for the weights first: they travel while the input is staged.
  real4 weights[UNROLL][TEAM_COLUMNS][FOURS];
  UNROLLED (sweep, DIVIDE_UP(length, SWEEP))
    UNROLLED (c, TEAM_COLUMNS) {
      const size_t column = min(first_column + c, (uint)COLUMNS - 1);
      const uint k = sweep * SWEEP + own_k;
      load_packet(w + column * W_STRIDE + first_k + k, (sweep + 1) * SWEEP <= length || k < length,
                  weights[sweep][c]);
    }
#if TEAMS > 1
  if (DEPTH > CHUNK) barrier(CLK_LOCAL_MEM_FENCE);
  for (uint four = item_index(); four < ROUND_UP(length, SWEEP) / 4; four += GROUP) {
    // All rows at once, since a store to local memory holds back the loads after it.
    real4 fours[TILE_ROWS];
    UNROLLED (r, TILE_ROWS)
      fours[r] = load_input(x, min(first_row + r, rows - 1), first_k + four * 4, length % SWEEP == 0);
    UNROLLED (r, TILE_ROWS) inputs[r * CHUNK / 4 + four] = fours[r];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  UNROLLED (sweep, DIVIDE_UP(length, SWEEP))
    UNROLLED (f, FOURS)
      UNROLLED (r, TILE_ROWS) {
        const uint k = sweep * SWEEP + own_k + f * 4;
        const real4 input = TEAMS > 1 ? inputs[(r * CHUNK + k) / 4]
                                      : load_input(x, min(first_row + r, rows - 1), first_k + k,
                                                   (sweep + 1) * SWEEP <= length);
        UNROLLED (c, TEAM_COLUMNS) {
          const real4 weight = weights[sweep][c][f];
          sums[r * TEAM_COLUMNS + c] +=
              input.x * weight.x + input.y * weight.y + input.z * weight.z + input.w * weight.w;
        }
      }
}

KERNEL(GROUP) gemv(PRODUCT_PARAMETERS) {
  local real4 inputs[TEAMS > 1 ? TILE_ROWS * CHUNK / 4 : 1];
  local real shared[TEAM > 1 ? TILE_ROWS * TEAM_COLUMNS * GROUP : 1];
  const Share share = own_share(COLUMN_TILES);
  const uint first_column = (share.column_tile * TEAMS + item_index() / TEAM) * TEAM_COLUMNS;
  const uint first_row = share.row_tile * TILE_ROWS;
  rows *= POSITIONS;
  x += x_offset + share.group * X_GROUP_STEP;
  w += (size_t)share.group * W_GROUP_STEP;

  real sums[TILE_ROWS * TEAM_COLUMNS] = {0};
  for (uint k = share.part * CHUNK; k + CHUNK <= DEPTH; k += SPLIT_K * CHUNK) {
    add_chunk(k, CHUNK, x, first_row, rows, w, first_column, inputs, sums);
  }
  if (DEPTH % CHUNK != 0 && share.part == SPLIT_K - 1) {
    add_chunk(DEPTH / CHUNK * CHUNK, DEPTH % CHUNK, x, first_row, rows, w, first_column, inputs, sums);
  }

  add_across_team(sums, TILE_ROWS * TEAM_COLUMNS, TEAM, shared);
  UNROLLED (r, TILE_ROWS)
    UNROLLED (c, TEAM_COLUMNS) {
      if (item_index() % TEAM == 0 && first_row + r < rows && first_column + c < COLUMNS) {
        deliver(y + y_offset, share, first_row + r, first_column + c, sums[r * TEAM_COLUMNS + c],
                EPILOGUE_ARGUMENTS);
      }
    }
}
)lamina"},

{"portable/matmul.cl", R"lamina(// Products of two values within a row. The matrices are small and each row has its own, so the cache serves
// where a dense kernel would use local memory. A work-item sums a block of four by four.

#include "common/epilogue.cl"
#include "portable/sides.cl"

PARAMETER(GROUP);
PARAMETER(COUNT);     // Pairs of matrices in a row.
PARAMETER(LEFT);      // A Side.
PARAMETER(RIGHT);     // Another.
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.
PARAMETER(ENTRIES);   // If above 0, the right side is a table of that many, and each row names its entry.

#if ENTRIES > 0
#define RIGHT_PARAMETERS global const long *indices, ulong indices_offset, global const storage *right
#else
#define RIGHT_PARAMETERS global const storage *right, ulong right_offset
#endif

KERNEL(GROUP)
matmul(uint rows, global const storage* left, ulong left_offset, RIGHT_PARAMETERS,
       global stage_result* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  const Side a = LEFT;
  const Side b = RIGHT;
  const uint across = DIVIDE_UP(b.lines, 4);
  const uint down = DIVIDE_UP(a.lines, 4);
  const uint index = get_global_id(0);
  const uint a_line = index / across % down * 4;
  const uint b_line = index % across * 4;
  const uint matrix = index / (across * down) % COUNT;
  const uint row = index / (across * down * COUNT);
  if (row >= rows) return;
  left += left_offset + matrix_start(a, row, matrix);
  right += matrix_start(b, 0, matrix);

  real sums[4][4] = {{0}};
#if ENTRIES > 0
  const long entry = indices[indices_offset + row];
  if (entry >= -ENTRIES && entry < ENTRIES) {
    right += (entry < 0 ? entry + ENTRIES : entry) * b.stride;
  } else {
    BAD_INDEX;
    UNROLLED (i, 16) sums[i / 4][i % 4] = NAN;
  }
#else
  right += right_offset + row * b.stride;
#endif
#pragma unroll 4
  for (uint term = 0; term < a.terms; term += 4) {
    real a_block[4][4];
    real b_block[4][4];
    load_block(left, a, a_line, term, a_block);
    load_block(right, b, b_line, term, b_block);
    UNROLLED (k, 4) {
      UNROLLED (i, 16) sums[i / 4][i % 4] += a_block[i / 4][k] * b_block[i % 4][k];
    }
  }

  y += y_offset + row * Y_STRIDE;
  UNROLLED (i, 4) {
    if (a_line + i >= a.lines) continue;
    const uint column = (matrix * a.lines + a_line + i) * b.lines + b_line;
#if !INTEGER_RESULT && !WIDE_RESULT
    if (b.lines % 4 == 0 && Y_STRIDE % 4 == 0) {
      store_aligned(y + column, EPILOGUE_FOUR(0, vload4(0, sums[i]), row, column, COUNT * a.lines * b.lines));
      continue;
    }
#endif
    UNROLLED (j, 4) {
      if (b_line + j < b.lines) STORE_RESULT(y + column + j, EPILOGUE(0, sums[i][j], row, column + j));
    }
  }
}
)lamina"},

{"portable/pack.cl", R"lamina(// Puts weights into other layouts and types, for several buffers at once.

#include "portable/packed_weight.cl"

#define BUFFERS 8
#define BATCH 8  // Loads that a work-item has on their way at once.
#define PADDING 0
#define IN_ORDER 0

// A work-group's share: `count` elements of `bytes` each, from number `to` on. Each comes from the weight
// that its entry of the table names, counting from 1 at `from`; the entries start at `sources`.
typedef struct {
  uint count, bytes, to, from, sources;
  float tf32_factor;
} Task;

// A table starts with its tasks.
INLINE void run_task(uint index, global const uint* table, global const real* weights, global uint* to) {
  const Task task = ((global const Task*)table)[index];
  for (uint first = get_local_id(0); first < task.count; first += BATCH * get_local_size(0)) {
    real batch[BATCH];
    UNROLLED (j, BATCH) {
      const uint i = min(first + j * (uint)get_local_size(0), task.count - 1);
      const uint source = task.sources == IN_ORDER ? i + 1 : table[task.sources + i];
      batch[j] = source == PADDING ? 0 : weights[(size_t)task.from + source - 1];
    }
    UNROLLED (j, BATCH) {
      const uint i = first + j * get_local_size(0);
      if (i < task.count) store_weight(to, task.to + i, task.bytes, task.tf32_factor, batch[j]);
    }
  }
}

#define TARGET(i) uint tasks##i, global const uint *table##i, global uint *to##i

kernel void pack_weights(global const real* weights, TARGET(0), TARGET(1), TARGET(2), TARGET(3), TARGET(4),
                         TARGET(5), TARGET(6), TARGET(7)) {
  const uint tasks[BUFFERS] = {tasks0, tasks1, tasks2, tasks3, tasks4, tasks5, tasks6, tasks7};
  global const uint* const tables[BUFFERS] = {table0, table1, table2, table3, table4, table5, table6, table7};
  global uint* const buffers[BUFFERS] = {to0, to1, to2, to3, to4, to5, to6, to7};
  uint index = get_group_id(0);
  uint count = tasks0;
  global const uint* table = table0;
  global uint* to = to0;
  UNROLLED (i, BUFFERS - 1) {
    if (index < count) continue;
    index -= count;
    count = tasks[i + 1];
    table = tables[i + 1];
    to = buffers[i + 1];
  }
  run_task(index, table, weights, to);
}
)lamina"},

{"portable/packed_weight.cl", R"lamina(// A weight in the type that a kernel wants.
#pragma once

#include "common/storage.cl"

// As tf32_weight in parameters/fragments.hpp.
INLINE float to_tf32(float weight) {
  return as_float(isnan(weight) ? 0x7fc00000u : (as_uint(weight) + 0x1000u) & 0xffffe000u);
}

// As an element of `bytes`. `tf32_factor` is 0 for a float that stays as it is.
INLINE void store_weight(global uint* to, uint index, uint bytes, float tf32_factor, real weight) {
  if (bytes == 2) vstore_half((float)weight, index, (global half*)to);
  if (bytes == 4)
    ((global float*)to)[index] = tf32_factor == 0 ? (float)weight : to_tf32((float)weight * tf32_factor);
#ifdef cl_khr_fp64
  if (bytes == 8) ((global double*)to)[index] = weight;
#endif
}
)lamina"},

{"portable/panels.cl", R"lamina(// The product with no local memory and no barriers, which only cost on a CPU and on the GPUs of phones.
//
// On a CPU, a work-group is one work-item, and a task for one core. A panel of weights, padded with zeros,
// stays in the core's cache while the rows pass by. With few rows, each sum is split into chains, so that no
// multiply-add waits for the one before. On a GPU, neighbouring work-items share their loads in its cache.

#include "portable/product.cl"

PARAMETER(LANES);           // Columns in a vector.
PARAMETER(VECTORS);         // Vectors in a panel.
PARAMETER(W_PANEL_STRIDE);  // Elements from one panel to the next.
PARAMETER(BLOCK_PANELS);    // Panels for each work-group.
PARAMETER(BLOCK_ROWS);      // Rows for each work-group.
PARAMETER(PANEL_ITEMS);     // Work-items that share those panels,
PARAMETER(ROW_ITEMS);       // and those rows.
PARAMETER(ITEM_ROWS);       // Rows at a time.
PARAMETER(CHAINS);          // Parts of each sum, which alternate along the depth.

#define GROUP (PANEL_ITEMS * ROW_ITEMS)
#define PANEL (VECTORS * LANES)
#define PANELS DIVIDE_UP(COLUMNS, PANEL)
#define COLUMN_BLOCKS DIVIDE_UP(PANELS, BLOCK_PANELS)

typedef REALS(LANES) lanes;

INLINE void multiply_at(global const storage* const* inputs, global const storage* panel, size_t k,
                        lanes sums[ITEM_ROWS][VECTORS]) {
  lanes weights[VECTORS];
  UNROLLED (v, VECTORS) weights[v] = LOAD_LANES(LANES, panel + k * W_STRIDE + v * LANES);
  UNROLLED (r, ITEM_ROWS) {
    const real input = LOAD(inputs[r] + k);
    UNROLLED (v, VECTORS) sums[r][v] += input * weights[v];
  }
}

INLINE void deliver_lanes(global storage* y, Share share, uint row, uint column, lanes sums,
                          EPILOGUE_PARAMETERS) {
#if EPILOGUE_HAS_LANES
  if (COLUMNS % PANEL == 0 || column + LANES <= COLUMNS) {
    const uint2 to = result_place(share, row, column);
    STORE_LANES(LANES, y + to.x * Y_STRIDE + to.y, epilogue_lanes(0, sums, to.x, to.y, EPILOGUE_ARGUMENTS));
    return;
  }
#endif
#if GROUP > 1
  deliver_four(y, share, row, column, sums, EPILOGUE_ARGUMENTS);
#else
  real each[LANES];
  JOIN(vstore, LANES)(sums, 0, each);
  for (uint i = 0; i < LANES && column + i < COLUMNS; ++i)
    deliver(y, share, row, column + i, each[i], EPILOGUE_ARGUMENTS);
#endif
}

INLINE void compute_tile(Share share, uint first_row, uint panel, uint rows, global const storage* x,
                         global const storage* w, global storage* y, EPILOGUE_PARAMETERS) {
  global const storage* inputs[ITEM_ROWS];
  UNROLLED (r, ITEM_ROWS) inputs[r] = x + input_start(min(first_row + r, rows - 1));
  w += (size_t)panel * W_PANEL_STRIDE;

  lanes sums[CHAINS][ITEM_ROWS][VECTORS];
  UNROLLED (chain, CHAINS)
    UNROLLED (r, ITEM_ROWS)
      UNROLLED (v, VECTORS) sums[chain][r][v] = 0;
  size_t k = 0;
  for (; k + 4 <= DEPTH; k += 4) {
    UNROLLED (step, 4) multiply_at(inputs, w, k + step, sums[step % CHAINS]);
  }
  for (; k < DEPTH; ++k) multiply_at(inputs, w, k, sums[0]);

  // A copy to index at run time: the sums stay in registers, and the epilogue is compiled once.
  lanes totals[ITEM_ROWS * VECTORS];
  UNROLLED (r, ITEM_ROWS)
    UNROLLED (v, VECTORS) {
      totals[r * VECTORS + v] = sums[0][r][v];
      UNROLLED (chain, CHAINS - 1) totals[r * VECTORS + v] += sums[chain + 1][r][v];
    }
#if GROUP > 1  // There, such a copy would lie in global memory.
  UNROLLED_UP_TO (i, min((uint)ITEM_ROWS, rows - first_row) * VECTORS, ITEM_ROWS * VECTORS)
#else
  for (uint i = 0; i < min((uint)ITEM_ROWS, rows - first_row) * VECTORS; ++i)
#endif
    deliver_lanes(y, share, first_row + i / VECTORS, panel * PANEL + i % VECTORS * LANES, totals[i],
                  EPILOGUE_ARGUMENTS);
}

KERNEL(GROUP) dense_panels(PRODUCT_PARAMETERS) {
  const Share share = own_share(COLUMN_BLOCKS);
  const uint first_panel = share.column_tile * BLOCK_PANELS;
  const uint first_row = share.row_tile * BLOCK_ROWS;
  rows *= POSITIONS;
  x += x_offset + share.group * X_GROUP_STEP;
  w += (size_t)share.group * W_GROUP_STEP;
  const uint end_panel = min(first_panel + BLOCK_PANELS, (uint)PANELS);
  const uint end_row = min(first_row + BLOCK_ROWS, rows);
  const uint item = get_local_id(0) % GROUP;
  for (uint panel = first_panel + item % PANEL_ITEMS; panel < end_panel; panel += PANEL_ITEMS) {
    for (uint row = first_row + item / PANEL_ITEMS * ITEM_ROWS; row < end_row; row += ROW_ITEMS * ITEM_ROWS) {
      compute_tile(share, row, panel, rows, x, w, y + y_offset, EPILOGUE_ARGUMENTS);
    }
  }
}
)lamina"},

{"portable/pointwise.cl", R"lamina(// A stage that is only an expression.

#include "common/epilogue.cl"

PARAMETER(GROUP);
PARAMETER(ITEM_ELEMENTS);  // Consecutive elements for each work-item: many on a CPU, and else 1 or 4.
PARAMETER(UNROLL);         // Times that it takes those few, GROUP times as many apart.
PARAMETER(LANES);          // Columns in a vector of `epilogue_lanes`.
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

#if ITEM_ELEMENTS > 4

KERNEL(GROUP) pointwise(uint rows, global stage_result* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  uint element = get_global_id(0) * ITEM_ELEMENTS;
  const uint end = min(element + ITEM_ELEMENTS, rows * COLUMNS);
  y += y_offset;
  while (element < end) {
    const uint row = element / COLUMNS;
    const uint column = element % COLUMNS;
#if EPILOGUE_HAS_LANES
    if (column + LANES <= COLUMNS && element + LANES <= end) {
      STORE_RESULT_LANES(LANES, y + row * Y_STRIDE + column,
                         epilogue_lanes(0, 0, row, column, EPILOGUE_ARGUMENTS));
      element += LANES;
      continue;
    }
#endif
    STORE_RESULT(y + row * Y_STRIDE + column, EPILOGUE(0, 0, row, column));
    ++element;
  }
}

#else

#if ITEM_ELEMENTS == 4
typedef real4 Piece;
#define COMPUTE_PIECE four_columns
#define STORE_PIECE store_aligned
#else
#if INTEGER_RESULT
typedef long Piece;
#else
typedef real Piece;
#endif
#define COMPUTE_PIECE epilogue
#define STORE_PIECE STORE_RESULT
#endif

// All the loads go out before the first store.
KERNEL(GROUP) pointwise(uint rows, global stage_result* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  const uint first = (get_group_id(0) * UNROLL * GROUP + get_local_id(0)) * ITEM_ELEMENTS;
  const uint last = rows * COLUMNS - ITEM_ELEMENTS;
  if (first > last) return;
  Piece pieces[UNROLL];
  UNROLLED (i, UNROLL) {
    const uint element = min(first + i * GROUP * ITEM_ELEMENTS, last);
    pieces[i] = COMPUTE_PIECE(0, 0, element / COLUMNS, element % COLUMNS, EPILOGUE_ARGUMENTS);
  }
  UNROLLED (i, UNROLL) {
    const uint element = first + i * GROUP * ITEM_ELEMENTS;
    if (element <= last)
      STORE_PIECE(y + y_offset + element / COLUMNS * Y_STRIDE + element % COLUMNS, pieces[i]);
  }
}

#endif
)lamina"},

{"portable/pool.cl", R"lamina(// A sum, a mean or an extreme over tokens, with the expression before it. That transposes, and may mask; here
// it is only addressing. Neighbouring work-items take neighbouring features.

#include "common/epilogue.cl"
#include "common/reduce_rules.cl"

PARAMETER(GROUP);
PARAMETER(ITEM_ELEMENTS);  // Consecutive results for each work-item: few on a GPU, many on a CPU.
PARAMETER(LANES);          // Those of them that it takes at once: 1, or 4 from `four_columns`.
PARAMETER(OPERATION);      // One of the names in reduce_rules.cl, up to MAXIMUM.
PARAMETER(SPAN);           // Terms of each result.
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

// Term `i` of the results from `column` on.
INLINE real4 terms_of(uint row, uint column, uint i, EPILOGUE_PARAMETERS) {
#if LANES == 4
  return four_columns(0, 0, row, column * SPAN + i, EPILOGUE_ARGUMENTS);
#else
  return EPILOGUE(0, 0, row, column * SPAN + i);
#endif
}

INLINE void pool_terms(REALS(2) totals[LANES], uint row, uint column, EPILOGUE_PARAMETERS) {
  const real4 firsts = terms_of(row, column, 0, EPILOGUE_ARGUMENTS);
  UNROLLED (lane, LANES) totals[lane] = (REALS(2))(lane_of(firsts, lane), 0);
#pragma unroll 8
  for (uint i = 1; i < SPAN; ++i) {
    const real4 terms = terms_of(row, column, i, EPILOGUE_ARGUMENTS);
    UNROLLED (lane, LANES) {
      const real term = lane_of(terms, lane);
      if (OPERATION <= MEAN) {
        totals[lane] = add_term(totals[lane], term);
      } else if (outranks(OPERATION, term, 1, totals[lane].x, 0)) {
        totals[lane].x = term;
      }
    }
  }
}

KERNEL(GROUP) pool(uint rows, global stage_result* restrict y, ulong y_offset, EPILOGUE_PARAMETERS) {
  const uint first = get_global_id(0) * ITEM_ELEMENTS;
  for (uint element = first; element < min(first + ITEM_ELEMENTS, rows * COLUMNS); element += LANES) {
    const uint row = element / COLUMNS;
    const uint column = element % COLUMNS;
    REALS(2) totals[LANES];
    pool_terms(totals, row, column, EPILOGUE_ARGUMENTS);
    UNROLLED (lane, LANES) {
      const real head = OPERATION == MEAN ? totals[lane].x / SPAN : totals[lane].x;
      STORE_RESULT(y + y_offset + row * Y_STRIDE + column + lane, EPILOGUE(1, head, row, column + lane));
    }
  }
}
)lamina"},

{"portable/product.cl", R"lamina(// The contract of the portable dense kernels:
//
//   y[row][column] = EPILOGUE(0, sum over k of x[row][k] * w[k][column], row, column)
//
// with k below DEPTH and column below COLUMNS. Offsets count elements, and keep 16-byte alignment. With
// SPLIT_K above 1, y takes the unfinished parts, as real[row][part][column], for split_k_sum.cl.
//
// To a kernel, each position is a row of its own, and a group only moves its pointers. `input_start` and
// `deliver` know where those lie in the tensors, whose rows are [group][position][column].
#pragma once

#include "common/input_rows.cl"
#include "common/input_slices.cl"

PARAMETER(DEPTH);
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);       // Elements from one row of y to the next.
PARAMETER(W_STRIDE);       // Elements from one line of w to the next.
PARAMETER(SPLIT_K);        // Work-groups that share each sum.
PARAMETER(POSITIONS);      // Places in a row of x to which the weights are applied.
PARAMETER(X_STEP);         // Elements from one of them to the next.
PARAMETER(WEIGHT_GROUPS);  // Matrices in w.
PARAMETER(W_GROUP_STEP);   // Elements from one of them to the next.
PARAMETER(X_GROUP_STEP);   // Elements of x from one group's input to the next one's.

#define WIDTH (WEIGHT_GROUPS * POSITIONS * COLUMNS)
#define X_ALIGNED (ROWS_ALIGNED(4) && X_STEP % 4 == 0 && X_GROUP_STEP % 4 == 0)

#if SPLIT_K > 1
typedef real product_result;
#else
typedef storage product_result;
#endif

#define PRODUCT_PARAMETERS                                                                       \
  uint rows, global const storage *restrict x, ulong x_offset, global const storage *restrict w, \
      global product_result *restrict y, ulong y_offset, EPILOGUE_PARAMETERS

// The work of one work-group. Neighbours share their rows.
typedef struct {
  uint column_tile, part, group, row_tile;
} Share;

INLINE Share own_share(uint column_tiles) {
  const uint index = get_group_id(0);
  const Share share = {index % column_tiles, index / column_tiles % SPLIT_K,
                       index / (column_tiles * SPLIT_K) % WEIGHT_GROUPS,
                       index / (column_tiles * SPLIT_K * WEIGHT_GROUPS)};
  return share;
}

INLINE uint input_start(uint row) { return row_start(row / POSITIONS) + row % POSITIONS * X_STEP; }

// The row and the column of y.
INLINE uint2 result_place(Share share, uint row, uint column) {
  return (uint2)(row / POSITIONS, (share.group * POSITIONS + row % POSITIONS) * COLUMNS + column);
}

INLINE void deliver(global product_result* y, Share share, uint row, uint column, real sum,
                    EPILOGUE_PARAMETERS) {
  const uint2 to = result_place(share, row, column);
#if SPLIT_K > 1
  y[(to.x * SPLIT_K + share.part) * WIDTH + to.y] = sum;
#else
  STORE(y + to.x * Y_STRIDE + to.y, EPILOGUE(0, sum, to.x, to.y));
#endif
}

// Four columns from `column`, a multiple of four. Those from COLUMNS on are dropped.
INLINE void deliver_four(global product_result* y, Share share, uint row, uint column, real4 sums,
                         EPILOGUE_PARAMETERS) {
  if (column >= COLUMNS) return;
#if SPLIT_K > 1 || (WIDTH > COLUMNS && COLUMNS % 4 != 0)
  UNROLLED (i, 4) {
    if (column + i < COLUMNS) deliver(y, share, row, column + i, lane_of(sums, i), EPILOGUE_ARGUMENTS);
  }
#else
  const uint2 to = result_place(share, row, column);
  store_four(y + to.x * Y_STRIDE, to.y, WIDTH, Y_STRIDE % 4 == 0, EPILOGUE_FOUR(0, sums, to.x, to.y, WIDTH));
#endif
}
)lamina"},

{"portable/row_reduce.cl", R"lamina(// Reductions, softmax and layer norm, each over a run of consecutive columns.

#include "common/epilogue.cl"
#include "common/reduce_rules.cl"

PARAMETER(GROUP);
PARAMETER(TEAM);       // Work-items that share a run.
PARAMETER(OPERATION);  // One of the names in reduce_rules.cl.
PARAMETER(RUNS);       // Runs in a row.
PARAMETER(SPAN);       // Columns in a run.
PARAMETER(EPSILON);    // What a norm adds to the variance.
PARAMETER(X_STRIDE);   // Elements from one row of x to the next.
PARAMETER(Y_STRIDE);   // The same of y.
PARAMETER(WIDE_X);     // Whether x is stored as `real`.
PARAMETER(LANES);      // Columns at a time: 4 where those are aligned in x and in y, and otherwise 1.

#if WIDE_X
typedef real x_element;
#define LOAD_X(from) (*(from))
#else
typedef storage x_element;
#define LOAD_X LOAD
#endif

#define ITEM ((uint)get_local_id(0))
#define FOR_OWN_COLUMNS(i) for (uint i = ITEM % TEAM * LANES; i < SPAN; i += TEAM * LANES)

INLINE real4 load_lanes(global const x_element* from) {
#if LANES == 4
  return load_aligned(from);
#else
  return (real4)(LOAD_X(from));
#endif
}

INLINE real sum_of_lanes(real4 values) {
  return LANES == 4 ? (values.x + values.y) + (values.z + values.w) : values.x;
}

// The SUM, MINIMUM or MAXIMUM of the members' values, for all of them. Each call has its own `shared`.
INLINE real across_team(int operation, real value, local real* shared) {
  if (TEAM == 1) return value;
  // Few enough for each member to combine them all.
  const int few = TEAM < 8 ? TEAM : 8;
  const uint member = ITEM % TEAM;
  shared += ITEM - member;
  shared[member] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint distance = TEAM / 2; distance >= few; distance /= 2) {
    if (member < distance) shared[member] = value = combined(operation, value, shared[member + distance]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  value = shared[0];
  UNROLLED (i, few - 1) value = combined(operation, value, shared[i + 1]);
  return value;
}

INLINE bool wins(global const x_element* run, uint a, uint b) {
  return outranks(OPERATION, LOAD_X(run + a), a, LOAD_X(run + b), b);
}

INLINE uint winning_column(global const x_element* run, local uint* shared) {
  uint best = 0;
  real extreme = LOAD_X(run);
  FOR_OWN_COLUMNS(i) {
    const real4 values = load_lanes(run + i);
    UNROLLED (lane, LANES) {
      const bool is_better = outranks(OPERATION, lane_of(values, lane), i + lane, extreme, best);
      best = is_better ? i + lane : best;
      extreme = is_better ? lane_of(values, lane) : extreme;
    }
  }
  if (TEAM == 1) return best;
  shared[ITEM] = best;
  for (uint distance = TEAM / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ITEM % TEAM < distance && wins(run, shared[ITEM + distance], best)) {
      shared[ITEM] = best = shared[ITEM + distance];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return shared[ITEM / TEAM * TEAM];
}

INLINE real extreme_of(int operation, global const x_element* run, local real* shared) {
  real extreme = neutral_of(operation);
  FOR_OWN_COLUMNS(i) {
    const real4 values = load_lanes(run + i);
    UNROLLED (lane, LANES) extreme = combined(operation, extreme, lane_of(values, lane));
  }
  return across_team(operation, extreme, shared);
}

KERNEL(GROUP)
row_reduce(uint rows, global const x_element* restrict x, ulong x_offset, global stage_result* restrict y,
           ulong y_offset, EPILOGUE_PARAMETERS) {
  local real shared[2 * GROUP];
  local uint columns[GROUP];
  // A team past the end repeats the last run, because it must reach the barriers too.
  const uint wanted = get_group_id(0) * (GROUP / TEAM) + ITEM / TEAM;
  const bool exists = wanted < rows * RUNS;
  const uint row = min(wanted / RUNS, rows - 1);
  const uint index = wanted % RUNS;
  global const x_element* run = x + x_offset + row * X_STRIDE + index * SPAN;
  y += y_offset + row * Y_STRIDE;

  REALS(2) sum = 0;
#if OPERATION <= MEAN || OPERATION == LAYER_NORM
  FOR_OWN_COLUMNS(i) sum = add_term(sum, sum_of_lanes(load_lanes(run + i)));
  const real centre = across_team(SUM, sum.x, shared) / (OPERATION == SUM ? 1 : SPAN);
#elif OPERATION == RMS_NORM
  const real centre = 0;
#elif OPERATION == ARGMAX
  const uint centre = winning_column(run, columns);
#else
  const real centre = extreme_of(OPERATION == MINIMUM ? MINIMUM : MAXIMUM, run, shared);
#endif

#if OPERATION <= ARGMAX
  if (exists && ITEM % TEAM == 0) STORE_RESULT(y + index, EPILOGUE(0, centre, row, index));
#else
  sum = 0;
  FOR_OWN_COLUMNS(i) {
    const real4 offsets = load_lanes(run + i) - centre;
    real terms = 0;
    UNROLLED (lane, LANES) terms += term_of(OPERATION, lane_of(offsets, lane));
    sum = add_term(sum, terms);
  }
  const real scale = scale_of(OPERATION, across_team(SUM, sum.x, shared + GROUP), SPAN, EPSILON);
  if (!exists) return;
  FOR_OWN_COLUMNS(i) {
    const uint column = index * SPAN + i;
#if LANES == 4
    const real4 heads = scaled_four(OPERATION, load_lanes(run + i) - centre, scale);
    store_aligned(y + column, EPILOGUE_FOUR(0, heads, row, column, RUNS * SPAN));
#else
    STORE_RESULT(y + column, EPILOGUE(0, scaled(OPERATION, LOAD_X(run + i) - centre, scale), row, column));
#endif
  }
#endif
}
)lamina"},

{"portable/scan.cl", R"lamina(// A whole recurrence in one launch. A work-group takes a tile of rows through every step.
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
)lamina"},

{"portable/sides.cl", R"lamina(// The operands of a product of two values, read through strides.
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
)lamina"},

{"portable/split_k_sum.cl", R"lamina(// Finishes a product whose sums were left in parts. They are added in a fixed order, so the result is the
// same on every run.

#include "common/epilogue.cl"

PARAMETER(GROUP);
PARAMETER(SPLIT_K);  // Parts of each sum.
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // Elements from one row of y to the next.

KERNEL(GROUP)
split_k_sum(uint rows, global const real* restrict parts, ulong parts_offset, global storage* restrict y,
            ulong y_offset, EPILOGUE_PARAMETERS) {
  const uint row = get_global_id(0) / COLUMNS;
  const uint column = get_global_id(0) % COLUMNS;
  if (row >= rows) return;
  real sum = 0;
#pragma unroll 8
  for (uint part = 0; part < SPLIT_K; ++part)
    sum += parts[parts_offset + (row * SPLIT_K + part) * COLUMNS + column];
  STORE(y + y_offset + row * Y_STRIDE + column, EPILOGUE(0, sum, row, column));
}
)lamina"},

{"portable/tiled.cl", R"lamina(// The product for batches on a GPU.
//
// A work-group computes a tile, and each work-item a part of it in registers. Both operands pass through
// local memory as slabs, stored [k][row or column]; the next slab is fetched while this one is multiplied.

#include "portable/product.cl"

PARAMETER(TILE_ROWS);  // A work-group's part of the result.
PARAMETER(TILE_COLUMNS);
PARAMETER(TILE_DEPTH);  // Of a slab.
PARAMETER(ITEM_ROWS);   // A work-item's part of the tile.
PARAMETER(ITEM_COLUMNS);
PARAMETER(TEAM);  // Work-items that share each sum.
#if ITEM_ROWS % 4 != 0 || ITEM_COLUMNS % 4 != 0 || TILE_DEPTH % 4 != 0
#error "work-items take rows, columns and depth in fours"
#endif

#define ROW_ITEMS (TILE_ROWS / ITEM_ROWS)
#define COLUMN_ITEMS (TILE_COLUMNS / ITEM_COLUMNS)
#define GROUP (ROW_ITEMS * COLUMN_ITEMS * TEAM)
#define COLUMN_TILES DIVIDE_UP(COLUMNS, TILE_COLUMNS)

// Local memory is counted in fours. One more in each line spreads a transposing store over the banks.
#define PITCH(extent) ((extent) / 4 + 1)
#define X_SLAB (TILE_DEPTH * PITCH(TILE_ROWS))
#define SLABS (X_SLAB + TILE_DEPTH * PITCH(TILE_COLUMNS))
#define TILE_FOURS (TILE_ROWS * TILE_COLUMNS / 4)
#define TEAM_SUMS (TEAM > 1 ? TEAM * TILE_FOURS : 0)
#define FETCHES(extent) DIVIDE_UP((extent)*TILE_DEPTH / 4, GROUP)

// One operand's part in a tile. Its lines are the rows of x, or the columns of w.
typedef struct {
  global const storage* data;
  uint stride;
  bool is_input;  // Then neighbours in memory differ in k.
  uint first_line;
  uint lines;
  uint extent;
  Slices slices;
} Operand;

INLINE void fetch(Operand from, uint first_k, uint depth, real4* fetched) {
  const bool aligned = from.is_input ? X_ALIGNED : from.stride % 4 == 0;
  UNROLLED (i, FETCHES(from.extent)) {
    const uint four = (i * GROUP + get_local_id(0)) % (from.extent * TILE_DEPTH / 4);
    if (from.is_input) {
      const uint line = min(from.first_line + four / (TILE_DEPTH / 4), from.lines - 1);
      const uint k = first_k + four % (TILE_DEPTH / 4) * 4;
      global const storage* start = from.data + input_start(line);
      fetched[i] = INPUT_SLICES                         ? load_input_four(from.slices, line, k, depth)
                   : aligned && depth % TILE_DEPTH == 0 ? load_aligned(start + k)
                                                        : load_four(start, k, depth, aligned);
    } else {
      const uint k = first_k + four / (from.extent / 4);
      const uint line = from.first_line + four % (from.extent / 4) * 4;
      global const storage* start = from.data + k * from.stride;
      if (depth % TILE_DEPTH != 0 && k >= depth) {
        fetched[i] = 0;
      } else {
        const bool whole = aligned && from.lines % from.extent == 0;
        fetched[i] = whole ? load_aligned(start + line) : load_four(start, line, from.lines, aligned);
      }
    }
  }
}

INLINE void stash(Operand from, const real4* fetched, local real4* slab) {
  const uint fours = from.extent * TILE_DEPTH / 4;
  UNROLLED (i, FETCHES(from.extent)) {
    const uint four = i * GROUP + get_local_id(0);
    if (fours % GROUP != 0 && four >= fours) continue;
    if (from.is_input) {
      local real* line =
          (local real*)(slab + four % (TILE_DEPTH / 4) * 4 * PITCH(from.extent)) + four / (TILE_DEPTH / 4);
      UNROLLED (k, 4) line[k * 4 * PITCH(from.extent)] = lane_of(fetched[i], k);
    } else {
      slab[four / (from.extent / 4) * PITCH(from.extent) + four % (from.extent / 4)] = fetched[i];
    }
  }
}

// A work-item's place in the tile, as (row, column). Blocks of 4 × 8 read less local memory than lines do.
INLINE uint2 item_place(uint item) {
  if (ROW_ITEMS % 4 != 0 || COLUMN_ITEMS % 8 != 0) return (uint2)(item / COLUMN_ITEMS, item % COLUMN_ITEMS);
  const uint block = item / 32;
  return (uint2)(block % DIVIDE_UP(ROW_ITEMS, 4) * 4 + item % 2 + item / 16 % 2 * 2,
                 block / DIVIDE_UP(ROW_ITEMS, 4) * 8 + item / 2 % 8);
}

// A work-item's rows and columns come in fours, which alternate with those of its neighbours. The operands
// are pointers to its first fours, so that every other address is a constant away.
INLINE void multiply(local const real4* x_slab, local const real4* w_slab,
                     real4 sums[ITEM_ROWS][ITEM_COLUMNS / 4]) {
#pragma unroll 8
  for (int k = 0; k < TILE_DEPTH; k += TEAM) {
    real4 inputs[ITEM_ROWS / 4];
    real4 weights[ITEM_COLUMNS / 4];
    UNROLLED (r, ITEM_ROWS / 4) inputs[r] = x_slab[r * ROW_ITEMS];
    UNROLLED (c, ITEM_COLUMNS / 4) weights[c] = w_slab[c * COLUMN_ITEMS];
    UNROLLED (r, ITEM_ROWS)
      UNROLLED (c, ITEM_COLUMNS / 4) sums[r][c] += lane_of(inputs[r / 4], r % 4) * weights[c];
    x_slab += TEAM * PITCH(TILE_ROWS);
    w_slab += TEAM * PITCH(TILE_COLUMNS);
  }
}

KERNEL(GROUP) dense_tiled(PRODUCT_PARAMETERS) {
  local real4 shared[2 * SLABS > TEAM_SUMS ? 2 * SLABS : TEAM_SUMS];
  const Share share = own_share(COLUMN_TILES);
  const uint first_column = share.column_tile * TILE_COLUMNS;
  const uint first_row = share.row_tile * TILE_ROWS;
  rows *= POSITIONS;
  x += x_offset + share.group * X_GROUP_STEP;
  w += (size_t)share.group * W_GROUP_STEP;
  const uint2 place = item_place(get_local_id(0) % (GROUP / TEAM));
  const uint member = TEAM > 1 ? get_local_id(0) / (GROUP / TEAM) : 0;
  const Slices slices = input_slices(EPILOGUE_ARGUMENTS);
  const Operand inputs = {x, X_STRIDE, true, first_row, rows, TILE_ROWS, slices};
  const Operand weights = {w, W_STRIDE, false, first_column, COLUMNS, TILE_COLUMNS, slices};
  const uint part_slabs = DIVIDE_UP(DIVIDE_UP(DEPTH, TILE_DEPTH), SPLIT_K);
  const uint first_k = share.part * part_slabs * TILE_DEPTH;
  const uint end_k = min((uint)DEPTH, first_k + part_slabs * TILE_DEPTH);

  real4 sums[ITEM_ROWS][ITEM_COLUMNS / 4];
  UNROLLED (r, ITEM_ROWS)
    UNROLLED (c, ITEM_COLUMNS / 4) sums[r][c] = 0;
  real4 next_inputs[FETCHES(TILE_ROWS)];
  real4 next_weights[FETCHES(TILE_COLUMNS)];
  if (first_k < end_k) {
    fetch(inputs, first_k, DEPTH, next_inputs);
    fetch(weights, first_k, DEPTH, next_weights);
  }
  uint side = 0;
#pragma unroll 1
  for (uint k = first_k; k < end_k; k += TILE_DEPTH, side = SLABS - side) {
    stash(inputs, next_inputs, shared + side);
    stash(weights, next_weights, shared + side + X_SLAB);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (k + TILE_DEPTH < end_k) {
      fetch(inputs, k + TILE_DEPTH, DEPTH, next_inputs);
      fetch(weights, k + TILE_DEPTH, DEPTH, next_weights);
    }
    multiply(shared + side + (member * PITCH(TILE_ROWS) + place.x),
             shared + side + (X_SLAB + member * PITCH(TILE_COLUMNS) + place.y), sums);
  }

  y += y_offset;
  if (TEAM > 1) barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED (r, ITEM_ROWS)
    UNROLLED (c, ITEM_COLUMNS / 4) {
      const uint row = (r / 4 * ROW_ITEMS + place.x) * 4 + r % 4;
      const uint four = c * COLUMN_ITEMS + place.y;
      if (TEAM > 1) {
        shared[member * TILE_FOURS + row * (TILE_COLUMNS / 4) + four] = sums[r][c];
      } else if (first_row + row < rows) {
        deliver_four(y, share, first_row + row, first_column + four * 4, sums[r][c], EPILOGUE_ARGUMENTS);
      }
    }
#if TEAM > 1
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint four = get_local_id(0); four < TILE_FOURS; four += GROUP) {
    real4 total = 0;
    UNROLLED (s, TEAM) total += shared[s * TILE_FOURS + four];
    const uint row = first_row + four / (TILE_COLUMNS / 4);
    if (row < rows)
      deliver_four(y, share, row, first_column + four % (TILE_COLUMNS / 4) * 4, total, EPILOGUE_ARGUMENTS);
  }
#endif
}
)lamina"},

{"portable/transpose.cl", R"lamina(// A stage that reads its one operand across its order in memory. A work-group first copies TILE_ROWS rows of
// that to local memory, where a scattered read costs nothing.

#include "common/epilogue.cl"

PARAMETER(GROUP);
PARAMETER(TILE_ROWS);
PARAMETER(X_COLUMNS);
PARAMETER(X_STRIDE);  // Elements from one row of x to the next.
PARAMETER(COLUMNS);
PARAMETER(Y_STRIDE);  // The same of y.

#define X_FOURS (TILE_ROWS * X_STRIDE / 4)
#define BATCH DIVIDE_UP(X_FOURS, GROUP* DIVIDE_UP(X_FOURS, 8 * GROUP))  // Loads on their way at once.

// The host adds `from_copy` to the epilogue, which reads x in `copy`, one row of it. Rows may be unaligned,
// but a tile is not, so it moves as one long row, padding included.
KERNEL(GROUP)
transpose(uint rows, global const storage* restrict x, ulong x_offset, global storage* restrict y,
          ulong y_offset, EPILOGUE_PARAMETERS) {
  local real4 copy[X_FOURS];
  const uint first_row = get_group_id(0) * TILE_ROWS;
  const uint last_row = min(rows - first_row, (uint)TILE_ROWS) - 1;
  const uint inputs = last_row * X_STRIDE + X_COLUMNS;
  x += x_offset + first_row * X_STRIDE;
  for (uint first = get_local_id(0); first < inputs / 4; first += BATCH * GROUP) {
    real4 values[BATCH];
    UNROLLED (i, BATCH) values[i] = load_aligned(x + 4 * min(first + i * GROUP, inputs / 4 - 1));
    UNROLLED (i, BATCH) {
      if (first + i * GROUP < inputs / 4) copy[first + i * GROUP] = values[i];
    }
  }
  if (get_local_id(0) == 0 && inputs % 4 != 0) copy[inputs / 4] = load_four(x, inputs / 4 * 4, inputs, false);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint results = last_row * Y_STRIDE + COLUMNS;
  y += y_offset + first_row * Y_STRIDE;
  for (uint first = 4 * get_local_id(0); first < results; first += 4 * GROUP) {
    real values[4];
    UNROLLED (i, 4) {
      const uint row = min((first + i) / Y_STRIDE, last_row);
      const uint column = min(first + i - row * Y_STRIDE, COLUMNS - 1u);
      values[i] = from_copy(0, 0, (local const real*)copy + row * X_STRIDE, first_row + row, column,
                            EPILOGUE_ARGUMENTS);
    }
    store_four(y, first, results, true, vload4(0, values));
  }
}
)lamina"},

{"train/faults.cl", R"lamina(// Flags that end a run, or drop a step, on the device, so that the host need not watch each step.
#pragma once

// Raised with a loss that is not finite. From then on no weight changes.
#define STOPPED 0
// Raised by an update, whose other work-groups must still finish; the next loss turns it into STOPPED.
#define BAD_UPDATE 1
// The stamp of the last step whose scaled gradient left the range of half. That step moves no weight.
#define OVERFLOWED_STEP 2
)lamina"},

{"train/fixed_point.cl", R"lamina(// Sums in 64-bit fixed point, which come out the same in any order. Their unit follows the largest term,
// which a pass before them finds: its `peak` is that term's exponent plus PEAK_BIAS, or 0 if all are zero.
#pragma once

#include "common/storage.cl"

// Additions to one place wait for each other, and a table's first numbers are usually the busiest: a grid's
// coarse levels, or the commonest tokens. So those have several copies. All but the first follow the table.
PARAMETER(BUSY_NUMBERS);
PARAMETER(COPIES);

INLINE uint place_of_copy(uint place, uint copy, uint table_size) {
  return place < BUSY_NUMBERS && copy > 0 ? table_size + (copy - 1) * BUSY_NUMBERS + place : place;
}

#define PEAK_BIAS 2048
#define NOT_FINITE INT_MAX

INLINE int peak_of(real size) {
  return size == 0 ? 0 : isfinite(size) ? ilogb(size) + PEAK_BIAS : NOT_FINITE;
}

// The bits after the point that leave room for 2^`headroom` terms.
INLINE int fraction_bits(int peak, int headroom) {
  return peak == 0 || peak == NOT_FINITE ? 0 : 61 - headroom - (peak - PEAK_BIAS);
}

// As two factors, since one may be beyond the range of a real.
INLINE REALS(2) power_of_two(int exponent) {
  return (REALS(2))(ldexp((real)1, exponent / 2), ldexp((real)1, exponent - exponent / 2));
}

#if defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INLINE void add_fixed(global long* sum, long term) { atom_add(sum, term); }
#else
#ifdef __ENDIAN_LITTLE__
#define LOW_WORD 0
#else
#define LOW_WORD 1
#endif
// Whoever makes the low word wrap around carries the one.
INLINE void add_fixed(global long* sum, long term) {
  global uint* words = (global uint*)sum;
  const uint before = atomic_add(words + LOW_WORD, (uint)term);
  const uint high = (uint)(term >> 32) + (before + (uint)term < before);
  if (high != 0) atomic_add(words + 1 - LOW_WORD, high);
}
#endif
)lamina"},

{"train/fused_step.cl", R"lamina(// The forward pass, the loss, the backward pass and the layers' gradients of a narrow network in one launch,
// on NVIDIA's tensor cores. A work-group takes one tile of rows after another through the stages of
// fused/kernel.cl, which leave every layer's input and gradient in local memory. It adds their products to
// sums that stay in its registers, and those are one part of the gradient.

#include "common/team.cl"
#include "fused/copies.cl"
#include "fused/dense.cl"
#include "fused/runs.cl"
#include "train/tile_loss.cl"

#define ROW_STEP 1
#include "train/transposed_blocks.cl"

PARAMETER(DATA_BYTES);  // Of a row.
PARAMETER(TARGET_BYTES);
PARAMETER(TERM_COUNT);  // Of the loss. TERMS lists them.
#if !defined(TILE_PARAMETERS) || !defined(TILE_ARGUMENTS) || !defined(TERMS)
#error "TILE_PARAMETERS, TILE_ARGUMENTS and TERMS are needed"
#elif !defined(FOR_EACH_GRADIENT)
#error "FOR_EACH_GRADIENT, which numbers GRADIENT_0 and so on, is needed"
#endif

#include "generated/stages.cl"

// `x` and `g` are places in the tile; `sums` and `bias` are those of the first part in the result, or
// NOWHERE. The warps lie along the columns first, a block for each. Each has `blocks` blocks of lines.
typedef struct {
  int x, lines, g, columns, column_warps, blocks, sums, bias;
} Gradient;

#define MOST_BLOCKS 16

INLINE uint packet_place(uint row, uint packet) { return packet * PITCH + row; }
INLINE uint own_column(Gradient of) { return WARP % of.column_warps * 16; }
INLINE uint own_line(Gradient of, int block) {
  return (block * (GROUP / 32 / of.column_warps) + WARP / of.column_warps) * 16;
}

// Rows past the end of the batch repeat the last.
INLINE void clear_missing_rows(Tile tile, Gradient of) {
  for (uint i = ITEM; i < DIVIDE_UP(of.columns, PACKET) * TILE_ROWS; i += GROUP) {
    if (tile.first_row + i % TILE_ROWS >= tile.rows)
      tile.memory[packet_place(i % TILE_ROWS, of.g + i / TILE_ROWS)] = 0;
  }
}

// A warp with no block of its own repeats the last, to no purpose.
INLINE void add_gradient(Tile tile, Gradient of, Sums* sums, float4* bias) {
  const uint g = of.g + min(own_column(of), (uint)(of.columns - 1) / 16 * 16) / PACKET;
  Sums tile_bias = zero_sums();
#pragma unroll 2
  for (int row = 0; row < TILE_ROWS; row += 16) {
    const Factor gradient = gradient_factor(tile.memory, row, g);
    UNROLLED_UP_TO (block, of.blocks, MOST_BLOCKS) {
      const uint x = of.x + min(own_line(of, block), (uint)(of.lines - 1) / 16 * 16) / PACKET;
      add_product(&sums[block], input_factor(tile.memory, row, x), gradient);
    }
    if (of.bias != NOWHERE) add_product(&tile_bias, ones_factor(), gradient);
  }
  *bias += tile_bias.rows[0];
}

INLINE bool deliver_gradient(Gradient of, const Sums* sums, float4 bias, global real* result, real factor) {
  const uint stride = ROUND_UP(of.columns, 4);
  const GradientTile to = {.lines = of.lines,
                           .columns = of.columns,
                           .sums = result + of.sums + get_group_id(0) * of.lines * stride,
                           .sums_stride = stride,
                           .bias = result + of.bias + get_group_id(0) * stride,
                           .factor = factor};
  bool finite = of.bias == NOWHERE || own_line(of, 0) != 0 || deliver_bias(to, own_column(of), bias);
  UNROLLED_UP_TO (block, of.blocks, MOST_BLOCKS)
    finite &= deliver_block(to, own_line(of, block), own_column(of), sums[block]);
  return finite;
}

// So that the next tile does not wait for memory.
INLINE void prefetch_rows(global const void* start, uint row_bytes, uint first_row, uint rows) {
  const uint end = min(first_row + TILE_ROWS, rows) * row_bytes;
  for (uint byte = first_row * row_bytes + 128 * ITEM; byte < end; byte += 128 * GROUP)
    asm volatile("prefetch.global.L2 [%0];" ::"l"((global const char*)start + byte));
}

INLINE void add_losses(Tile tile, global const real* targets, real* losses) {
  const Term terms[TERM_COUNT] = TERMS;
  if (ITEM >= TILE_ROWS || tile.first_row + ITEM >= tile.rows) return;
  targets += (tile.first_row + ITEM) * (TARGET_BYTES / sizeof(real));
  UNROLLED (i, TERM_COUNT) losses[i] += row_loss(tile, terms[i], ITEM, targets);
}

// `weights` start with the loss scale. Each term has `shares` places in an account.
KERNEL(GROUP)
fused_tile(uint rows, TILE_PARAMETERS, EPILOGUE_PARAMETERS, global const storage* data, ulong data_offset,
           global const real* targets, ulong targets_offset, uint stamp, real factor, uint account,
           global const real* weights, global real* result, uint shares, global real* accounts,
           global int* faults) {
  // The last block of a value may reach two packets past it.
  local uint4 memory[LOCAL_SIZE + 2 * PITCH] __attribute__((aligned(128)));
  Tile tile = {
      .memory = memory, .reals = fetch_reals(memory + PACKETS * PITCH, reals), .rows = rows, .alone = true};
#define DECLARE(i)                           \
  const Gradient gradient##i = GRADIENT_##i; \
  Sums sums##i[MOST_BLOCKS] = {0};           \
  float4 bias##i = 0;
#define CLEAR(i) clear_missing_rows(tile, gradient##i);
#define ADD(i) add_gradient(tile, gradient##i, sums##i, &bias##i);
#define DELIVER(i) finite &= deliver_gradient(gradient##i, sums##i, bias##i, result, factor);
  FOR_EACH_GRADIENT(DECLARE)
  real losses[TERM_COUNT] = {0};

  const uint step = get_num_groups(0) * TILE_ROWS;
#pragma unroll 1
  for (tile.first_row = get_group_id(0) * TILE_ROWS; tile.first_row < rows; tile.first_row += step) {
    prefetch_rows(data + data_offset, DATA_BYTES, tile.first_row + step, rows);
    prefetch_rows(targets + targets_offset, TARGET_BYTES, tile.first_row + step, rows);
    run_stages(tile, TILE_ARGUMENTS, EPILOGUE_ARGUMENTS);
    add_losses(tile, targets + targets_offset, losses);
    if (tile.first_row + TILE_ROWS > rows) {
      FOR_EACH_GRADIENT(CLEAR)
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    FOR_EACH_GRADIENT(ADD)
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (STORAGE_BITS == 16) factor /= weights[0];
  bool finite = true;
  FOR_EACH_GRADIENT(DELIVER)
  if (!finite && STORAGE_BITS == 16) atomic_xchg(faults + OVERFLOWED_STEP, stamp);
  UNROLLED (i, TERM_COUNT) {
    add_across_team(losses + i, 1, GROUP, (local real*)memory);
    if (ITEM == 0) record_loss(losses[i], accounts + account + i * shares + get_group_id(0), faults);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
)lamina"},

{"train/gradient_tile.cl", R"lamina(// A tile of a layer's gradient, from some of the rows:
//
//   sums[line][column] = factor × the sum over the rows of x[row][line] * g[row][column]
//
// where x is the layer's input and g the gradient by its result. The bias's gradient is the same with ones
// for x. Rows start on 16 bytes, and their padding holds anything.
#pragma once

#include "common/storage.cl"

typedef struct {
  global const storage* x;
  global const storage* g;
  uint x_stride, g_stride;
  uint rows, lines, columns;
  global real* sums;
  uint sums_stride;
  global real* bias;  // Null if this tile has none.
  real factor;
} GradientTile;

// Stores two sums of one line from `column` on, which is even, as far as they exist. Returns whether they are
// finite.
INLINE bool deliver_pair(GradientTile tile, global real* line, uint column, REALS(2) sums) {
  if (column >= tile.columns) return true;
  if (column + 1 == tile.columns) sums.y = 0;
  *(global REALS(2)*)(line + column) = sums * tile.factor;
  return isfinite(sums.x) && isfinite(sums.y);
}
)lamina"},

{"train/loss.cl", R"lamina(// The sum of a term of the loss over the rows.
//
// A CPU's lone work-item must meet no barrier here: PoCL 7.1 runs whatever follows a skipped one twice.
#pragma once

#include "common/team.cl"
#include "train/loss_rules.cl"

PARAMETER(GROUP);

// The predictions start at `predicted` among the step's values. A `team` of work-items shares each row.
typedef struct {
  uint loss, predicted, stride, columns, team, takes_label;
  uint first_target[2];  // Without class numbers in the data, and with them.
  real huber_delta[8 / sizeof(real)];
} LossTask;

// One work-item's share of a row.
typedef struct {
  global const storage* predicted;
  global const real* targets;
  bool has_label;
  uint first_column;
  uint end_column;
  uint team;
} LossRow;

#define FOR_OWN_COLUMNS(row, i) for (uint i = (row).first_column; i < (row).end_column; i += (row).team)

// Gives every member the largest of the team's values, or their sum.
INLINE real across_team(real value, bool largest, uint team, local real* shared) {
#if GROUP > 1
  for (uint distance = team / 2; distance > 0; distance /= 2) {
    shared[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    const real other = shared[get_local_id(0) ^ distance];
    barrier(CLK_LOCAL_MEM_FENCE);
    value = largest ? fmax(value, other) : value + other;
  }
#endif
  return value;
}

// These return the work-item's share of the row's loss.
INLINE real sum_over_columns(LossTask task, LossRow row) {
  real loss = 0;
  FOR_OWN_COLUMNS(row, i)
  loss += column_loss(task.loss, task.huber_delta[0], LOAD(row.predicted + i),
                      target_at(row.targets, row.has_label, i));
  return loss;
}

INLINE real cross_entropy(LossRow row, local real* shared) {
  real peak = -INFINITY;
  FOR_OWN_COLUMNS(row, i) peak = fmax(peak, LOAD(row.predicted + i));
  peak = across_team(peak, true, row.team, shared);
  real total = 0;
  FOR_OWN_COLUMNS(row, i) total += exp(LOAD(row.predicted + i) - peak);
  const real log_total = log(across_team(total, false, row.team, shared));
  real loss = 0;
  FOR_OWN_COLUMNS(row, i) {
    const real target = target_at(row.targets, row.has_label, i);
    if (target != 0) loss -= target * (LOAD(row.predicted + i) - peak - log_total);
  }
  return loss;
}

// Where a branch would skip barriers.
INLINE LossRow columns_if(bool wanted, LossRow row) {
  if (!wanted) row.end_column = 0;
  return row;
}

// The targets of some rows.
typedef struct {
  global const real* start;
  uint rows, stride, has_labels;
} Targets;

// Share number `share` of `shares`, for the work-group's first work-item.
INLINE real sum_losses(LossTask task, global const storage* values, Targets targets, uint share, uint shares,
                       local real* shared) {
  const uint teams = GROUP / task.team;
  const uint first_target = targets.has_labels ? task.first_target[1] : task.first_target[0];
  real loss = 0;
  for (uint first = share * teams; first < targets.rows; first += shares * teams) {
    // A team past the end has no columns, but must reach the barriers too.
    const uint wanted = first + (uint)get_local_id(0) / task.team;
    const uint index = min(wanted, targets.rows - 1);
    const LossRow row = {
        values + task.predicted + index * task.stride, targets.start + index * targets.stride + first_target,
        targets.has_labels && task.takes_label,        (uint)get_local_id(0) % task.team,
        wanted < targets.rows ? task.columns : 0,      task.team};
    loss += cross_entropy(columns_if(task.loss == CROSS_ENTROPY, row), shared);
    loss += sum_over_columns(task, columns_if(task.loss != CROSS_ENTROPY, row));
    if (row.has_label && row.end_column != 0 && !is_class(row.targets[0], row.end_column)) loss = NAN;
  }
#if GROUP > 1
  add_across_team(&loss, 1, GROUP, shared);
#endif
  return loss;
}
)lamina"},

{"train/loss_rules.cl", R"lamina(// The arithmetic of the losses, whoever sums them. The gradient is part of the step's graph: see
// train/graph/loss_gradient.hpp.
#pragma once

#include "common/storage.cl"
#include "train/faults.cl"

// In the order of lamina::Loss.
#define SQUARED_ERROR 0
#define CROSS_ENTROPY 1
#define ABSOLUTE_ERROR 2
#define HUBER 3
#define BINARY_CROSS_ENTROPY 4

// `targets` are a class number, or a row.
INLINE real target_at(global const real* targets, bool has_label, uint column) {
  return has_label ? (real)(targets[0] == column) : targets[column];
}

// The host has not seen the class numbers of an array.
INLINE bool is_class(real label, uint classes) {
  return label >= 0 && label < classes && label == floor(label);
}

// Of each loss but the cross-entropy.
INLINE real column_loss(uint loss, real huber_delta, real predicted, real target) {
  const real miss = predicted - target;
  if (loss == SQUARED_ERROR) return miss * miss;
  if (loss == ABSOLUTE_ERROR) return fabs(miss);
  if (loss == HUBER) {
    const real slope = clamp(miss, -huber_delta, huber_delta);
    return slope * (miss - slope / 2);
  }
  return predicted * ((predicted > 0) - target) + log1p(exp(-fabs(predicted)));
}

// Each work-group has an account of its own, and the host sums those after the epoch. With no atomics on
// reals, every run gives the same bits.
INLINE void record_loss(real loss, global real* account, global int* faults) {
  *account += loss;
  if (!isfinite(*account) || faults[BAD_UPDATE]) atomic_or(faults + STOPPED, 1);
}
)lamina"},

{"train/packed_copies.cl", R"lamina(// Writes new weights through to the layouts that a step's kernels read, which saves a small model the launch
// of portable/pack.cl.
#pragma once

#include "portable/packed_weight.cl"

#define TARGET_PARAMETERS                                                                   \
  global uint *to0, global uint *to1, global uint *to2, global uint *to3, global uint *to4, \
      global uint *to5, global uint *to6, global uint *to7
#define TARGET_ARGUMENTS to0, to1, to2, to3, to4, to5, to6, to7
#define NO_PLACE UINT_MAX

// One layout of a parameter. The places of its weights start at number `places` of the table's fours.
typedef struct {
  uint target, bytes, places;
  float tf32_factor;
} Copy;

// `count` copies from number `first` on, of a parameter that starts at the four `origin`.
typedef struct {
  uint origin, first, count;
} Copies;

INLINE global uint* target_of(Copy copy, TARGET_PARAMETERS) {
  global uint* const targets[8] = {TARGET_ARGUMENTS};
  global uint* target = to0;
  UNROLLED (i, 8) target = copy.target == i ? targets[i] : target;
  return target;
}

// For the four weights number `at`. The table starts with the copies.
INLINE void write_copies(Copies copies, uint at, real4 weights, global const uint4* table,
                         TARGET_PARAMETERS) {
  for (uint i = 0; i < copies.count; ++i) {
    const Copy copy = ((global const Copy*)table)[copies.first + i];
    uint places[4];
    vstore4(table[copy.places + at - copies.origin], 0, places);
    UNROLLED (lane, 4) {
      if (places[lane] != NO_PLACE)
        store_weight(target_of(copy, TARGET_ARGUMENTS), places[lane], copy.bytes, copy.tf32_factor,
                     lane_of(weights, lane));
    }
  }
}
)lamina"},

{"train/row_slabs.cl", R"lamina(// Asynchronous copies of a tile's rows to local memory, a slab at a time and as they lie.
#pragma once

#include "nvidia/async_copies.cl"
#include "train/tile_shape.cl"

PARAMETER(STAGES);  // Slabs in local memory.

#define PACKET (128 / STORAGE_BITS)
#define PITCH ((TILE_LINES + TILE_COLUMNS) / PACKET)  // A row of x, and one of g.
#define SLAB (SLAB_ROWS * PITCH)
#define ROW_STEP PITCH

#include "train/transposed_blocks.cl"

// A row's packets are shuffled by its number, so that eight rows lie in different banks.
INLINE uint packet_place(uint row, uint packet) { return row * PITCH + (packet ^ row % 8); }

// Rows past the end are not read, and become zero. Columns past `width` keep anything, since their sums are
// dropped.
INLINE void copy_operand(local uint4* slab, int first_packet, int extent, global const storage* from,
                         uint stride, uint width, uint first_row, uint rows) {
  const uint packets = extent / PACKET;
  const uint column = ITEM % packets * PACKET;
  if (column >= width) return;
  const int rows_left = rows - first_row - ITEM / packets;
  from += (first_row + ITEM / packets) * stride + column;
  const uint to = LOCAL_ADDRESS(slab + packet_place(ITEM / packets, first_packet + ITEM % packets));
  const int step = GROUP / packets;  // A multiple of eight.
  UNROLLED_UP_TO (i, SLAB_ROWS / step, 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to + 16 * i * step * PITCH), "l"(from),
                 "r"(i * step < rows_left ? 16 : 0)
                 : "memory");
    from += step * stride;
  }
}

// A request past the last slab is empty, but still counts.
INLINE void request_slab(GradientTile tile, local uint4* memory, uint slab) {
  local uint4* to = memory + slab % STAGES * SLAB;
  if (slab * SLAB_ROWS < tile.rows) {
    copy_operand(to, 0, TILE_LINES, tile.x, tile.x_stride, tile.lines, slab * SLAB_ROWS, tile.rows);
    copy_operand(to, TILE_LINES / PACKET, TILE_COLUMNS, tile.g, tile.g_stride, tile.columns, slab * SLAB_ROWS,
                 tile.rows);
  }
  end_request();
}

INLINE Factor slab_gradient(local const uint4* slab, int row, uint column) {
  return gradient_factor(slab, row, (TILE_LINES + column) / PACKET);
}

// For the block at `column`.
INLINE void add_bias(Sums* bias, local const uint4* slab, uint column) {
  UNROLLED (step, SLAB_ROWS / 16) add_product(bias, ones_factor(), slab_gradient(slab, 16 * step, column));
}
)lamina"},

{"train/row_sums.cl", R"lamina(// Everything in a step that is summed over the rows, in one launch: the terms of the loss, and the gradients
// of all the layers. Sizes are data, so one program serves every model. A file that defines `sum_tile` ends
// with this one.

#include "train/loss.cl"
#include "train/tile_shape.cl"

PARAMETER(
    LOCAL_SIZE);  // The uint4 of local memory that `sum_tile` takes, and at least a real for each work-item.

#define NO_BIAS UINT_MAX

// Returns whether the sums are finite.
INLINE bool sum_tile(GradientTile tile, local uint4* memory);

// A tile, by the places of its first elements. Each part of the rows has its own sums, `sums_part` further
// on.
typedef struct {
  uint x_is_data, x, x_stride, lines, g, g_stride, columns, sums, sums_stride, sums_part, bias, bias_part;
} TileTask;

// The first work-groups take the terms of the loss, `shares` for each. The others take each of the tiles,
// for one of the `parts` of the rows. `weights` start with the loss scale.
KERNEL(GROUP)
row_sums(uint rows, global const storage* data, ulong data_offset, global const real* targets,
         ulong targets_offset, uint target_stride, uint has_labels, uint account, uint stamp, real factor,
         uint terms, uint shares, uint parts, global const LossTask* loss_tasks,
         global const TileTask* tile_tasks, global const storage* values, global const real* weights,
         global real* losses, global real* sums, global int* faults) {
  local uint4 memory[LOCAL_SIZE] __attribute__((aligned(128)));
  const uint group = get_group_id(0);
  const bool takes_loss = group < terms * shares;
  // Each passes through the other work with no rows: PoCL miscompiles barriers that only some work-groups
  // reach.
  const Targets own = {targets + targets_offset, takes_loss ? rows : 0, target_stride, has_labels};
  const real loss = sum_losses(loss_tasks[takes_loss ? group / shares : 0], values, own, group % shares,
                               shares, (local real*)memory);
  if (takes_loss && ITEM == 0) record_loss(loss, losses + account + group, faults);
#if GROUP > 1
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  const uint tile_group = max((int)(group - terms * shares), 0);
  // Neighbours share their tile, so that each compute unit gets both large and small ones.
  const TileTask task = tile_tasks[tile_group / parts];
  const uint part = tile_group % parts;
  const uint part_rows = ROUND_UP(DIVIDE_UP(rows, parts), SLAB_ROWS);
  const uint first_row = part * part_rows;
  const GradientTile tile = {
      (task.x_is_data ? data + data_offset : values) + task.x + first_row * task.x_stride,
      values + task.g + first_row * task.g_stride,
      task.x_stride,
      task.g_stride,
      takes_loss ? 0 : clamp((int)(rows - first_row), 0, (int)part_rows),
      task.lines,
      takes_loss ? 0 : task.columns,
      sums + task.sums + part * task.sums_part,
      task.sums_stride,
      task.bias == NO_BIAS ? 0 : sums + task.bias + part * task.bias_part,
      STORAGE_BITS == 16 ? factor / weights[0] : factor};
  if (!sum_tile(tile, memory) && STORAGE_BITS == 16) atomic_xchg(faults + OVERFLOWED_STEP, stamp);
}
)lamina"},

{"train/scatter.cl", R"lamina(// Adds the gradients of some look-ups to the entries that they read. The host writes `index_of` and
// `gradient_of`, which take the number of a look-up as an epilogue does that of a layer.

#include "train/fixed_point.cl"

#include "generated/epilogue.cl"

PARAMETER(LOOKUPS);
PARAMETER(COLUMNS);  // Of each one's result.
PARAMETER(SPAN);     // Of an entry.
PARAMETER(ENTRIES);

#define FOR_OWN_ELEMENTS(element) \
  for (uint element = get_global_id(0); element < rows * COLUMNS; element += get_global_size(0))

kernel void find_peak(uint rows, uint slot, global int* peaks, EPILOGUE_PARAMETERS) {
  real largest = 0;
  FOR_OWN_ELEMENTS(element) {
    UNROLLED (i, LOOKUPS) {
      const real size = fabs(gradient_of(i, 0, element / COLUMNS, element % COLUMNS, EPILOGUE_ARGUMENTS));
      largest = fmax(largest, isnan(size) ? INFINITY : size);
    }
  }
  local int peak;
  if (get_local_id(0) == 0) peak = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_max(&peak, peak_of(largest));
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_max(peaks + slot, peak);
}

// An index out of range has made the loss NaN.
kernel void scatter(uint rows, uint slot, global const int* peaks, int headroom, global long* sums,
                    EPILOGUE_PARAMETERS) {
  const REALS(2) scale = power_of_two(fraction_bits(peaks[slot], headroom));
  FOR_OWN_ELEMENTS(element) {
    const uint row = element / COLUMNS;
    const uint column = element % COLUMNS;
    // All before any is added, so that they share what they have in common.
    long indices[LOOKUPS];
    real gradients[LOOKUPS];
    UNROLLED (i, LOOKUPS) {
      indices[i] = index_of(i, 0, row, column / SPAN, EPILOGUE_ARGUMENTS);
      gradients[i] = gradient_of(i, 0, row, column, EPILOGUE_ARGUMENTS);
    }
    UNROLLED (i, LOOKUPS) {
      const ulong entry = indices[i] < 0 ? indices[i] + ENTRIES : indices[i];
      const long term = convert_long_sat_rte(gradients[i] * scale.x * scale.y);
      const uint place =
          place_of_copy(entry * SPAN + column % SPAN, get_group_id(0) % COPIES, ENTRIES * SPAN);
      if (entry < ENTRIES && term != 0) add_fixed(sums + place, term);
    }
  }
}
)lamina"},

{"train/shuffle.cl", R"lamina(// Copies rows in a shuffled order. The order is a function of `key`, so it needs no table and no transfer.

#include "common/storage.cl"

INLINE uint scramble(uint bits) {
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bu;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35u;
  return bits ^ (bits >> 16);
}

// A permutation of the numbers below `count`. A Feistel network permutes those of 2 × half_bits bits, and is
// applied again until it lands below `count`.
INLINE uint shuffled(uint index, uint count, ulong key) {
  const uint half_bits = max(3u, (33 - clz(count - 1)) / 2);
  const uint mask = (1u << half_bits) - 1;
  do {
    uint left = index >> half_bits;
    uint right = index & mask;
    for (uint pass = 0; pass < 8; ++pass) {
      const uint mixed = left ^ (scramble(scramble(right + (uint)key) + (uint)(key >> 32) + pass) & mask);
      left = right;
      right = mixed;
    }
    index = left << half_bits | right;
  } while (index >= count);
  return index;
}

// A `team` of work-items for each of the places from `first` to `end` of the order.
kernel void shuffle_rows(uint first, uint end, uint count, ulong key, uint packets, uint target_width,
                         uint team, global const uint4* restrict inputs, global const real* restrict targets,
                         global uint4* restrict picked_inputs, global real* restrict picked_targets) {
  const ulong to = get_global_id(0) / team;
  if (first + to >= end) return;
  const ulong from = shuffled(first + to, count, key);
  for (uint i = get_global_id(0) % team; i < packets; i += team)
    picked_inputs[to * packets + i] = inputs[from * packets + i];
  for (uint i = get_global_id(0) % team; i < target_width; i += team)
    picked_targets[to * target_width + i] = targets[from * target_width + i];
}
)lamina"},

{"train/table_gradient.cl", R"lamina(// Turns the sums that scatter.cl left into a table's gradient, and clears them. A table has two slots for its
// peak, and passes take them in turns, so that this can clear the other one.

#include "train/faults.cl"
#include "train/fixed_point.cl"

// All but the first, from the second on. They are all loaded before any is cleared.
INLINE long take_copies(global long* second) {
  long sum = 0;
  UNROLLED (i, COPIES - 1) sum += second[i * BUSY_NUMBERS];
  UNROLLED (i, COPIES - 1) second[i * BUSY_NUMBERS] = 0;
  return sum;
}

// `weights` start with the loss scale.
kernel void finish_table(uint slot, uint stamp, real factor, int headroom, uint count, uint offset,
                         global int* peaks, global long* restrict sums, global real* restrict gradients,
                         global const real* weights, global int* faults) {
  const int peak = peaks[slot];
  const REALS(2) unit = power_of_two(-fraction_bits(peak, headroom));
  if (STORAGE_BITS == 16) factor /= weights[0];
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    long sum = sums[i];
    if (i < BUSY_NUMBERS) sum += take_copies(sums + place_of_copy(i, 1, count));
    sums[i] = 0;
    gradients[offset + i] = peak == NOT_FINITE ? NAN : sum * unit.x * factor * unit.y;
  }
  if (get_global_id(0) != 0) return;
  peaks[slot ^ 1] = 0;
  if (STORAGE_BITS == 16 && peak == NOT_FINITE) faults[OVERFLOWED_STEP] = stamp;
}
)lamina"},

{"train/tile_cpu.cl", R"lamina(// A tile of a gradient on one core, four lines and two vectors of columns at a time. The rows stay in its
// cache.

#include "train/tile_shape.cl"

PARAMETER(LANES);

#define LOCAL_SIZE 1

typedef REALS(LANES) lanes;

INLINE bool deliver_lanes(GradientTile tile, global real* line, uint column, lanes sums) {
  real each[LANES];
  JOIN(vstore, LANES)(sums, 0, each);
  bool finite = true;
  for (uint i = 0; i < LANES; i += 2) finite &= deliver_pair(tile, line, column + i, vload2(0, each + i));
  return finite;
}

// It may read past the last row of g, where the buffer has room. The bias takes ones for x.
INLINE bool sum_block(GradientTile tile, uint line, uint column, bool is_bias) {
  lanes sums[4][2];
  UNROLLED (i, 4) sums[i][0] = sums[i][1] = 0;
  global const storage* x = tile.x + line;
  global const storage* g = tile.g + column;
  for (uint row = 0; row < tile.rows; ++row, x += tile.x_stride, g += tile.g_stride) {
    UNROLLED (v, 2) {
      const lanes gradient = LOAD_LANES(LANES, g + v * LANES);
      UNROLLED (i, 4) sums[i][v] += is_bias ? gradient : LOAD(x + i) * gradient;
    }
  }
  bool finite = true;
  UNROLLED (i, 4) {
    if (is_bias ? i > 0 : line + i >= tile.lines) continue;
    global real* to = is_bias ? tile.bias : tile.sums + (line + i) * tile.sums_stride;
    UNROLLED (v, 2) finite &= deliver_lanes(tile, to, column + v * LANES, sums[i][v]);
  }
  return finite;
}

INLINE bool sum_tile(GradientTile tile, local uint4* memory) {
  bool finite = true;
  for (uint column = 0; column < tile.columns; column += 2 * LANES) {
    for (uint line = 0; line < tile.lines; line += 4) finite &= sum_block(tile, line, column, false);
    if (tile.bias != 0) finite &= sum_block(tile, 0, column, true);
  }
  return finite;
}

#include "train/row_sums.cl"
)lamina"},

{"train/tile_gpu.cl", R"lamina(// A tile of a gradient in plain multiply-adds on a GPU. Slabs of rows pass through local memory as they lie,
// and the next is fetched while this one is multiplied.

#include "train/tile_shape.cl"

PARAMETER(ITEM_FOURS);  // A work-item's lines, and its columns. They alternate with those of its neighbours.

#define SIDE_ITEMS (TILE_COLUMNS / (4 * ITEM_FOURS))
#define X_FOURS (TILE_LINES / 4)
#define PITCH (X_FOURS + TILE_COLUMNS / 4)  // A row of x, and one of g.
#define SLAB (SLAB_ROWS * PITCH)
#define FETCHES (SLAB / GROUP)
#define LOCAL_SIZE (2 * SLAB * sizeof(real4) / 16)

// A work-item fetches the same four columns of every row that it takes.
INLINE void fetch_slab(GradientTile tile, uint first_row, real4* fetched) {
  const bool of_x = ITEM % PITCH < X_FOURS;
  const uint column = (ITEM % PITCH - (of_x ? 0 : X_FOURS)) * 4;
  const uint rows = column < (of_x ? tile.lines : tile.columns) ? tile.rows : 0;
  global const storage* from = (of_x ? tile.x : tile.g) + column;
  UNROLLED (i, FETCHES) {
    const uint row = first_row + i * (GROUP / PITCH) + ITEM / PITCH;
    fetched[i] = row < rows ? load_aligned(from + row * (of_x ? tile.x_stride : tile.g_stride)) : (real4)(0);
  }
}

// The operands start at the work-item's first fours.
INLINE void add_products(local const real4* x, local const real4* g, real4 sums[4 * ITEM_FOURS][ITEM_FOURS]) {
#pragma unroll 8
  for (int row = 0; row < SLAB_ROWS; ++row, x += PITCH, g += PITCH) {
    real4 inputs[ITEM_FOURS];
    UNROLLED (l, ITEM_FOURS) inputs[l] = x[l * SIDE_ITEMS];
    UNROLLED (c, ITEM_FOURS) {
      const real4 gradient = g[c * SIDE_ITEMS];
      UNROLLED (i, 4 * ITEM_FOURS) sums[i][c] += lane_of(inputs[i / 4], i % 4) * gradient;
    }
  }
}

INLINE bool deliver_four(GradientTile tile, global real* line, uint four, real4 sums) {
  const bool finite = deliver_pair(tile, line, 4 * four, sums.lo);
  return deliver_pair(tile, line, 4 * four + 2, sums.hi) && finite;
}

INLINE bool sum_tile(GradientTile tile, local uint4* memory) {
  const uint x_four = ITEM / SIDE_ITEMS;
  const uint g_four = ITEM % SIDE_ITEMS;
  real4 sums[4 * ITEM_FOURS][ITEM_FOURS];
  UNROLLED (i, 4 * ITEM_FOURS)
    UNROLLED (c, ITEM_FOURS) sums[i][c] = 0;
  real4 bias = 0;
  real4 next[FETCHES];
  fetch_slab(tile, 0, next);
#pragma unroll 1
  for (uint first_row = 0; first_row < tile.rows; first_row += SLAB_ROWS) {
    local real4* slab = (local real4*)memory + first_row / SLAB_ROWS % 2 * SLAB;
    UNROLLED (i, FETCHES) slab[i * GROUP + ITEM] = next[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    fetch_slab(tile, first_row + SLAB_ROWS, next);
    if (4 * x_four < tile.lines) add_products(slab + x_four, slab + X_FOURS + g_four, sums);
    if (tile.bias != 0 && ITEM < TILE_COLUMNS / 4)
      UNROLLED (row, SLAB_ROWS) bias += slab[row * PITCH + X_FOURS + ITEM];
  }

  bool finite = tile.bias == 0 || deliver_four(tile, tile.bias, ITEM, bias);
  UNROLLED (i, 4 * ITEM_FOURS) {
    const uint line = (i / 4 * SIDE_ITEMS + x_four) * 4 + i % 4;
    UNROLLED (c, ITEM_FOURS)
      finite &= line >= tile.lines ||
                deliver_four(tile, tile.sums + line * tile.sums_stride, c * SIDE_ITEMS + g_four, sums[i][c]);
  }
  return finite;
}

#include "train/row_sums.cl"
)lamina"},

{"train/tile_hopper.cl", R"lamina(// A tile of a gradient on Hopper's warp groups. Each warp has a block of lines, and all the columns. x goes
// through its registers. While a slab is multiplied, the next one's g is transposed within local memory, a
// block of columns by each warp.

#include "nvidia/warp_group.cl"
#include "train/row_slabs.cl"

#define DEPTH_BLOCKS (SLAB_ROWS / 16)
#define COLUMN_BLOCKS (TILE_COLUMNS / 16)
// In uint4: a slab of g as weights are, and with their second parts where they are split.
#define G_PART (DEPTH_BLOCKS * COLUMN_BLOCKS * BLOCK_SIZE)
#define G_SLAB ((SPLIT ? 2 : 1) * G_PART)
#define LOCAL_SIZE (STAGES * SLAB + 2 * G_SLAB)

// Each of a lane's registers belongs to one square of 8 columns × 16 bytes.
INLINE void write_squares(local uint4* to, uint4 registers) {
  local uint* own = (local uint*)to + LANE;
  own[0] = registers.x;
  own[32] = registers.y;
  own[64] = registers.z;
  own[96] = registers.w;
}

INLINE void transpose_g(local const uint4* slab, local uint4* g) {
  UNROLLED (block, DEPTH_BLOCKS) {
    const Factor own = slab_gradient(slab, 16 * block, 16 * WARP);
    UNROLLED (s, STEPS) {
      local uint4* to = g + WARP * 32 + (block * STEPS + s) * COLUMN_BLOCKS * 32;
      write_squares(to, own.steps[s]);
      if (SPLIT) write_squares(to + G_PART, own.rest[s]);
    }
  }
}

INLINE bool sum_tile(GradientTile tile, local uint4* memory) {
  float sums[8 * COLUMN_BLOCKS];
  UNROLLED (i, 8 * COLUMN_BLOCKS) sums[i] = 0;
  Sums bias = zero_sums();
  local uint4* transposed = memory + STAGES * SLAB;
  UNROLLED (slab, STAGES - 1) request_slab(tile, memory, slab);
  AWAIT_SLAB(STAGES - 2);
  barrier(CLK_LOCAL_MEM_FENCE);
  transpose_g(memory, transposed);
#pragma unroll 1
  for (uint slab = 0; slab * SLAB_ROWS < tile.rows; ++slab) {
    Factor x[DEPTH_BLOCKS];
    UNROLLED (block, DEPTH_BLOCKS)
      x[block] =
          pinned_inputs(load_transposed(memory + slab % STAGES * SLAB, 16 * block, 16 * WARP / PACKET));
    local const uint4* g = transposed + slab % 2 * G_SLAB;
    AWAIT_SLAB(STAGES - 3);
    publish_to_products();
    barrier(CLK_LOCAL_MEM_FENCE);
    // A slab's sums start from zero: see add_eight_columns in blocks.cl.
    float part[8 * COLUMN_BLOCKS];
    begin_products();
    start_products(part, COLUMN_BLOCKS, x, DEPTH_BLOCKS, g, g + G_PART);
    end_products();
    request_slab(tile, memory, slab + STAGES - 1);
    // After the last slab this takes a stale one, which nothing uses.
    transpose_g(memory + (slab + 1) % STAGES * SLAB, transposed + (slab + 1) % 2 * G_SLAB);
    AWAIT_PRODUCTS(0);
    pin_sums(part, COLUMN_BLOCKS);
    UNROLLED (i, 8 * COLUMN_BLOCKS) sums[i] += part[i];
    if (tile.bias != 0) add_bias(&bias, memory + slab % STAGES * SLAB, 16 * WARP);
  }

  bool finite = tile.bias == 0 || deliver_bias(tile, 16 * WARP, bias.rows[0]);
  UNROLLED (c, COLUMN_BLOCKS) finite &= deliver_block(tile, 16 * WARP, 16 * c, sums_of_block(sums, c));
  return finite;
}

#include "train/row_sums.cl"
)lamina"},

{"train/tile_loss.cl", R"lamina(// A term of the loss on predictions that lie in a tile. A work-item takes a whole row.
#pragma once

#include "fused/tile.cl"
#include "train/loss_rules.cl"

typedef struct {
  int loss, place, columns, has_label, first_target;
  real huber_delta;
} Term;

INLINE real row_cross_entropy(Tile tile, Term term, uint row, global const real* targets) {
  real peak = -INFINITY;
  for (int i = 0; i < term.columns; ++i) peak = fmax(peak, kept_one(tile, term.place, row, i));
  real total = 0;
  for (int i = 0; i < term.columns; ++i) total += exp(kept_one(tile, term.place, row, i) - peak);
  const real log_total = log(total);
  real loss = 0;
  for (int i = 0; i < term.columns; ++i) {
    const real target = target_at(targets, term.has_label, i);
    if (target != 0) loss -= target * (kept_one(tile, term.place, row, i) - peak - log_total);
  }
  return loss;
}

// `targets` are all those of the row.
INLINE real row_loss(Tile tile, Term term, uint row, global const real* targets) {
  targets += term.first_target;
  if (term.has_label && !is_class(targets[0], term.columns)) return NAN;
  if (term.loss == CROSS_ENTROPY) return row_cross_entropy(tile, term, row, targets);
  real loss = 0;
#pragma unroll 4
  for (int i = 0; i < term.columns; ++i)
    loss += column_loss(term.loss, term.huber_delta, kept_one(tile, term.place, row, i),
                        target_at(targets, term.has_label, i));
  return loss;
}
)lamina"},

{"train/tile_nvidia.cl", R"lamina(// A tile of a gradient on NVIDIA's tensor cores. While a slab is multiplied, the next STAGES - 1 are on their
// way.

#include "train/row_slabs.cl"

PARAMETER(WARP_LINES);  // A warp's part of the tile, in blocks.
PARAMETER(WARP_COLUMNS);

#define LOCAL_SIZE (STAGES * SLAB)
#define COLUMN_WARPS (TILE_COLUMNS / (16 * WARP_COLUMNS))
#define LINE_WARPS (TILE_LINES / (16 * WARP_LINES))
#define BIAS_BLOCKS DIVIDE_UP(WARP_COLUMNS, LINE_WARPS)

// A warp's sums. The warps that share its columns share their bias too.
typedef struct {
  uint line, column, bias_column;
  Sums weights[WARP_LINES][WARP_COLUMNS];
  Sums bias[BIAS_BLOCKS];
} WarpSums;

INLINE void add_products(WarpSums* own, local const uint4* slab, int row) {
  Factor g[WARP_COLUMNS];
  UNROLLED (c, WARP_COLUMNS) g[c] = slab_gradient(slab, row, own->column + 16 * c);
  UNROLLED (l, WARP_LINES) {
    const Factor x = input_factor(slab, row, (own->line + 16 * l) / PACKET);
    UNROLLED (c, WARP_COLUMNS) add_product(&own->weights[l][c], x, g[c]);
  }
}

INLINE bool sum_tile(GradientTile tile, local uint4* memory) {
  WarpSums own;
  own.line = WARP / COLUMN_WARPS * 16 * WARP_LINES;
  own.column = WARP % COLUMN_WARPS * 16 * WARP_COLUMNS;
  own.bias_column = own.column + WARP / COLUMN_WARPS * 16 * BIAS_BLOCKS;
  const bool works = own.line < tile.lines && own.column < tile.columns;
  const bool has_bias = tile.bias != 0 && own.bias_column < min(tile.columns, own.column + 16 * WARP_COLUMNS);
  UNROLLED (c, BIAS_BLOCKS) own.bias[c] = zero_sums();
  UNROLLED (l, WARP_LINES)
    UNROLLED (c, WARP_COLUMNS) own.weights[l][c] = zero_sums();

  UNROLLED (slab, STAGES - 1) request_slab(tile, memory, slab);
#pragma unroll 1
  for (uint slab = 0; slab * SLAB_ROWS < tile.rows; ++slab) {
    AWAIT_SLAB(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    request_slab(tile, memory, slab + STAGES - 1);
    if (works)
      UNROLLED (step, SLAB_ROWS / 16) add_products(&own, memory + slab % STAGES * SLAB, 16 * step);
    if (has_bias)
      UNROLLED (c, BIAS_BLOCKS)
        add_bias(&own.bias[c], memory + slab % STAGES * SLAB, own.bias_column + 16 * c);
  }

  bool finite = true;
  UNROLLED (l, WARP_LINES)
    UNROLLED (c, WARP_COLUMNS)
      finite &= deliver_block(tile, own.line + 16 * l, own.column + 16 * c, own.weights[l][c]);
  UNROLLED (c, BIAS_BLOCKS)
    finite &= !has_bias || deliver_bias(tile, own.bias_column + 16 * c, own.bias[c].rows[0]);
  return finite;
}

#include "train/row_sums.cl"
)lamina"},

{"train/tile_shape.cl", R"lamina(// What every form of row_sums.cl is told.
#pragma once

#include "train/gradient_tile.cl"

PARAMETER(GROUP);
PARAMETER(TILE_LINES);
PARAMETER(TILE_COLUMNS);
PARAMETER(SLAB_ROWS);  // Work-groups share the rows in multiples of this.

#define ITEM ((uint)get_local_id(0))
)lamina"},

{"train/transposed_blocks.cl", R"lamina(// The blocks of nvidia/blocks.cl for a product whose depth is 16 rows in local memory.
#pragma once

#include "nvidia/blocks.cl"
#include "train/gradient_tile.cl"

// The includer's layout: where one of the first 16 rows has a packet of 16 bytes. The same of the row eight
// further on is 8 * ROW_STEP further.
PARAMETER(ROW_STEP);
INLINE uint packet_place(uint row, uint packet);

// The block at `row`, a multiple of 16, and `packet`. Halves are transposed as they are loaded. A lane takes
// floats in pairs, so that its lines, and its columns, are 2g and 2g + 1.
INLINE Block load_transposed(local const uint4* memory, int row, uint packet) {
  Block block;
#if STORAGE_BITS == 16
  local const uint4* own = memory + packet_place(LANE / 16 * 8 + LANE % 8, packet + LANE / 8 % 2);
  uint a, b, c, d;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
               : "r"(LOCAL_ADDRESS(own) + 16 * row * ROW_STEP));
  block.steps[0] = (uint4)(a, b, c, d);
#else
  local const uint2* own[2];
  UNROLLED (i, 2)
    own[i] = (local const uint2*)(memory + packet_place(LANE % 4 * 2 + i, packet + LANE / 8)) + LANE / 4 % 2;
  UNROLLED (s, STEPS) {
    const int pair = 2 * (row + 8 * s) * ROW_STEP;
    block.steps[s] = (uint4)(own[0][pair], own[1][pair]);
  }
#endif
  return block;
}

INLINE Factor input_factor(local const uint4* memory, int row, uint packet) {
  return factor_of(load_transposed(memory, row, packet), false);
}

// Unlike weights, the host has not rounded it to TF32.
INLINE Factor gradient_factor(local const uint4* memory, int row, uint packet) {
  Block block = load_transposed(memory, row, packet);
  UNROLLED (s, STEPS) block.steps[s] = block.steps[s].xzyw;
  return factor_of(block, SPLIT);
}

INLINE Factor ones_factor(void) {
  Factor ones;
  UNROLLED (s, STEPS) {
    ones.steps[s] = STORAGE_BITS == 16 ? 0x3c003c00u : 0x3f800000u;
    ones.rest[s] = 0x3f800000u;  // In bfloat16, the pair (0, 1).
  }
  return ones;
}

// The lane's four sums of one line, in the block at `column`.
INLINE bool deliver_line(GradientTile tile, global real* line, uint column, float4 sums) {
  const uint first = column + LANE % 4 * (STORAGE_BITS == 16 ? 2 : 4);
  if (STORAGE_BITS == 32) sums = sums.xzyw;
  const bool finite = deliver_pair(tile, line, first, sums.lo);
  return deliver_pair(tile, line, first + (STORAGE_BITS == 16 ? 8 : 2), sums.hi) && finite;
}

INLINE bool deliver_block(GradientTile tile, uint first_line, uint column, Sums sums) {
  bool finite = true;
  UNROLLED (i, 2) {
    const uint line = first_line + (STORAGE_BITS == 16 ? LANE_ROW + 8 * i : 2 * LANE_ROW + i);
    if (line < tile.lines)
      finite &= deliver_line(tile, tile.sums + line * tile.sums_stride, column, sums.rows[i]);
  }
  return finite;
}

// Every line of a product with ones is the same.
INLINE bool deliver_bias(GradientTile tile, uint column, float4 sums) {
  return LANE_ROW != 0 || deliver_line(tile, tile.bias, column, sums);
}
)lamina"},

{"train/update.cl", R"lamina(// Finishes the gradient of every parameter, and moves the parameter. All offsets count fours of reals.

#include "train/faults.cl"
#include "train/packed_copies.cl"

PARAMETER(LARGEST_GROUP);  // The work-group is a power of two up to this.

// In the order of lamina::Optimizer.
#define ADAM 0
#define RPROP 1
#define BACKPROP 2
#define MANHATTAN 3

// One work-group's share of one parameter. The gradient of its first weight is in `parts`, which lie
// `part_size` apart from `sums` on. Where they are many, a `team` of work-items adds up each sum.
typedef struct {
  uint first, end, sums, parts, part_size, team, decays;
  Copies copies;
} Task;

// What an optimizer remembers of each weight. It is zero at first.
typedef struct {
  real4 first, second;
} State;

// Neighbouring work-items are of different teams, so that their loads coalesce.
INLINE uint teams_of(Task task) { return (uint)get_local_size(0) / task.team; }

// Always in the same order, so the result is the same on every run. Only the team's first member gets the
// whole sum.
INLINE real4 add_parts(Task task, global const real4* sums, uint at, local real4* shared) {
  sums += task.sums + (at - task.first);
  real4 own = 0;
#pragma unroll 8
  for (uint part = (uint)get_local_id(0) / teams_of(task); part < task.parts; part += task.team)
    own += sums[part * task.part_size];
#if LARGEST_GROUP > 1
  shared[get_local_id(0)] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) < teams_of(task)) {
    for (uint member = 1; member < task.team; ++member)
      own += shared[member * teams_of(task) + get_local_id(0)];
  }
#endif
  return own;
}

// Each optimizer returns the weights' move. This one's state is the means of the gradient and of its square.
INLINE real4 adam(real4 gradient, State* state, real rate, real fade1, real fade2, real epsilon,
                  real correction) {
  state->first += fade1 * (gradient - state->first);
  state->second += fade2 * (gradient * gradient - state->second);
  return -rate * state->first / (sqrt(state->second) * correction + epsilon);
}

// The state is the last direction and the step. Signs are multiplied, not gradients, which could underflow.
INLINE real4 rprop(real4 gradient, State* state, real first_step, real grow, real shrink, real smallest,
                   real largest) {
  const real4 zero = 0;
  const real4 agreement = sign(gradient) * state->first;
  const real4 step = state->second == zero ? (real4)(first_step) : state->second;
  const real4 changed = agreement > zero ? step * grow : step * shrink;
  state->second = clamp(agreement == zero ? step : changed, smallest, largest);
  state->first = agreement < zero ? zero : sign(gradient);
  return -state->first * state->second;
}

INLINE real4 backprop(real4 gradient, State* state, real rate, real momentum) {
  return state->first = momentum * state->first - rate * gradient;
}

// `decaying` is the weights, or zero for those that weight decay leaves alone.
INLINE real4 move(uint optimizer, real4 gradient, real4 decaying, State* state, REALS(8) settings) {
  if (optimizer == ADAM) {
    return adam(gradient, state, settings.s0, settings.s1, settings.s2, settings.s3, settings.s4) -
           settings.s5 * decaying;
  }
  if (optimizer == RPROP)
    return rprop(gradient, state, settings.s0, settings.s1, settings.s2, settings.s3, settings.s4);
  if (optimizer == BACKPROP)
    return backprop(gradient + settings.s2 * decaying, state, settings.s0, settings.s1);
  return -settings.s0 * sign(gradient);
}

// The scale is as large as half allows: it grows now and then, and falls back after a step that overflowed.
// One that is still too large at its smallest is no longer to blame.
INLINE real adjusted_loss_scale(real scale, bool overflowed, real growth, global int* faults) {
  if (overflowed && scale <= 0x1p-16f) atomic_or(faults + BAD_UPDATE, 1);
  return clamp(scale * (overflowed ? (real)0.25f : growth), (real)0x1p-16f, (real)0x1p24f);
}

// Runs after each chunk of a batch. `totals` carries the gradient from chunk to chunk, and the last one moves
// the weights, leaving in `kept` those whose loss has just proved finite.
kernel void update_weights(uint optimizer, REALS(8) settings, uint is_first_chunk, uint is_last_chunk,
                           uint stamp, real scale_growth, global const Task* restrict tasks,
                           global const real4* restrict sums, global real4* restrict totals,
                           global real4* restrict weights, global real4* restrict kept,
                           global State* restrict states, global int* faults, uint scale_copies,
                           global const uint4* restrict places, TARGET_PARAMETERS) {
  local real4 shared[LARGEST_GROUP];
  const Task task = tasks[get_group_id(0)];
  const bool overflowed = faults[OVERFLOWED_STEP] == (int)stamp;
  const bool stopped = faults[STOPPED] || overflowed;
  // Only a CPU's lone work-item goes round more than once.
  for (uint first = task.first; first < task.end; first += get_local_size(0)) {
    const uint at = first + (uint)get_local_id(0) % teams_of(task);
    real4 gradient = add_parts(task, sums, min(at, task.end - 1), shared);
    if (stopped || at >= task.end || get_local_id(0) >= teams_of(task)) continue;
    if (!is_first_chunk) gradient += totals[at];
    if (!is_last_chunk) {
      totals[at] = gradient;
      continue;
    }
    State state = states[at];
    const real4 before = weights[at];
    const real4 after =
        before + move(optimizer, gradient, task.decays ? before : (real4)(0), &state, settings);
    kept[at] = before;
    weights[at] = after;
    states[at] = state;
    write_copies(task.copies, at, after, places, TARGET_ARGUMENTS);
    if (!all(isfinite(gradient) & isfinite(after) & isfinite(state.second)))
      atomic_or(faults + BAD_UPDATE, 1);
  }
  if (!is_last_chunk || get_global_id(0) != 0) return;
  const real scale = adjusted_loss_scale(weights[0].x, overflowed, scale_growth, faults);
  weights[0].x = scale;
  write_copies((Copies){0, 0, scale_copies}, 0, (real4)(scale), places, TARGET_ARGUMENTS);
}
)lamina"},
};

}  // namespace lamina::detail::kernels
