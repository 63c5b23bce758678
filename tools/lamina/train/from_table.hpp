// `lamina train TABLE --target NAME`.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iomanip>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "train/fit.hpp"
#include "train/table_encoding.hpp"

namespace lamina::cli {

/// Makes classes of a target of numbers, if `loss` asks for that, or if it says nothing and they are a few
/// whole ones that repeat.
inline void find_classes(Column& target, std::optional<Loss> loss) {
  if (target.is_text() && loss == Loss::mean_squared_error)
    throw ArgumentError(
        cat("the target ", excerpt(target.name), " is text, which has no squared error; leave --loss out"));
  if (target.is_text() || loss == Loss::mean_squared_error) return;
  std::map<double, double> classes;
  for (const double value : target.values) classes[value];
  const auto is_whole = [](const auto& entry) { return entry.first == std::trunc(entry.first); };
  constexpr std::size_t few = 20;
  const bool seem_classes = classes.size() <= std::min(few, target.values.size() / 2) &&
                            std::all_of(classes.begin(), classes.end(), is_whole);
  if (!loss && !seem_classes) return;
  if (classes.size() > most_labels) {
    throw ArgumentError(cat("the target ", excerpt(target.name), " has ",
                            counted(classes.size(), "different value"),
                            ", too many for classes; leave --loss out"));
  }
  for (auto& [value, index] : classes) {
    index = static_cast<double>(target.labels.size());
    target.labels.push_back(cat(std::setprecision(15), value + 0.0));  // no -0, and no 1e+05
  }
  for (double& value : target.values) value = classes[value];
}

/// `given` is the hidden layers, or all of them if its ends are those of the table.
inline std::vector<std::size_t> table_layers(std::vector<std::size_t> given, const TableEncoding& encoding) {
  if (given.size() > 1 && given.front() == encoding.input_width() && given.back() == encoding.output_width())
    return given;
  if (given.empty()) given = {64, 64};
  given.insert(given.begin(), encoding.input_width());
  given.push_back(encoding.output_width());
  return given;
}

inline std::string task_text(const ExampleTable& table, const std::vector<std::size_t>& layers) {
  const Column& target = table.target;
  return cat("Learning ", excerpt(target.name), " (",
             target.is_text() ? "classes " + excerpts(target.labels) : "a number", ") from ",
             counted(table.features.size(), "column"), " of ", counted(table.rows(), "row"),
             ", with layers of ", listed(layers, std::identity{}), '.');
}

/// How well `network` does on the held-out rows, beside a guess that looks at no feature.
inline std::string score_text(const Model& network, const ExampleTable& table, const TableEncoding& encoding,
                              const RowSplit& split) {
  const std::vector<double> truth = encoding.targets(split.held_out);
  const std::size_t width = encoding.output_width();
  std::vector<double> answers(truth.size() * width);
  HostNetwork{network, network.precision()}.run({{"input", encoding.inputs<double>(split.held_out)}},
                                                {{"output", answers}});
  const auto rows = static_cast<double>(truth.size());
  const std::string start = cat("On ", counted(truth.size(), "row"), " held out: ");

  if (!encoding.classifies()) {
    double squares = 0;
    double guess_squares = 0;  // the mean is 0 here
    for (std::size_t row = 0; row < truth.size(); ++row) {
      squares += (answers[row] - truth[row]) * (answers[row] - truth[row]);
      guess_squares += truth[row] * truth[row];
    }
    const auto error = [&](double sum) { return std::sqrt(sum / rows) * encoding.target().deviation; };
    return cat(start, std::setprecision(4), "a root mean square error of ", error(squares),
               "; always guessing the mean gives ", error(guess_squares), '.');
  }

  std::vector<std::size_t> counts(width);
  for (const double label : encoding.targets(split.training)) ++counts[static_cast<std::size_t>(label)];
  const auto commonest =
      static_cast<std::size_t>(std::max_element(counts.begin(), counts.end()) - counts.begin());
  double right = 0;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    const double* scores = &answers[row * width];
    if (static_cast<double>(std::max_element(scores, scores + width) - scores) == truth[row]) ++right;
  }
  const auto guessed =
      static_cast<double>(std::count(truth.begin(), truth.end(), static_cast<double>(commonest)));
  return cat(start, "an accuracy of ", rounded(100 * right / rows), "%; always guessing ",
             excerpt(table.target.labels[commonest]), " gives ", rounded(100 * guessed / rows), "%.");
}

/// About the same number of steps for a table of any length, unless the held-out rows say sooner that it is
/// done.
inline FitPlan default_plan(const RowSplit& split) {
  constexpr std::size_t rows_to_see = 2'000'000;
  const std::size_t epochs = std::clamp<std::size_t>(rows_to_see / split.training.size(), 20, 2000);
  return {epochs, split.held_out.empty() ? 0 : std::max<std::size_t>(epochs / 10, 5), {}};
}

template <class T>
void set_rows(AnyTrainer& trainer, const TableEncoding& encoding, const RowSplit& split) {
  if (!split.held_out.empty())
    trainer.set_validation(encoding.inputs<T>(split.held_out), encoding.targets(split.held_out));
  trainer.set_data(encoding.inputs<T>(split.training), encoding.targets(split.training));
}

inline void train_from_table(const TrainOptions& options, FileUses& uses, TrainingLog& log) {
  ExampleTable table = ExampleReader{open_source(options.inputs), options.table, options.csv}.read();
  find_classes(table.target, options.loss);
  if (table.target.labels.size() == 1) {
    throw ArgumentError(cat("the target is ", excerpt(table.target.labels.front()), " in every row of ",
                            options.inputs, "; add rows of another class"));
  }
  const RowSplit split = split_rows(table, options.holdout, options.trainer.seed);
  const TableEncoding encoding{table, split.training};
  const std::vector<std::size_t> layers = table_layers(options.layers, encoding);
  const Model network = random_model(layers, options.fresh);
  claim_external_data(network, options.output, uses);
  log.out() << printable(task_text(table, layers)) << std::endl;

  TrainerOptions settings = options.trainer;
  settings.loss = encoding.classifies() ? Loss::cross_entropy : Loss::mean_squared_error;
  const ElementType precision =
      options.precision.value_or(encoding.needs_double() ? ElementType::float64 : ElementType::float32);
  AnyTrainer trainer = while_compiling([&] {
    AnyTrainer fresh{Context{options.device}, network, precision, settings};
    precision == ElementType::float64 ? set_rows<double>(fresh, encoding, split)
                                      : set_rows<float>(fresh, encoding, split);
    return fresh;
  });

  FitPlan plan = options.epochs ? FitPlan{*options.epochs, 0, {}} : default_plan(split);
  plan.complete = [&](const Model& trained) { return encoding.around(trained, options.csv.empty_as_nan); };
  const Model trained = fit_and_save(trainer, plan, log, options.output);
  if (!split.held_out.empty()) log.out() << printable(score_text(trained, table, encoding, split)) << '\n';
}

}  // namespace lamina::cli
