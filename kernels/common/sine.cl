// sin and cos, as a part of math.cl. Floats take a short form, several times faster than drivers' own. The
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
