#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

/// The rewrite that changes nothing.
inline ValueId copy_node(Graph& target, const Node& node, std::vector<ValueId> operands) {
  return target.copy(node, std::move(operands));
}

/// A graph with the same ports, in which each node that an output needs has become
/// `rewrite(new_graph, node, new_operands)`. An input that no output needs stays only if `keeps_input(port)`.
template <class Rewrite, class Keeps = bool (*)(const Port&)>
Graph rebuild(
    const Graph& graph, const Rewrite& rewrite, Keeps keeps_input = [](const Port&) { return true; }) {
  const std::vector<bool> needed = needed_values(graph);
  Graph result;
  std::vector<ValueId> moved(graph.size());
  for (std::size_t i = 0; i < graph.inputs().size(); ++i) {
    const ValueId input = graph.input_values()[i];
    if (needed[input] || keeps_input(graph.inputs()[i])) moved[input] = result.input(graph.inputs()[i]);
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
