// Training written out plainly on the CPU, in double, for a chain of two layers with tanh between them.
// Benchmarks use it too, so it needs no Catch2.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <variant>
#include <vector>

#include <lamina/model/model.hpp>
#include <lamina/train/options.hpp>

namespace lamina::test {

/// Each dense layer's weights, then its bias.
inline std::vector<double> layer_numbers(const Model& model) {
  std::vector<double> all;
  for (const detail::Node& node : model.graph().nodes()) {
    if (node.operation != detail::Operation::dense) continue;
    for (const Numbers& numbers : {node.numbers, node.bias}) {
      const std::vector<double> values = numbers.to_vector();
      all.insert(all.end(), values.begin(), values.end());
    }
  }
  return all;
}

/// A row of zeros with a one for each label.
template <class Label>
std::vector<double> one_hot(const std::vector<Label>& labels, std::size_t classes) {
  std::vector<double> rows(labels.size() * classes);
  for (std::size_t i = 0; i < labels.size(); ++i) rows[i * classes + static_cast<std::size_t>(labels[i])] = 1;
  return rows;
}

/// One weight, as each optimizer moves it.
struct PlainWeight {
  double value = 0;
  bool is_bias = false;
  double first = 0;
  double second = 0;

  static double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }

  void move(const Adam& adam, double gradient, double step) {
    first = adam.beta1 * first + (1 - adam.beta1) * gradient;
    second = adam.beta2 * second + (1 - adam.beta2) * gradient * gradient;
    const double spread = std::sqrt(second / (1 - std::pow(adam.beta2, step)));
    if (!is_bias) value *= 1 - adam.rate * adam.weight_decay;
    value -= adam.rate * first / (1 - std::pow(adam.beta1, step)) / (spread + adam.epsilon);
  }

  void move(const Rprop& rprop, double gradient, double step) {
    if (step == 1) second = rprop.first_step;
    const double agreement = sign(gradient) * sign(first);
    if (agreement > 0) second = std::min(second * rprop.grow, rprop.largest_step);
    if (agreement < 0) second = std::max(second * rprop.shrink, rprop.smallest_step);
    first = agreement < 0 ? 0 : gradient;
    value -= sign(first) * second;
  }

  void move(const Backprop& backprop, double gradient, double /*step*/) {
    if (!is_bias) gradient += backprop.weight_decay * value;
    first = backprop.momentum * first - backprop.rate * gradient;
    value += first;
  }

  void move(const Manhattan& manhattan, double gradient, double /*step*/) {
    value -= manhattan.step * sign(gradient);
  }
};

class PlainTrainer {
 public:
  PlainTrainer(const Model& model, std::size_t hidden, Loss loss)
      : inputs_(model.input_width()), hidden_(hidden), outputs_(model.output_width()), loss_(loss) {
    for (const double number : layer_numbers(model)) weights_.push_back({number});
    for (std::size_t i = 0; i < hidden_; ++i) weights_[inputs_ * hidden_ + i].is_bias = true;
    for (std::size_t i = 1; i <= outputs_; ++i) weights_[weights_.size() - i].is_bias = true;
  }

  /// Learns from `count` rows from `first` on, and returns their mean loss.
  double step(const Optimizer& optimizer, const std::vector<double>& x, const std::vector<double>& y,
              std::size_t first, std::size_t count) {
    gradient_.assign(weights_.size(), 0);
    double loss = 0;
    for (std::size_t row = first; row < first + count; ++row)
      loss += add_row(&x[row * inputs_], &y[row * outputs_]);
    const auto terms = static_cast<double>(count * (loss_ == Loss::cross_entropy ? 1 : outputs_));
    ++steps_;
    for (std::size_t i = 0; i < weights_.size(); ++i)
      std::visit([&](const auto& each) { weights_[i].move(each, gradient_[i] / terms, steps_); }, optimizer);
    return loss / terms;
  }

  /// In the order of `layer_numbers`.
  [[nodiscard]] std::vector<double> numbers() const {
    std::vector<double> values;
    values.reserve(weights_.size());
    for (const PlainWeight& weight : weights_) values.push_back(weight.value);
    return values;
  }

 private:
  double add_row(const double* x, const double* target) {
    const std::size_t second_layer = (inputs_ + 1) * hidden_;
    std::vector<double> hidden = forward(0, x, inputs_, hidden_);
    for (double& value : hidden) value = std::tanh(value);
    std::vector<double> error = forward(second_layer, hidden.data(), hidden_, outputs_);
    const double loss = turn_into_gradient(error, target);
    error = backward(second_layer, hidden.data(), hidden_, error);
    for (std::size_t i = 0; i < hidden_; ++i) error[i] *= 1 - hidden[i] * hidden[i];
    backward(0, x, inputs_, error);
    return loss;
  }

  double turn_into_gradient(std::vector<double>& y, const double* target) const {
    double total = 0;
    double loss = 0;
    for (const double value : y) total += std::exp(value);
    for (std::size_t i = 0; i < outputs_; ++i) {
      const bool squared = loss_ == Loss::mean_squared_error;
      loss += squared ? (y[i] - target[i]) * (y[i] - target[i]) : target[i] * (std::log(total) - y[i]);
      y[i] = squared ? 2 * (y[i] - target[i]) : std::exp(y[i]) / total - target[i];
    }
    return loss;
  }

  [[nodiscard]] std::vector<double> forward(std::size_t layer, const double* x, std::size_t inputs,
                                            std::size_t outputs) const {
    std::vector<double> y(outputs);
    for (std::size_t o = 0; o < outputs; ++o) {
      y[o] = weights_[layer + outputs * inputs + o].value;
      for (std::size_t i = 0; i < inputs; ++i) y[o] += weights_[layer + o * inputs + i].value * x[i];
    }
    return y;
  }

  std::vector<double> backward(std::size_t layer, const double* x, std::size_t inputs,
                               const std::vector<double>& error) {
    std::vector<double> before(inputs);
    for (std::size_t o = 0; o < error.size(); ++o) {
      gradient_[layer + error.size() * inputs + o] += error[o];
      for (std::size_t i = 0; i < inputs; ++i) {
        gradient_[layer + o * inputs + i] += error[o] * x[i];
        before[i] += error[o] * weights_[layer + o * inputs + i].value;
      }
    }
    return before;
  }

  std::size_t inputs_;
  std::size_t hidden_;
  std::size_t outputs_;
  Loss loss_;
  std::vector<PlainWeight> weights_;
  std::vector<double> gradient_;
  double steps_ = 0;
};

}  // namespace lamina::test
