// The derivative of each scalar function, as nodes of a graph. A backward pass is then made of the same
// operations as any model, so it is fused, run, saved and differentiated again like one.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>

#include <lamina/train/graph/symbol.hpp>

namespace lamina::detail::symbolic {

/// One use of a function, f = function(x, y, z), and the gradient by f.
struct Use {
  Symbol x, y, z, f, gradient;
  /// Whether a later choice may have dropped f. Its derivative may then be infinite or NaN, as in
  /// where(x > 0, log(x), 0), and still has to count for nothing.
  bool may_be_dropped = false;

  [[nodiscard]] Symbol times(Symbol derivative) const {
    if (!may_be_dropped || derivative.is_constant()) return gradient * derivative;
    const Symbol is_finite = apply(Function::abs, {derivative}) < std::numeric_limits<double>::infinity();
    return gradient * choose(is_finite, derivative, choose(is_zero(gradient), 0, derivative));
  }

  /// A choice, since an infinite gradient times 0 would be NaN.
  [[nodiscard]] Symbol only_if(Symbol condition, bool holds = true) const {
    return holds ? choose(condition, gradient, 0) : choose(condition, 0, gradient);
  }
};

inline Symbol exp(Symbol x) { return apply(Function::exp, {x}); }
inline Symbol sigmoid(Symbol x) { return apply(Function::sigmoid, {x}); }

/// x⁰ is flat in x, and 0ʸ in y, although x⁻¹ and log(x) are infinite at 0.
inline Symbol pow_derivative(const Use& use, std::size_t operand) {
  if (operand == 0) return use.y * apply(Function::pow, {use.x, choose(is_zero(use.y), 0, use.y - 1)});
  return use.f * apply(Function::log, {choose(is_zero(use.x), 1, use.x)});
}

inline Symbol gelu_derivative(Symbol x) {
  const Symbol cumulative = 0.5 + 0.5 * apply(Function::erf, {x * 0.7071067811865476});
  return cumulative + 0.3989422804014327 * x * exp(-0.5 * x * x);
}

inline Symbol gelu_tanh_derivative(Symbol x, Symbol f) {
  constexpr double scale = 1.5957691216057308;
  const Symbol inner = scale * x * (1 + 0.044715 * x * x);
  return sigmoid(inner) + f * sigmoid(-inner) * scale * (1 + 0.134145 * x * x);
}

inline Symbol softsign_derivative(Symbol x) {
  const Symbol divisor = 1 + apply(Function::abs, {x});
  return 1 / (divisor * divisor);
}

inline Symbol mish_derivative(Symbol x, Symbol f) {
  const Symbol gate = apply(Function::tanh, {apply(Function::softplus, {x})});
  return gate + (x - f * gate) * sigmoid(x);
}

/// The gradient by the operand of that number, if `function` has one.
inline std::optional<Symbol> chain_rule(Function function, std::size_t operand, const Use& use) {
  const auto& [x, y, z, f, gradient, may_be_dropped] = use;
  const bool first = operand == 0;
  // clang-format off
  switch (function) {
    case Function::identity:
    case Function::round_to_half:
    case Function::round_to_float:
    case Function::add: return gradient;
    case Function::negate: return -gradient;
    case Function::subtract: return first ? gradient : -gradient;
    case Function::multiply: return use.times(first ? y : x);
    case Function::divide: return use.times((first ? 1 : -f) / y);
    case Function::abs: return use.times(choose(0 < x, 1, choose(x < 0, -1, 0)));
    case Function::minimum: return use.only_if(x <= y, first);
    case Function::maximum: return use.only_if(y <= x, first);
    case Function::where: return use.only_if(x, operand == 1);
    case Function::reciprocal: return use.times(-f * f);
    case Function::sqrt: return use.times(0.5 / f);
    case Function::pow: return use.times(pow_derivative(use, operand));
    case Function::exp: return use.times(f);
    case Function::log: return use.times(1 / x);
    case Function::sin: return use.times(apply(Function::cos, {x}));
    case Function::cos: return use.times(-apply(Function::sin, {x}));
    case Function::atan: return use.times(1 / (1 + x * x));
    case Function::asinh: return use.times(1 / apply(Function::sqrt, {1 + x * x}));
    case Function::fmod: return first ? gradient : use.times((f - x) / y);
    case Function::erf: return use.times(1.1283791670955126 * exp(-x * x));
    case Function::tanh: return use.times(1 - f * f);
    case Function::sigmoid: return use.times(f * (1 - f));
    case Function::relu: return use.only_if(0 < f);
    case Function::leaky_relu: return use.times(first ? choose(x < 0, y, 1) : choose(x < 0, x, 0));
    case Function::elu:
      return use.times(first ? choose(x < 0, f + y, 1) : choose(x < 0, apply(Function::elu, {x, 1}), 0));
    case Function::gelu: return use.times(gelu_derivative(x));
    case Function::gelu_tanh: return use.times(gelu_tanh_derivative(x, f));
    case Function::silu: return use.times(sigmoid(x) + f * sigmoid(-x));
    case Function::hard_sigmoid: return choose(both(0 < f, f < 1), operand == 2 ? gradient : gradient * (first ? y : x), 0);
    case Function::hard_swish: return use.times(choose(x < -3, 0, choose(3 < x, 1, x / 3 + 0.5)));
    case Function::softplus: return use.times(sigmoid(x));
    case Function::softsign: return use.times(softsign_derivative(x));
    case Function::mish: return use.times(mish_derivative(x, f));
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace lamina::detail::symbolic
