// The whole network in one launch, between tensors in device memory.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/strategies/one_launch/kernel_writer.hpp>

namespace lamina::detail::one_launch {

/// Reads and writes the ports of row `row_index` with kernels/one_launch/tensors.cl.
class TensorPorts {
 public:
  /// Adds all parameters up to the last port's. Both must outlive it.
  TensorPorts(KernelWriter& writer, const RowLayout& layout)
      : writer_(&writer), layout_(&layout), graph_(&layout.problem().graph()) {
    writer.use("one_launch/tensors.cl");
    writer.parameter("uint rows", {Argument::Type::rows});
    writer.row_parameters();
    const std::vector<ValueId> ports = port_values(*graph_);
    for (std::size_t port = 0; port < ports.size(); ++port) {
      writer.parameter(cat("global ", port < graph_->inputs().size() ? "const " : "",
                           (*graph_)[ports[port]].kind == Kind::real ? "storage" : "long", "* restrict port",
                           port, ", ulong port", port, "_offset"),
                       {Argument::Type::tensor, ports[port]});
    }
  }

  /// A barrier must follow.
  void load_constants_and_inputs() const {
    writer_->line("fetch_reals(&row, reals);");
    for (std::size_t port = 0; port < graph_->inputs().size(); ++port) {
      const ValueId value = graph_->input_values()[port];
      writer_->line(call("load_", port, value, cat((*graph_)[value].width)));
    }
  }

  void compute_and_store(const Task& task) const {
    writer_->compute(task);
    writer_->hand_on(task, [this](std::size_t port, ValueId value, const std::string& columns) {
      return call("store_", port, value, columns);
    });
  }

 private:
  [[nodiscard]] std::string call(const char* verb, std::size_t port, ValueId value,
                                 const std::string& columns) const {
    return cat(verb, kind_name(*graph_, value), "(&row, ", layout_->place(value), ", ", columns, ", port",
               port, " + port", port, "_offset + row_index * ", (*graph_)[value].width, ");");
  }

  KernelWriter* writer_;
  const RowLayout* layout_;
  const Graph* graph_;
};

/// A work-group for each row.
inline Launch one_group_launch(const RowLayout& layout) {
  KernelWriter writer{layout, BadIndex::workspace_flag};
  const TensorPorts ports{writer, layout};
  writer.declare_row();
  writer.line("const uint row_index = get_group_id(0);");
  ports.load_constants_and_inputs();
  writer.line("group_barrier();");
  ports.compute_and_store(task_for_everything(layout.problem().schedule));
  return writer.build("one_group", 1);
}

/// One row, shared out by kernels/one_launch/tickets.cl. A work-group waits for `patience` nanoseconds, which
/// only tests shorten.
inline Launch multi_group_launch(const RowLayout& layout, std::size_t patience = tagged_words::patience) {
  const std::vector<Task> tasks = tasks_of(layout);
  KernelWriter writer{layout, BadIndex::workspace_flag};
  const TensorPorts ports{writer, layout};
  writer.exchange_parameter(tasks, /*uses_timer=*/false);
  writer.define("GROUPS", groups_of(tasks)).use("one_launch/tickets.cl");
  writer.declare_row();
  writer.line("local uint shared_count;");
  writer.line("local int late;");
  writer.line("const uint row_index = 0;");
  writer.line("const uint drawn = draw_ticket(exchange);");
  ports.load_constants_and_inputs();
  writer.line("const uint count = share_ticket(drawn, &shared_count, &late);");
  writer.line("const uint group = ticket_of(count);");
  writer.line("const Pass pass = {.tag = tag_of(count), .session = 1, .patience = ", patience,
              ", .late = &late};");
  std::size_t first = 0;
  for (const Task& task : tasks) {
    writer.open_task(task, first);
    writer.receive(task);
    writer.open("if (all_arrived(&pass))");
    ports.compute_and_store(task);
    writer.line("return;");
    writer.close();
    writer.close();
    first += task.groups;
  }
  writer.line("// A wait has ended in vain.");
  ports.compute_and_store(task_for_everything(layout.problem().schedule));
  Launch launch = writer.build("multi_group", groups_of(tasks));
  launch.most_rows = 1;
  return launch;
}

}  // namespace lamina::detail::one_launch
