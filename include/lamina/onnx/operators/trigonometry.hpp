// Circular and hyperbolic functions, from the few that a graph has. The formulas do not cancel.
#pragma once

#include <array>

#include <lamina/onnx/operators/arithmetic.hpp>

namespace lamina::detail::onnx {

inline Tensor square_root(const Tensor& x) { return map(Function::sqrt, {x}); }

/// x / sqrt(1 - x²), the tangent that belongs to a sine.
inline Tensor tangent_for(const Tensor& x) { return x / square_root((-x + 1) * (x + 1)); }

/// exp(|x|) would overflow before the result does, so its root is used.
inline Tensor hyperbolic_cosine(const Tensor& x) {
  const Tensor root = map(Function::exp, {map(Function::abs, {x}) * 0.5});
  return root * 0.5 * root + scalar_like(x, 0.5) / (root * root);
}

inline Tensors lower_tan(Call& call) {
  return {map(Function::sin, {call[0]}) / map(Function::cos, {call[0]})};
}
inline Tensors lower_asin(Call& call) { return {map(Function::atan, {tangent_for(call[0])})}; }
inline Tensors lower_acos(Call& call) {
  return {map(Function::atan, {square_root((-call[0] + 1) / (call[0] + 1))}) * 2};
}
inline Tensors lower_cosh(Call& call) { return {hyperbolic_cosine(call[0])}; }
inline Tensors lower_sinh(Call& call) {
  return {map(Function::tanh, {call[0]}) * hyperbolic_cosine(call[0])};
}
inline Tensors lower_acosh(Call& call) {
  return {map(Function::asinh, {square_root(call[0] + -1) * square_root(call[0] + 1)})};
}
inline Tensors lower_atanh(Call& call) { return {map(Function::asinh, {tangent_for(call[0])})}; }

inline constexpr auto trigonometric_operators = std::to_array<Operator>({
    {"Acos", lower_acos},
    {"Acosh", lower_acosh},
    {"Asin", lower_asin},
    {"Asinh", lower_unary<Function::asinh>},
    {"Atan", lower_unary<Function::atan>},
    {"Atanh", lower_atanh},
    {"Cos", lower_unary<Function::cos>},
    {"Cosh", lower_cosh},
    {"Sin", lower_unary<Function::sin>},
    {"Sinh", lower_sinh},
    {"Tan", lower_tan},
});

}  // namespace lamina::detail::onnx
