// From a table's columns to what a network learns from, and back: on the host for training, and as layers of
// the model that is saved.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/lamina.hpp>

#include "train/holdout.hpp"

namespace lamina::cli {

/// Of the values that are not missing.
struct Spread {
  double mean = 0;
  /// 1 for a constant.
  double deviation = 1;

  Spread(const Column& column, const RowNumbers& rows) {
    double count = 0;
    double squares = 0;
    for (const std::size_t row : rows) {  // Welford's method
      const double value = column.values[row];
      if (std::isnan(value)) continue;
      const double step = value - mean;
      mean += step / ++count;
      squares += step * (value - mean);
    }
    if (squares > 0) deviation = std::sqrt(squares / count);
  }

  [[nodiscard]] double standardised(double value) const {
    return std::isnan(value) ? 0 : (value - mean) / deviation;
  }

  /// Float would round it to steps of more than a thousandth of its spread, as it does time stamps.
  [[nodiscard]] bool needs_double() const { return deviation != 1 && std::abs(mean) > 1e4 * deviation; }
};

/// The numbers standardised, then a column for each category, which is 1 or 0.
class TableEncoding {
 public:
  /// `table` must outlive this.
  TableEncoding(const ExampleTable& table, const RowNumbers& training)
      : table_(&table), target_(table.target, training) {
    for (const Column& feature : table.features) {
      (feature.is_text() ? texts_ : numbers_).push_back(&feature);
      if (!feature.is_text()) spreads_.emplace_back(feature, training);
      input_width_ += feature.is_text() ? feature.labels.size() : 1;
    }
  }

  [[nodiscard]] bool classifies() const { return table_->target.is_text(); }
  [[nodiscard]] std::size_t input_width() const { return input_width_; }
  [[nodiscard]] std::size_t output_width() const { return classifies() ? table_->target.labels.size() : 1; }
  [[nodiscard]] const Spread& target() const { return target_; }

  [[nodiscard]] bool needs_double() const {
    return target_.needs_double() ||
           std::any_of(spreads_.begin(), spreads_.end(), std::mem_fn(&Spread::needs_double));
  }

  template <class T>
  [[nodiscard]] std::vector<T> inputs(const RowNumbers& rows) const {
    std::vector<T> x(rows.size() * input_width_);
    auto next = x.begin();
    for (const std::size_t row : rows) {
      for (std::size_t i = 0; i < numbers_.size(); ++i)
        *next++ = static_cast<T>(spreads_[i].standardised(numbers_[i]->values[row]));
      for (const Column* text : texts_) {
        next[static_cast<std::ptrdiff_t>(text->values[row])] = 1;
        next += std::ssize(text->labels);
      }
    }
    return x;
  }

  /// Class numbers, or standardised values.
  [[nodiscard]] std::vector<double> targets(const RowNumbers& rows) const {
    std::vector<double> y;
    y.reserve(rows.size());
    for (const std::size_t row : rows) {
      const double value = table_->target.values[row];
      y.push_back(classifies() ? value : target_.standardised(value));
    }
    return y;
  }

  /// `network` between the table's own columns and its target. If `imputes`, NaN counts as the column's mean.
  [[nodiscard]] Model around(const Model& network, bool imputes) const {
    Model model;
    const ElementType type = network.precision();
    std::vector<Value> parts;
    if (!numbers_.empty()) parts.push_back(add_numbers(model, type, imputes));
    for (const Column* text : texts_) parts.push_back(add_categories(model, *text));
    const Value result =
        model.apply(network, {parts.size() == 1 ? parts.front() : model.concat(parts)}).front();

    const Column& target = table_->target;
    if (!classifies()) {
      const Value scaled = model.apply(Function::multiply, {result, model.constant({target_.deviation})});
      return model.output({.name = target.name, .type = type, .columns = {target.name}},
                          model.apply(Function::add, {scaled, model.constant({target_.mean})}));
    }
    model.output(
        {.name = target.name, .type = ElementType::int64, .labels = target.labels, .columns = {target.name}},
        model.reduce(Reduction::argmax, result));
    return model.output({.name = unused_name("probabilities"), .type = type, .columns = target.labels},
                        model.apply(Activation::softmax, result));
  }

 private:
  [[nodiscard]] std::string unused_name(std::string name) const {
    const auto is_named = [&name](const Column* column) { return column->name == name; };
    while (is_named(&table_->target) || std::any_of(texts_.begin(), texts_.end(), is_named)) name += '_';
    return name;
  }

  Value add_numbers(Model& model, ElementType type, bool imputes) const {
    Port port{.name = unused_name("input"), .width = numbers_.size(), .type = type};
    std::vector<double> means;
    std::vector<double> deviations;
    for (std::size_t i = 0; i < numbers_.size(); ++i) {
      port.columns.push_back(numbers_[i]->name);
      means.push_back(spreads_[i].mean);
      deviations.push_back(spreads_[i].deviation);
    }
    const Value centred = model.apply(Function::subtract, {model.input(port), model.constant(means)});
    const Value x = model.apply(Function::divide, {centred, model.constant(deviations)});
    if (!imputes) return x;
    return model.apply(Function::where, {model.apply(Function::is_nan, {x}), model.constant({0}), x});
  }

  /// A look-up rather than a comparison, so that an unknown category is an error wherever the model runs.
  static Value add_categories(Model& model, const Column& text) {
    const std::size_t count = text.labels.size();
    std::vector<float> one_hot(count * count);
    for (std::size_t i = 0; i < count; ++i) one_hot[i * count + i] = 1;
    const Port port{.name = text.name, .width = 1, .type = ElementType::int64, .labels = text.labels};
    return model.lookup(model.input(port), std::move(one_hot), count);
  }

  const ExampleTable* table_;
  std::vector<const Column*> numbers_;
  std::vector<Spread> spreads_;
  std::vector<const Column*> texts_;
  Spread target_;
  std::size_t input_width_ = 0;
};

}  // namespace lamina::cli
