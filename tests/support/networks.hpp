// Random networks, and how far a result is from the right one. Benchmarks use it too, so it needs no Catch2.
#pragma once

#include <cmath>
#include <cstddef>
#include <random>
#include <type_traits>
#include <vector>

#include <lamina/reference.hpp>

namespace lamina::test {

/// The relative L2 error that lamina promises for a Network<T>.
template <class T>
inline constexpr double tolerance = std::is_same_v<T, double>  ? 1e-12
                                    : std::is_same_v<T, float> ? 1e-5
                                                               : 5e-3;
inline constexpr double fast_tolerance = 2e-3;

/// Uniform in [-limit, limit].
template <class T = float>
std::vector<T> random_values(std::size_t count, unsigned seed, double limit = 1) {
  std::mt19937 generator{seed};
  std::vector<T> values(count);
  for (T& value : values) {
    value = detail::convert_element<T>((static_cast<double>(generator()) * 0x1p-31 - 1) * limit);
  }
  return values;
}

/// A dense layer on `x` with a bias, and weights that keep its outputs about as large as its inputs.
inline Value random_dense(Model& model, Value x, std::size_t outputs, Activation activation, unsigned seed) {
  const double limit = std::sqrt(4.0 / static_cast<double>(x.width()));
  return model.dense(x, outputs, random_values(outputs * x.width(), seed, limit),
                     random_values(outputs, seed + 500, 0.3), activation);
}

inline Value random_product(Model& model, Value x, const Product& shape, Activation activation,
                            unsigned seed) {
  const std::size_t sums = shape.groups * shape.columns;
  const double limit = std::sqrt(4.0 / static_cast<double>(shape.depth));
  return model.product(x, shape, random_values(sums * shape.depth, seed, limit),
                       random_values(sums, seed + 500, 0.3), activation);
}

/// A chain of such layers, all with one activation.
inline Model random_chain(const std::vector<std::size_t>& widths, Activation activation, unsigned seed = 1) {
  Model model{widths.front()};
  for (std::size_t i = 1; i < widths.size(); ++i) {
    model.output("output", random_dense(model, model.last(), widths[i], activation,
                                        seed * 1000 + static_cast<unsigned>(i)));
  }
  return model;
}

/// ‖got − expected‖ / ‖expected‖. NaN if either holds one or their sizes differ, which no bound passes.
template <class Got, class Expected>
double relative_error(const Got& got, const Expected& expected) {
  if (got.size() != expected.size()) return std::nan("");
  double miss = 0;
  double norm = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const auto right = static_cast<double>(expected[i]);
    const double difference = static_cast<double>(got[i]) - right;
    miss += difference * difference;
    norm += right * right;
  }
  return miss == 0 ? 0 : std::sqrt(miss / norm);
}

/// Two layers and a `norm`, which is a softmax or, for `identity`, a layer norm with a residual around it.
/// The first reads three slices of the input, whose columns start on multiples of `step`.
inline Model sliced_layers(std::size_t step, std::size_t width, Activation norm) {
  Model model{8 * step};
  const Value x = model.last();
  const Value joined = model.concat(
      {model.slice(x, 5 * step, 3 * step), model.slice(x, 0, step), model.slice(x, step, 2 * step + 1)});
  const Value y = random_dense(model, random_dense(model, joined, 40, Activation::tanh, 1), width,
                               Activation::identity, 2);
  if (norm != Activation::identity) return model.output("output", model.apply(norm, y));
  const Value normal = model.layer_norm(y, random_values(width, 3), random_values(width, 4));
  return model.output(
      "output", model.apply(Function::add, {y, random_dense(model, normal, width, Activation::identity, 5)}));
}

}  // namespace lamina::test
