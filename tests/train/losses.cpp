// Each loss, weighted sums of them, and losses on a model's own gradient.
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include <lamina/train/graph/parameters.hpp>

#include "differences.hpp"
#include "models.hpp"
#include "support/errors.hpp"
#include "support/round_trip.hpp"

namespace lamina::test {
namespace {

/// As released versions wrote it: with copies of the weights.
Model untied(const Model& model) {
  std::vector<Numbers> parameters = model.graph().parameters();
  for (Numbers& numbers : parameters) numbers = Numbers{numbers.elements()};
  detail::Graph graph = model.graph();
  graph.set_parameters(std::move(parameters));
  return {std::move(graph), model.precision()};
}

/// Whether the output "d_input" is the gradient of the sum of "output".
void check_is_gradient(const Model& model, double most_error = 1e-8) {
  std::vector<double> x = random_values<double>(model.input_width(), 9);
  std::vector<double> y(model.outputs().front().width);
  std::vector<double> got(x.size());
  reference(model, {{"input", x}}, {{"d_input", got}});
  std::vector<double> expected(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (const double nudge : {1e-6, -1e-6}) {
      std::vector<double> moved = x;
      moved[i] += nudge;
      reference(model, {{"input", moved}}, {{"output", y}});
      for (const double value : y) expected[i] += value / (2 * nudge);
    }
  }
  CHECK(relative_error(got, expected) < most_error);
}

TEST_CASE("a weighted sum of every loss matches finite differences", "[oclgrind]") {
  if (!device_has<double>()) LAMINA_SKIP("the device has no double precision");
  Model model = little_chain();
  const Value z = model.last();
  model.output("chance", model.apply(Activation::sigmoid, z)).output("first", model.slice(z, 0, 1));
  const TrainerOptions options{.losses = {{"output", Loss::huber, 2, 0.4},
                                          {"output", Loss::cross_entropy, 0.5},
                                          {"chance", Loss::binary_cross_entropy},
                                          {"first", Loss::mean_absolute_error, 3}}};
  const std::vector<double> x{0.3, -0.8, 0.9, 0.4, -0.5, 0.1};
  const std::vector<double> y{2, 0.1, 1, 0, 0.3, 1, -1, 0.2, 0, 1, 1, -1, 0, -3, 1, 0.5, 0, 0.7};
  const auto terms_of = [&](const Model& at) {
    std::vector<double> outputs(6);
    reference(at, {{"input", x}}, {{"output", outputs}});
    std::vector<double> terms(4);
    for (std::size_t row = 0; row < 3; ++row) {
      const double* got = &outputs[2 * row];
      const double* target = &y[6 * row];
      for (std::size_t i = 0; i < 2; ++i) {
        const double miss = std::abs(got[i] - target[i]);
        const double chance = 1 / (1 + std::exp(-got[i]));
        terms[0] += (miss < 0.4 ? miss * miss / 2 : 0.4 * (miss - 0.2)) / 6;
        terms[2] -= (target[3 + i] * std::log(chance) + (1 - target[3 + i]) * std::log(1 - chance)) / 6;
      }
      terms[1] += (std::log(std::exp(got[0]) + std::exp(got[1])) - got[target[2] == 0 ? 0 : 1]) / 3;
      terms[3] += std::abs(got[0] - target[5]) / 3;
    }
    return terms;
  };
  CHECK(check_against_differences(model, options, x, y, [&](const Model& at) {
          const std::vector<double> terms = terms_of(at);
          return 2 * terms[0] + 0.5 * terms[1] + terms[2] + 3 * terms[3];
        }) == model.parameter_count());

  Trainer<double> trainer{shared_context(), model, options};
  CHECK(trainer.output_width() == 7);
  trainer.set_data(x, y);
  CHECK(relative_error(trainer.fit(1).front().terms, terms_of(model)) < 1e-12);
  CHECK_ERROR(trainer.set_data({0, 0}, {0, 0, 2, 0, 0, 0}), ArgumentError, "has the label 2");
  CHECK_ERROR(trainer.set_data({0, 0}, {0, 0, 1, 0, 2, 0}), ArgumentError, "targets from 0 to 1");
  CHECK_ERROR(trainer.set_data({0, 0}, {0, 0, 1}), ArgumentError, "rows of 6 with class numbers");
}

TEST_CASE("losses that cannot work are refused") {
  const auto make = [](const TrainerOptions& options, Activation last = Activation::identity) {
    return Trainer<float>{shared_context(), random_model({2, 2}, {.output = last}), options};
  };
  CHECK_ERROR(make({.losses = {{.weight = -1}}}), ArgumentError, "weight is -1");
  CHECK_ERROR(make({.losses = {{.huber_delta = 0}}}), ArgumentError, "delta is 0");
  CHECK_ERROR(make({.losses = {{"other"}}}), ArgumentError, "no output \"other\"");
  CHECK_ERROR(make({.loss = Loss::huber, .losses = {{"output"}}}), ArgumentError, "make that a term too");
  CHECK_ERROR(make({.loss = Loss::binary_cross_entropy}, Activation::softmax), ModelError, "not one sigmoid");
}

TEST_CASE("a loss on the input gradient matches finite differences", "[oclgrind]") {
  if (!device_has<double>()) LAMINA_SKIP("the device has no double precision");
  const Model energy = random_chain({2, 6, 1}, Activation::tanh);
  const Model forces = input_gradient(energy, {.of_sum = true});
  CHECK(check_against_differences(forces, "d_input") == energy.parameter_count());
  CHECK(check_against_differences(saved_and_loaded(forces), "d_input") == energy.parameter_count());
}

TEST_CASE("a loss on any gradient, and on a second one, matches finite differences") {
  if (!device_has<double>()) LAMINA_SKIP("the device has no double precision");
  if (!is_real_gpu() && detail::environment("LAMINA_TEST_ALL").empty())
    LAMINA_SKIP("it builds 200 programs; set LAMINA_TEST_ALL=1, or use a GPU");
  for (const auto& named : operation_models()) {
    DYNAMIC_SECTION(named.first) {
      CHECK(check_against_differences(input_gradient(named.second, {.of_sum = true}), "d_input") >= 18);
    }
  }
  SECTION("the residual of u'' + u") {
    const Model u = random_chain({1, 5, 1}, Activation::tanh);
    Model slope{1};
    slope.output("output", slope.apply(input_gradient(u, {.of_sum = true}), {slope.last()}).back());
    Model residual{1};
    const Value x = residual.last();
    const Value curvature = residual.apply(input_gradient(slope, {.of_sum = true}), {x}).back();
    residual.output("output", residual.apply(Function::add, {curvature, residual.apply(u, {x}).front()}));
    CHECK(check_against_differences(residual) == u.parameter_count());
    CHECK(check_against_differences(saved_and_loaded(residual)) == u.parameter_count());
  }
}

TEST_CASE("after training, the gradient output is still the gradient") {
  if (!device_has<double>()) LAMINA_SKIP("the device has no double precision");
  const Model forces = input_gradient(random_chain({2, 6, 1}, Activation::tanh), {.of_sum = true});
  Trainer<double> trainer{shared_context(), forces, {.optimizer = Adam{.rate = 0.05}, .output = "d_input"}};
  const std::vector<double> x = random_values<double>(7 * 2, 5);
  trainer.set_data(x, x);
  const std::vector<Epoch> history = trainer.fit(100);
  CHECK(history.back().loss < history.front().loss / 10);
  check_is_gradient(trainer.model());
  check_is_gradient(saved_and_loaded(trainer.model()));
}

TEST_CASE("every use of the weights follows them, in a gradient and in its file", "[host]") {
  const auto with_other_numbers = [](const Model& model) {
    const detail::Graph graph = detail::with_gradient_tied(model.graph());
    const detail::TrainedParameters parameters{graph, {graph.output_values().back()}};
    const std::vector<double> buffer = random_values<double>(parameters.size(), 3);
    return Model{parameters.unpack(elements_of(buffer)), ElementType::float64};
  };
  for (const auto& [name, model] : operation_models()) {
    INFO(name);
    const Model gradient = input_gradient(model, {.of_sum = true});
    check_is_gradient(with_other_numbers(gradient));
    // The file is in float, and so is a mean's third.
    check_is_gradient(with_other_numbers(saved_and_loaded(gradient)), saved_tolerance);
  }
  const Model copied = untied(input_gradient(little_chain(), {.of_sum = true}));
  check_is_gradient(with_other_numbers(copied));
  CHECK_ERROR(with_other_numbers(saved_and_loaded(copied)), ModelError, "apply input_gradient again");
}

}  // namespace
}  // namespace lamina::test
