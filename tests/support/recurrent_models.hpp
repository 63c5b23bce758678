// Recurrent cells with random weights, as the steps that Model::scan takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/networks.hpp"

namespace lamina::test {

/// The inputs are x, h and c.
inline Model random_lstm_step(std::size_t features, std::size_t units, unsigned seed = 1) {
  using enum Function;
  Model m;
  const Value from_x = random_dense(m, m.input("x", features), 4 * units, Activation::identity, seed);
  const Value sums =
      m.apply(add, {from_x, random_dense(m, m.input("h", units), 4 * units, Activation::identity, seed + 1)});
  const auto gate = [&](Function function, std::size_t i) {
    return m.apply(function, {m.slice(sums, i * units, units)});
  };
  const Value kept = m.apply(multiply, {gate(sigmoid, 0), m.input("c", units)});
  const Value memory = m.apply(add, {kept, m.apply(multiply, {gate(sigmoid, 1), gate(tanh, 2)})});
  m.output("next h", m.apply(multiply, {gate(sigmoid, 3), m.apply(tanh, {memory})}));
  return m.output("next c", memory);
}

/// The inputs are x and h. It multiplies twice, and keeps its state where the first feature is below zero.
inline Model random_gated_step(std::size_t features, std::size_t units, unsigned seed = 1) {
  using enum Function;
  Model m;
  const Value x = m.input("x", features);
  const Value h = m.input("h", units);
  const Value reset = random_dense(m, h, units, Activation::sigmoid, seed);
  const Value recalled =
      random_dense(m, m.apply(multiply, {reset, h}), units, Activation::identity, seed + 1);
  const Value next =
      m.apply(tanh, {m.apply(add, {recalled, random_dense(m, x, units, Activation::tanh, seed + 2)})});
  return m.output("next", m.apply(where, {m.apply(less, {m.slice(x, 0, 1), m.constant({0})}), h, next}));
}

/// The first state at every step, and the others at the end. The first starts from the input, the others from
/// constants.
inline Model scan_of(const Model& step, const ScanOptions& options) {
  const std::size_t units = step.outputs().front().width;
  Model model{options.steps * step.inputs().front().width};
  std::vector<Value> operands(step.inputs().size(), model.constant(random_values(units, 9)));
  operands[0] = model.last();
  operands[1] = model.select(model.last(), std::vector<std::uint32_t>(units));
  std::vector<Value> states = model.scan(step, operands, options);
  for (std::size_t i = 1; i < states.size(); ++i)
    states[i] = model.slice(states[i], options.reversed ? 0 : (options.steps - 1) * units, units);
  return model.output("output", model.concat(states));
}

}  // namespace lamina::test
