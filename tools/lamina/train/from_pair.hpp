// `lamina train X Y`.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "table/open_table.hpp"
#include "train/fit.hpp"

namespace lamina::cli {

template <class T>
struct WholeTable {
  WholeTable(const std::string& path, const Port& port, const CsvOptions& csv) {
    const std::unique_ptr<TableReader> reader = open_table(path, {port}, csv);
    width = reader->width();
    names = reader->names();
    const std::size_t block = (std::size_t{1} << 18U) / width + 1;
    for (std::size_t got = block; got == block; rows += got) {
      values.resize((rows + block) * width);
      got = reader->read(std::array{writable_elements_of(values).slice(rows * width, block * width)});
    }
    values.resize(rows * width);
  }

  std::vector<T> values;
  std::vector<std::string> names;
  std::size_t width = 0;
  std::size_t rows = 0;
};

/// A file of inputs and one of targets, which fit each other and the model.
template <class T>
class Examples {
 public:
  Examples(const std::string& x_path, const std::string& y_path, const Port& input, std::size_t output_width,
           const CsvOptions& csv)
      : x_(x_path, input, csv),
        y_(y_path, Port{"", any_width}, csv),
        has_labels_(y_.width == 1 && output_width > 1) {
    if (x_.rows != y_.rows) {
      throw ArgumentError(cat(x_path, " has ", counted(x_.rows, "row"), " and ", y_path, " has ",
                              grouped(y_.rows), ", so row ", std::min(x_.rows, y_.rows),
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

  /// The names of the inputs' columns, if they can tell an order.
  [[nodiscard]] std::vector<std::string> names() const {
    const std::vector<std::string>& names = x_.names;
    const std::set<std::string> different{names.begin(), names.end()};
    const bool are_usable = names.size() > 1 && different.size() == names.size() && !different.contains("") &&
                            std::all_of(names.begin(), names.end(), is_utf8) &&
                            !(names[0] == "0" && names[1] == "1");  // pandas's, for columns without names
    return are_usable ? names : std::vector<std::string>{};
  }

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
inline const Port& trained_output(const Model& model, const std::string& name) {
  const auto fits = [&name](const Port& port) {
    return is_real(port.type) && (name.empty() || port.name == name);
  };
  const std::vector<Port>& ports = model.outputs();
  if (std::count_if(ports.begin(), ports.end(), fits) == 1)
    return *std::find_if(ports.begin(), ports.end(), fits);
  throw ArgumentError(cat("training needs one output that holds reals, and the model has ", names_of(ports),
                          "; name the one to train with --only"));
}

/// A row of X: the model's inputs side by side.
inline Port joined_inputs(const Model& model) {
  Port joined;
  for (const Port& port : model.inputs()) {
    if (!port.labels.empty())
      throw ModelError(cat("the input \"", port.name,
                           "\" takes text, which --from cannot train; train a new model with --target"));
    joined.width += port.width;
  }
  if (model.inputs().size() == 1) joined.columns = model.inputs().front().columns;
  return joined;
}

/// The data is on the host only meanwhile. An `input` without names for its columns gets those of the file.
template <class T>
AnyTrainer loaded_trainer(const Model& model, Port& input, const TrainOptions& options) {
  const std::size_t output_width = trained_output(model, options.trainer.output).width;
  const Examples<T> examples{options.inputs, options.targets, input, output_width, options.csv};
  if (input.columns.empty()) input.columns = examples.names();
  std::optional<Examples<T>> validation;
  if (!options.validation.empty())
    validation.emplace(options.validation[0], options.validation[1], input, output_width, options.csv);

  TrainerOptions settings = options.trainer;
  settings.loss =
      options.loss.value_or(examples.has_labels() ? Loss::cross_entropy : Loss::mean_squared_error);
  return while_compiling([&] {
    AnyTrainer trainer{
        Context{options.device}, model,
        options.precision.value_or(sizeof(T) == sizeof(double) ? ElementType::float64 : ElementType::float32),
        settings};
    if (validation) validation->pass_to([&](const auto& x, const auto& y) { trainer.set_validation(x, y); });
    examples.pass_to([&](const auto& x, const auto& y) { trainer.set_data(x, y); });
    return trainer;
  });
}

inline Model starting_model(const TrainOptions& options, FileUses& uses) {
  if (options.start.empty()) return random_model(options.layers, options.fresh);
  OnnxReport report;
  Model model = load_model(options.start, {.report = &report, .shapes = options.shapes});
  uses.read_external_data(options.start, report);
  if (options.trainer.output.empty()) require_answers(model, report, "--only NAME");
  note_omissions(report);
  return model;
}

/// `model`, with names for the columns of its only input.
inline Model with_columns(const Model& model, const std::vector<std::string>& columns) {
  if (columns.empty() || model.inputs().size() != 1) return model;
  Port input = model.inputs().front();
  input.columns = columns;
  Model named;
  const std::vector<Value> results = named.apply(model, {named.input(input)});
  for (std::size_t i = 0; i < results.size(); ++i) named.output(model.outputs()[i], results[i]);
  return named;
}

inline void train_from_pair(const TrainOptions& options, FileUses& uses, TrainingLog& log) {
  const Model model = starting_model(options, uses);
  claim_external_data(model, options.output, uses);
  Port input = joined_inputs(model);
  AnyTrainer trainer = options.precision.value_or(model.precision()) == ElementType::float64
                           ? loaded_trainer<double>(model, input, options)
                           : loaded_trainer<float>(model, input, options);
  const auto name_columns = [&input](const Model& trained) { return with_columns(trained, input.columns); };
  fit_and_save(trainer, {options.epochs.value_or(TrainOptions::default_epochs), 0, name_columns}, log,
               options.output);
}

}  // namespace lamina::cli
