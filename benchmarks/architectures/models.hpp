// Networks as people build them, with random weights. support/torch_models.py has the same ones for the
// peers.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "support/workloads.hpp"

namespace lamina::bench {

/// Adds layers to a Model, with the seeds counted on.
class Blocks {
 public:
  explicit Blocks(std::uint32_t seed = 0) : seed_(seed) {}

  Model model;

  Value product(Value x, const Product& shape, Activation activation = Activation::identity, float gain = 1) {
    const float limit = gain * std::sqrt(3 / static_cast<float>(shape.depth));
    std::vector<float> weights = noise(shape.depth * shape.columns, ++seed_, limit);
    return model.product(x, shape, std::move(weights), noise(shape.columns, ++seed_, 0.3F), activation);
  }

  Value dense(Value x, std::size_t outputs, Activation activation = Activation::identity, float gain = 1) {
    return product(x, {x.width(), outputs}, activation, gain);
  }

  Value chain(Value x, const std::vector<std::size_t>& widths, Activation activation) {
    for (const std::size_t width : widths) x = dense(x, width, activation);
    return x;
  }

  Value norm(Value x) {
    std::vector<float> scale = noise(x.width(), ++seed_, 0.2F);
    for (float& each : scale) each += 1;
    return model.layer_norm(x, std::move(scale), noise(x.width(), ++seed_, 0.2F));
  }

  Value add(Value a, Value b) { return model.apply(Function::add, {a, b}); }
  Value multiply(Value a, Value b) { return model.apply(Function::multiply, {a, b}); }

 private:
  std::uint32_t seed_;
};

struct Architecture {
  std::string name;
  std::size_t input_width;
  std::size_t rows;
  Value (*layers)(Blocks& blocks, Value x);
  bool in_half = true;
  bool in_float = true;
  bool in_double = false;

  [[nodiscard]] Model model() const {
    Blocks blocks;
    const Value y = layers(blocks, blocks.model.input("input", input_width));
    return blocks.model.output("output", y);
  }
};

inline Value nerf(Blocks& b, Value x) {
  const Value trunk = b.chain(x, {256, 256, 256, 256, 256}, Activation::relu);
  return b.dense(b.chain(b.model.concat({x, trunk}), {256, 256, 256}, Activation::relu), 4);
}

inline Value resnet_ln(Blocks& b, Value x) {
  x = b.dense(x, 192);
  for (int block = 0; block < 4; ++block)
    x = b.add(x, b.dense(b.dense(b.norm(x), 384, Activation::gelu), 192));
  return b.dense(b.norm(x), 8);
}

inline Value planner_ln_mish(Blocks& b, Value x) {
  for (int layer = 0; layer < 3; ++layer) x = b.model.apply(Function::mish, {b.norm(b.dense(x, 512))});
  return b.dense(x, 101);
}

inline Value combustion(Blocks& b, Value x) {
  return b.dense(b.chain(x, {1600, 800, 400}, Activation::gelu), 9);
}

inline Value siren(Blocks& b, Value x) {
  const Value frequency = b.model.constant({3});
  for (int layer = 0; layer < 4; ++layer)
    x = b.model.apply(Function::sin, {b.multiply(b.dense(x, 256, Activation::identity, 0.5F), frequency)});
  return b.dense(x, 3);
}

inline Value swiglu(Blocks& b, Value x) {
  const Value normal = b.norm(x);
  const Value gate = b.dense(normal, 2816, Activation::silu);
  return b.add(x, b.dense(b.multiply(gate, b.dense(normal, 2816)), 1024));
}

inline Value gru_cell(Blocks& b, Value x, Value state) {
  Model& m = b.model;
  const std::size_t units = state.width();
  const Value from_input = b.dense(x, 3 * units);
  const Value from_state = b.dense(state, 3 * units);
  const auto part = [&](Value sums, std::size_t index) { return m.slice(sums, index * units, units); };
  const auto gate = [&](std::size_t index) {
    return m.apply(Function::sigmoid, {b.add(part(from_input, index), part(from_state, index))});
  };
  const Value update = gate(1);
  const Value candidate =
      m.apply(Function::tanh, {b.add(part(from_input, 2), b.multiply(gate(0), part(from_state, 2)))});
  const Value kept = b.multiply(update, state);
  return b.add(b.multiply(m.apply(Function::subtract, {m.constant({1}), update}), candidate), kept);
}

/// The input is an observation and the state; the output is an action and the new state.
inline Value gru_policy(Blocks& b, Value x) {
  const Value state = b.model.slice(x, 70, 256);
  const Value next = gru_cell(b, b.dense(b.model.slice(x, 0, 70), 128, Activation::elu), state);
  return b.model.concat({b.dense(b.dense(next, 128, Activation::elu), 12), next});
}

inline Value tracker(Blocks& b, Value x) {
  return b.dense(b.chain(x, {32, 32}, Activation::relu), 3, Activation::softmax);
}
inline Value field(Blocks& b, Value x) {
  return b.dense(b.chain(x, {128, 128, 128, 128}, Activation::relu), 4);
}
inline Value classifier(Blocks& b, Value x) {
  return b.dense(b.chain(x, {1024, 256}, Activation::relu), 10, Activation::softmax);
}
inline Value pinn(Blocks& b, Value x) {
  return b.dense(b.chain(x, {100, 100, 100, 100}, Activation::tanh), 3);
}
inline Value funnel(Blocks& b, Value x) { return b.chain(x, {3072, 1536, 768}, Activation::relu); }

inline Value two_squares(Blocks& b, Value x) { return b.chain(x, {512, 512}, Activation::tanh); }

inline Value wide_layers(Blocks& b, Value x) { return b.chain(x, {2048, 2048, 2048}, Activation::tanh); }

inline const std::vector<Architecture> architectures{
    {"nerf", 63, 65'536, nerf},
    {"resnet_ln", 100, 8192, resnet_ln},
    {"planner_ln_mish", 550, 512, planner_ln_mish},
    {"combustion", 11, 50'000, combustion},
    {"siren", 3, 262'144, siren},
    {"swiglu", 1024, 16, swiglu},
    {"gru_policy", 326, 4096, gru_policy},
    {"tracker", 14, 1'048'576, tracker},
    {"field", 32, 1'048'576, field},
    {"classifier", 784, 256, classifier},
    {"pinn", 4, 262'144, pinn, false, true, true},
    {"funnel", 1536, 3000, funnel, true, false},
    {"square", 512, 4096, two_squares, false, false, true},
    {"wide", 2048, 4096, wide_layers, true, false},
};

}  // namespace lamina::bench
