// Models that hold everything that has a gradient. Each has one input and one output.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <lamina/train.hpp>

#include "support/networks.hpp"
#include "support/recurrent_models.hpp"

namespace lamina::test {

using NamedModels = std::vector<std::pair<std::string, Model>>;

/// `between(model, hidden)` with a dense layer before it and one after.
template <class Between>
Model around(const Between& between) {
  Model model{3};
  const Value hidden = random_dense(model, model.last(), 6, Activation::identity, 11);
  return model.output("output", random_dense(model, between(model, hidden), 2, Activation::identity, 12));
}

/// `function` with every operand depending on `x`, and inside its domain.
inline Value applied_within_domain(Model& model, Function function, Value x) {
  const bool needs_positive = function == Function::sqrt || function == Function::log ||
                              function == Function::pow || function == Function::reciprocal;
  std::vector<Value> operands{needs_positive ? model.apply(Function::softplus, {x}) : x};
  if (function == Function::hard_swish)
    operands[0] = model.apply(Function::multiply, {x, model.constant({4})});
  if (function == Function::where) operands[0] = model.apply(Function::less, {x, model.constant({0})});
  operands.push_back(model.apply(Function::sigmoid, {model.select(x, {5, 0, 1, 2, 3, 4})}));
  operands.push_back(model.slice(x, 2, 1));
  while (operands.size() > detail::entry_of(function).arity) operands.pop_back();
  return model.apply(function, operands);
}

inline NamedModels function_models() {
  NamedModels models;
  for (const detail::FunctionEntry& entry : detail::function_table) {
    // Finite differences do not see through a rounding.
    using enum Function;
    const std::set stepped{sign, round, floor, ceil, round_to_half, round_to_float};
    const bool gives_reals = entry.on_reals.host != nullptr && entry.result == detail::ResultKind::same;
    if (!gives_reals || stepped.contains(entry.function)) continue;
    models.emplace_back(entry.name, around([&](Model& model, Value x) {
                          return applied_within_domain(model, entry.function, x);
                        }));
  }
  return models;
}

/// A fixed normaliser, a skip, a concatenation and a layer norm.
inline Model residual_model() {
  Model model{3};
  const Value x = model.apply(Function::multiply, {model.last(), model.constant({2, 0.5, -1})});
  const Value first = random_dense(model, x, 5, Activation::tanh, 1);
  const Value skipped =
      model.apply(Function::add, {first, random_dense(model, first, 5, Activation::relu, 2)});
  const Value normal = model.layer_norm(skipped, random_values(5, 3), random_values(5, 4));
  return model.output("output", random_dense(model, model.concat({normal, x}), 2, Activation::identity, 5));
}

/// Two heads on three tokens.
inline Model attention_model() {
  return around([](Model& model, Value x) {
    const Value keys = random_dense(model, x, 12, Activation::tanh, 1);
    return model.attention(random_dense(model, x, 12, Activation::identity, 2), keys, keys, {2, 2});
  });
}

/// An LSTM of two units over three steps.
inline Model recurrent_model() {
  return around([](Model& model, Value x) {
    const Value zeros = model.constant({0, 0});
    return model.scan(random_lstm_step(2, 2), {x, zeros, zeros}, {.steps = 3}).front();
  });
}

/// A layer, applied twice, and a norm on three tokens of two. As from a file, the bias, the scale and the
/// shift are constants that repeat for each token.
inline Model token_model() {
  detail::Graph graph;
  const auto with_row = [&](Function function, detail::ValueId x, double first, double second) {
    return graph.map(function, {x, graph.constant(std::vector{first, second, first, second, first, second})});
  };
  const Numbers weights = random_values(4, 3);
  const auto layer = [&](detail::ValueId x) {
    return graph.map(Function::tanh,
                     {with_row(Function::add, graph.product(x, {2, 2, 3}, weights), 0.25, -0.5)});
  };
  const detail::ValueId tokens = graph.dense(graph.input({"input", 3}), 6, random_values(18, 1));
  const detail::ValueId normal = graph.layer_norm(layer(layer(tokens)), 2, 0.5);
  const detail::ValueId shifted =
      with_row(Function::add, with_row(Function::multiply, normal, 2, 0.5), 1, -1);
  graph.output({"output"}, graph.dense(shifted, 2, random_values(12, 2)));
  return {std::move(graph), ElementType::float32};
}

/// Softmax, layer norm and a mean over runs of three columns, as models with tensors of rank 3 have them.
inline Model model_over_runs() {
  detail::Graph graph;
  const detail::ValueId hidden =
      graph.dense(graph.input({"input", 3}), 6, random_values(18, 1), random_values(6, 2));
  const detail::ValueId mixed = graph.layer_norm(graph.softmax(hidden, 3), 3, 0.01);
  const detail::ValueId product = graph.map(Function::multiply, {mixed, graph.softmax(hidden, 2, true)});
  graph.output({"output"}, graph.reduce(Reduction::mean, product, 3));
  return {std::move(graph), ElementType::float32};
}

inline NamedModels operation_models() {
  const auto activated = [](Activation activation) {
    return around([=](Model& model, Value x) { return model.apply(activation, x); });
  };
  const auto over_its = [](Reduction reduction) {
    return around([=](Model& model, Value x) {
      return model.apply(Function::multiply, {x, model.reduce(reduction, x)});
    });
  };
  const auto shared_twice = [](Model& model, Value x) {
    const Numbers weights = random_values(36, 8, 0.5);
    const Numbers bias = random_values(6, 9);
    return model.dense(model.dense(x, 6, weights, bias, Activation::tanh), 6, weights, bias,
                       Activation::tanh);
  };
  const auto separate_bias = [](Model& model, Value x) {
    return model.apply(Function::add,
                       {model.constant(random_values(4, 1)), model.dense(x, 4, random_values(24, 2), {})});
  };
  return {{"residual", residual_model()},
          {"row_reduce", model_over_runs()},
          {"attention", attention_model()},
          {"recurrence", recurrent_model()},
          {"tokens", token_model()},
          {"softmax", activated(Activation::softmax)},
          {"log softmax", activated(Activation::log_softmax)},
          {"sum", over_its(Reduction::sum)},
          {"mean", over_its(Reduction::mean)},
          {"minimum", over_its(Reduction::minimum)},
          {"maximum", over_its(Reduction::maximum)},
          {"RMS norm", around([](Model& model, Value x) { return model.rms_norm(x, random_values(6, 3)); })},
          {"repeats", around([](Model& model, Value x) {
             return model.select(x, {4, 1, 4, 4, 0});
           })},
          {"positions and groups", around([](Model& model, Value x) {
             return random_product(model, x, {3, 2, 2, 1, 2, 2}, Activation::tanh, 4);
           })},
          {"shared weights", around(shared_twice)},
          {"separate bias", around(separate_bias)}};
}

inline NamedModels differentiable_models() {
  NamedModels models = operation_models();
  for (auto& each : function_models()) models.push_back(std::move(each));
  return models;
}

/// The chain that most tests share, so that its kernels are built once.
inline Model little_chain(std::uint64_t seed = 1) { return random_model({2, 6, 2}, {.seed = seed}); }

}  // namespace lamina::test
