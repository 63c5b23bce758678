// Generated from kernels/ by cmake/embed_kernels.cmake. Do not edit.
// clang-format off
#pragma once

namespace lamina::detail::kernels {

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
