// The networks that the benchmarks run, their inputs, and the check of their outputs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lamina/lamina.hpp>

#include "support/networks.hpp"

namespace lamina::bench {

/// Uniform in [-limit, limit]. Several times as quick as the standard generators, which matters for 1e8
/// values.
template <class T = float>
std::vector<T> noise(std::size_t count, std::uint32_t seed, float limit = 1) {
  std::vector<T> values(count);
  std::uint64_t state = seed;
  for (T& value : values) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<T>(static_cast<float>(static_cast<std::int32_t>(state >> 32U)) * 0x1p-31F * limit);
  }
  return values;
}

/// Dense layers, each with a bias and the activation. support/workloads.py has the same ones for the peers.
struct Chain {
  std::string name;
  std::vector<std::size_t> widths;
  Activation activation;
};

inline const Chain square{"square", {512, 512, 512}, Activation::tanh};
inline const Chain policy{"policy", {48, 512, 256, 128, 12}, Activation::elu};
inline const Chain wide{"wide", {2048, 2048, 2048, 2048}, Activation::tanh};
inline const Chain huge{"huge", {8192, 8192, 8192, 8192}, Activation::tanh};
inline const Chain narrow{"narrow", {32, 64, 64, 64, 16}, Activation::relu};

struct Layer {
  std::size_t inputs;
  std::size_t outputs;
  Numbers weights;
  Numbers bias;
};

inline const float* floats_of(const Numbers& numbers) {
  return static_cast<const float*>(static_cast<const void*>(numbers.elements().data));
}

/// The relative error of `y` on some rows of the batch, the first and the last among them.
template <class X, class Y>
double sampled_error(const Model& model, const X& x, const Y& y) {
  const std::size_t in = model.input_width();
  const std::size_t out = model.output_width();
  const std::size_t rows = x.size() / in;
  const std::size_t affordable = std::clamp<std::size_t>(20'000'000 / model.parameter_count(), 2, 64);
  const std::size_t samples = std::min(rows, affordable);
  std::vector<double> some_x;
  std::vector<double> some_y;
  for (std::size_t i = 0; i < samples; ++i) {
    const std::size_t row = i == 0 ? 0 : i * (rows - 1) / (samples - 1);
    for (const auto value : std::span(x).subspan(row * in, in)) some_x.push_back(value);
    for (const auto value : std::span(y).subspan(row * out, out)) some_y.push_back(value);
  }
  return test::relative_error(some_y, reference(model, some_x));
}

/// A Chain with random weights: as a Model, and layer by layer for the peers.
struct Workload {
  explicit Workload(const Chain& chain) : activation(chain.activation), model(chain.widths.front()) {
    for (std::uint32_t i = 1; i < chain.widths.size(); ++i) {
      const std::size_t inputs = chain.widths[i - 1];
      const std::size_t outputs = chain.widths[i];
      const float limit = std::sqrt(4 / static_cast<float>(inputs));
      layers.push_back({inputs, outputs, noise(inputs * outputs, i, limit), noise(outputs, 500 + i, 0.3F)});
      model.dense(outputs, layers.back().weights, layers.back().bias, activation);
    }
  }

  template <class X, class Y>
  [[nodiscard]] double error(const X& x, const Y& y) const {
    return sampled_error(model, x, y);
  }

  Activation activation;
  std::vector<Layer> layers;
  Model model;
};

/// Makes each Workload once.
inline const Workload& workload(const Chain& chain) {
  static std::map<std::string, Workload> made;
  return made.try_emplace(chain.name, chain).first->second;
}

}  // namespace lamina::bench
