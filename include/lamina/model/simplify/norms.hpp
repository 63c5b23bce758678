// Recognising layer norm and RMS norm that an exporter wrote out as reductions.
#pragma once

#include <cstddef>
#include <optional>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

/// Looks through a selection that repeats each column of a value over a run of columns.
inline const Node& before_spreading(const Graph& graph, ValueId value) {
  const Node& node = graph[value];
  if (node.operation != Operation::select) return node;
  const Node& source = graph[node.operands[0]];
  if (node.width % source.width != 0) return node;
  for (std::size_t i = 0; i < node.width; ++i) {
    if (node.columns[i] != i / (node.width / source.width)) return node;
  }
  return source;
}

inline bool is_mean(const Node& node) {
  return node.operation == Operation::reduce && node.reduction == Reduction::mean;
}

/// The norm that dividing `x` by `root` amounts to, if `root` is sqrt(mean(x × x) + epsilon).
inline std::optional<Node> match_division(const Graph& graph, ValueId x, const Node& root) {
  if (!is_map(root, Function::sqrt)) return std::nullopt;
  const Node* mean = &graph[root.operands[0]];
  double epsilon = 0;
  if (is_map(*mean, Function::add)) {
    const bool scalar_first = scalar_of(graph[mean->operands[0]]).has_value();
    epsilon = scalar_of(graph[mean->operands[scalar_first ? 0 : 1]]).value_or(-1);
    mean = &graph[mean->operands[scalar_first ? 1 : 0]];
  }
  if (!is_mean(*mean) || !(epsilon >= 0) || std::isinf(epsilon)) return std::nullopt;
  const Node& square = graph[mean->operands[0]];
  if (!is_map(square, Function::multiply) || square.operands != std::vector{x, x}) return std::nullopt;

  Node norm{.operation = Operation::layer_norm,
            .operands = {x},
            .width = graph[x].width,
            .span = mean->span,
            .epsilon = epsilon};
  if (!is_map(graph[x], Function::subtract)) return norm;
  const ValueId raw = graph[x].operands[0];
  const Node& center = before_spreading(graph, graph[x].operands[1]);
  norm.centered = is_mean(center) && center.operands[0] == raw && center.span == norm.span &&
                  graph[raw].width == norm.width;
  if (norm.centered) norm.operands = {raw};
  return norm;
}

inline std::optional<Node> match_norm(const Graph& graph, const Node& node) {
  if (is_map(node, Function::divide) && graph[node.operands[0]].width == node.width) {
    return match_division(graph, node.operands[0], before_spreading(graph, node.operands[1]));
  }
  for (std::size_t side = 0; side < 2 && is_map(node, Function::multiply); ++side) {
    const Node& factor = before_spreading(graph, node.operands[1 - side]);
    if (!is_map(factor, Function::reciprocal) || graph[node.operands[side]].width != node.width) continue;
    if (auto norm = match_division(graph, node.operands[side], graph[factor.operands[0]])) return norm;
  }
  return std::nullopt;
}

/// What `node` divides by, even as a product with a reciprocal; null if it is no division.
inline const Node* divisor_of(const Graph& graph, const Node& node) {
  if (is_map(node, Function::divide)) return &before_spreading(graph, node.operands[1]);
  for (std::size_t side = 0; side < 2 && is_map(node, Function::multiply); ++side) {
    const Node& factor = before_spreading(graph, node.operands[side]);
    if (is_map(factor, Function::reciprocal) ||
        (is_map(factor, Function::divide) && scalar_of(graph[factor.operands[0]]) == 1))
      return &graph[factor.operands.back()];
  }
  return nullptr;
}

/// The columns that `node` normalises together. Before a graph is simplified, exporters' norms have too many
/// forms for `match_norm`, so a division by any narrower root counts.
inline std::optional<std::size_t> norm_span(const Graph& graph, const Node& node) {
  if (node.operation == Operation::layer_norm) return node.span;
  const Node* root = divisor_of(graph, node);
  if (root == nullptr || !is_map(*root, Function::sqrt) || root->width >= node.width) return std::nullopt;
  return node.width / root->width;
}

}  // namespace lamina::detail
