#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

#include <lamina/onnx.hpp>
#include <lamina/train.hpp>

#include "models.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace lamina;
using Catch::Matchers::ContainsSubstring;

namespace {

/// Central differences of `measure` by each element of `x`.
template <class Measure>
std::vector<double> differences_by_input(std::vector<double> x, const Measure& measure) {
  constexpr double nudge = 1e-6;
  std::vector<double> derivatives;
  for (double& value : x) {
    const double before = value;
    value = before + nudge;
    const double above = measure(x);
    value = before - nudge;
    derivatives.push_back((above - measure(x)) / (2 * nudge));
    value = before;
  }
  return derivatives;
}

std::vector<double> reference_product(const Model& gradient, const std::vector<double>& x,
                                      const std::vector<double>& vector) {
  std::vector<double> product(x.size());
  reference(gradient, {{"input", x}, {"d_output", vector}}, {{"d_input", product}});
  return product;
}

}  // namespace

TEST_CASE("the input gradient of every operation and function matches finite differences", "[host]") {
  const std::vector<double> x = test::random_values<double>(7 * 3, 5);
  const std::vector<double> vector = test::random_values<double>(7 * 2, 6);
  for (const auto& named : test::differentiable_models()) {
    INFO(named.first);
    const std::vector<double> expected = differences_by_input(x, [&](const std::vector<double>& at) {
      return std::inner_product(vector.begin(), vector.end(), reference(named.second, at).begin(), 0.0);
    });
    CHECK(test::relative_error(reference_product(input_gradient(named.second), x, vector), expected) < 1e-8);
  }
}

TEST_CASE("the second derivatives of every operation and function match finite differences", "[host]") {
  const std::vector<double> x = test::random_values<double>(7 * 3, 5);
  const std::vector<double> vector = test::random_values<double>(7 * 3, 6);
  for (const auto& named : test::differentiable_models()) {
    INFO(named.first);
    Model slope{3};
    slope.output("output",
                 slope.apply(input_gradient(named.second, {.of_sum = true}), {slope.last()}).back());
    const std::vector<double> expected = differences_by_input(x, [&](const std::vector<double>& at) {
      return std::inner_product(vector.begin(), vector.end(), reference(slope, at).begin(), 0.0);
    });
    CHECK(test::relative_error(reference_product(input_gradient(slope), x, vector), expected) < 1e-8);
  }
}

TEST_CASE("the gradient of a distance is its normal, and can be differentiated again", "[host]") {
  Model sphere{3};
  const Value squares = sphere.apply(Function::multiply, {sphere.last(), sphere.last()});
  sphere.output("output", sphere.apply(Function::sqrt, {sphere.reduce(Reduction::sum, squares)}));
  const Model with_normal = input_gradient(sphere, {.of_sum = true});
  const std::vector<double> point{3, 0, 4};
  std::vector<double> distance(1);
  std::vector<double> normal(3);
  reference(with_normal, {{"input", point}}, {{"output", distance}, {"d_input", normal}});
  CHECK(distance[0] == 5);
  CHECK(test::relative_error(normal, std::vector{0.6, 0.0, 0.8}) < 1e-15);

  const test::TempDir folder;
  save_onnx(with_normal, folder.path() / "normal.onnx");
  const Model normal_alone = load_onnx(folder.path() / "normal.onnx", {.outputs = {"d_input"}});
  CHECK(test::relative_error(reference(normal_alone, point), normal) < 1e-15);

  std::vector<double> curvature(3);
  reference(input_gradient(normal_alone, {.prefix = "second_"}),
            {{"input", point}, {"second_d_input", std::vector{0, 1, 0}}}, {{"second_input", curvature}});
  CHECK(test::relative_error(curvature, std::vector{0.0, 0.2, 0.0}) < 1e-15);
}

TEST_CASE("a gradient is finite wherever the function is smooth", "[host]") {
  using enum Function;
  const auto gradient_at = [](const std::vector<double>& x, const auto& function, int order = 1) {
    Model model{x.size()};
    model.output("output", function(model, model.last()));
    std::string prefix = "d_";
    for (int i = 0; i < order; ++i, prefix += '_') {
      const test::TempDir folder;
      save_onnx(input_gradient(model, {.of_sum = true, .prefix = prefix}), folder / "model.onnx");
      model = load_onnx(folder / "model.onnx", {.outputs = {prefix + "input"}});
    }
    return reference(model, x);
  };
  const auto powers = [](Model& m, Value x) { return m.apply(pow, {x, m.constant({0, 1, 2})}); };
  CHECK(gradient_at({0, 0, 0}, powers) == std::vector{0.0, 1.0, 0.0});
  CHECK(gradient_at({0, 0, 0}, powers, 2) == std::vector{0.0, 0.0, 2.0});
  CHECK(gradient_at({2}, [](Model& m, Value x) {
          return m.apply(pow, {m.constant({0}), x});
        }) == std::vector{0.0});

  // What a choice drops counts for nothing, whatever its own derivative.
  const auto entropy = [](Model& m, Value x) {
    const Value zero = m.constant({0});
    return m.apply(where, {m.apply(less, {zero, x}), m.apply(multiply, {x, m.apply(log, {x})}), zero});
  };
  CHECK(gradient_at({-1, 0, 1}, entropy) == std::vector{0.0, 0.0, 1.0});
  CHECK(gradient_at({0, 4}, [](Model& m, Value x) {
          return m.apply(maximum, {m.apply(log, {x}), m.constant({-9})});
        }) == std::vector{0.0, 0.25});
  CHECK(gradient_at({-1, 4}, [](Model& m, Value x) { return m.apply(sqrt, {m.apply(relu, {x})}); }) ==
        std::vector{0.0, 0.25});
}

TEST_CASE("each real input gets a gradient, and integer ports none", "[host]") {
  Model model;
  const Value a = model.input("a", 2);
  model.input("unused", 1);
  const Value row = model.lookup(model.input("index", 1, ElementType::int32), {1, 2, 3, 4}, 2);
  model.output("y", model.apply(Function::multiply, {a, row}))
      .output("best", model.reduce(Reduction::argmax, a));
  std::vector<double> by_a(2);
  std::vector<double> by_unused{7};
  reference(input_gradient(model),
            {{"a", std::vector{1.0, 1.0}},
             {"unused", by_unused},
             {"index", std::vector{1}},
             {"d_y", std::vector{10.0, 100.0}}},
            {{"d_a", by_a}, {"d_unused", by_unused}});
  CHECK(by_a == std::vector{30.0, 400.0});
  CHECK(by_unused == std::vector{0.0});
}

TEST_CASE("what has no gradient is refused by name", "[host]") {
  for (const Function function : {Function::sign, Function::round, Function::floor, Function::ceil}) {
    const Model model = test::around([&](Model& m, Value x) { return m.apply(function, {x}); });
    CHECK_THROWS_WITH(input_gradient(model), ContainsSubstring(std::string{detail::entry_of(function).name}));
  }
}
