// The whole network in one launch, from the host and back: kernels/one_launch/hosted.cl.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <lamina/strategies/one_launch/program.hpp>
#include <lamina/strategies/polled_launch.hpp>

namespace lamina::detail::one_launch {

/// Whether all work-groups can run at once, each with its weights on its compute unit.
inline bool can_be_resident(const RowLayout& layout) {
  constexpr std::size_t unit_cache_bytes = std::size_t{128} << 10U;
  if (layout.shape().for_cpu()) return false;
  if (!layout.shape().spread) return layout.weight_bytes() <= unit_cache_bytes;
  return groups_of(tasks_of(layout)) < layout.problem().device.compute_units;  // One is for the forwarder.
}

inline bool inputs_fit_a_request(const RowLayout& layout) {
  constexpr std::size_t other_arguments = 256;
  return 4 * layout.input_words() <= smaller(layout.problem().device.parameter_bytes, 4096) - other_arguments;
}

/// Work-groups that poll the same host memory slow each other down, so one passes the inputs on to the rest.
inline bool needs_forwarder(const std::vector<Task>& tasks) {
  std::size_t readers = 0;
  for (const Task& task : tasks) readers += task.needs_inputs ? task.groups : 0;
  return readers > 1;
}

inline PolledLaunch polled_launch(const RowLayout& layout, bool resident) {
  const Graph& graph = layout.problem().graph();
  PolledLaunch polled{.launch = {},
                      .ports = {},
                      .inputs = graph.inputs().size(),
                      .words = layout.words(),
                      .input_words = layout.input_words(),
                      .inputs_in_request = !resident && inputs_fit_a_request(layout)};
  for (const ValueId value : port_values(graph))
    polled.ports.push_back({{layout.place(value), layout.words(value)}, layout.type(value)});
  const std::vector<Task> tasks = tasks_of(layout);
  const bool forwards = !polled.inputs_in_request && needs_forwarder(tasks);

  ProgramWriter writer{layout};
  writer.define("RESIDENT", resident).define("RELAYS", forwards);
  writer.define("TIMER", resident && layout.problem().device.capabilities.has_timer);
  writer.define("INPUT_WORDS", layout.input_words());
  writer.define("ARGUMENT_WORDS", polled.inputs_in_request ? layout.input_words() : 0);
  writer.define("TAG_STEP", tagged_words::tag_step).define("LEFT_PLACE", tagged_words::ended_place);
  writer.define("BAD_INDEX_SPACE", "local").define_tasks(tasks);

  std::vector arguments{supplied_argument("request", polled.request_bytes())};
  for (Argument& constant : writer.constant_arguments()) arguments.push_back(std::move(constant));
  arguments.push_back({.type = Argument::Type::state, .bytes = tagged_words::bytes(layout.words())});
  arguments.push_back(supplied_argument("mailbox"));
  polled.launch = {writer.source({include("one_launch/exchange.cl"), include("one_launch/hosted.cl")}),
                   "row_hosted",
                   std::move(arguments),
                   {.group_size = layout.shape().group, .tile_groups = groups_of(tasks) + (forwards ? 1 : 0)},
                   1};
  return polled;
}

}  // namespace lamina::detail::one_launch
