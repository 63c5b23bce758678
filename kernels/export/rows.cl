// The operations on whole rows. One work-item does each alone, in its private memory.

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
