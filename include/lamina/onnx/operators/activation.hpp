#pragma once

#include <array>
#include <string_view>

#include <lamina/onnx/operators/arithmetic.hpp>
#include <lamina/onnx/tensor/reduce.hpp>

namespace lamina::detail::onnx {

inline Tensor hard_sigmoid(const Tensor& x, double alpha, double beta) {
  return map(Function::hard_sigmoid, {x, scalar_like(x, alpha), scalar_like(x, beta)});
}

inline Tensors lower_relu(Call& call) {
  return {is_real(call[0].type) ? map(Function::relu, {call[0]}) : map(Function::maximum, call[0], 0)};
}

inline Tensors lower_leaky_relu(Call& call) {
  return {map(Function::leaky_relu, call[0], call.real("alpha", 0.01F))};
}

inline Tensors lower_prelu(Call& call) {
  const Tensor& x = call[0];
  // Before opset 7 there was one slope for each channel, on axis 1.
  const bool by_channel = call.opset() < 7 && call[1].rank() == 1 && x.rank() > 2;
  const Tensor slope = by_channel ? pad_rank(call[1], x.rank() - 1) : call[1];
  return {is_real(x.type) ? map(Function::leaky_relu, {x, slope}) : where(is_negative(x), x * slope, x)};
}

inline Tensors lower_thresholded_relu(Call& call) {
  const Tensor& x = call[0];
  return {where(map(Function::less, {scalar_like(x, call.real("alpha", 1)), x}), x, scalar_like(x, 0))};
}

inline Tensors lower_elu(Call& call) { return {map(Function::elu, call[0], call.real("alpha", 1))}; }

inline Tensors lower_selu(Call& call) {
  return {map(Function::elu, call[0], call.real("alpha", 1.67326319F)) * call.real("gamma", 1.05070102F)};
}

inline Tensors lower_celu(Call& call) {
  const Tensor& x = call[0];
  const double alpha = call.real("alpha", 1);
  if (alpha > 0) return {map(Function::elu, x / alpha, 1) * alpha};
  return {where(is_negative(x), (map(Function::exp, {x / alpha}) + -1) * alpha, x)};
}

inline Tensors lower_gelu(Call& call) {
  const std::string_view form = call.text("approximate", "none");
  if (form != "none" && form != "tanh")
    throw Unsupported(cat("its approximation ", in_quotes(form), " is unknown"));
  return {map(form == "tanh" ? Function::gelu_tanh : Function::gelu, {call[0]})};
}

inline Tensors lower_hard_sigmoid(Call& call) {
  return {hard_sigmoid(call[0], call.real("alpha", 0.2F), call.real("beta", 0.5F))};
}

inline Tensors lower_swish(Call& call) {
  return {call[0] * map(Function::sigmoid, {call[0] * call.real("alpha", 1)})};
}

/// Before opset 13, softmax went over its axis and all later ones together.
template <bool logarithm>
Tensors lower_softmax(Call& call) {
  const Tensor& x = call[0];
  const bool flattens = call.opset() < 13;
  const std::size_t axis = x.axis(call.integer("axis", flattens && x.rank() > 1 ? 1 : -1));
  return {normalize(
      x, counting(axis, flattens ? x.rank() : axis + 1),
      [](Graph& graph, ValueId value, std::size_t span) { return graph.softmax(value, span, logarithm); })};
}

inline constexpr auto activation_operators = std::to_array<Operator>({
    {"Celu", lower_celu},
    {"Elu", lower_elu},
    {"Gelu", lower_gelu},
    {"HardSigmoid", lower_hard_sigmoid},
    {"HardSwish", lower_unary<Function::hard_swish>},
    {"LeakyRelu", lower_leaky_relu},
    {"LogSoftmax", lower_softmax<true>},
    {"Mish", lower_unary<Function::mish>},
    {"PRelu", lower_prelu},
    {"Relu", lower_relu},
    {"Selu", lower_selu},
    {"Sigmoid", lower_unary<Function::sigmoid>},
    {"Softmax", lower_softmax<false>},
    {"Softplus", lower_unary<Function::softplus>},
    {"Softsign", lower_unary<Function::softsign>},
    {"Swish", lower_swish},
    {"Tanh", lower_unary<Function::tanh>},
    {"ThresholdedRelu", lower_thresholded_relu},
});

}  // namespace lamina::detail::onnx
