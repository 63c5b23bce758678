// What the scalar functions of function_table.hpp are built from. This text is repeated for each type T that
// a program computes in: float or double (T_BITS), as a scalar or a vector (T_LANES). C(0.5) is a constant of
// that type, and F(name) a function's name for it.
//
// APPROXIMATE trades the last digits for speed; NVIDIA_PTX allows that vendor's instructions.
// Nothing here overflows on the way to a finite result, and NaN always passes through.

#if !defined(T) || !defined(T_SCALAR) || !defined(T_BITS) || !defined(T_LANES) || !defined(C) || !defined(F)
#error "the type to compute in is not described"
#elif !defined(APPROXIMATE) || !defined(NVIDIA_PTX)
#error "APPROXIMATE and NVIDIA_PTX are needed"
#endif

#define T_QUICK (APPROXIMATE && T_BITS == 32)
#define T_PTX (NVIDIA_PTX && T_BITS == 32 && T_LANES == 1)

typedef union {
  T whole;
  T_SCALAR lanes[T_LANES];
} F(Lanes);

static inline T F(exp)(T x) {
#if T_QUICK && T_PTX
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * C(1.44269504)));
  return result;
#elif T_QUICK
  return native_exp(x);
#else
  return exp(x);
#endif
}

// exp(x) - 1 for x <= 0.
static inline T F(expm1_below_zero)(T x) {
#if T_BITS == 32
  // The series keeps the digits that the subtraction would cancel; both cost less than expm1.
  const T difference = F(exp)(x) - C(1.0);
#if T_QUICK
  return x > C(-0.0005) ? x : difference;
#else
  const T higher = C(0.0416666667) + x * (C(0.00833333333) + x * C(0.00138888889));
  const T series = x + x * x * (C(0.5) + x * (C(0.166666667) + x * higher));
  return x > C(-0.25) ? series : difference;
#endif
#else
  return expm1(x);
#endif
}

// Computing both sides first keeps a compiler from branching.
static inline T F(elu)(T x, T alpha) {
  const T below = alpha * F(expm1_below_zero)(x);
  return x < C(0.0) ? below : x;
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

#if T_BITS == 32
#define T_PASTE_EXPANDED(a, b) a##b
#define T_PASTE(a, b) T_PASTE_EXPANDED(a, b)
#if T_LANES == 1
#define T_AS_INT as_int
#else
#define T_AS_INT T_PASTE(as_int, T_LANES)
#endif

// sin(x + quarters * pi / 2) within 2 ulp, several times faster than PoCL's own. Beyond T_LARGEST_ANGLE,
// pi / 2 in three parts is too short, and the driver's forms take over.
#define T_LARGEST_ANGLE C(65536.0)

static inline T F(shifted_sin)(T x, int quarters) {
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits.
  const T shifted = fma(x, C(0.636619772), C(12582912.0));
  const T turns = shifted - C(12582912.0);
  const T rough = fma(turns, C(-1.57079637), x);
  const T r = fma(turns, C(1.71512451e-15), fma(turns, C(4.37113883e-8), rough));
  // Minimax fits on [-pi / 4, pi / 4].
  const T s = r * r;
  const T sine = r + r * s * (C(-0.166666538) + s * (C(0.00833211467) + s * C(-0.000195089524)));
  const T tail = C(0.0416666456) + s * (C(-0.00138872536) + s * C(2.44259227e-05));
  const T cosine = C(1.0) + s * (C(-0.5) + s * tail);
  const T value = ((T_AS_INT(shifted) + quarters) & 1) == 0 ? sine : cosine;
  return ((T_AS_INT(shifted) + quarters) & 2) == 0 ? value : -value;
}

static inline T F(moderate_sin)(T x) { return x == C(0.0) ? x : F(shifted_sin)(x, 0); }
static inline T F(moderate_cos)(T x) { return F(shifted_sin)(x, 1); }

#undef T_AS_INT
#undef T_PASTE
#undef T_PASTE_EXPANDED
#else
// One lane beyond this spoils its neighbours in PoCL 3.1's vector forms.
#define T_LARGEST_ANGLE C(8388608.0)

static inline T F(moderate_sin)(T x) { return sin(x); }
static inline T F(moderate_cos)(T x) { return cos(x); }
#endif

#if T_LANES > 1
#define T_GUARDED(function, moderate)                                          \
  const T quick = moderate(fabs(x) < T_LARGEST_ANGLE ? x : C(0.0));            \
  if (all(fabs(x) < T_LARGEST_ANGLE)) return quick;                            \
  F(Lanes) parts = {x};                                                        \
  for (int i = 0; i < T_LANES; ++i) parts.lanes[i] = function(parts.lanes[i]); \
  return fabs(x) < T_LARGEST_ANGLE ? quick : parts.whole
#elif T_BITS == 32
#define T_GUARDED(function, moderate) return fabs(x) < T_LARGEST_ANGLE ? moderate(x) : function(x)
#else
#define T_GUARDED(function, moderate) return moderate(x)
#endif

static inline T F(sin)(T x) { T_GUARDED(sin, F(moderate_sin)); }
static inline T F(cos)(T x) { T_GUARDED(cos, F(moderate_cos)); }

#undef T_GUARDED
#undef T_LARGEST_ANGLE
#undef T_PTX
#undef T_QUICK
