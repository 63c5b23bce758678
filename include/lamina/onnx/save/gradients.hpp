// A backward pass that starts from a constant, such as the gradient of a sum, must load with its weights.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <lamina/model/rebuild.hpp>

namespace lamina::detail::onnx {

/// A loader would fold the product of a constant and trained numbers. Here that constant is a part of each
/// row, which `simplify` sees through.
inline Graph with_unfoldable_products(const Graph& graph) {
  std::vector<bool> has_rows;
  const auto any_has_rows = [&](const Graph& target, const std::vector<ValueId>& values) {
    const auto holds = [&](ValueId value) { return has_rows[value]; };
    while (has_rows.size() < target.size()) {
      const Node& node = target[has_rows.size()];
      has_rows.push_back(node.operation == Operation::input ||
                         std::any_of(node.operands.begin(), node.operands.end(), holds));
    }
    return std::any_of(values.begin(), values.end(), holds);
  };
  return rebuild(graph, [&](Graph& target, const Node& node, std::vector<ValueId> operands) {
    const bool is_product = node.operation == Operation::dense || is_map(node, Function::multiply);
    if (is_product && node.kind == Kind::real && !any_has_rows(target, operands)) {
      ValueId row = target.input_values().front();
      if (target[row].kind != Kind::real) row = target.map(Function::to_real, {row});
      const std::size_t width = target[operands[0]].width;
      operands[0] = target.slice(target.concat({operands[0], row}), 0, width);
    }
    return target.copy(node, std::move(operands));
  });
}

}  // namespace lamina::detail::onnx
