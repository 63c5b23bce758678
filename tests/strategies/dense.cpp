// Every strategy and tile shape for dense layers, forced in turn.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "forcing.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// Equal layers share a program, which halves the time spent compiling.
Model awkward_pair() { return random_chain({29, 29, 29}, Activation::tanh); }

}  // namespace

TEST_CASE("every tile shape is right on 7 rows through 7 to 64", "[oclgrind]") {
  check_kernels<float>(random_chain({7, 64}, Activation::relu), 7, Coverage::every_shape);
}

TEST_CASE("every strategy is right on a few rows of halves through odd widths", "[oclgrind]") {
  check_kernels<half>(awkward_pair(), 5, Coverage::every_strategy);
}

TEST_CASE("every shape is right across several tiles in each direction") {
  check_kernels<float>(random_chain({253, 253}, Activation::elu), 261, Coverage::every_shape);
}

TEST_CASE("every shape is right on a narrow network of odd widths") {
  if (!is_real_gpu()) LAMINA_SKIP("it runs on GPUs");
  check_kernels<float>(random_chain({13, 61, 1, 34, 3}, Activation::tanh), 301, Coverage::every_shape);
}

TEST_CASE("every strategy is right in double") {
  check_kernels<double>(awkward_pair(), 133, Coverage::every_strategy);
}

TEST_CASE("every strategy is right on whole tiles, where it checks no bounds") {
  check_kernels<float>(random_chain({512, 128}, Activation::tanh), 128, Coverage::every_strategy);
}

TEST_CASE("few outputs of many inputs are split across the device") {
  const Model model = random_chain({70'001, 2}, Activation::identity);
  for (const std::string strategy : {"gemv:1x2/256", "tiled:8x32x64/256"}) {
    Network<float> net{shared_context(), model, {.strategy = strategy}};
    CHECK(uses(net.plan(1), strategy));
    CHECK(net.plan(1).launches() == 2);
    CHECK(error_on_random_rows(net, model, 1) <= tolerance<float>);
  }
}

TEST_CASE("every strategy fuses a residual addition") {
  Model model{24};
  const Value hidden = random_dense(model, model.last(), 24, Activation::relu, 1);
  model.output("output", model.apply(Function::add, {random_dense(model, hidden, 24, Activation::identity, 2),
                                                     model.last()}));
  check_kernels<float>(model, 37, Coverage::every_strategy);
  CHECK(Network<float>{shared_context(), model, {.rows = 37}}.plan(37).launches() <= 2);
}

TEST_CASE("every strategy keeps NaN in its row, and gives infinity its limit") {
  const Model model = awkward_pair();
  constexpr std::ptrdiff_t width = 29;
  std::vector<float> x = random_values(5 * width, 5);
  x[width] = std::numeric_limits<float>::quiet_NaN();
  x[3 * width + 28] = std::numeric_limits<float>::infinity();
  x[4 * width] = -std::numeric_limits<float>::infinity();
  std::vector<double> expected = reference(model, x);
  expected.erase(expected.begin() + width, expected.begin() + 2 * width);
  for (const std::string& kernel : kernels_to_try<float>(model, 5, Coverage::every_strategy)) {
    INFO(kernel);
    std::vector<float> y = run_between_guards(model, x, {.rows = 5, .strategy = kernel});
    CHECK(
        std::all_of(y.begin() + width, y.begin() + 2 * width, [](float value) { return std::isnan(value); }));
    y.erase(y.begin() + width, y.begin() + 2 * width);
    CHECK(relative_error(y, expected) <= tolerance<float>);
  }
}
