// Running one operator's lowering, with the batch kept symbolic.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include <lamina/onnx/batch_size.hpp>

namespace lamina::detail::onnx {

inline Tensors lower_once(const Operator& op, const Call::Site& site, Arguments inputs) {
  Call call{site, std::move(inputs)};
  Tensors outputs = op.lower(call);
  call.require_all_attributes_read();
  return outputs;
}

/// Whether the inputs are all constants, some of which hold the size of the batch.
inline bool is_shape_arithmetic(const Arguments& inputs) {
  const auto varies = [](const std::optional<Tensor>& input) { return input && !input->is_constant(); };
  return std::any_of(inputs.begin(), inputs.end(), counts_rows) &&
         std::none_of(inputs.begin(), inputs.end(), varies);
}

/// Shape arithmetic is done for `symbolic_batch` and for 1. Anywhere else, a lowering that is handed the size
/// of the batch refuses it, unless it reads that input as a shape.
inline Tensors lower_node(const Operator& op, const Call::Site& site, Arguments inputs) {
  if (!is_shape_arithmetic(inputs) || !follows_batch(op.name, site, inputs))
    return lower_once(op, site, std::move(inputs));
  Arguments for_one = inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    for_one[i] = for_one_row(*inputs[i]);
    inputs[i]->at_one_row = {};
  }
  Tensors outputs = lower_once(op, site, std::move(inputs));
  const Tensors at_one = lower_once(op, site, std::move(for_one));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!is_fixed_or_multiple(outputs[i], at_one[i])) refuse_batch_size();
    if (!identical(outputs[i].numbers, at_one[i].numbers)) outputs[i].at_one_row = at_one[i].numbers;
  }
  return outputs;
}

}  // namespace lamina::detail::onnx
