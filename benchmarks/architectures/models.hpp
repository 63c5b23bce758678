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
  Model model;

  Value dense(Value x, std::size_t outputs, Activation activation = Activation::identity, float gain = 1) {
    const float limit = gain * std::sqrt(3 / static_cast<float>(x.width()));
    std::vector<float> weights = noise(x.width() * outputs, ++seed_, limit);
    return model.dense(x, outputs, std::move(weights), noise(outputs, ++seed_, 0.3F), activation);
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
  std::uint32_t seed_ = 0;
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

/// The input is an observation and the state; the output is an action and the new state.
inline Value gru_policy(Blocks& b, Value x) {
  Model& m = b.model;
  const Value state = m.slice(x, 70, 256);
  const Value from_input = b.dense(b.dense(m.slice(x, 0, 70), 128, Activation::elu), 768);
  const Value from_state = b.dense(state, 768);
  const auto gate = [&](std::size_t first) {
    return m.apply(Function::sigmoid,
                   {b.add(m.slice(from_input, first, 256), m.slice(from_state, first, 256))});
  };
  const Value update = gate(256);
  const Value candidate =
      m.apply(Function::tanh,
              {b.add(m.slice(from_input, 512, 256), b.multiply(gate(0), m.slice(from_state, 512, 256)))});
  const Value kept = b.multiply(update, state);
  const Value next =
      b.add(b.multiply(m.apply(Function::subtract, {m.constant({1}), update}), candidate), kept);
  return m.concat({b.dense(b.dense(next, 128, Activation::elu), 12), next});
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
};

}  // namespace lamina::bench
