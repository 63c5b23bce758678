// `lamina inspect`: what a model holds, and how this device runs it.
#include <cstddef>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "commands.hpp"
#include "options.hpp"
#include "progress_bar.hpp"

namespace lamina::cli {
namespace {

struct InspectOptions {
  ModelOptions model;
  DeviceOptions device;
  std::vector<std::size_t> rows{1, 1024};
};

std::vector<TextRow> port_rows(const std::vector<Port>& ports) {
  std::vector<TextRow> rows;
  rows.reserve(ports.size());
  for (const Port& port : ports) {
    const std::string columns = port.columns.empty() ? "" : "columns " + excerpts(port.columns);
    rows.push_back({port.name, cat("[rows, ", port.width, ']'),
                    port.labels.empty()
                        ? cat(name_of(port.type))
                        : cat(counted(port.labels.size(), "label"), ": ", excerpts(port.labels)),
                    columns});
  }
  return rows;
}

void print_ports(const Model& model, const OnnxReport& report) {
  std::vector<TextRow> inputs = port_rows(model.inputs());
  for (const std::string& name : report.unused_inputs) inputs.push_back({name, "not needed"});
  std::vector<TextRow> outputs = port_rows(model.outputs());
  for (const OnnxReport::Omission& output : report.left_out)
    outputs.push_back({output.name, "left out", output.reason});
  std::cout << "Inputs\n" << aligned(inputs, "llll") << "Outputs\n" << aligned(outputs, "llll");
}

/// A line for each dense layer, with the operations between it and the next.
void print_layers(const std::vector<LayerInfo>& layers) {
  constexpr std::size_t most_operations = 8;
  std::vector<TextRow> rows;
  std::size_t operations = 0;
  for (const LayerInfo& layer : layers) {
    if (layer.multiplications > 0) {
      rows.push_back({layer.operation, cat(layer.input_width), "->", cat(layer.output_width),
                      counted(layer.parameters, "parameter"), ""});
      operations = 0;
      continue;
    }
    if (rows.empty()) rows.push_back({"input", "", "", "", "", ""});
    if (++operations > most_operations + 1) continue;
    rows.back().back() +=
        cat(operations == 1 ? "then " : ", ", operations > most_operations ? "..." : layer.operation);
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
  const Model model =
      load_model(options.model.path,
                 {.outputs = options.model.outputs, .report = &report, .shapes = options.model.shapes});
  std::cout << printable(options.model.path) << ": " << counted(model.parameter_count(), "parameter")
            << " in " << name_of(model.precision()) << "\n\n";
  print_ports(model, report);
  print_layers(layers(model, options.device.precision_for(model)));

  if (options.device.device.empty() && devices().empty()) {
    std::cout
        << "\nThere is no OpenCL device to choose kernels for; `lamina devices` says what to install.\n";
    return;
  }
  const Context context{options.device.device};
  AnyNetwork network =
      while_compiling([&] { return options.device.network(context, model, options.rows.front()); });
  std::cout << "\nOn " << options.device.title(context, model) << ", the weights take "
            << size_text(network.memory().weights) << ".\n";
  for (const std::size_t rows : options.rows)
    print_plan(while_compiling([&] { return network.profile(rows); }), rows);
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
