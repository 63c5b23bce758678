// `lamina train`: from files of rows to an ONNX file.
#include <memory>
#include <string>

#include "commands.hpp"
#include "train/from_pair.hpp"
#include "train/from_table.hpp"

namespace lamina::cli {
namespace {

FileUses file_uses(const TrainOptions& options) {
  FileUses uses;
  uses.read(options.inputs, "the training data");
  if (!options.targets.empty()) uses.read(options.targets, "the training data");
  for (const std::string& path : options.validation) uses.read(path, "the validation data");
  if (!options.start.empty()) uses.read(options.start, "the model to start from");
  uses.write(options.output, "the trained model");
  if (!options.history.empty()) uses.write(options.history, "the history");
  return uses;
}

void train_model(TrainOptions options) {
  options.complete();
  FileUses uses = file_uses(options);
  Interruptions::watch();
  require_model_destination(options.output);
  TrainingLog log{options.history};
  options.targets.empty() ? train_from_table(options, uses, log) : train_from_pair(options, uses, log);
}

}  // namespace

void add_train_command(CLI::App& app) {
  const auto options = std::make_shared<TrainOptions>();
  CLI::App& command = *app.add_subcommand(
      "train", "Train a network on a table, or on files of inputs and targets, and save it as ONNX");
  options->add_to(command);
  command.callback([options] { train_model(*options); });
}

}  // namespace lamina::cli
