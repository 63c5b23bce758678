// Dense layers with positions and groups, under each kernel that takes them.
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include <lamina/model/plain_layers.hpp>

#include "forcing.hpp"
#include "profiles.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// The layer, plus a value of its width, so that the epilogue needs the true row and column.
Model product_with_skip(const Product& shape, unsigned seed = 1) {
  Model model{shape.input_width()};
  std::vector<std::uint32_t> columns(shape.width());
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns[i] = static_cast<std::uint32_t>(i * 7 % shape.input_width());
  const Value layer = random_product(model, model.last(), shape, Activation::tanh, seed);
  return model.output("output", model.apply(Function::add, {layer, model.select(model.last(), columns)}));
}

Model one_product(const Product& shape, unsigned seed = 1) {
  Model model{shape.input_width()};
  return model.output("output", random_product(model, model.last(), shape, Activation::relu, seed));
}

std::set<std::string> strategies_for(const Model& model, std::size_t rows) {
  std::set<std::string> names;
  for (const std::string& kernel : kernels_for<float>(model, rows))
    names.insert(kernel.substr(0, kernel.find(':')));
  return names;
}

constexpr Product odd_windows{
    .depth = 9, .columns = 5, .positions = 7, .step = 3, .groups = 3, .group_step = 26};
constexpr Product even_heads{.depth = 16, .columns = 36, .positions = 3, .groups = 2, .group_step = 48};

}  // namespace

TEST_CASE("every strategy is right on overlapping windows in groups", "[oclgrind]") {
  check_kernels<float>(product_with_skip(odd_windows), 5, Coverage::every_strategy);
  CHECK(strategies_for(one_product(odd_windows), 5).contains("panels"));
}

TEST_CASE("every strategy is right on aligned tokens in groups, in half", "[oclgrind]") {
  check_kernels<half>(one_product(even_heads), 3, Coverage::every_strategy);
}

TEST_CASE("every shape is right on one row of windows in groups", "[oclgrind]") {
  const Model model = one_product(odd_windows);
  CHECK(strategies_for(model, 1).contains("one_group"));
  check_kernels<float>(model, 1, Coverage::every_shape);
}

TEST_CASE("long sums at several positions are split across the device") {
  const Model model = one_product({.depth = 70'001, .columns = 2, .positions = 2, .step = 5});
  const std::string strategy = "tiled:8x32x64/256";
  if (!kernels_for<float>(model, 1).contains(strategy)) LAMINA_SKIP("the device's work-groups are too small");
  Network<float> net{shared_context(), model, {.strategy = strategy}};
  CHECK(net.plan(1).launches() == 2);
  CHECK(error_on_random_rows(net, model, 3) <= tolerance<float>);
}

TEST_CASE("a product takes new weights, also from its form as plain layers") {
  Network<float> net{shared_context(), one_product(even_heads), {.rows = 4}};
  const Model next = one_product(even_heads, 2);
  net.update(next);
  CHECK(error_on_random_rows(net, next, 4) <= tolerance<float>);
  const Model last = one_product(even_heads, 3);
  net.update(Model{detail::with_plain_layers(last.graph()), last.precision()});
  CHECK(error_on_random_rows(net, last, 4) <= tolerance<float>);
}

TEST_CASE("neither the launches nor their text grow with the positions or the groups") {
  for (const detail::DeviceProfile& device : {plain_gpu(), eight_cores()}) {
    const auto launches = [&](std::size_t count) {
      const Model model = one_product({.depth = 16, .columns = 32, .positions = count, .groups = count});
      return PaperPlan{device, model, {}, 1024}.launches("");
    };
    REQUIRE(launches(10).size() == 1);
    REQUIRE(launches(100).size() == 1);
    CHECK(launches(100).front().source.text.size() < launches(10).front().source.text.size() + 100);
  }
}
