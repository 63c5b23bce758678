// An expression on four columns at once, where its selections keep them together. A GPU then makes one
// aligned load for the four.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <lamina/model/stage_values.hpp>
#include <lamina/strategies/launch_writer.hpp>

namespace lamina::detail::fours {

/// For each value, how far apart its columns are that the four lanes need: 0 if they need the same one.
using LaneSteps = std::map<ValueId, std::size_t>;

/// 1 if every four columns, `step` apart, come from an aligned four, and 0 if they come from one column.
inline std::optional<std::size_t> operand_step(const Node& select, std::size_t step) {
  if (step == 0) return 0;
  const std::size_t found = select.columns[step] == select.columns[0] ? 0 : 1;
  for (std::size_t column = 0; column < select.width; ++column) {
    const std::size_t lane = column / step % 4;
    const std::size_t first = select.columns[column - lane * step];
    if (select.columns[column] != first + lane * found || first * found % 4 != 0) return std::nullopt;
  }
  return found;
}

/// For the result's columns that are `step` apart. Nothing if they cannot go together.
inline std::optional<LaneSteps> lane_steps(const Problem& problem, const Stage& stage, std::size_t step) {
  const Graph& graph = problem.graph();
  if (graph[stage.result].width % (4 * step) != 0) return std::nullopt;
  LaneSteps steps{{stage.result, step}};
  const std::set<ValueId> computed = computed_in(graph, stage);
  for (const ValueId value : std::vector(computed.rbegin(), computed.rend())) {
    const Node& node = graph[value];
    std::optional<std::size_t> passed = steps.at(value);
    if (node.operation == Operation::select) passed = operand_step(node, steps.at(value));
    const bool has_form = node.operation == Operation::select ||
                          (node.operation == Operation::map && has_vector_form(node.function)) ||
                          (node.operation == Operation::constant && (node.width == 1 || passed == 1));
    if (!has_form || !passed || node.kind != Kind::real) return std::nullopt;
    for (const ValueId operand : node.operands) {
      const std::size_t wanted = graph[operand].width == 1 ? 0 : *passed;
      if (steps.emplace(operand, wanted).first->second != wanted) return std::nullopt;
    }
  }
  for (const ValueId value : stage.reads) {
    const bool is_aligned = steps.at(value) == 1 && problem.stride(value) % 4 == 0 && !graph[value].wide;
    if (graph[value].kind != Kind::real || (steps.at(value) != 0 && !is_aligned)) return std::nullopt;
  }
  return steps;
}

/// Adds `four_columns` to the epilogue, with the parameters of `epilogue`.
inline void write(LaunchWriter& writer, const Problem& problem, std::size_t stage, const LaneSteps& steps) {
  const ReadStored read = [&](ValueId value, const std::string& column, std::size_t /*lanes*/) {
    if (steps.at(value) == 0) return writer.read_tensor(value, "row", column, 1);
    return cat("load_aligned(", writer.tensor_start(value), " + row * ", problem.stride(value), "u + ",
               column, ')');
  };
  writer.add_function(writer.stage_function("four_columns", "uint row, uint column", stage, 1, 4, read));
}

}  // namespace lamina::detail::fours
