// The whole network in one launch, between tensors: kernels/one_launch/whole.cl and queued.cl.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <lamina/strategies/one_launch/program.hpp>

namespace lamina::detail::one_launch {

/// Defines PORT_PARAMETERS and LOAD_INPUTS, and returns all arguments up to the last port.
inline std::vector<Argument> write_ports(ProgramWriter& writer, const Graph& graph) {
  std::vector<Argument> arguments{{Argument::Type::rows}};
  for (Argument& constant : writer.constant_arguments()) arguments.push_back(std::move(constant));
  if (writer.has_tables()) arguments.push_back({Argument::Type::bad_index});
  std::vector<std::string> parameters;
  std::string loads;
  for (const ValueId value : port_values(graph)) {
    const std::size_t port = parameters.size();
    const bool is_input = port < graph.inputs().size();
    parameters.push_back(cat("global ", is_input ? "const " : "",
                             graph[value].kind == Kind::real ? "storage" : "long", "* restrict port", port,
                             ", ulong port", port, "_offset"));
    if (is_input) loads += cat("LOAD_", writer.port_step(port, value), ") ");
    arguments.push_back({Argument::Type::tensor, value});
  }
  writer.define("PORT_PARAMETERS", join(parameters)).define("LOAD_INPUTS", loads);
  return arguments;
}

inline Launch tensor_launch(const RowLayout& layout, std::size_t patience = tagged_words::patience) {
  const Schedule& schedule = layout.problem().schedule;
  const std::vector<Task> tasks = tasks_of(layout);
  ProgramWriter writer{layout};
  std::vector<Argument> arguments = write_ports(writer, schedule.graph);
  writer.define_tasks(tasks);
  writer.define("ALL_STAGES", writer.work(whole_task(schedule))).define("BAD_INDEX_SPACE", "global");
  const Geometry geometry{.group_size = layout.shape().group, .tile_groups = groups_of(tasks)};
  if (!layout.shape().spread)
    return {writer.source({include("one_launch/tensors.cl"), include("one_launch/whole.cl")}), "row_whole",
            std::move(arguments), geometry};
  writer.define("TIMER", false).define("PATIENCE", patience);
  arguments.push_back({.type = Argument::Type::state, .bytes = tagged_words::bytes(layout.words())});
  return {writer.source({include("one_launch/tensors.cl"), include("one_launch/exchange.cl"),
                         include("one_launch/queued.cl")}),
          "row_queued", std::move(arguments), geometry, 1};
}

}  // namespace lamina::detail::one_launch
