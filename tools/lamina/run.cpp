// `lamina run`: files of rows through a model, a batch at a time.
#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "commands.hpp"
#include "file_arguments.hpp"
#include "file_uses.hpp"
#include "host_rows.hpp"
#include "input_tables.hpp"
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
  OutputTables outputs{batch.outputs, output_files, options.column_names, inputs.kept()};

  // Read before any kernel is built: a bad file fails at once, and the number of rows picks the kernels.
  std::size_t rows = inputs.read(capacity);
  ProgressBar progress;
  progress.show_compiling();
  AnyNetwork network =
      options.device.network(Context{options.device.device}, model, std::max<std::size_t>(rows, 1));
  const bool fills_terminal = outputs.use_standard_output() && is_terminal(stdout);
  for (; rows > 0; rows = inputs.read(capacity)) {
    run_batch(network, batch, rows, inputs.rows_read() - rows);
    fills_terminal ? progress.erase()
                   : progress.update(inputs.fraction_read(), counted(inputs.rows_read(), "row"));
    outputs.write(rows, inputs.kept());
  }
  outputs.commit();
}

FileUses file_uses(const std::string& model, const FileArguments& inputs, const FileArguments& outputs) {
  FileUses uses;
  uses.read(model, "the model");
  for (const FileArgument& input : inputs) uses.read(input.path, "an input");
  std::set<std::string> written;
  for (const FileArgument& output : outputs) {
    if (written.insert(output.path).second) uses.write(output.path, "an output");
  }
  return uses;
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
  FileUses uses = file_uses(options.model.path, inputs, outputs);

  Interruptions::watch();
  OnnxReport report;
  const Model model =
      load_model(options.model.path,
                 {.outputs = options.model.outputs, .report = &report, .shapes = options.model.shapes});
  uses.read_external_data(options.model.path, report);
  require_answers(model, report, "-o NAME=FILE");
  run_files(model, options, input_paths(model, report, inputs), outputs);
  note_omissions(report);
}

}  // namespace

void add_run_command(CLI::App& app) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App& command = *app.add_subcommand("run", "Run a model on rows from .npy or CSV files");
  options->model.add_path_to(command);
  command.add_option("INPUT", options->input,
                     "A table with a column for each input, or a lone input's file; - for standard input");
  command.add_option("-i,--input", options->named_inputs, "The file of one input; may be repeated")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  command
      .add_option("-o,--output", options->outputs,
                  "A .npy, .csv or .tsv file; default: CSV on standard output")
      ->type_name("[NAME=]FILE")
      ->allow_extra_args(false);
  command.add_flag("--column-names", options->column_names, "Start CSV output with a line of names");
  add_names_option(command, "--keep", options->csv.keep,
                   "Columns to copy to the output as they were written");
  options->device.add_to(command);
  add_csv_options(command, options->csv);
  command.callback([options] { run_model(*options); });
}

}  // namespace lamina::cli
