// What the scalar functions of function_table.hpp are built from. This text is repeated for each type T that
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
