// Small models that between them use every operation, function and port type.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <lamina/reference.hpp>

namespace lamina::test {

/// Reproducible numbers between -1 and 1 that half holds exactly.
inline std::vector<double> sample_numbers(std::size_t count, std::size_t seed = 0) {
  std::vector<double> numbers(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto phase = static_cast<double>((i + 1) * (i + 7 * seed + 3));
    numbers[i] = (std::floor(256 * std::sin(phase)) + 0.5) / 256;
  }
  return numbers;
}

inline Numbers sample_weights(std::size_t count, std::size_t seed, ElementType precision) {
  return {elements_of(sample_numbers(count, seed)), precision};
}

/// One output for each function on operands of `type`, with its parameters as data and as constants.
inline Model model_of_functions(ElementType type, ElementType precision) {
  detail::Graph graph;
  const bool real = is_real(type);
  const detail::ValueId x = graph.input({"x", 6, type});
  const detail::ValueId y = graph.input({"y", 6, type});
  const detail::ValueId mask = graph.input({"mask", 6, ElementType::boolean});
  const detail::ValueId scalar = real ? graph.constant({0.75}) : graph.constant(std::vector{3});
  for (const detail::FunctionEntry& entry : detail::function_table) {
    if (real ? entry.on_reals.host == nullptr : entry.on_integers.host == nullptr) continue;
    for (const detail::ValueId parameter : {y, scalar}) {
      std::vector<detail::ValueId> operands(entry.arity, parameter);
      operands.front() = entry.function == Function::where ? mask : x;
      if (entry.function == Function::where) operands.back() = x;
      const detail::ValueId result = graph.map(entry.function, operands);
      const ElementType result_type =
          graph[result].kind == detail::Kind::real ? precision : ElementType::int64;
      graph.output({detail::cat(entry.name, parameter == y ? "" : "_by_scalar"), 0, result_type}, result);
      if (entry.arity == 1) break;
    }
  }
  return {graph, precision};
}

/// One output for each operation that is not a function.
inline Model model_of_operations(ElementType precision) {
  detail::Graph graph;
  const auto output = [&](const std::string& name, detail::ValueId value) {
    graph.output({name, 0, graph[value].kind == detail::Kind::real ? precision : ElementType::int64}, value);
  };
  const detail::ValueId x = graph.input({"x", 6, precision});
  const detail::ValueId index = graph.input({"index", 2, ElementType::int32});
  const detail::ValueId constant = graph.constant(sample_weights(6, 1, precision));
  const Numbers weights = sample_weights(18, 2, precision);
  output("dense", graph.dense(x, 3, weights, sample_weights(3, 3, precision)));
  output("constant", graph.dense(constant, 3, weights));
  output("tokens", graph.product(x, {2, 9, 3}, weights, sample_weights(9, 5, precision)));
  output("members", graph.product(x, {.depth = 6, .columns = 1, .groups = 3}, weights));
  output("windows", graph.product(x, {3, 3, 2, 1, 2, 2}, weights, sample_weights(6, 6, precision)));
  output("select", graph.select(x, {5, 0, 0, 2}));
  output("concat", graph.concat({x, constant, x}));
  output("lookup", graph.lookup(index, sample_weights(12, 4, precision), 3));
  output("integer_lookup", graph.lookup(index, std::vector<std::int64_t>{3, -7, 1LL << 40U, 0}, 1));
  output("matmul", graph.matmul(x, graph.map(Function::tanh, {x}), {2, 3, 2}));
  output("matmul_of_constant", graph.matmul(constant, x, {1, 2, 2, 2, {1, 2, 0, 1}, {0, 1, 1, 3}}));
  for (const std::size_t span : {3U, 6U}) {
    const detail::ValueId places = graph.rank(x, span);
    output(detail::cat("rank_", span), places);
    output(detail::cat("gather_", span), graph.gather(x, graph.slice(places, 1, 2), 6));
    output(detail::cat("gather_of_constant_", span), graph.gather(constant, places, span));
    for (const int reduction : {0, 1, 2, 3, 4}) {
      output(detail::cat("reduce_", reduction, '_', span),
             graph.reduce(static_cast<Reduction>(reduction), x, span));
    }
    for (const bool flag : {false, true}) {
      output(detail::cat("softmax_", flag, '_', span), graph.softmax(x, span, flag));
      output(detail::cat("norm_", flag, '_', span), graph.layer_norm(x, span, 0x1p-7, flag));
    }
  }
  graph.output({"label", 0, ElementType::int64, {"cat", "dog", "sea lion"}},
               graph.reduce(Reduction::argmax, graph.slice(x, 0, 3), 3));
  return {graph, precision};
}

/// Passes a value of each type straight through. The names are those that save_onnx would pick for itself.
inline Model model_of_port_types() {
  detail::Graph graph;
  for (int i = 0; i <= static_cast<int>(ElementType::float64); ++i) {
    const auto type = static_cast<ElementType>(i);
    graph.output({detail::cat("t_", i), 0, type}, graph.input({detail::cat('t', i), 2, type}));
  }
  return {graph, ElementType::float32};
}

inline std::vector<Model> sample_models() {
  std::vector<Model> models{model_of_port_types(),
                            model_of_functions(ElementType::int32, ElementType::float32)};
  for (const ElementType precision : {ElementType::float16, ElementType::float32, ElementType::float64}) {
    models.push_back(model_of_functions(precision, precision));
    models.push_back(model_of_operations(precision));
    models.push_back(
        Model{5}
            .dense(4, sample_weights(20, 5, precision), sample_weights(4, 6, precision), Activation::gelu)
            .dense(3, sample_weights(12, 7, precision), {}, Activation::softmax));
  }
  return models;
}

/// The rows of several ports, by name.
using Table = std::map<std::string, std::vector<double>>;

/// Reals from -4 to 4, or integers that are valid for every type and as indices into four entries.
inline Table sample_inputs(const Model& model, std::size_t rows) {
  Table inputs;
  for (const Port& port : model.inputs()) {
    std::vector<double> numbers =
        sample_numbers(rows * port.width, port.name.size() + static_cast<std::size_t>(port.name.back()));
    const double reach = port.type == ElementType::boolean ? 1.9 : 3.9;
    for (double& x : numbers) x = is_real(port.type) ? 4 * x : std::floor(reach * std::abs(x));
    inputs[port.name] = std::move(numbers);
  }
  return inputs;
}

/// Calls `run(inputs, outputs)` with the views that `model` needs, and returns the outputs.
template <class Run>
Table answers(const Model& model, const Table& inputs, const Run& run) {
  std::vector<Input> named_inputs;
  for (const Port& port : model.inputs()) named_inputs.emplace_back(port.name, inputs.at(port.name));
  const std::size_t rows = named_inputs.front().elements.size / model.inputs().front().width;
  Table outputs;
  std::vector<Output> named_outputs;
  for (const Port& port : model.outputs()) {
    named_outputs.emplace_back(port.name, outputs[port.name] = std::vector<double>(rows * port.width));
  }
  run(named_inputs, named_outputs);
  return outputs;
}

inline Table reference_answers(const Model& model, const Table& inputs) {
  return answers(model, inputs, [&](const auto& from, const auto& to) { reference(model, from, to); });
}

/// The largest difference over the largest expected number. Infinite unless NaN and infinities match.
inline double relative_difference(const std::vector<double>& got, const std::vector<double>& expected) {
  if (got.size() != expected.size()) return INFINITY;
  double difference = 0;
  double scale = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(expected[i]) && std::isfinite(got[i])) {
      difference = std::fmax(difference, std::abs(got[i] - expected[i]));
      scale = std::fmax(scale, std::abs(expected[i]));
    } else if (got[i] != expected[i] && !(std::isnan(got[i]) && std::isnan(expected[i]))) {
      return INFINITY;
    }
  }
  return difference == 0 ? 0 : difference / scale;
}

}  // namespace lamina::test
