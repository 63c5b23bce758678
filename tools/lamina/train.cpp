// `lamina train`: from files of rows to an ONNX file.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "file_uses.hpp"
#include "progress_bar.hpp"
#include "table/open_table.hpp"
#include "train_options.hpp"
#include "training_log.hpp"

namespace lamina::cli {
namespace {

template <class T>
struct WholeTable {
  WholeTable(const std::string& path, std::size_t wanted_width, const CsvOptions& csv) {
    const std::unique_ptr<TableReader> reader = open_table(path, wanted_width, csv);
    width = reader->width();
    if (width == any_width) return;
    const std::size_t block = (std::size_t{1} << 18U) / width + 1;
    for (std::size_t got = block; got == block; rows += got) {
      values.resize((rows + block) * width);
      got = reader->read(writable_elements_of(values).slice(rows * width, block * width));
    }
    values.resize(rows * width);
  }

  std::vector<T> values;
  std::size_t width = 0;
  std::size_t rows = 0;
};

/// A file of inputs and one of targets, which fit each other and the model.
template <class T>
class Examples {
 public:
  Examples(const std::string& x_path, const std::string& y_path, std::size_t input_width,
           std::size_t output_width, const CsvOptions& csv)
      : x_(x_path, input_width, csv),
        y_(y_path, any_width, csv),
        has_labels_(y_.width == 1 && output_width > 1) {
    if (x_.rows != y_.rows) {
      throw ArgumentError(cat(x_path, " has ", counted(x_.rows, "row"), " and ", y_path, " has ",
                              grouped(y_.rows), ", so row ", std::min<std::size_t>(x_.rows, y_.rows),
                              " (counting from 0) has no ", x_.rows < y_.rows ? "input" : "target",
                              "; give both the same number of rows"));
    }
    if (y_.rows > 0 && !has_labels_ && y_.width != output_width) {
      throw ArgumentError(cat(y_path, " has ", counted(y_.width, "column"), " and the model gives ",
                              output_width, "; pass rows of that width, or one column of class numbers"));
    }
    for (std::size_t row = 0; has_labels_ && row < y_.rows; ++row) {
      const double label = y_.values[row];
      if (!holds(ElementType::uint32, label) || label >= static_cast<double>(output_width)) {
        throw ArgumentError(cat("row ", row, " of ", y_path, " (counting from 0) has the label ",
                                shortest(label), "; pass whole class numbers from 0 to ", output_width - 1));
      }
      labels_.push_back(static_cast<std::int32_t>(label));
    }
  }

  [[nodiscard]] bool has_labels() const { return has_labels_; }

  template <class Receiver>
  void pass_to(const Receiver& receive) const {
    return has_labels_ ? receive(x_.values, labels_) : receive(x_.values, y_.values);
  }

 private:
  WholeTable<T> x_;
  WholeTable<double> y_;
  bool has_labels_;
  std::vector<std::int32_t> labels_;
};

/// The output of that name, or the only one that holds reals.
const Port& trained_output(const Model& model, const std::string& name) {
  const auto fits = [&name](const Port& port) {
    return is_real(port.type) && (name.empty() || port.name == name);
  };
  const std::vector<Port>& ports = model.outputs();
  if (std::count_if(ports.begin(), ports.end(), fits) == 1)
    return *std::find_if(ports.begin(), ports.end(), fits);
  throw ArgumentError(cat("training needs one output that holds reals, and the model has ", names_of(ports),
                          "; name the one to train with --only"));
}

/// The data is on the host only meanwhile.
template <class T>
Trainer<T> loaded_trainer(const Model& model, const TrainOptions& options) {
  std::size_t input_width = 0;
  for (const Port& port : model.inputs()) input_width += port.width;
  const std::size_t output_width = trained_output(model, options.trainer.output).width;
  const Examples<T> examples{options.inputs, options.targets, input_width, output_width, options.csv};

  TrainerOptions settings = options.trainer;
  settings.loss =
      options.loss.value_or(examples.has_labels() ? Loss::cross_entropy : Loss::mean_squared_error);
  ProgressBar progress;
  progress.show_compiling();
  Trainer<T> trainer{Context{options.device}, model, settings};
  if (!options.validation.empty()) {
    Examples<T>{options.validation[0], options.validation[1], input_width, output_width, options.csv}.pass_to(
        [&](const auto& x, const auto& y) { trainer.set_validation(x, y); });
  }
  examples.pass_to([&](const auto& x, const auto& y) { trainer.set_data(x, y); });
  return trainer;
}

/// Finds out now, rather than after the run, whether the model can be saved there.
std::filesystem::path model_destination(const std::string& path) {
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::status(path, absent);
  if (path == standard_stream || (exists(status) && !is_regular_file(status)))
    throw ArgumentError(cat("cannot save the model to ", path, "; name a plain file"));
  const OutputFile trial{path};
  return resolved(path);
}

template <class T>
void train_as(const Model& model, const TrainOptions& options) {
  const std::filesystem::path destination = model_destination(options.output);
  TrainingLog log{options.history, options.epochs, !options.validation.empty()};
  Trainer<T> trainer = loaded_trainer<T>(model, options);

  const auto save = [&] {
    Interruptions::instance().defer();
    save_onnx(trainer.model(), destination);
    log.close(options.output);
  };
  const auto start = std::chrono::steady_clock::now();
  try {
    trainer.fit(options.epochs, log.start());
  } catch (const DivergenceError& error) {
    save();
    throw Error(cat(error.what(), ". Those weights are in ", options.output));
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  save();
  log.out() << printable(cat(log.finished() < options.epochs ? "Interrupted. " : "", "Saved ", options.output,
                             " after ", duration_text(time.count()), ": ", log.status()))
            << '\n';
}

FileUses file_uses(const TrainOptions& options) {
  FileUses uses;
  uses.read(options.inputs, "the training data");
  uses.read(options.targets, "the training data");
  for (const std::string& path : options.validation) uses.read(path, "the validation data");
  if (!options.start.empty()) uses.read(options.start, "the model to start from");
  uses.write(options.output, "the trained model");
  if (!options.history.empty()) uses.write(options.history, "the history");
  return uses;
}

Model starting_model(const TrainOptions& options, FileUses& uses) {
  if (options.start.empty()) return random_model(options.layers, options.fresh);
  OnnxReport report;
  Model model = load_model(options.start, {.report = &report});
  uses.read_external_data(options.start, report);
  if (options.trainer.output.empty()) require_answers(model, report, "--only NAME");
  note_omissions(report);
  return model;
}

void train_model(TrainOptions options) {
  options.complete();
  FileUses uses = file_uses(options);
  Interruptions::watch();
  const Model model = starting_model(options, uses);
  constexpr std::size_t surely_in_one_file = std::size_t{1} << 27U;  // 1 GiB of doubles
  if (model.parameter_count() > surely_in_one_file)
    uses.write(resolved(options.output).string() + ".data", "the trained model's external data");
  if (options.precision.value_or(model.precision()) == ElementType::float64)
    return train_as<double>(model, options);
  train_as<float>(model, options);
}

}  // namespace

void add_train_command(CLI::App& app) {
  const auto options = std::make_shared<TrainOptions>();
  CLI::App& command =
      *app.add_subcommand("train", "Train a network on .npy or CSV files, and save it as ONNX");
  options->add_to(command);
  command.callback([options] { train_model(*options); });
}

}  // namespace lamina::cli
