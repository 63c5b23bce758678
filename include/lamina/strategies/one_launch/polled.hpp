// The whole network in one launch, from the host and back: kernels/one_launch/polled.cl.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/strategies/one_launch/kernel_writer.hpp>
#include <lamina/strategies/polled_launch.hpp>

namespace lamina::detail::one_launch {

/// Whether all work-groups can run at once, each with its weights on its compute unit.
inline bool can_be_resident(const RowLayout& layout) {
  constexpr std::size_t unit_cache_bytes = std::size_t{128} << 10U;
  if (layout.shape().for_cpu()) return false;
  if (!layout.shape().multi_group) return layout.weight_bytes() <= unit_cache_bytes;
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

/// Writes the kernel of a PolledLaunch. The RowLayout must outlive it.
class PolledWriter {
 public:
  PolledWriter(const RowLayout& layout, bool resident)
      : layout_(&layout), writer_(layout, BadIndex::local_flag), resident_(resident) {}

  /// `polled` is complete but for its launch.
  Launch write(const PolledLaunch& polled) && {
    const std::vector<Task> tasks = tasks_of(*layout_);
    const bool forwards = !polled.inputs_in_request && needs_forwarder(tasks);
    write_start(polled, tasks);
    if (forwards) write_forwarder();
    const std::string_view take_inputs = polled.inputs_in_request ? "read_request(&row, &request);"
                                         : forwards ? "receive(&row, &pass, exchange, 0, INPUT_WORDS);"
                                                    : "read_mailbox(&row, &pass, mailbox);";
    std::size_t groups = forwards ? 1 : 0;
    for (const Task& task : tasks) {
      write_task(task, groups, take_inputs);
      groups += task.groups;
    }
    writer_.line("give_up(&pass, exchange, mailbox);");
    return writer_.build(resident_ ? "resident" : "polled", groups);
  }

 private:
  void write_start(const PolledLaunch& polled, const std::vector<Task>& tasks) {
    writer_.define("INPUT_WORDS", polled.input_words).define("INPUTS_IN_REQUEST", polled.inputs_in_request);
    writer_.define("TAG_STEP", tagged_words::tag_step).define("ENDED_PLACE", tagged_words::ended_place);
    writer_.use("one_launch/polled.cl");
    writer_.parameter("Request request", supplied_argument("request", polled.request_bytes()));
    writer_.row_parameters();
    writer_.exchange_parameter(tasks, resident_ && layout_->problem().device.capabilities.has_timer);
    writer_.parameter("TaggedWords mailbox", supplied_argument("mailbox"));
    writer_.declare_row();
    writer_.line("local int late;");
    writer_.line("clear_flag(&late);");
    if (writer_.checks_indices()) writer_.line("clear_flag(&bad_index);");
    writer_.line("Pass pass = {request.tag, request.session, request.patience, &late};");
    writer_.line("const uint group = get_group_id(0);");
  }

  void write_forwarder() {
    writer_.open_task({}, 0);
    open_passes();
    writer_.line("read_mailbox(&row, &pass, mailbox);");
    writer_.line("if (!all_arrived(&pass)) break;");
    writer_.line("send(&row, &pass, exchange, 0, 1, (Columns)(0, INPUT_WORDS));");
    close_passes();
    writer_.close();
  }

  void write_task(const Task& task, std::size_t first_group, std::string_view take_inputs) {
    writer_.open_task(task, first_group);
    writer_.line("fetch_reals(&row, reals);");
    open_passes();
    if (task.needs_inputs) writer_.line(take_inputs);
    writer_.receive(task);
    writer_.line("if (!all_arrived(&pass)) break;");
    writer_.compute(task);
    if (writer_.checks_indices()) writer_.line("if (bad_index) break;");
    writer_.hand_on(task, [this](std::size_t /*port*/, ValueId value, const std::string& columns) {
      return writer_.send("mailbox", value, columns);
    });
    close_passes();
    writer_.close();
  }

  /// A loop, out of which a work-group breaks to give up. It has one pass unless the kernel is resident.
  void open_passes() {
    writer_.line("group_barrier();");
    writer_.open("for (pass.tag = request.tag;; pass.tag += TAG_STEP)");
  }

  void close_passes() {
    writer_.line(resident_ ? "group_barrier();" : "return;");
    writer_.close();
  }

  const RowLayout* layout_;
  KernelWriter writer_;
  bool resident_;
};

inline PolledLaunch polled_launch(const RowLayout& layout, bool resident) {
  const Graph& graph = layout.problem().graph();
  PolledLaunch polled{.inputs = graph.inputs().size(),
                      .words = layout.words(),
                      .input_words = layout.input_words(),
                      .inputs_in_request = !resident && inputs_fit_a_request(layout)};
  for (const ValueId value : port_values(graph))
    polled.ports.push_back({{layout.place(value), layout.words(value)}, layout.type(value)});
  polled.launch = PolledWriter{layout, resident}.write(polled);
  return polled;
}

inline std::optional<PolledLaunch> polled_launch_if_possible(const RowLayout& layout, bool resident) {
  if (resident && !can_be_resident(layout)) return std::nullopt;
  return polled_launch(layout, resident);
}

}  // namespace lamina::detail::one_launch
