#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

/// A graph with the same ports, in which each node that an output needs has become
/// `rewrite(new_graph, node, new_operands)`.
template <class Rewrite>
Graph rebuild(const Graph& graph, const Rewrite& rewrite) {
  const std::vector<bool> needed = needed_values(graph);
  Graph result;
  std::vector<ValueId> moved(graph.size());
  for (std::size_t i = 0; i < graph.inputs().size(); ++i) {
    moved[graph.input_values()[i]] = result.input(graph.inputs()[i]);
  }
  for (ValueId value = 0; value < graph.size(); ++value) {
    if (!needed[value] || graph[value].operation == Operation::input) continue;
    std::vector<ValueId> operands = graph[value].operands;
    for (ValueId& operand : operands) operand = moved[operand];
    moved[value] = rewrite(result, graph[value], std::move(operands));
  }
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    result.output(graph.outputs()[i], moved[graph.output_values()[i]]);
  }
  return result;
}

}  // namespace lamina::detail
