#pragma once

#include <array>
#include <cstddef>

#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/tensor/reduce.hpp>

namespace lamina::detail::onnx {

inline Tensor layer_norm(const Tensor& x, const Indices& axes, double epsilon, bool centered = true) {
  return normalize(x, axes, [&](Graph& graph, ValueId value, std::size_t span) {
    return graph.layer_norm(value, span, epsilon, centered);
  });
}

inline Tensor l1_norm(const Tensor& x, const Indices& axes) {
  return reduce(Reduction::sum, map(Function::abs, {x}), axes);
}

inline Tensor l2_norm(const Tensor& x, const Indices& axes) {
  return cast(map(Function::sqrt, {as_real(reduce(Reduction::sum, x * x, axes))}), x.type);
}

/// Leaves `x` as it is where its norm is zero.
inline Tensor divide_by_norm(const Tensor& x, const Tensor& norm) {
  return x / where(is_zero(norm), scalar_like(norm, 1), norm);
}

inline double epsilon_of(Call& call) { return call.real("epsilon", 1e-5F); }

/// An input that has one number for each channel, which is axis 1 of the first input.
inline Tensor by_channel(const Call& call, std::size_t input) {
  return pad_rank(cast(call[input], call[0].type), larger(call[0].rank(), 1) - 1);
}

inline Tensors lower_batch_normalization(Call& call) {
  if (call.flag("training_mode") || call.wants(1)) {
    refuse_mixing("it was exported in training mode, which takes its statistics from the batch");
  }
  const Tensor factor = by_channel(call, 1) / map(Function::sqrt, {by_channel(call, 4) + epsilon_of(call)});
  return {(call[0] - by_channel(call, 3)) * factor + by_channel(call, 2)};
}

inline Tensors lower_instance_normalization(Call& call) {
  const Tensor& x = call[0];
  const Tensor normal = layer_norm(x, counting(x.axis(2), x.rank()), epsilon_of(call));
  return {normal * by_channel(call, 1) + by_channel(call, 2)};
}

/// The scale and the bias are for each group in opset 18, and for each channel later.
inline Tensors lower_group_normalization(Call& call) {
  const std::size_t groups = checked_length(call.integer("num_groups"));
  const Tensor x = free_axis(call[0], call[0].axis(1), "groups");
  if (groups == 0 || x.shape[1] % groups != 0)
    throw ModelError(cat(shape_text(x), " has no ", groups, " equal groups"));
  const Tensor grouped = x.with_layout(splice(x, 1, 2, {{groups, x.shape[1] / groups}}));
  const auto parameter = [&](std::size_t input) {
    return pad_rank(reshape(cast(call[input], x.type), {static_cast<std::int64_t>(groups), -1}), x.rank());
  };
  const Tensor normal = layer_norm(grouped, counting(2, grouped.rank()), epsilon_of(call));
  const Tensor y = normal * parameter(1) + parameter(2);
  return {y.with_layout(splice(y, 1, 3, {{product(y.shape, 1, 3)}}))};
}

inline Indices normalized_axes(Call& call) {
  return counting(call[0].axis(call.integer("axis", -1)), call[0].rank());
}

inline Tensors lower_layer_normalization(Call& call) {
  const Tensor& x = call[0];
  const Indices axes = normalized_axes(call);
  Tensor y = layer_norm(x, axes, epsilon_of(call)) * call[1];
  if (call.has(2)) y = y + call[2];
  if (!call.wants(1) && !call.wants(2)) return {y};
  const Tensor mean = reduce(Reduction::mean, x, axes);
  const Tensor deviation = x - mean;
  const Tensor variance = reduce(Reduction::mean, deviation * deviation, axes);
  return {y, mean, map(Function::reciprocal, {map(Function::sqrt, {variance + epsilon_of(call)})})};
}

inline Tensors lower_rms_normalization(Call& call) {
  return {layer_norm(call[0], normalized_axes(call), epsilon_of(call), /*centered=*/false) * call[1]};
}

inline Tensors lower_lp_normalization(Call& call) {
  const Tensor& x = call[0];
  const Indices axes{x.axis(call.integer("axis", -1))};
  const std::int64_t p = call.integer("p", 2);
  if (p != 1 && p != 2) throw ModelError(cat("its p is ", p, " and should be 1 or 2"));
  return {divide_by_norm(x, p == 1 ? l1_norm(x, axes) : l2_norm(x, axes))};
}

inline constexpr auto normalization_operators = std::to_array<Operator>({
    {"BatchNormalization", lower_batch_normalization},
    {"GroupNormalization", lower_group_normalization},
    {"InstanceNormalization", lower_instance_normalization},
    {"LayerNormalization", lower_layer_normalization},
    {"LpNormalization", lower_lp_normalization},
    {"RMSNormalization", lower_rms_normalization},
});

}  // namespace lamina::detail::onnx
