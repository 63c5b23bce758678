// `lamina train`: from files of rows to an ONNX file.
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/train/device/upload.hpp>
#include <lamina/train/graph/step_graph.hpp>

#include "commands.hpp"
#include "interruption.hpp"
#include "progress_bar.hpp"
#include "table/open_table.hpp"
#include "train_options.hpp"

namespace lamina::cli {
namespace {

template <class T>
struct WholeTable {
  WholeTable(const std::string& path, std::size_t wanted_width, const CsvOptions& csv) {
    const std::unique_ptr<TableReader> reader = open_table(path, wanted_width, csv);
    width = reader->width();
    if (width == any_width) return;
    const std::size_t block = detail::divide_up(std::size_t{1} << 18U, width);
    for (std::size_t got = block; got == block; rows += got) {
      stop_if_interrupted();
      values.resize((rows + block) * width);
      got = reader->read(detail::writable_elements_of(values).slice(rows * width, block * width));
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
                              grouped(y_.rows), ", so row ", detail::smaller(x_.rows, y_.rows),
                              " (counting from 0) has no ", x_.rows < y_.rows ? "input" : "target",
                              "; give both the same number of rows"));
    }
    if (y_.rows > 0 && !has_labels_ && y_.width != output_width) {
      throw ArgumentError(cat(y_path, " has ", counted(y_.width, "column"), " and the model gives ",
                              output_width, "; pass rows of that width, or one column of class numbers"));
    }
    for (std::size_t row = 0; has_labels_ && row < y_.rows; ++row) {
      detail::require_label(y_.values[row], row, output_width, y_path);
      labels_.push_back(static_cast<std::int32_t>(y_.values[row]));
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

/// The data is on the host only meanwhile.
template <class T>
Trainer<T> loaded_trainer(const Model& model, const TrainOptions& options) {
  const detail::Graph& graph = model.graph();
  std::size_t input_width = 0;
  for (const Port& port : model.inputs()) input_width += port.width;
  const std::size_t output_width =
      graph[detail::trained_value(graph, options.trainer.output, Loss::mean_squared_error)].width;
  const Examples<T> examples{options.inputs, options.targets, input_width, output_width, options.csv};

  TrainerOptions settings = options.trainer;
  settings.loss =
      options.loss.value_or(examples.has_labels() ? Loss::cross_entropy : Loss::mean_squared_error);
  Trainer<T> trainer{Context{options.device}, model, settings};
  if (!options.validation.empty()) {
    Examples<T>{options.validation[0], options.validation[1], input_width, output_width, options.csv}.pass_to(
        [&](const auto& x, const auto& y) { trainer.set_validation(x, y); });
  }
  examples.pass_to([&](const auto& x, const auto& y) { trainer.set_data(x, y); });
  return trainer;
}

/// Follows a run: the progress bar, the history file and Ctrl-C.
class TrainingLog {
 public:
  explicit TrainingLog(const TrainOptions& options)
      : epochs_(options.epochs), progress_(options.history != standard_stream || !is_terminal(stdout)) {
    if (options.history.empty()) return;
    history_.emplace(options.history);
    heading_ = options.validation.empty() ? "epoch,loss\n" : "epoch,loss,validation_loss\n";
  }

  FitCallbacks callbacks() {
    return {[this](const Epoch& epoch) { return record(epoch); }, [this](double done) { return show(done); }};
  }

  [[nodiscard]] std::size_t finished() const { return last_.number; }

  [[nodiscard]] std::string status() const {
    const auto digits = [](double loss) {
      std::array<char, 32> text{};
      std::snprintf(text.data(), text.size(), "%.4g", loss);
      return std::string{text.data()};
    };
    if (last_.number == 0) return cat("epoch 0 of ", epochs_);
    return cat("epoch ", last_.number, " of ", epochs_, ", loss ", digits(last_.loss),
               last_.validation_loss ? ", validation loss " + digits(*last_.validation_loss) : "");
  }

  void close() {
    progress_.erase();
    if (!history_) return;
    history_->write(heading_);
    history_->commit();
  }

 private:
  bool record(const Epoch& epoch) {
    last_ = epoch;
    if (history_) {
      history_->write(cat(std::exchange(heading_, ""), epoch.number, ',', epoch.loss,
                          epoch.validation_loss ? cat(',', *epoch.validation_loss) : "", '\n'));
      history_->flush();
    }
    return show(0);
  }

  bool show(double done) {
    progress_.update((static_cast<double>(last_.number) + done) / static_cast<double>(epochs_), status());
    return interrupted == 0;
  }

  std::size_t epochs_;
  ProgressBar progress_;
  std::optional<OutputFile> history_;
  /// Until it is written.
  std::string heading_;
  Epoch last_;
};

/// Finds out now, rather than after the run, whether the model can be saved there.
std::filesystem::path model_destination(const std::string& path) {
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::status(path, absent);
  if (path == standard_stream || (exists(status) && !is_regular_file(status)))
    throw ArgumentError(cat("cannot save the model to ", path, "; name a plain file"));
  const OutputFile trial{path};
  return exists(status) ? std::filesystem::canonical(path) : std::filesystem::path{path};
}

template <class T>
void train_as(const Model& model, const TrainOptions& options) {
  defer_interruptions();
  const std::filesystem::path destination = model_destination(options.output);
  TrainingLog log{options};
  Trainer<T> trainer = loaded_trainer<T>(model, options);
  stop_if_interrupted();

  const auto save = [&] {
    save_onnx(trainer.model(), destination);
    log.close();
  };
  const auto start = std::chrono::steady_clock::now();
  try {
    trainer.fit(options.epochs, log.callbacks());
  } catch (const DivergenceError& error) {
    save();
    throw Error(cat(error.what(), ". Those weights are in ", options.output));
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (log.finished() == 0) stop_if_interrupted();
  save();
  (options.history == standard_stream ? std::cerr : std::cout)
      << printable(cat(log.finished() < options.epochs ? "Interrupted. " : "", "Saved ", options.output,
                       " after ", duration_text(time.count()), ": ", log.status()))
      << '\n';
}

void train_model(TrainOptions options) {
  options.complete();
  const Model model =
      options.start.empty() ? random_model(options.layers, options.fresh) : load_model(options.start);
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
