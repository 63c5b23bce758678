// The whole network in one launch, from the host and back: kernels/one_launch/hosted.cl.
#pragma once

#include <cstddef>
#include <vector>

#include <lamina/strategies/one_launch/program.hpp>

namespace lamina::detail::row {

/// The words of `request` before its inputs.
inline constexpr std::size_t request_header = 8;

struct HostedLaunch {
  ProgramSource source;
  /// They follow the request.
  std::vector<Argument> constants;
  Grid grid;
  /// The input words that the request carries: all or none.
  std::size_t argument_words;
};

inline std::size_t argument_words(const Layout& layout, bool resident) {
  constexpr std::size_t other_arguments = 256;
  const std::size_t most_bytes = smaller(layout.problem().device.parameter_bytes, 4096) - other_arguments;
  return !resident && 4 * layout.input_words() <= most_bytes ? layout.input_words() : 0;
}

/// Work-groups that poll the same host memory slow each other down, so one passes the inputs on to the rest.
inline bool needs_relay(const std::vector<Task>& tasks) {
  std::size_t readers = 0;
  for (const Task& task : tasks) readers += task.needs_inputs ? task.groups : 0;
  return readers > 1;
}

inline HostedLaunch hosted_launch(const Layout& layout, bool resident) {
  const std::vector<Task> tasks = tasks_of(layout);
  const std::size_t in_argument = argument_words(layout, resident);
  const bool relays = in_argument == 0 && needs_relay(tasks);

  ProgramWriter writer{layout};
  writer.define("RESIDENT", resident).define("RELAYS", relays);
  writer.define("TIMER", resident && layout.problem().device.capabilities.has_timer);
  writer.define("INPUT_WORDS", layout.input_words()).define("ARGUMENT_WORDS", in_argument);
  writer.define("TAG_STEP", Mailbox::tag_step).define("LEFT_PLACE", Mailbox::left_place);
  writer.define("BAD_INDEX_SPACE", "local").define_tasks(tasks);
  return {writer.source({include("one_launch/exchange.cl"), include("one_launch/hosted.cl")}),
          writer.constant_arguments(),
          {groups_of(tasks) + (relays ? 1 : 0), layout.shape().group},
          in_argument};
}

}  // namespace lamina::detail::row
