#pragma once

#include <cstdint>

namespace lamina {

/// A function applied to each element. Operands are x, y and z, in that order. A truth value is the
/// integer 0 or 1, and any integer but 0 counts as true.
enum class Function : std::uint8_t {
  // Reals or integers.
  identity,
  negate,
  abs,
  sign,
  add,
  subtract,
  multiply,
  divide,  ///< Integers round toward zero, and give 0 when y is 0.
  minimum,
  maximum,
  where,  ///< y where the integer x is true, else z.
  equal,
  less,
  less_equal,

  // Integers.
  logical_not,
  logical_and,
  logical_or,
  to_real,

  // Reals.
  to_integer,  ///< Rounds toward zero and saturates; NaN gives 0.
  is_nan,
  round,  ///< Ties go to the even neighbour.
  floor,
  ceil,
  reciprocal,
  sqrt,
  pow,
  exp,
  log,
  sin,
  cos,
  erf,
  tanh,
  sigmoid,
  relu,
  leaky_relu,    ///< y is the slope below zero.
  elu,           ///< y is alpha.
  gelu,          ///< The exact form, with erf.
  gelu_tanh,     ///< The approximation with tanh.
  silu,          ///< x × sigmoid(x).
  hard_sigmoid,  ///< y × x + z, clamped to [0, 1].
  hard_swish,
  softplus,
  softsign,
  mish,
  round_to_half,   ///< The nearest number that half holds.
  round_to_float,  ///< The nearest number that float holds.
  atan,
  asinh,
  fmod,  ///< The remainder of x / y, with the sign of x.

  // Integers, bit by bit.
  bit_and,
  bit_or,
  bit_xor,
};

/// What follows a dense layer. ELU has alpha 1; `Model::apply` takes any other function or parameter.
enum class Activation : std::uint8_t {
  identity,
  tanh,
  sigmoid,
  relu,
  elu,
  gelu,
  silu,
  softplus,
  softmax,
  log_softmax,
};

/// How a run of columns becomes one. With a NaN among them, argmax is the first NaN's index and the
/// others are NaN. On a tie, argmax is the first index.
enum class Reduction : std::uint8_t { sum, mean, minimum, maximum, argmax };

}  // namespace lamina
