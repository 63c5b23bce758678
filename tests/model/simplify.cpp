#include <lamina/model/simplify.hpp>

#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "support/catch.hpp"
#include "support/sample_models.hpp"

namespace lamina::test {
namespace {

using detail::Graph;
using detail::ValueId;

/// A graph with one input, "x", and a short way to write formulas.
struct Sketch {
  Graph graph;
  ValueId x;

  explicit Sketch(std::size_t width = 4) : x(graph.input({"x", width})) {}

  ValueId operator()(Function function, const std::vector<ValueId>& operands) {
    return graph.map(function, operands);
  }
  ValueId with(Function function, ValueId value, const Numbers& row) {
    return graph.map(function, {value, graph.constant(row)});
  }

  ValueId dense(ValueId value, std::size_t outputs = 4) {
    return graph.dense(value, outputs,
                       sample_weights(outputs * graph[value].width, graph.size(), ElementType::float32));
  }

  /// The operations that are left, without inputs and constants. Also checks that the answers stay.
  [[nodiscard]] std::string simplified(ValueId result, ElementType precision = ElementType::float32) const {
    Graph whole = graph;
    whole.output({"y"}, result);
    const Model before{whole, precision};
    const Model after{detail::simplify(whole, precision), precision};
    std::vector<double> rows = sample_inputs(before, 6).at("x");
    rows[0] = INFINITY;
    rows[rows.size() / 2] = NAN;
    const double tolerance = precision == ElementType::float64   ? 1e-13
                             : precision == ElementType::float32 ? 2e-6
                                                                 : 1e-3;
    CHECK(relative_difference(reference(after, rows), reference(before, rows)) < tolerance);

    constexpr std::array names{"",       "",     "dense",  "",     "select", "concat",  "lookup",
                               "gather", "rank", "matmul", "scan", "reduce", "softmax", "norm"};
    std::vector<std::string> steps;
    for (const detail::Node& node : after.graph().nodes()) {
      const bool maps = node.operation == detail::Operation::map;
      steps.emplace_back(maps ? detail::entry_of(node.function).name
                              : names.at(static_cast<std::size_t>(node.operation)));
    }
    std::erase(steps, "");
    return detail::join(steps, " ");
  }
};

}  // namespace

TEST_CASE("simplify keeps the ports and shares the weights", "[host]") {
  Sketch s;
  s.graph.input({"unused", 3, ElementType::boolean});
  const ValueId layer = s.dense(s.x);
  s.dense(layer);
  s.graph.output({"second"}, s(Function::tanh, {layer}));
  s.graph.output({"first"}, layer);
  const Graph result = detail::simplify(s.graph, ElementType::float32);
  CHECK(detail::quoted_names(result.inputs()) == R"("x", "unused")");
  CHECK(detail::quoted_names(result.outputs()) == R"("second", "first")");
  REQUIRE(result.size() == 4);
  CHECK(result[2].numbers.elements().data == s.graph[layer].numbers.elements().data);
}

TEST_CASE("simplify folds constants, merges equal nodes and drops neutral ones", "[host]") {
  using enum Function;
  Sketch s;
  CHECK(s.simplified(s(add, {s.x, s(exp, {s.dense(s.graph.constant({1, 2}))})})) == "add");
  CHECK(s.simplified(s(add, {s(sin, {s.x}), s(sin, {s.x})})) == "sin add");
  CHECK(s.simplified(s.with(add, s.with(multiply, s(identity, {s.x}), {1, 1, 1, 1}), {0})).empty());
  CHECK(s.simplified(s.with(multiply, s.x, {0})) == "multiply");
  CHECK(s.simplified(s.with(maximum, s.x, {0})) == "relu");
  CHECK(s.simplified(s.with(pow, s.x, {2})) == "multiply");
  CHECK(s.simplified(s.with(pow, s.x, {-0.5})) == "sqrt reciprocal");
  CHECK(s.simplified(s.with(pow, s.x, {1.5})) == "pow");
  CHECK(s.simplified(s.with(add, s.graph.slice(s.x, 1, 1), {0, 0, 0})) == "select add");
}

TEST_CASE("simplify leaves an index out of range for the run to report", "[host]") {
  Model model{1};
  model.output("output", model.lookup(model.constant(std::vector{5}), {1, 2}, 1));
  CHECK_THROWS_AS(
      reference(Model{detail::simplify(model.graph(), ElementType::float32), ElementType::float32}, {0}),
      ArgumentError);
}

TEST_CASE("simplify collapses selections", "[host]") {
  Sketch s;
  Graph& g = s.graph;
  CHECK(s.simplified(g.select(g.select(s.x, {3, 2, 1, 0}), {3, 2, 1, 0})).empty());
  CHECK(s.simplified(g.concat({g.slice(s.x, 2, 2), g.slice(s.x, 0, 1)})) == "select");
  const ValueId joined = g.concat({s.x, s(Function::tanh, {s.x})});
  CHECK(s.simplified(g.slice(joined, 4, 4)) == "tanh");
  CHECK(s.simplified(g.slice(joined, 3, 2)) == "tanh concat select");
  const ValueId layer = s.with(Function::add, s.dense(s.x), {1, 2, 3, 4});
  CHECK(s.simplified(g.select(layer, {3, 1})) == "dense");
  CHECK(s.simplified(g.concat({g.select(layer, {3, 1}), layer})) == "dense select concat");
}

TEST_CASE("simplify recognises activations however they are spelled", "[host]") {
  using enum Function;
  Sketch s;
  const ValueId x = s(tanh, {s.x});
  const auto root2 = static_cast<float>(std::numbers::sqrt2);
  const ValueId gate = s.with(add, s(erf, {s.with(divide, x, {root2})}), {1});
  const ValueId pytorch_gelu = s.with(multiply, s(multiply, {x, gate}), {0.5});
  CHECK(s.simplified(pytorch_gelu) == "tanh gelu");
  CHECK(s.simplified(s(multiply, {gate, s.with(multiply, x, {0.5})})) == "tanh gelu");
  CHECK(s.simplified(pytorch_gelu, ElementType::float64) == "tanh divide erf add multiply multiply");

  const ValueId cubic = s(add, {x, s.with(multiply, s.with(pow, x, {3}), {0.044715F})});
  const ValueId approximate = s.with(add, s(tanh, {s.with(multiply, cubic, {0.7978846F})}), {1});
  CHECK(s.simplified(s(multiply, {s.with(multiply, x, {0.5}), approximate})) == "tanh gelu_tanh");
  CHECK(s.simplified(s(multiply, {s(sigmoid, {x}), x})) == "tanh silu");
  CHECK(s.simplified(s(divide, {x, s.with(add, s(exp, {s(negate, {x})}), {1})})) == "tanh silu");

  const auto guarded = [&](double threshold) {
    return s(where, {s(less, {s.graph.constant({threshold}), x}), x, s(softplus, {x})});
  };
  CHECK(s.simplified(guarded(20)) == "tanh softplus");
  CHECK(s.simplified(s(multiply, {x, s(tanh, {guarded(20)})})) == "tanh mish");
  CHECK(s.simplified(guarded(5)) == "tanh less softplus where");
}

TEST_CASE("simplify leaves what only resembles an activation", "[host]") {
  using enum Function;
  Sketch s;
  CHECK(s.simplified(s(multiply, {s.x, s(sigmoid, {s.with(multiply, s.x, {1.702})})})) ==
        "multiply sigmoid multiply");
  CHECK(s.simplified(s(multiply, {s.x, s.with(add, s(sigmoid, {s.x}), {1e-12})})) == "sigmoid add multiply");
  CHECK(s.simplified(s(multiply, {s(sigmoid, {s.x}), s.with(minimum, s.x, {1e12})})).ends_with("multiply"));
}

TEST_CASE("simplify recognises layer norm and RMS norm", "[host]") {
  using enum Function;
  Sketch s;
  const std::size_t span = GENERATE(2U, 4U);
  const auto spread = [&](ValueId value) { return span == 4 ? value : s.graph.select(value, {0, 0, 1, 1}); };
  const auto mean = [&](ValueId value) { return s.graph.reduce(Reduction::mean, value, span); };
  const auto root = [&](ValueId value) {
    return s(sqrt, {s.with(add, mean(s.with(pow, value, {2})), {0.01})});
  };
  const ValueId deviation = s(subtract, {s.x, spread(mean(s.x))});
  CHECK(s.simplified(s(divide, {deviation, spread(root(deviation))})) == "norm");
  CHECK(s.simplified(s(multiply, {spread(s(reciprocal, {root(s.x)})), s.x})) == "norm");
  CHECK(!detail::contains(s.simplified(s(divide, {s.x, spread(root(deviation))})), "norm"));
}

TEST_CASE("simplify folds normalisers into a dense layer", "[host]") {
  using enum Function;
  Sketch s;
  const auto normalized = [&](ValueId x) {
    return s.with(divide, s.with(subtract, x, {1, -1, 0.5, 0}), {2, 4, -1, 3});
  };
  const ElementType precision = GENERATE(ElementType::float16, ElementType::float32, ElementType::float64);
  CHECK(s.simplified(s.dense(normalized(s.x)), precision) == "dense");
  CHECK(s.simplified(s(relu, {normalized(s.dense(s.x))}), precision) == "dense relu");
  CHECK(s.simplified(s(subtract, {s.graph.constant({1, 2, 0, -1}), s.dense(s.x)}), precision) == "dense");
  const auto heads = [&](ValueId x) {
    return s.graph.product(x, {1, 1, 2, 1, 2, 2}, sample_weights(2, s.graph.size(), ElementType::float32));
  };
  const auto scaled = [&](ValueId x, const Numbers& row) {
    return s.with(add, s.with(multiply, x, row), row);
  };
  CHECK(s.simplified(scaled(heads(scaled(s.x, {0.5, 0.5, 2, 2})), {2, 2, -1, -1}), precision) == "dense");
  CHECK(s.simplified(heads(scaled(s.x, {0.5, 2, 0.5, 2})), precision) == "multiply add dense");
  const ValueId skipped = s.dense(s.x);
  CHECK(s.simplified(s(add, {normalized(skipped), skipped}), precision) == "dense subtract divide add");
}

TEST_CASE("simplify folds nothing that would cost accuracy", "[host]") {
  using enum Function;
  Sketch s;
  CHECK(s.simplified(s.dense(s.with(divide, s.with(subtract, s.x, {1000}), {0.01}))) ==
        "subtract divide dense");
  CHECK(s.simplified(s.dense(s.with(subtract, s.x, {1}))) == "subtract dense");
  CHECK(s.simplified(s.with(multiply, s.dense(s.x), {1, 0, 1, 1})) == "dense multiply");
  CHECK(s.simplified(s.with(add, s.dense(s.x), {0, -HUGE_VAL, 0, 0})) == "dense add");
  for (const double factor : {1e6, 1e-6}) {
    const ValueId scaled = s.with(multiply, s.dense(s.x), {factor});
    CHECK(s.simplified(scaled) == "dense");
    CHECK(s.simplified(scaled, ElementType::float16) == "dense multiply");
  }
}

TEST_CASE("simplify folds nothing that a step depends on", "[host]") {
  using enum Function;
  Sketch s;
  const ValueId quotient = s.with(divide, s.dense(s.with(divide, s.x, {3})), {7});
  const ValueId threshold = s.graph.constant({0.3});
  CHECK(s.simplified(quotient) == "dense");
  for (const Function step : {floor, ceil, round, sign})
    CHECK(s.simplified(s(step, {s(tanh, {quotient})})).starts_with("divide dense divide tanh"));
  for (const ValueId integers :
       {s(to_integer, {quotient}), s(less, {quotient, threshold}), s(equal, {threshold, quotient}),
        s.graph.reduce(Reduction::argmax, quotient, 4)})
    CHECK(s.simplified(s(to_real, {integers})).starts_with("divide dense divide"));
  CHECK(s.simplified(s.with(divide, s.dense(s(floor, {s.x})), {7})) == "floor dense");
}

TEST_CASE("simplify keeps the answers of random graphs", "[host]") {
  using enum Function;
  std::mt19937 random{1};
  for (int round = 0; round < 300; ++round) {
    CAPTURE(round);
    Sketch s;
    std::vector<ValueId> values{s.x};
    const auto recent = [&] {
      return values[values.size() - 1 - random() % detail::smaller(values.size(), 2)];
    };
    const auto column = [&] { return static_cast<std::uint32_t>(random() % 8); };
    for (int step = 0; step < 10; ++step) {
      const ValueId x = recent();
      const Function function = std::array{add, subtract, multiply, divide}[random() % 4];
      const std::array choices{
          s.dense(x),
          s.dense(x),
          s(tanh, {x}),
          s(function == divide ? add : function, {x, recent()}),
          s.with(function, x, {0.5, -2, 1, 3}),
          s(function, {s.graph.constant({2}), s.with(maximum, x, {1})}),
          s.graph.select(s.graph.concat({x, recent()}), {column(), column(), column(), column()})};
      values.push_back(choices[random() % choices.size()]);
    }
    std::ignore = s.simplified(values.back(), ElementType::float64);  // which checks the answers
  }
}

TEST_CASE("simplify keeps the answers of every operation and function", "[host]") {
  for (const Model& model : sample_models()) {
    const Table inputs = sample_inputs(model, 3);
    const Table got = reference_answers(
        Model{detail::simplify(model.graph(), model.precision()), model.precision()}, inputs);
    for (const auto& [name, expected] : reference_answers(model, inputs))
      CHECK(relative_difference(got.at(name), expected) < 1e-14);
  }
}

TEST_CASE("simplify takes a very deep graph without recursion", "[host]") {
  Sketch s{1};
  ValueId value = s.dense(s.x, 1);
  for (int i = 0; i < 20'000; ++i) value = s.with(Function::add, value, {1});
  CHECK(s.simplified(value) == "dense");
}

}  // namespace lamina::test
