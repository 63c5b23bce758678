// Generated from kernels/ by cmake/embed_kernels.cmake. Do not edit.
// clang-format off
#pragma once

namespace lamina::detail::kernels {

inline constexpr const char* array_extreme = R"lamina(
// The least or, with GREATEST, the greatest element, or with INDEX its column, for reduce.cl. NaN beats
// every number, and the first of equals wins. NEUTRAL beats nothing. LANE_INDEX is an integer as wide as
// LANE.

typedef struct {
  PACK(LANE) best;
  PACK(LANE_INDEX) column;
} Lanes;

typedef struct {
  TOTAL best;
  ulong column;
} State;

#if GREATEST
#define BEATS(a, b) (!((a) <= (b)) && (b) == (b))
#else
#define BEATS(a, b) (!((a) >= (b)) && (b) == (b))
#endif

INLINE void clear(Lanes* lanes) {
  lanes->best = (PACK(LANE))(NEUTRAL);
  lanes->column = (PACK(LANE_INDEX))(0);
}

// Packs must come in the order of their columns.
INLINE void take(Lanes* lanes, PACK(LANE) values, int column) {
  const PACK(LANE_INDEX) wins = BEATS(values, lanes->best);
  lanes->best = wins ? values : lanes->best;
  lanes->column = wins ? (PACK(LANE_INDEX))(column) : lanes->column;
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
  const State state = {b_wins ? b.best : a.best, b_wins ? b.column : a.column};
  return state;
}

INLINE OUTCOME outcome(State state, ulong width) {
  return INDEX ? (OUTCOME)state.column : (OUTCOME)state.best;
}
)lamina";

inline constexpr const char* array_map = R"lamina(
// Stores `expression` of each pack in the result, whose elements are RESULT. A work-group takes `share`
// consecutive packs: a few for each work-item on a GPU, and a long run for its only one on a CPU.
// FLAT says that there is one row. The result may be one of the operands.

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
)lamina";

inline constexpr const char* array_operands = R"lamina(
// The operands of an expression, which the host lists as
//   ARRAYS(X)   X(name, type, repeated) for each array; a repeated one has one column, which serves them all
//   SCALARS(X)  X(name, type) for each scalar
// The place of an array is its offset (x) and its row stride (y), in elements.

#define ARRAY_PARAMETER(name, type, repeated) global const type *name, ulong2 name##_place,
#define SCALAR_PARAMETER(name, type) type name,
#define OPERAND_PARAMETERS ARRAYS(ARRAY_PARAMETER) SCALARS(SCALAR_PARAMETER)

#define ARRAY_ARGUMENT(name, type, repeated) name, name##_place,
#define SCALAR_ARGUMENT(name, type) name,
#define OPERAND_ARGUMENTS ARRAYS(ARRAY_ARGUMENT) SCALARS(SCALAR_ARGUMENT)

// One pack of each operand.
#define ARRAY_FIELD(name, type, repeated) PACK(type) name;
#define SCALAR_FIELD(name, type) PACK(type) name;
typedef struct {
  ARRAYS(ARRAY_FIELD)
  SCALARS(SCALAR_FIELD)
} Packs;

INLINE ulong row_start(ulong2 place, ulong row) { return place.x + row * place.y; }

#define LOAD_ARRAY(name, type, repeated)                                 \
  in->name = repeated ? (PACK(type))(name[row_start(name##_place, row)]) \
                      : load_##type(name + row_start(name##_place, row) + column, count);
#define LOAD_SCALAR(name, type) in->name = (PACK(type))(name);

INLINE void load_packs(OPERAND_PARAMETERS ulong row, ulong column, int count, Packs* in) {
  ARRAYS(LOAD_ARRAY)
  SCALARS(LOAD_SCALAR)
}
)lamina";

inline constexpr const char* array_packs = R"lamina(
// A pack is LANES consecutive elements of a row, held as a vector. ALIGNED says that whole packs start at a
// multiple of their size, which lets a GPU move one with a single instruction. Half is held as its bits.

#if LANES == 1
#define PACK(type) type
#define PACK_AT(from) (*(from))
#define UNPACK_TO(to, pack) (*(to) = (pack))
#else
#define PACK(type) JOIN(type, LANES)
#define PACK_AT(from) JOIN(vload, LANES)(0, from)
#define UNPACK_TO(to, pack) JOIN(vstore, LANES)(pack, 0, to)
#endif

#define CONVERT(type, value) JOIN(convert_, type)(value)

// Only the first `count` elements are touched; a load fills the other lanes with the first.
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
      UNROLLED (i, LANES)                                                  \
        if (i < count) to[i] = lanes[i];                                   \
    }                                                                      \
  }

STORED_TYPES(DEFINE_ACCESS)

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
)lamina";

inline constexpr const char* array_reduce = R"lamina(
// Reduces `expression` over each row, with the Lanes and State of sum.cl or extreme.cl.
//
// A row is cut into `pieces` of `share` packs, and a team of work-items reduces each piece. Teams of one
// serve short rows and CPUs, and many pieces serve a few long rows. Where there are several pieces,
// reduce_pieces finishes what reduce_rows left. Teams and work-groups are powers of two, up to LARGEST_GROUP.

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

// Each team takes `turns` pieces, one after the other. `lead` is the place that packs are aligned to.
kernel void reduce_rows(OPERAND_PARAMETERS global RESULT* result, ulong2 place, global State* partial,
                        ulong2 lead, ulong rows, ulong width, ulong pieces, ulong share, uint team_bits,
                        uint turns) {
  local State states[LARGEST_GROUP];
  const uint team = LARGEST_GROUP == 1 ? 1 : 1U << team_bits;
  const uint teams = LARGEST_GROUP == 1 ? 1 : get_local_size(0) >> team_bits;
  const uint member = get_local_id(0) & (team - 1);
  ulong task = (ulong)get_group_id(0) * turns * teams + (get_local_id(0) >> team_bits);

  for (uint turn = 0; turn < turns; ++turn, task += teams) {
    const ulong row = pieces == 1 ? task : task / pieces;
    const ulong first = (task - row * pieces) * share;
    const uint skew = ALIGNED ? row_start(lead, row) % LANES : 0;
    const ulong end = min(first + share, DIVIDE_UP(width + skew, LANES));
    const ulong origin = first * LANES;
    Lanes lanes;
    clear(&lanes);
    if (row < rows) take_packs(OPERAND_ARGUMENTS row, width, skew, first + member, end, team, origin, &lanes);

    if (team > 1 && turn > 0) barrier(CLK_LOCAL_MEM_FENCE);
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
)lamina";

inline constexpr const char* array_sum = R"lamina(
// Sums, and with MEAN their means, for reduce.cl. Reals (IS_REAL) carry the rounding error of each addition
// along, so a sum's error does not grow with its length. Integers are exact: TOTAL has 64 bits, and LANE is
// narrower only where the host knows that it cannot overflow.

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
)lamina";

inline constexpr const char* export_rows = R"lamina(
// The operations on whole rows. One work-item does each alone, in its private memory.

static inline void lamina_dense(const REAL* x, uint inputs, constant REAL* weights, REAL* y, uint outputs) {
  for (uint output = 0; output < outputs; ++output) {
    REAL sum = 0;
    for (uint input = 0; input < inputs; ++input) sum += weights[output * inputs + input] * x[input];
    y[output] = sum;
  }
}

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
)lamina";

inline constexpr const char* math = R"lamina(
// What the scalar functions of function_table.hpp are built from. This text is repeated for each type T that
// a program computes in: float or double (T_BITS), as a scalar or a vector (T_LANES). C(0.5) is a constant of
// that type, and F(name) a function's name for it.
//
// APPROXIMATE trades the last digits for speed; NVIDIA_PTX allows that vendor's instructions.
// Nothing here overflows on the way to a finite result, and NaN always passes through.

#define T_QUICK (APPROXIMATE && T_BITS == 32)
#define T_PTX (NVIDIA_PTX && T_BITS == 32 && T_LANES == 1)

static inline T F(exp)(T x) {
#if T_QUICK
  return native_exp(x);
#else
  return exp(x);
#endif
}

// exp(x) - 1 for x <= 0.
static inline T F(expm1_below_zero)(T x) {
#if T_BITS == 32
  // The series keeps the digits that the subtraction would cancel; both cost less than expm1.
#if T_QUICK
  const T tail = C(0.5) + x * C(0.166666667);
  const T series_limit = C(-0.03125);
#else
  const T higher = C(0.0416666667) + x * (C(0.00833333333) + x * C(0.00138888889));
  const T tail = C(0.5) + x * (C(0.166666667) + x * higher);
  const T series_limit = C(-0.25);
#endif
  return x > series_limit ? x + x * x * tail : F(exp)(x) - C(1.0);
#else
  return expm1(x);
#endif
}

static inline T F(tanh)(T x) {
#if T_QUICK && T_PTX
  float result;
  asm("tanh.approx.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#elif T_BITS == 32
  // A minimax fit on [0, 9], within 4e-7 of tanh, relative. It has no branch, unlike drivers' own.
  const T size = fabs(x);
  const T s = x * x;
  const T p =
      C(1.0) + s * (C(0.133839801) + s * (C(3.49899638e-3) + s * (C(2.06612658e-5) + s * C(1.34198279e-8))));
  const T q =
      C(1.0) + s * (C(0.46717301) + s * (C(2.58902069e-2) + s * (C(3.29103874e-4) + s * C(7.80473158e-7))));
  const T ratio = size * p / q;
  return copysign(size >= C(9.0) || ratio > C(1.0) ? C(1.0) : ratio, x);
#else
  return tanh(x);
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

static inline T F(sigmoid)(T x) { return C(1.0) / (C(1.0) + F(exp)(-x)); }

static inline T F(softplus)(T x) { return F(relu)(x) + log1p(F(exp)(-fabs(x))); }

static inline T F(normal_cdf)(T x) { return C(0.5) * erfc(x * C(-0.7071067811865476)); }

// (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative x.
static inline T F(gelu_gate)(T x) {
  return F(sigmoid)(C(1.5957691216057308) * x * (C(1.0) + C(0.044715) * x * x));
}

// tanh(softplus(x)), from one exponential.
static inline T F(mish_gate)(T x) {
  const T e = F(exp)(x > C(20.0) ? C(20.0) : x);
  const T n = e * (e + C(2.0));
  return n / (n + C(2.0));
}

#if T_LANES == 1
static inline T F(sin)(T x) { return sin(x); }
static inline T F(cos)(T x) { return cos(x); }
#else
// One huge lane spoils its neighbours in PoCL 3.1's vector forms, so such a vector goes lane by lane.
#define T_GUARDED(function)                                                    \
  if (all(fabs(x) < C(8388608.0))) return function(x);                         \
  union {                                                                      \
    T whole;                                                                   \
    T_SCALAR lanes[T_LANES];                                                   \
  } parts = {x};                                                               \
  for (int i = 0; i < T_LANES; ++i) parts.lanes[i] = function(parts.lanes[i]); \
  return parts.whole

static inline T F(sin)(T x) { T_GUARDED(sin); }
static inline T F(cos)(T x) { T_GUARDED(cos); }
#undef T_GUARDED
#endif

#undef T_PTX
#undef T_QUICK
)lamina";

inline constexpr const char* prelude = R"lamina(
// Names that every program uses.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

// Arrays stay in registers only if every index is known, which takes both of these.
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (int)(count); ++i)

#define KERNEL(group_size) kernel __attribute__((reqd_work_group_size(group_size, 1, 1))) void

#define DIVIDE_UP(count, step) (((count) + (step)-1) / (step))
#define ROUND_UP(count, step) (DIVIDE_UP(count, step) * (step))
)lamina";

inline constexpr const char* storage = R"lamina(
// A network's numbers: held in memory as `storage`, computed as `real`. STORAGE_BITS is 16, 32 or 64.
// Half is only ever loaded and stored, which needs no extension.

#if STORAGE_BITS == 64
#define REAL double
#else
#define REAL float
#endif

#define REALS(lanes) JOIN(REAL, lanes)
typedef REAL real;
typedef REALS(4) real4;

// Each macro takes the address of its first element, in any address space.
#if STORAGE_BITS == 16
typedef half storage;
#define LOAD(from) vload_half(0, from)
#define STORE(to, value) vstore_half(value, 0, to)
#define LOAD_LANES(lanes, from) JOIN(vload_half, lanes)(0, from)
#define STORE_LANES(lanes, to, values) JOIN(vstore_half, lanes)(values, 0, to)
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
)lamina";

}  // namespace lamina::detail::kernels
