// Loop and Scan are written out step by step, so that counters and conditions are constants. A Network finds
// the recurrence in that: see model/repeats/steps.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/scan/recurrence.hpp>
#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/order.hpp>
#include <lamina/onnx/tensor/combine.hpp>

namespace lamina::detail::onnx {

/// From the inputs of a body, its outputs.
using LoopBody = std::function<Tensors(const Tensors& inputs)>;

/// The nodes of a body that give the same in every step, such as slices of weights, and the others.
struct BodyNodes {
  Nodes fixed;
  Nodes varying;

  BodyNodes(const GraphMessage& body, NameSet varying_names) {
    const auto varies = [&](std::string_view name) { return varying_names.contains(name); };
    for (const NodeMessage* node : dependencies_of(sorted_nodes(body), body.outputs).nodes) {
      const Names read = names_read(*node);
      const bool is_varying = std::any_of(read.begin(), read.end(), varies);
      (is_varying ? varying : fixed).push_back(node);
      if (is_varying) varying_names.insert(node->outputs.begin(), node->outputs.end());
    }
  }
};

/// What the steps hand on, and what they collect.
class LoopValues {
 public:
  explicit LoopValues(Tensors carried) : carried_(std::move(carried)) {}

  [[nodiscard]] const Tensors& carried() const { return carried_; }

  /// The next carried values, and then this step's part of each collected one.
  void take(const Tensors& outputs) {
    if (++steps_ > max_steps) throw Unsupported(cat("it takes more than ", max_steps, " steps; shorten it"));
    if (outputs.size() < carried_.size()) throw ModelError("its body gives fewer values than it carries");
    collected_.resize(outputs.size() - carried_.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (i < carried_.size()) {
        carried_[i] = outputs[i];
      } else {
        collected_[i - carried_.size()].push_back(outputs[i]);
      }
    }
  }

  /// Each list is for the collected values, which get a new axis. It may be empty.
  Tensors finish(const Integers& axes = {}, const Integers& reversed = {}) && {
    if (steps_ == 0) throw Unsupported("it takes no step; remove it");
    for (std::size_t i = 0; i < collected_.size(); ++i) {
      Tensors& parts = collected_[i];
      const std::size_t axis =
          from_either_end(i < axes.size() ? axes[i] : 0, parts.front().rank() + 1, "axis");
      if (i < reversed.size() && reversed[i] != 0) std::reverse(parts.begin(), parts.end());
      for (Tensor& part : parts) {
        if (part.counts_rows()) refuse_batch_size();
        if (part.rank() < axis) throw ModelError("the shape of a result changes from step to step");
        part = unsqueeze(part, axis);
      }
      carried_.push_back(concat(std::move(parts), axis));
    }
    return std::move(carried_);
  }

 private:
  Tensors carried_;
  std::vector<Tensors> collected_;
  std::size_t steps_ = 0;
};

inline bool goes_on(const Tensor& condition) {
  if (condition.has_rows())
    throw Unsupported("the number of its steps depends on the data; export it with a fixed number");
  if (condition.counts_rows()) refuse_batch_size();
  return known_scalar(condition) != 0;
}

inline Tensors lower_loop(Call& call, std::size_t inputs, const LoopBody& body) {
  const auto scalar = [&](std::int64_t value) { return constant(call.workspace(), Integers{value}, {}); };
  Tensors carried{call.has(1) ? call[1] : scalar(1).with_type(ElementType::boolean)};
  for (std::size_t i = 2; i < inputs; ++i) carried.push_back(call.shape_input(i));
  const double most = std::as_const(call).has(0) ? known_scalar(call[0]) : HUGE_VAL;
  LoopValues values{std::move(carried)};
  for (std::int64_t step = 0; static_cast<double>(step) < most; ++step) {
    if (call.has(1) && !goes_on(values.carried().front())) break;
    Tensors arguments = values.carried();
    arguments.insert(arguments.begin(), scalar(step));
    values.take(body(arguments));
  }
  const Tensors results = std::move(values).finish();
  return {results.begin() + 1, results.end()};
}

inline Tensors lower_scan(Call& call, std::size_t inputs, const LoopBody& body) {
  if (call.opset() < 9) throw Unsupported("it has the form of opset 8; export it with a later one");
  const std::int64_t count = call.integer("num_scan_inputs");
  if (count < 1 || std::cmp_greater(count, inputs))
    throw ModelError(cat("it scans ", count, " of ", inputs, " inputs"));
  const std::size_t first = inputs - static_cast<std::size_t>(count);
  Integers axes = call.integers("scan_input_axes");
  Integers reversed = call.integers("scan_input_directions");
  axes.resize(inputs - first);
  reversed.resize(inputs - first);
  Tensors carried;
  for (std::size_t i = 0; i < first; ++i) carried.push_back(call[i]);
  LoopValues values{std::move(carried)};
  const std::size_t steps = call[first].shape[call[first].axis(axes.front())];
  for (std::size_t step = 0; step < steps; ++step) {
    Tensors arguments = values.carried();
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const Tensor& x = call[first + i];
      const std::size_t axis = x.axis(axes[i]);
      if (x.shape[axis] != steps) throw ModelError(cat("it scans ", shape_text(x), " in ", steps, " steps"));
      arguments.push_back(squeeze(pick(x, axis, {reversed[i] != 0 ? steps - 1 - step : step}), axis));
    }
    values.take(body(arguments));
  }
  return std::move(values).finish(call.integers("scan_output_axes"), call.integers("scan_output_directions"));
}

}  // namespace lamina::detail::onnx
