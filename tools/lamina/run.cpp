// `lamina run`: files of rows through a model, a batch at a time.
#include <algorithm>
#include <bit>
#include <cstddef>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "any_network.hpp"
#include "commands.hpp"
#include "file_arguments.hpp"
#include "host_rows.hpp"
#include "interruption.hpp"
#include "options.hpp"
#include "output_tables.hpp"
#include "progress_bar.hpp"

namespace lamina::cli {
namespace {

struct RunOptions {
  ModelOptions model;
  DeviceOptions device;
  CsvOptions csv;
  std::string input;
  std::vector<std::string> named_inputs;
  std::vector<std::string> outputs;
  bool column_names = false;
};

/// The files of all of a model's inputs, read in step.
class InputTables {
 public:
  InputTables(std::vector<HostRows>& inputs, std::vector<std::string> paths, const CsvOptions& csv)
      : inputs_(&inputs), paths_(std::move(paths)) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      readers_.push_back(open_table(paths_[i], inputs[i].port().width, csv));
  }

  /// Returns the number of rows read, which is 0 at the end.
  std::size_t read(std::size_t capacity) {
    const std::size_t rows = readers_[0]->read((*inputs_)[0].elements(capacity));
    for (std::size_t i = 1; i < readers_.size(); ++i) {
      const std::size_t other = readers_[i]->read((*inputs_)[i].elements(capacity));
      if (other == rows) continue;
      throw ArgumentError(cat(paths_[other < rows ? i : 0], " ends after ",
                              counted(rows_read_ + detail::smaller(rows, other), "row"), ", and ",
                              paths_[other < rows ? 0 : i],
                              " has more; give every input the same number of rows"));
    }
    rows_read_ += rows;
    return rows;
  }

  [[nodiscard]] std::size_t rows_read() const { return rows_read_; }
  [[nodiscard]] std::optional<double> fraction_read() const { return readers_[0]->fraction_read(); }

 private:
  std::vector<HostRows>* inputs_;
  std::vector<std::string> paths_;
  std::vector<std::unique_ptr<TableReader>> readers_;
  std::size_t rows_read_ = 0;
};

/// Enough rows to keep a GPU busy; few enough that memory stays small, and that a CPU soon shows progress.
std::size_t rows_per_batch(const Model& model, ElementType precision) {
  constexpr std::uint64_t bytes = std::uint64_t{16} << 20U;
  constexpr std::uint64_t multiplications = std::uint64_t{1} << 35U;
  constexpr std::uint64_t most_rows = std::uint64_t{1} << 16U;
  const std::uint64_t rows = std::min<std::uint64_t>(bytes / ModelRows::row_bytes(model, precision),
                                                     multiplications / multiplications_per_row(model));
  return static_cast<std::size_t>(std::bit_floor(std::clamp<std::uint64_t>(rows, 1, most_rows)));
}

void run_batch(AnyNetwork& network, ModelRows& batch, std::size_t rows, std::size_t rows_before) {
  try {
    network.run(batch.input_views(rows), batch.output_views(rows));
  } catch (const ArgumentError& error) {
    if (rows_before == 0) throw;
    throw ArgumentError(cat("after the first ", counted(rows_before, "row"), ", ", error.what()));
  }
}

void run_files(const Model& model, const RunOptions& options, const std::vector<std::string>& input_paths,
               const FileArguments& output_files) {
  const ElementType precision = options.device.precision_for(model);
  const std::size_t capacity = rows_per_batch(model, precision);
  ModelRows batch{model, precision, capacity};
  InputTables inputs{batch.inputs, input_paths, options.csv};
  defer_interruptions();
  OutputTables outputs{batch.outputs, output_files, options.column_names};

  // Read before any kernel is built: a bad file fails at once, and the number of rows picks the kernels.
  std::size_t rows = inputs.read(capacity);
  AnyNetwork network{Context{options.device.device}, model, options.device, detail::larger(rows, 1)};
  ProgressBar progress{!(outputs.use_standard_output() && is_terminal(stdout))};
  for (; rows > 0; rows = inputs.read(capacity)) {
    stop_if_interrupted();
    run_batch(network, batch, rows, inputs.rows_read() - rows);
    outputs.write(rows);
    progress.update(inputs.fraction_read(), counted(inputs.rows_read(), "row"));
  }
  stop_if_interrupted();
  outputs.commit();
}

void run_model(RunOptions options) {
  FileArguments inputs = parse_files(options.named_inputs);
  if (!options.input.empty()) inputs.push_back({"", options.input});
  if (inputs.empty()) throw CLI::RequiredError("INPUT or -i NAME=FILE");
  FileArguments outputs = parse_files(options.outputs);
  if (outputs.empty()) outputs.push_back({"", std::string{standard_stream}});
  require_distinct_names(inputs, "input");
  require_distinct_names(outputs, "output");
  for (const FileArgument& output : outputs) {
    if (!output.name.empty()) options.model.outputs.push_back(output.name);
  }

  OnnxReport report;
  const Model model = options.model.load(&report);
  const std::vector<std::string> paths = input_paths(model, report, inputs);
  if (std::count(paths.begin(), paths.end(), standard_stream) >
      (options.model.path == standard_stream ? 0 : 1))
    throw CLI::ValidationError("only one file can come from standard input");
  run_files(model, options, paths, outputs);
  for (const OnnxReport::Omission& output : report.left_out) {
    std::cerr << printable(cat("lamina: note: left out the output \"", output.name, "\": ", output.reason))
              << '\n';
  }
}

}  // namespace

void add_run_command(CLI::App& app) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App& command = *app.add_subcommand("run", "Run a model on rows from .npy or CSV files");
  options->model.add_path_to(command);
  command.add_option("INPUT", options->input, "The file of a model with one input; - for standard input");
  command.add_option("-i,--input", options->named_inputs, "The file of one input; may be repeated")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  command
      .add_option("-o,--output", options->outputs,
                  "A .npy, .csv or .tsv file; default: CSV on standard output")
      ->type_name("[NAME=]FILE")
      ->allow_extra_args(false);
  command.add_flag("--column-names", options->column_names, "Start CSV output with a line of names");
  options->device.add_to(command);
  add_csv_options(command, options->csv);
  command.callback([options] { run_model(*options); });
}

}  // namespace lamina::cli
