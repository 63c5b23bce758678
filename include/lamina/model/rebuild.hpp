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

/// Adds the nodes of `inner` to `target`, with `operands` for its inputs, and returns its outputs there.
/// `inner` is a copy, since it may be `target` itself.
inline std::vector<ValueId> embed(Graph& target, Graph inner, const std::vector<ValueId>& operands) {
  if (operands.size() != inner.inputs().size()) {
    throw ModelError(cat("a model with the inputs ", quoted_names(inner.inputs()), " got ", operands.size(),
                         " values; pass one for each"));
  }
  std::vector<ValueId> moved(inner.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Port& port = inner.inputs()[i];
    if (target[operands[i]].width != port.width || target[operands[i]].kind != kind_of(port.type)) {
      throw ModelError(cat("the input \"", port.name, "\" got another kind or width of value; pass ",
                           port.width, is_real(port.type) ? " reals" : " integers"));
    }
    moved[inner.input_values()[i]] = operands[i];
  }
  for (ValueId value = 0; value < inner.size(); ++value) {
    if (inner[value].operation == Operation::input) continue;
    std::vector<ValueId> own = inner[value].operands;
    for (ValueId& operand : own) operand = moved[operand];
    moved[value] = target.copy(inner[value], std::move(own));
  }
  std::vector<ValueId> outputs = inner.output_values();
  for (ValueId& output : outputs) output = moved[output];
  return outputs;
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
    if (!needed[input] && !keeps_input(graph.inputs()[i])) continue;
    moved[input] = result.input(graph.inputs()[i]);
    if (graph[input].wide) result.mark_wide(moved[input]);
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
