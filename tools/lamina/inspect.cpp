// `lamina inspect`: what a model holds, and how this device runs it.
#include <cstddef>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include <lamina/emit/text.hpp>
#include <lamina/model/simplify.hpp>

#include "any_network.hpp"
#include "commands.hpp"
#include "options.hpp"

namespace lamina::cli {
namespace {

struct InspectOptions {
  ModelOptions model;
  DeviceOptions device;
  std::vector<std::size_t> rows{1, 1024};
};

std::string labels_text(const std::vector<std::string>& labels) {
  constexpr std::size_t most = 8;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < detail::smaller(labels.size(), most); ++i) shown.push_back(excerpt(labels[i]));
  return cat(counted(labels.size(), "label"), ": ", detail::join(shown), labels.size() > most ? ", ..." : "");
}

std::vector<TextRow> port_rows(const std::vector<Port>& ports) {
  std::vector<TextRow> rows;
  rows.reserve(ports.size());
  for (const Port& port : ports) {
    rows.push_back({port.name, cat("[rows, ", port.width, ']'),
                    port.labels.empty() ? cat(name_of(port.type)) : labels_text(port.labels)});
  }
  return rows;
}

void print_ports(const Model& model, const OnnxReport& report) {
  std::vector<TextRow> inputs = port_rows(model.inputs());
  for (const std::string& name : report.unused_inputs) inputs.push_back({name, "not needed"});
  std::vector<TextRow> outputs = port_rows(model.outputs());
  for (const OnnxReport::Omission& output : report.left_out)
    outputs.push_back({output.name, "left out", output.reason});
  std::cout << "Inputs\n" << aligned(inputs, "lll") << "Outputs\n" << aligned(outputs, "lll");
}

std::string operation_text(const detail::Node& node) {
  switch (node.operation) {
    case detail::Operation::map:
      return cat(detail::entry_of(node.function).name);
    case detail::Operation::select:
      return "select";
    case detail::Operation::concat:
      return "concat";
    case detail::Operation::lookup:
      return "lookup";
    default:
      return detail::lower_case(cat(detail::run_rule_name(node)));
  }
}

/// A line for each dense layer, with the operations between it and the next.
void print_layers(const detail::Graph& graph) {
  constexpr std::size_t most_operations = 8;
  std::vector<TextRow> rows;
  std::size_t operations = 0;
  for (const detail::Node& node : graph.nodes()) {
    if (node.operands.empty()) continue;
    if (node.operation == detail::Operation::dense) {
      rows.push_back({"dense", cat(graph[node.operands.front()].width), "->", cat(node.width),
                      counted(node.numbers.size() + node.bias.size(), "parameter"), ""});
      operations = 0;
      continue;
    }
    if (rows.empty()) rows.push_back({"input", "", "", "", "", ""});
    if (++operations > most_operations + 1) continue;
    rows.back().back() +=
        cat(operations == 1 ? "then " : ", ", operations > most_operations ? "..." : operation_text(node));
  }
  std::cout << "Layers, as simplified\n" << aligned(rows, "lrllrl");
}

void print_plan(const PlanReport& plan, std::size_t rows) {
  std::vector<TextRow> steps;
  steps.reserve(plan.steps.size());
  for (const PlanStep& step : plan.steps) {
    steps.push_back(
        {duration_text(step.microseconds * 1e-6), step.kernel + (step.vendor ? " (vendor)" : ""), step.work});
  }
  std::cout << "Kernels for " << counted(rows, "row") << ": " << plan.launches()
            << (plan.launches() == 1 ? " launch" : " launches") << "; transfer: " << name_of(plan.transfer)
            << '\n'
            << aligned(steps, "rll");
  for (const std::string& note : plan.notes) std::cout << "  note: " << note << '\n';
}

void inspect_model(const InspectOptions& options) {
  OnnxReport report;
  const Model model = options.model.load(&report);
  std::cout << printable(options.model.path) << ": " << counted(model.parameter_count(), "parameter")
            << " in " << name_of(model.precision()) << "\n\n";
  print_ports(model, report);
  print_layers(detail::simplify(model.graph(), options.device.precision_for(model)));

  if (options.device.device.empty() && devices().empty()) {
    std::cout
        << "\nThere is no OpenCL device to choose kernels for; `lamina devices` says what to install.\n";
    return;
  }
  const Context context{options.device.device};
  AnyNetwork network{context, model, options.device, options.rows.front()};
  std::cout << "\nOn " << device_title(context, model, options.device) << ", the weights take "
            << size_text(network.memory().weights) << ".\n";
  for (const std::size_t rows : options.rows) print_plan(network.profile(rows), rows);
}

}  // namespace

void add_inspect_command(CLI::App& app) {
  const auto options = std::make_shared<InspectOptions>();
  CLI::App& command =
      *app.add_subcommand("inspect", "Show a model's inputs, outputs and layers, and the kernels chosen");
  options->model.add_to(command);
  options->device.add_to(command);
  add_rows_option(command, options->rows, "Batch sizes to show the kernels for; default: 1,1024");
  command.callback([options] { inspect_model(*options); });
}

}  // namespace lamina::cli
