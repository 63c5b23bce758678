#include <lamina/reference.hpp>

#include <vector>

#include "support/catch.hpp"

namespace lamina::test {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("A chain knows its widths, precision and size", "[host]") {
  Model model{2};
  model.dense(3, {1, 2, 3, 4, 5, 6}, {1, 1, -100}, Activation::relu).dense(1, {1, 10, 100}, {});
  CHECK(model.input_width() == 2);
  CHECK(model.output_width() == 1);
  CHECK(model.parameter_count() == 12);
  CHECK(model.precision() == ElementType::float32);
  CHECK(reference(model, {1, 1, 0, 0}) == std::vector<double>{84, 11});
  CHECK(model.dense(1, std::vector{1.0}, {}).precision() == ElementType::float64);
}

TEST_CASE("Weights that several layers share count once", "[host]") {
  const Numbers weights{1, 2, 3, 4};
  Model model{2};
  model.dense(2, weights, {1, 1}).dense(2, weights, {1, 1});
  CHECK(model.parameter_count() == 8);
}

TEST_CASE("A copy of a model grows on its own", "[host]") {
  const Model original = Model{1}.dense(1, {2}, {});
  Model copy = original;
  copy.dense(1, {3}, {});
  CHECK(reference(original, {1}) == std::vector<double>{2});
  CHECK(reference(copy, {1}) == std::vector<double>{6});
}

TEST_CASE("The builder makes skips, concatenations and named ports", "[host]") {
  Model model;
  const Value x = model.input("x", 2);
  const Value skip = model.apply(Function::add, {x, model.dense(x, 2, {0, 1, 1, 0}, {})});
  model.output("both", model.concat({skip, model.input("extra", 1)}))
      .output("best", model.reduce(Reduction::argmax, x));
  CHECK(model.outputs()[1].type == ElementType::int64);
  std::vector<float> both(3);
  std::vector<int> best(1);
  reference(model, {{"extra", std::vector{7}}, {"x", std::vector{1.0, 2.0}}},
            {{"best", best}, {"both", both}});
  CHECK(both == std::vector<float>{3, 3, 7});
  CHECK(best[0] == 1);
}

TEST_CASE("The builder names the bad value", "[host]") {
  Model model;
  const Value x = model.input("x", 2);
  const Value index = model.input("index", 3, ElementType::int32);
  CHECK_THROWS_AS(Model{0}, ModelError);
  CHECK_THROWS_WITH(model.input("x", 1), ContainsSubstring(R"(two inputs are named "x")"));
  CHECK_THROWS_WITH(model.dense(x, 2, {1, 2, 3}, {}), ContainsSubstring("got 3 weights; pass 4"));
  CHECK_THROWS_WITH(model.dense(x, 1, {1, 2}, {1, 2}), ContainsSubstring("got 2 biases"));
  CHECK_THROWS_WITH(model.dense(index, 1, {1, 2, 3}, {}), ContainsSubstring("apply to_real"));
  CHECK_THROWS_WITH(model.apply(Function::add, {x}), ContainsSubstring("got 1 operands; pass 2"));
  CHECK_THROWS_WITH(model.apply(Function::add, {x, model.constant({1, 2, 3})}),
                    ContainsSubstring("widths 2 and 3"));
  CHECK_THROWS_WITH(model.apply(Function::where, {x, x, x}), ContainsSubstring("needs integers"));
  CHECK_THROWS_WITH(model.slice(x, 1, 2), ContainsSubstring("column 2"));
  CHECK_THROWS_WITH(model.select(x, {5}), ContainsSubstring("column 5"));
  CHECK_THROWS_WITH(model.concat({}), ContainsSubstring("no values"));
  CHECK_THROWS_WITH(model.concat({x, index}), ContainsSubstring("needs reals"));
  CHECK_THROWS_WITH(model.lookup(index, {1, 2, 3}, 2), ContainsSubstring("whole entries of 2"));
  CHECK_THROWS_WITH(model.input_width(), ContainsSubstring("one input"));
}

TEST_CASE("A Value belongs to its Model, and to copies that were made after it", "[host]") {
  Model model{2};
  const Value x = model.last();
  Model copy = model;
  const Value own = model.apply(Activation::relu, x);
  const Value copys_own = copy.apply(Activation::tanh, x);
  CHECK_THROWS_AS(copy.output("y", own), ArgumentError);
  CHECK_THROWS_AS(model.concat({x, copys_own}), ModelError);
  CHECK_THROWS_WITH(Model{2}.apply(Activation::relu, x), ContainsSubstring("another model"));
  CHECK_THROWS_AS(Model{}.slice(x, 0, 1), Error);

  Model moved = std::move(copy);
  CHECK(moved.concat({x, copys_own}).width() == 4);
  model = Model{2};
  CHECK_THROWS_AS(model.slice(x, 0, 1), ArgumentError);
}

TEST_CASE("A program's own kind of error keeps its message", "[host]") {
  struct OwnError : ModelError {
    OwnError() : ModelError("own") {}  // NOLINT(bugprone-throw-keyword-missing): it is the base
  };
  CHECK_THROWS_WITH(throw OwnError{}, "own");
}

TEST_CASE("A call names the tensor that does not fit", "[host]") {
  Model model;
  const Value x = model.input("x", 2);
  const std::vector<float> two(2);
  std::vector<float> y(2);
  CHECK_THROWS_WITH(reference(model, {{"x", two}}, {}), ContainsSubstring("no output"));
  model.output("y", model.apply(Function::add, {x, model.input("z", 1)}));
  const std::vector<float> one(1);
  CHECK_THROWS_WITH(reference(model, {{"x", two}}, {{"y", y}}), ContainsSubstring(R"("z" is missing)"));
  CHECK_THROWS_WITH(reference(model, {{"x", two}, {"x", two}}, {}), ContainsSubstring("given twice"));
  CHECK_THROWS_WITH(reference(model, {{"w", two}}, {}), ContainsSubstring(R"(no input "w")"));
  CHECK_THROWS_WITH(reference(model, {{"x", one}, {"z", one}}, {}),
                    ContainsSubstring("whole number of rows"));
  CHECK_THROWS_WITH(reference(model, {{"x", two}, {"z", two}}, {}),
                    ContainsSubstring(R"("z" has 2 values; pass 1)"));
  CHECK(reference(Model{3}, std::vector<float>{}).empty());
}

TEST_CASE("a product applies each group's weights at every position", "[host]") {
  Model model{4};
  const Product windows{.depth = 2, .columns = 1, .positions = 2, .step = 1, .groups = 2, .group_step = 1};
  const Value x = model.last();
  model.output("output", model.product(x, windows, {1, 10, 100, 1000}, {0.5, 0.25}));
  CHECK(reference(model, {1, 2, 3, 4}) == std::vector{21.5, 32.5, 3200.25, 4300.25});
  CHECK_THROWS_WITH(model.product(x, windows, {1, 2}, {}), ContainsSubstring("got 2 weights; pass 4"));
  CHECK_THROWS_WITH(model.product(x, {2, 1, 3}, {1, 2}, {}), ContainsSubstring("got a value of width 4"));
  CHECK_THROWS_WITH(model.product(x, {2, 1, 0}, {1, 2}, {}), ContainsSubstring("0 positions"));
}

}  // namespace lamina::test
