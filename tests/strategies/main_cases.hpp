// The networks whose default plans are looked at.
#pragma once

#include <cstddef>
#include <vector>

#include "support/networks.hpp"

namespace lamina::test {

inline Model residual_blocks(std::size_t width) {
  Model model{100};
  Value x = random_dense(model, model.last(), width, Activation::identity, 1);
  for (const unsigned block : {10U, 20U, 30U}) {
    const Value hidden = random_dense(model, model.layer_norm(x), 2 * width, Activation::gelu, block);
    x = model.apply(Function::add, {x, random_dense(model, hidden, width, Activation::identity, block + 1)});
  }
  return model.output("output", random_dense(model, x, 8, Activation::softmax, 2));
}

inline Model classifier(const std::vector<std::size_t>& widths) {
  Model model = random_chain(widths, Activation::relu);
  return model.output("output", random_dense(model, model.last(), 3, Activation::softmax, 2));
}

struct MainCase {
  const char* name;
  Model model;
  ElementType type;
  std::size_t rows;
};

/// One of each kind of work.
inline std::vector<MainCase> main_cases() {
  using enum ElementType;
  const Model policy = random_chain({48, 512, 256, 128, 12}, Activation::elu);
  const Model wide = random_chain({2048, 2048}, Activation::tanh);
  const Model narrow = classifier({32, 64, 64});
  return {{"policy", policy, float32, 1},
          {"policy", policy, float32, 64},
          {"wide", wide, float32, 4096},
          {"wide", wide, float16, 4096},
          {"narrow", narrow, float32, 262144},
          {"narrow", narrow, float16, 262144},
          {"residual", residual_blocks(192), float16, 8192}};
}

}  // namespace lamina::test
