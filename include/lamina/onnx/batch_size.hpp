// Constants that hold the size of the batch, as the result of Shape does.
//
// Each element of one is either fixed or a whole multiple of the batch, so its values at a batch of 1 and at
// `symbolic_batch` say what it is at every other. That stays true only through the operators that are listed
// here: two batches alone would not tell `batch == 100` from false.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/tensor/combine.hpp>

namespace lamina::detail::onnx {

/// One element: `at_one`, times the batch if it `grows`.
struct Count {
  double at_one;
  bool grows;

  [[nodiscard]] double at(std::size_t batch) const {
    return grows ? at_one * static_cast<double>(batch) : at_one;
  }
};

/// The constant `x` as it is for a batch of 1.
inline Tensor for_one_row(Tensor x) {
  if (x.counts_rows()) x.numbers = std::exchange(x.at_one_row, {});
  return x;
}

/// The elements of the constant `x`, expanded to `layout`.
inline std::vector<Count> counts_of(const Tensor& x, const Layout& layout) {
  const std::vector<double> at_one = expand(for_one_row(x), layout).numbers.to_vector();
  const std::vector<double> at_many = expand(x, layout).numbers.to_vector();
  std::vector<Count> counts(at_one.size());
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = {at_one[i], at_one[i] != at_many[i]};
  return counts;
}

/// Whether one of the two is ahead at every batch above 1. A tie at 1 shows in the result.
inline bool never_cross(Count x, Count y) {
  if (x.grows == y.grows) return true;
  const double gap = x.at_one - y.at_one;
  return gap == 0 || gap * (x.at(max_numbers) - y.at(max_numbers)) > 0;
}

/// Whether the quotient is rounded alike at every batch.
inline bool divide_evenly(Count x, Count y) {
  return x.grows ? std::fmod(x.at_one, y.at_one) == 0 : !y.grows;
}

/// Whether `holds` is true of each pair of elements that an operator of two operands combines.
inline bool all_pairs(const Call::Site& site, const Arguments& inputs, bool (*holds)(Count, Count)) {
  if (inputs.size() != 2 || site.opset < 7) return false;  // earlier opsets broadcast by other rules
  const Call call{site, inputs};
  Tensors both{call.shape_input(0), call.shape_input(1)};
  if (both[0].has_rows() || both[1].has_rows()) return false;
  const Layout layout = broadcast(both);
  const std::vector<Count> left = counts_of(both[0], layout);
  const std::vector<Count> right = counts_of(both[1], layout);
  return std::equal(left.begin(), left.end(), right.begin(), holds);
}

/// Whether `op_type` on these constants is known for every batch, once `is_fixed_or_multiple` has passed.
inline bool follows_batch(std::string_view op_type, const Call::Site& site, const Arguments& inputs) {
  if (is_among(op_type, {"Add", "CastLike", "Concat", "Mul", "Sub", "Sum", "Where"})) return true;
  if (is_among(op_type, {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Max", "Min"}))
    return all_pairs(site, inputs, never_cross);
  if (is_among(op_type, {"Div", "Mod"})) return all_pairs(site, inputs, divide_evenly);
  // The later inputs of the rest are axes, indices and shapes.
  return std::none_of(inputs.begin() + 1, inputs.end(), counts_rows) &&
         is_among(op_type, {"Abs",     "Cast",     "Ceil",     "Expand",    "Flatten",    "Floor",
                            "Gather",  "GatherND", "Identity", "Neg",       "ReduceProd", "ReduceSum",
                            "Reshape", "Round",    "Shape",    "Sign",      "Size",       "Slice",
                            "Split",   "Squeeze",  "Tile",     "Transpose", "Unsqueeze"});
}

/// Whether each element of a result, given at `symbolic_batch` and at 1, is again one or the other.
inline bool is_fixed_or_multiple(const Tensor& at_many, const Tensor& at_one) {
  const bool wraps_around = at_many.type != ElementType::boolean && size_of(at_many.type) < 4;
  const std::vector<double> many = at_many.numbers.to_vector();
  const std::vector<double> one = at_one.numbers.to_vector();
  return !wraps_around &&
         std::equal(many.begin(), many.end(), one.begin(), one.end(), [](double all, double each) {
           return all == each || (each == std::trunc(each) && all == each * double{symbolic_batch});
         });
}

/// PyTorch writes squeeze as an If that drops the axis if its length is 1, and otherwise does nothing.
inline bool is_optional_squeeze(const NodeMessage& node) {
  const auto only_has = [&](std::string_view branch, const Names& op_types) {
    return std::any_of(node.subgraphs.begin(), node.subgraphs.end(), [&](const GraphMessage& graph) {
      return graph.name == branch &&
             std::all_of(graph.nodes.begin(), graph.nodes.end(),
                         [&](const NodeMessage& inner) { return is_among(inner.op_type, op_types); });
    });
  };
  if (!only_has("then_branch", {"Constant", "Squeeze"}) || !only_has("else_branch", {"Identity"}))
    return false;
  std::set<std::string_view> sources;
  for (const GraphMessage& graph : node.subgraphs) {
    if (graph.nodes.empty() || graph.nodes.back().inputs.empty()) return false;
    sources.insert(graph.nodes.back().inputs.front());
  }
  return node.outputs.size() == 1 && sources.size() == 1;
}

}  // namespace lamina::detail::onnx
