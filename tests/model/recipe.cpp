// New weights for a simplified graph, without simplifying again.
#include <lamina/model/recipe.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/networks.hpp"
#include "support/sample_models.hpp"

namespace lamina::test {
namespace {

/// Whether the recipe of `first` serves for `next`. If it does, checks that the result answers as `next`.
bool recipe_serves(const Model& first, const Model& next, ElementType precision = ElementType::float64) {
  const detail::Simplification steps{first.graph(), precision};
  const detail::ParameterRecipe recipe{first.graph(), steps, steps.result, precision};
  const std::optional<detail::Graph> graph = recipe.apply(first.graph(), next.graph(), steps.result);
  if (!graph) return false;
  const std::vector<double> x = sample_numbers(3 * next.input_width());
  CHECK(relative_difference(reference(Model{*graph, precision}, x), reference(next, x)) < 1e-6);
  return true;
}

/// A layer, and then `function` of its result and `row`.
Model layer_then(Function function, const Numbers& row, unsigned seed = 1) {
  Model model = random_chain({3, row.size()}, Activation::identity, seed);
  return model.output("output", model.apply(function, {model.last(), model.constant(row)}));
}

/// Its structure follows from `shape`, and its constants from `values`. Many of those are special or equal.
Model graph_of_constants(unsigned shape, unsigned values) {
  using enum Function;
  std::mt19937 random{shape};
  std::mt19937 changes{values};
  Model model{2};
  const auto row = [&] {
    constexpr std::array choices{0.0, 1.0, 2.0, 0.5, -1.0};
    std::vector<double> numbers(1 + random() % 2);
    for (double& number : numbers) number = choices[random() % choices.size()];
    if (changes() % 6 == 0) numbers.back() = choices[changes() % choices.size()];
    return model.constant(numbers);
  };
  Value x = model.last();
  for (int step = 0; step < 6; ++step) {
    const Function function = std::array{add, subtract, multiply, maximum}[random() % 4];
    const auto choice = random() % 6;
    if (choice < 2) x = random_dense(model, x, 2, Activation::identity, static_cast<unsigned>(changes()));
    if (choice == 2)
      x = model.select(model.concat({x, row()}), {2, static_cast<std::uint32_t>(random() % 3)});
    if (choice == 3)
      x = model.apply(multiply, {x, model.apply(sigmoid, {model.apply(multiply, {x, row()})})});
    x = model.apply(function, {x, choice == 4 ? model.apply(negate, {row()}) : row()});
  }
  return model.output("output", x);
}

}  // namespace

TEST_CASE("A recipe folds new scales, shifts and weights as the old ones were", "[host]") {
  using enum Function;
  CHECK(recipe_serves(layer_then(multiply, {2, 3}), layer_then(multiply, {1, 1}, 2)));
  CHECK(recipe_serves(layer_then(add, {0.5}), layer_then(add, {0}, 2)));
  const auto normalized = [](double mean, unsigned seed) {
    Model model{2};
    const Value offset = model.apply(subtract, {model.last(), model.constant({mean, 1})});
    const Value layer = random_dense(model, model.apply(divide, {offset, model.constant({2, 4})}), 3,
                                     Activation::identity, seed);
    return model.output("output", model.select(layer, {2, 0}));
  };
  CHECK(recipe_serves(normalized(3, 1), normalized(-2, 2)));
  CHECK_FALSE(recipe_serves(normalized(3, 1), normalized(1e6, 2)));
}

TEST_CASE("A recipe does not serve a model that would be simplified differently", "[host]") {
  using enum Function;
  CHECK_FALSE(recipe_serves(layer_then(add, {2, 3}), layer_then(subtract, {2, 3})));
  CHECK_FALSE(recipe_serves(layer_then(multiply, {1, 1}), layer_then(multiply, {2, 3})));
  CHECK_FALSE(recipe_serves(layer_then(pow, {2}), layer_then(pow, {3})));
  CHECK_FALSE(recipe_serves(layer_then(multiply, {2, 3}), layer_then(multiply, {2, 0})));
  CHECK_FALSE(
      recipe_serves(layer_then(multiply, {2, 3}), layer_then(multiply, {2, 1e6}), ElementType::float16));

  const auto gated = [](double one) {
    Model model{2};
    const Value decay = model.apply(exp, {model.apply(negate, {model.last()})});
    return model.output(
        "output", model.apply(divide, {model.last(), model.apply(add, {decay, model.constant({one})})}));
  };
  CHECK(recipe_serves(gated(2), gated(1)));
  CHECK_FALSE(recipe_serves(gated(1), gated(2)));

  const auto twice = [](const Numbers& first, const Numbers& second) {
    return Model{1}.dense(1, first, {}).dense(1, second, {});
  };
  const Numbers shared{2.0};
  CHECK_FALSE(recipe_serves(twice(shared, shared), twice({2.0}, {3.0})));
}

TEST_CASE("A recipe that serves gives the right answers, whichever constants change", "[host]") {
  int served = 0;
  for (unsigned shape = 0; shape < 600; ++shape) {
    CAPTURE(shape);
    served += recipe_serves(graph_of_constants(shape, shape + 1000), graph_of_constants(shape, shape + 2000))
                  ? 1
                  : 0;
  }
  CHECK(served > 100);
  CHECK(served < 500);
}

}  // namespace lamina::test
