// Plans in words.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/emit/text.hpp>
#include <lamina/execute/executable.hpp>
#include <lamina/reports.hpp>

namespace lamina::detail {

inline std::string describe_head(const Graph& graph, const Node& head) {
  const std::size_t inputs = graph[head.operands.front()].width;
  if (head.operation == Operation::scan)
    return cat("scan ", head.scan.units, " over ", head.scan.steps, " steps");
  if (head.operation == Operation::dense)
    return cat("dense ", head.product.depth, 'x', head.product.columns, repeats_text(head.product));
  if (const MatMul& shape = head.matmul; head.operation == Operation::matmul)
    return cat("matmul ", shape.count, " of ", shape.rows, 'x', shape.depth, 'x', shape.columns);
  return cat(lower_case(std::string(run_rule_name(head))), ' ', inputs);
}

/// The head, and the last function applied to it.
inline std::string describe_stage(const Graph& graph, const Stage& stage) {
  const Node& result = graph[stage.result];
  const std::string start =
      stage.head ? describe_head(graph, graph[*stage.head]) : cat("columns ", result.width);
  return result.operation == Operation::map ? cat(start, " +", entry_of(result.function).name) : start;
}

inline std::string describe_stages(const Schedule& schedule, std::size_t first, std::size_t count) {
  std::vector<std::string> parts;
  for (std::size_t i = first; i < first + count; ++i)
    parts.push_back(describe_stage(schedule.graph, schedule.stages[i]));
  return join(parts);
}

inline std::vector<PlanStep> describe_plan(const Schedule& schedule, const Executable& plan) {
  std::vector<PlanStep> steps;
  for (const Choice& choice : plan.choices()) {
    steps.push_back(
        {describe_stages(schedule, choice.first, choice.offer.stages), choice.name(), choice.is_vendor(), 0});
  }
  for (const std::size_t step : plan.launch_steps()) ++steps[step].launches;
  return steps;
}

}  // namespace lamina::detail
