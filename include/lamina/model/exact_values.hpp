// Before a step function, an error in the last bit becomes a whole unit: floor(41 × (1 / 41)) is 0. So what a
// step depends on is computed as the model spells it.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

/// Whether the node's result jumps where its real operands change by a hair.
inline bool is_step(const Graph& graph, const Node& node) {
  using enum Function;
  if (node.operation == Operation::reduce) return node.reduction == Reduction::argmax;
  if (node.operation == Operation::rank) return true;
  if (node.operation != Operation::map || graph[node.operands.back()].kind != Kind::real) return false;
  constexpr std::array steps{sign, equal, less, less_equal, to_integer, round, floor, ceil, fmod};
  return std::find(steps.begin(), steps.end(), node.function) != steps.end();
}

/// Sets Node::exact. Every node of `graph` is needed, or is an input.
inline void mark_exact_values(Graph& graph) {
  std::vector<ValueId> steps;
  for (ValueId value = 0; value < graph.size(); ++value) {
    if (is_step(graph, graph[value])) steps.push_back(value);
  }
  const std::vector<bool> before_a_step = needed_values(graph, steps);
  for (ValueId value = 0; value < graph.size(); ++value) {
    if (before_a_step[value]) graph.mark_exact(value);
  }
}

}  // namespace lamina::detail
