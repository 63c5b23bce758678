// Half is for a network's inputs, outputs and activations. The squares under a norm, and their sum, leave its
// range where those are well inside it: 300 × 300 overflows, and 1e-4 × 1e-4 is 0. Such values are wide, and
// a half network stores them in float. So are those that a half model's file holds in float.
#pragma once

#include <algorithm>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

inline bool is_sum(const Node& node) {
  return node.operation == Operation::reduce &&
         (node.reduction == Reduction::sum || node.reduction == Reduction::mean);
}

inline bool is_elementwise(const Node& node) {
  return node.operation == Operation::map || is_rearrangement(node);
}

/// For each value, whether it goes into the terms of a sum, by elementwise operations alone.
inline std::vector<bool> terms_of_sums(const Graph& graph) {
  std::vector<bool> is_term(graph.size());
  for (ValueId value = graph.size(); value-- > 0;) {
    const Node& node = graph[value];
    if (!is_sum(node) && !(is_term[value] && is_elementwise(node))) continue;
    for (const ValueId operand : node.operands) is_term[operand] = true;
  }
  return is_term;
}

/// For each value, whether the index of a look-up is made of it, by elementwise operations alone.
inline std::vector<bool> sources_of_indices(const Graph& graph) {
  std::vector<bool> is_source(graph.size());
  for (ValueId value = graph.size(); value-- > 0;) {
    const Node& node = graph[value];
    if (node.operation != Operation::lookup && !(is_source[value] && is_elementwise(node))) continue;
    for (const ValueId operand : node.operands) is_source[operand] = true;
  }
  return is_source;
}

/// Sets Node::wide on what becomes an index, such as a place in a grid.
inline void mark_wide_indices(Graph& graph) {
  const std::vector<bool> is_source = sources_of_indices(graph);
  for (ValueId value = 0; value < graph.size(); ++value) {
    const Node& node = graph[value];
    if (is_source[value] && node.kind == Kind::real && node.operation == Operation::map && !rounding_of(node))
      graph.mark_wide(value);
  }
}

/// Sets Node::wide on those, on sums, on the powers and products among their terms, and on what is made of
/// those alone.
inline void mark_wide_sums(Graph& graph) {
  mark_wide_indices(graph);
  const std::vector<bool> is_term = terms_of_sums(graph);
  for (ValueId value = 0; value < graph.size(); ++value) {
    const Node& node = graph[value];
    if (node.kind != Kind::real || rounding_of(node)) continue;
    const auto count = [&](const auto& holds) {
      return std::count_if(node.operands.begin(), node.operands.end(),
                           [&](ValueId x) { return holds(graph[x]); });
    };
    const auto wide = count([](const Node& x) { return x.wide; });
    const auto varying =
        count([](const Node& x) { return x.kind == Kind::real && x.operation != Operation::constant; });
    const bool grows = is_map(node, Function::pow) || is_map(node, Function::exp) ||
                       (is_map(node, Function::multiply) && varying == 2);
    const bool inherits = (is_elementwise(node) || node.operation == Operation::reduce) && wide > 0 &&
                          (is_term[value] || wide == varying);
    if (is_sum(node) || (is_term[value] && grows) || inherits) graph.mark_wide(value);
  }
}

}  // namespace lamina::detail
