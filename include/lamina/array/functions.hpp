// The functions and operators of array expressions. Their meaning is that of lamina::Function.
//
// An operand is an Array, an expression, a row reduction or a scalar. Reals compute in the widest precision
// among the arrays, half in float. Integers compute in 64 bits, or in the type of a real that they meet.
#pragma once

#include <cstdint>

#include <lamina/array/array.hpp>

namespace lamina {

/// Converts each element. A real saturates to an integer and NaN gives 0; an integer wraps around.
template <detail::ArrayElement T, detail::OnDevice X>
auto cast(const X& x) {
  return detail::joined<T>({detail::Term::Role::conversion, detail::element_type_of<T>()},
                           detail::as_expression(x));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define LAMINA_UNARY(name, function)            \
  template <detail::OnDevice X>                 \
  auto name(const X& x) {                       \
    return detail::call<Function::function>(x); \
  }
#define LAMINA_BINARY(name, function)              \
  template <class X, class Y>                      \
    requires detail::Operands<X, Y>                \
  auto name(const X& x, const Y& y) {              \
    return detail::call<Function::function>(x, y); \
  }
#define LAMINA_COMPOUND(name, function)                      \
  template <detail::WritableArray Target, detail::Operand Y> \
  Target name(Target&& x, const Y& y) {                      \
    x = detail::call<Function::function>(x, y);              \
    return static_cast<Target&&>(x);                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// Arithmetic. Integer division rounds toward zero, and gives 0 for a divisor of 0.
LAMINA_UNARY(operator-, negate)
LAMINA_BINARY(operator+, add)
LAMINA_BINARY(operator-, subtract)
LAMINA_BINARY(operator*, multiply)
LAMINA_BINARY(operator/, divide)

/// The same, in place.
LAMINA_COMPOUND(operator+=, add)
LAMINA_COMPOUND(operator-=, subtract)
LAMINA_COMPOUND(operator*=, multiply)
LAMINA_COMPOUND(operator/=, divide)

/// Truth values, which are the uint8 0 or 1.
LAMINA_BINARY(operator==, equal)
LAMINA_BINARY(operator<, less)
LAMINA_BINARY(operator<=, less_equal)
LAMINA_UNARY(operator!, logical_not)
LAMINA_BINARY(operator&&, logical_and)
LAMINA_BINARY(operator||, logical_or)
LAMINA_UNARY(is_nan, is_nan)

template <class X, class Y>
  requires detail::Operands<X, Y>
auto operator!=(const X& x, const Y& y) {
  return !detail::call<Function::equal>(x, y);
}

template <class X, class Y>
  requires detail::Operands<X, Y>
auto operator>(const X& x, const Y& y) {
  return detail::call<Function::less>(y, x);
}

template <class X, class Y>
  requires detail::Operands<X, Y>
auto operator>=(const X& x, const Y& y) {
  return detail::call<Function::less_equal>(y, x);
}

/// `x` where the integer `condition` is not 0, and `y` elsewhere.
template <detail::OnDevice Condition, detail::Operand X, detail::Operand Y>
auto where(const Condition& condition, const X& x, const Y& y) {
  static_assert(std::integral<typename Condition::value_type>,
                "a condition holds integers or truth values; compare the reals with something first");
  return detail::call<Function::where, detail::common_type_of<X, Y>()>(condition, x, y);
}

/// Functions of reals or integers.
LAMINA_UNARY(abs, abs)
LAMINA_UNARY(sign, sign)
LAMINA_BINARY(minimum, minimum)
LAMINA_BINARY(maximum, maximum)

/// Functions of reals.
LAMINA_UNARY(round, round)
LAMINA_UNARY(floor, floor)
LAMINA_UNARY(ceil, ceil)
LAMINA_UNARY(reciprocal, reciprocal)
LAMINA_UNARY(sqrt, sqrt)
LAMINA_BINARY(pow, pow)
LAMINA_UNARY(exp, exp)
LAMINA_UNARY(log, log)
LAMINA_UNARY(sin, sin)
LAMINA_UNARY(cos, cos)
LAMINA_UNARY(erf, erf)
LAMINA_UNARY(tanh, tanh)
LAMINA_UNARY(sigmoid, sigmoid)
LAMINA_UNARY(relu, relu)
LAMINA_BINARY(leaky_relu, leaky_relu)
LAMINA_BINARY(elu, elu)
LAMINA_UNARY(gelu, gelu)
LAMINA_UNARY(gelu_tanh, gelu_tanh)
LAMINA_UNARY(silu, silu)
LAMINA_UNARY(hard_swish, hard_swish)
LAMINA_UNARY(softplus, softplus)
LAMINA_UNARY(softsign, softsign)
LAMINA_UNARY(mish, mish)

/// `slope * x + shift`, clamped to [0, 1].
template <class X, class Slope, class Shift>
  requires detail::Operands<X, Slope, Shift>
auto hard_sigmoid(const X& x, const Slope& slope, const Shift& shift) {
  return detail::call<Function::hard_sigmoid>(x, slope, shift);
}

#undef LAMINA_COMPOUND
#undef LAMINA_BINARY
#undef LAMINA_UNARY

}  // namespace lamina
