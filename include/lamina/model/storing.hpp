// Which values a Scheduler had better store, and which it may compute again instead.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

/// Whether one column of the node depends on many of its operand.
inline bool needs_whole_row(const Node& node) {
  return multiplies_matrices(node) || node.operation == Operation::reduce ||
         node.operation == Operation::softmax || node.operation == Operation::layer_norm;
}

/// The operands of selections and concatenations that are functions of a dense layer or a reduction alone.
/// That is stored anyway, and the rest is then a copy, which its reader may not even need.
inline std::vector<bool> activated_parts(const Graph& graph) {
  std::vector<std::size_t> users(graph.size());
  for (const Node& node : graph.nodes()) {
    for (const ValueId operand : node.operands) ++users[operand];
  }
  std::vector<bool> follows_layer(graph.size());
  std::vector<bool> parts(graph.size());
  for (ValueId value = 0; value < graph.size(); ++value) {
    const Node& node = graph[value];
    follows_layer[value] = node.operation == Operation::dense ||
                           (node.operation == Operation::reduce && node.width > 1 && node.kind == Kind::real);
    for (const ValueId operand : node.operands) {
      if (!follows_layer[operand] || users[operand] != 1) continue;
      if (is_rearrangement(node)) parts[operand] = true;
      if (node.operation == Operation::map && node.width == graph[operand].width && node.kind == Kind::real &&
          !node.wide)
        follows_layer[value] = true;
    }
  }
  return parts;
}

/// Selections, and a little arithmetic on one value that is stored anyway, such as the derivative of tanh.
/// Each is cheaper to repeat than to write and read.
inline std::vector<bool> repeatable_values(const Graph& graph) {
  constexpr std::size_t most_instructions = 3;
  std::vector<std::optional<ValueId>> source(graph.size());
  for (const Node& node : graph.nodes()) {
    if (needs_whole_row(node)) source[node.operands.front()] = node.operands.front();
  }
  std::vector<std::size_t> instructions(graph.size());
  std::vector<bool> repeatable(graph.size());
  for (ValueId value = 0; value < graph.size(); ++value) {
    const Node& node = graph[value];
    repeatable[value] = node.operation == Operation::select;
    if (node.operation != Operation::map || source[value]) continue;
    std::optional<ValueId> common;
    bool has_one_source = true;
    instructions[value] = entry_of(node.function).instructions;
    for (const ValueId operand : node.operands) {
      if (graph[operand].operation == Operation::constant) continue;
      has_one_source = has_one_source && source[operand] && (!common || common == source[operand]);
      common = source[operand];
      instructions[value] += instructions[operand];
    }
    repeatable[value] = has_one_source && instructions[value] <= most_instructions;
    if (repeatable[value]) source[value] = common;
  }
  return repeatable;
}

}  // namespace lamina::detail
