// Networks over tokens, steps and members. support/torch_models.py has the same ones for the peers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "models.hpp"
#include "support/recurrent_models.hpp"

namespace lamina::bench {

/// From [rows][columns] to [columns][rows].
inline Value transposed(Blocks& b, Value x, std::size_t rows) {
  std::vector<std::uint32_t> columns(x.width());
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns[i] = static_cast<std::uint32_t>(i % rows * (x.width() / rows) + i / rows);
  return b.model.select(x, columns);
}

inline Value deepsets(Blocks& b, Value x) {
  constexpr std::size_t tokens = 30;
  x = b.product(x, {16, 128, tokens}, Activation::relu);
  x = b.product(x, {128, 128, tokens}, Activation::relu);
  x = b.model.reduce(Reduction::sum, transposed(b, x, tokens), tokens);
  return b.dense(b.dense(x, 128, Activation::relu), 5);
}

/// Chains that end in a plain layer, each with weights of its own.
inline std::vector<Model> members(std::uint32_t count, std::size_t inputs,
                                  const std::vector<std::size_t>& hidden, std::size_t outputs,
                                  Activation activation) {
  std::vector<Model> models;
  for (std::uint32_t member = 0; member < count; ++member) {
    Blocks b{100 * member};
    models.push_back(b.model.output(
        "output", b.dense(b.chain(b.model.input("input", inputs), hidden, activation), outputs)));
  }
  return models;
}

inline Value ten_members(Blocks& b, Value x) {
  return b.model.apply(ensemble(members(10, 60, {256, 256}, 4, Activation::relu)), {x}).front();
}

/// The input is [45 channels][50 steps]. The second layer has a stride of 2, and the third a dilation of 2.
inline Value conv1d(Blocks& b, Value x) {
  x = b.product(transposed(b, x, 45), {5 * 45UL, 32, 46, 45}, Activation::elu);
  x = b.product(b.model.slice(x, 0, 45 * 32UL), {5 * 32UL, 32, 21, 2 * 32UL}, Activation::elu);
  std::vector<std::uint32_t> taps(17UL * 3 * 32);
  for (std::uint32_t i = 0; i < taps.size(); ++i) taps[i] = (i / 96 + i % 96 / 32 * 2) * 32 + i % 32;
  return b.dense(b.product(b.model.select(x, taps), {3 * 32UL, 32, 17}, Activation::elu), 16);
}

inline Value transformer(Blocks& b, Value x) {
  constexpr std::size_t tokens = 32;
  constexpr std::size_t width = 64;
  for (int block = 0; block < 2; ++block) {
    const Value all = b.product(b.model.normalize(x, width), {width, 3 * width, tokens});
    const auto part = [&](std::size_t index) {
      std::vector<std::uint32_t> columns(x.width());
      for (std::size_t i = 0; i < columns.size(); ++i)
        columns[i] = static_cast<std::uint32_t>((i / width * 3 + index) * width + i % width);
      return b.model.select(all, columns);
    };
    x = b.add(
        x, b.product(b.model.attention(part(0), part(1), part(2), {width / 4, 4}), {width, width, tokens}));
    const Value hidden = b.product(b.model.normalize(x, width), {width, 2 * width, tokens}, Activation::gelu);
    x = b.add(x, b.product(hidden, {2 * width, width, tokens}));
  }
  return x;
}

inline Value lstm(Blocks& b, Value x) {
  const Value zero = b.model.constant(std::vector<float>(128));
  return b.model.scan(test::random_lstm_step(32, 128), {x, zero, zero}, {.steps = 100}).front();
}

inline Value two_grus(Blocks& b, Value x) {
  constexpr std::size_t steps = 1000;
  for (const std::uint32_t seed : {100U, 200U}) {
    Blocks step{seed};
    const Value input = step.model.input("x", x.width() / steps);
    step.model.output("next", gru_cell(step, input, step.model.input("h", 64)));
    x = b.model.scan(step.model, {x, b.model.constant(std::vector<float>(64))}, {.steps = steps}).front();
  }
  return x;
}

inline const std::vector<Architecture> token_architectures{
    {"deepsets", 30 * 16UL, 4096, deepsets}, {"ensemble", 60, 256, ten_members},
    {"conv1d", 45 * 50UL, 4096, conv1d},     {"transformer", 32 * 64UL, 2048, transformer},
    {"lstm", 100 * 32UL, 1024, lstm},        {"gru", 1000 * 16UL, 1, two_grus, false},
};

}  // namespace lamina::bench
