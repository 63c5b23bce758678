// Running one operator's lowering, with the batch kept symbolic.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/onnx/operators/call.hpp>

namespace lamina::detail::onnx {

using Arguments = std::vector<std::optional<Tensor>>;

inline Tensors lower_once(const Operator& op, const Call::Site& site, Arguments inputs) {
  Call call{site, std::move(inputs)};
  Tensors outputs = op.lower(call);
  call.require_all_attributes_read();
  return outputs;
}

/// Whether the node only computes with constants, some of which depend on the size of the batch.
inline bool is_shape_arithmetic(const Operator& op, const Arguments& inputs) {
  bool counts_rows = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    if (!inputs[i]->is_constant() || (inputs[i]->counts_rows() && op.shape_input == i)) return false;
    counts_rows = counts_rows || inputs[i]->counts_rows();
  }
  return counts_rows;
}

/// Shape arithmetic is done for two sizes of batch. Where the results differ, they depend on the batch, and
/// then only an operator that takes a shape accepts them.
inline Tensors lower_node(const Operator& op, const Call::Site& site, Arguments inputs) {
  if (!is_shape_arithmetic(op, inputs)) return lower_once(op, site, std::move(inputs));
  Arguments other_inputs = inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i] || !inputs[i]->counts_rows()) continue;
    other_inputs[i]->numbers = std::exchange(inputs[i]->at_other_batch, {});
    other_inputs[i]->at_other_batch = {};
  }
  Tensors outputs = lower_once(op, site, std::move(inputs));
  const Tensors others = lower_once(op, site, std::move(other_inputs));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].shape != others[i].shape) refuse_mixing("it numbers the rows");
    if (!identical(outputs[i].numbers, others[i].numbers)) outputs[i].at_other_batch = others[i].numbers;
  }
  return outputs;
}

}  // namespace lamina::detail::onnx
