// Starting points for training.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <lamina/base/random.hpp>
#include <lamina/model/model.hpp>

namespace lamina {
namespace detail {

inline std::vector<float> uniform_weights(std::size_t inputs, std::size_t outputs, double limit,
                                          std::uint64_t seed) {
  if (outputs == 0 || outputs > max_numbers / inputs) {
    throw ModelError(cat("a dense layer from ", inputs, " to ", outputs,
                         " was asked for; it needs from 1 to ", max_numbers, " weights"));
  }
  return uniform_numbers(outputs * inputs, limit, seed);
}

/// Whether the activation passes about half of its inputs, and so needs larger weights.
constexpr bool is_rectifier(Activation activation) {
  return activation == Activation::relu || activation == Activation::elu || activation == Activation::gelu ||
         activation == Activation::silu || activation == Activation::softplus;
}

}  // namespace detail

/// Adds a dense layer on `x` to be trained. Biases are zero, and weights uniform: in He's range before ReLU
/// and its relatives, and in Glorot's otherwise. Give each layer a seed of its own.
inline Value add_random_layer(Model& model, Value x, std::size_t outputs, Activation activation,
                              std::uint64_t seed) {
  const std::size_t fan = x.width() + (detail::is_rectifier(activation) ? 0 : outputs);
  const double limit = std::sqrt(6 / static_cast<double>(fan));
  std::vector<float> weights = detail::uniform_weights(x.width(), outputs, limit, seed);
  return model.dense(x, outputs, std::move(weights), std::vector<float>(outputs), activation);
}

/// For `add_sine_layer`.
struct SineLayerOptions {
  /// Whether it reads the network's inputs, which should go from -1 to 1, rather than other sines.
  bool is_first = false;
  double frequency = 30;
  std::uint64_t seed = 0;
};

/// Adds sin(frequency × a dense layer on `x`) to be trained, with SIREN's ranges of weights.
inline Value add_sine_layer(Model& model, Value x, std::size_t outputs,
                            const SineLayerOptions& options = {}) {
  if (!std::isfinite(options.frequency) || options.frequency <= 0)
    throw ModelError(
        detail::cat("a sine layer got the frequency ", options.frequency, "; pass a number above 0"));
  const auto inputs = static_cast<double>(x.width());
  const double limit = options.is_first ? 1 / inputs : std::sqrt(6 / inputs) / options.frequency;
  std::vector<float> weights = detail::uniform_weights(x.width(), outputs, limit, options.seed);
  const Value sums = model.dense(x, outputs, std::move(weights),
                                 detail::uniform_numbers(outputs, 1 / std::sqrt(inputs), ~options.seed));
  return model.apply(Function::sin,
                     {model.apply(Function::multiply, {sums, model.constant({options.frequency})})});
}

/// For `random_model`.
struct RandomModelOptions {
  /// After every layer but the last.
  Activation hidden = Activation::tanh;
  Activation output = Activation::identity;
  std::uint64_t seed = 0;
};

/// A chain of such layers. `widths` runs from the input's to the output's, as in {784, 128, 10}.
inline Model random_model(const std::vector<std::size_t>& widths, const RandomModelOptions& options = {}) {
  if (widths.size() < 2) {
    throw ModelError(detail::cat("a chain got ", widths.size(),
                                 " widths; pass at least two, the input's and the output's"));
  }
  Model model{widths.front()};
  for (std::size_t i = 1; i < widths.size(); ++i) {
    const Activation activation = i + 1 < widths.size() ? options.hidden : options.output;
    const std::uint64_t seed = detail::random_bits(options.seed, i);
    model.output("output", add_random_layer(model, model.last(), widths[i], activation, seed));
  }
  return model;
}

}  // namespace lamina
