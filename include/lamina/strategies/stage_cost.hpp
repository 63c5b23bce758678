// What a stage's expression costs for each element, in plain instructions and in registers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <lamina/model/stage_values.hpp>
#include <lamina/strategies/cost.hpp>

namespace lamina::detail::cost {

/// Whether its rare arguments take a call, which needs registers of its own: see kernels/common/sine.cl.
constexpr bool calls_out_of_line(Function function) {
  return function == Function::sin || function == Function::cos;
}

inline std::vector<Function> functions_in(const Schedule& schedule, std::size_t stage) {
  std::vector<Function> functions;
  for (const ValueId value : computed_in(schedule.graph, schedule.stages[stage])) {
    if (schedule.graph[value].operation == Operation::map)
      functions.push_back(schedule.graph[value].function);
  }
  return functions;
}

inline double instructions(const Schedule& schedule, std::size_t stage) {
  double total = 0;
  for (const Function function : functions_in(schedule, stage)) total += of(entry_of(function).instructions);
  return total;
}

/// The same for the stages of a layer, where each other tensor that they read takes a load for every element.
inline double instructions(const Problem& problem, const Layer& layer) {
  constexpr double load = 24;
  double total = 0;
  for (std::size_t stage = layer.stage; stage <= layer.last_stage(); ++stage)
    total += instructions(problem.schedule, stage) + load * of(problem.schedule.stages[stage].reads.size());
  return total;
}

inline bool calls_out_of_line(const Problem& problem, const Layer& layer) {
  const std::vector<Function> functions = functions_in(problem.schedule, layer.last_stage());
  return std::any_of(functions.begin(), functions.end(),
                     [](Function each) { return calls_out_of_line(each); });
}

}  // namespace lamina::detail::cost
