// Running one operator's lowering, with the batch kept symbolic.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include <lamina/onnx/batch_size.hpp>
#include <lamina/onnx/row_numbers.hpp>

namespace lamina::detail::onnx {

inline Tensors lower_once(const Operator& op, const Call::Site& site, Arguments inputs) {
  Call call{site, std::move(inputs)};
  Tensors outputs = op.lower(call);
  call.require_all_attributes_read();
  return outputs;
}

/// An operator that only moves, adds or scales the numbers of the rows does the same to their steps.
inline Tensors lower_with_row_numbers(const Operator& op, const Call::Site& site, Arguments inputs) {
  const std::optional<Arguments> for_steps = arguments_for_steps(op.name, inputs);
  // PyTorch broadcasts indices by taking the shape of their maximum.
  if (!for_steps && !is_among(op.name, {"Max", "Shape", "Size"}))
    return lower_once(op, site, std::move(inputs));
  for (std::optional<Tensor>& input : inputs) {
    if (input) input = in_first_row(*input);
  }
  Tensors outputs = lower_once(op, site, std::move(inputs));
  if (op.name == "Max") outputs.front().row_steps = {0.0};
  if (!for_steps) return outputs;
  const Tensors steps = lower_once(op, site, *for_steps);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (is_real(outputs[i].type) || size_of(outputs[i].type) < 4) refuse_row_number();
    outputs[i] = with_steps(outputs[i], steps[i]);
  }
  return outputs;
}

/// With a fixed batch, a constant that seems to mix the rows may only number them.
inline Tensors lower_for_fixed_batch(const Operator& op, const Call::Site& site, Arguments inputs) try {
  return lower_once(op, site, inputs);
} catch (const Unsupported&) {
  const bool adds = is_among(op.name, {"Add", "Concat"});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i] || !(adds || (i == 1 && is_among(op.name, {"Gather", "GatherND", "ScatterND"})))) continue;
    if (const std::optional<Tensor> numbered = spelled_row_numbers(*inputs[i])) inputs[i] = numbered;
  }
  if (std::none_of(inputs.begin(), inputs.end(), numbers_rows)) throw;
  return lower_with_row_numbers(op, site, std::move(inputs));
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
  if (std::any_of(inputs.begin(), inputs.end(), numbers_rows))
    return lower_with_row_numbers(op, site, std::move(inputs));
  if (site.workspace->batch != symbolic_batch) return lower_for_fixed_batch(op, site, std::move(inputs));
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

/// For a node behind an obstacle: throws the one of its own, if that shows without the blocked inputs.
inline void look_for_obstacle(const Operator& op, const Call::Site& site, Arguments inputs) {
  try {
    lower_once(op, site, std::move(inputs));
  } catch (const Blocked&) {
    return;
  } catch (const Unsupported& refusal) {
    // Whether it mixes rows depends on what is blocked.
    if (refusal.cause == Cause::other) throw;
  }
}

}  // namespace lamina::detail::onnx
