// Products of two values, computed indices and ranks, under each kernel that takes them.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "forcing.hpp"
#include "support/errors.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// Heads that are sliced out of one value, and a bias that needs the true column.
Model self_attention(std::size_t tokens, std::size_t features) {
  const std::size_t width = tokens * 2 * features;
  Model model{3 * width};
  const auto part = [&](std::size_t i) { return model.slice(model.last(), i * width, width); };
  return model.output("output", model.attention(part(0), part(1), part(2), {features, 2},
                                                model.constant(random_values(tokens * tokens, 1))));
}

/// A shape that the device has the work-groups and the registers for, with several queries if it can be.
std::string attention_kernel(bool several_queries) {
  const detail::DeviceProfile& device = detail::device_of(shared_context())->facts;
  return device.largest_group < 32 || (several_queries && device.capabilities.item_registers >= 128)
             ? "matmul:attention/4/1"
             : "matmul:attention/1/32";
}

}  // namespace

TEST_CASE("attention is right on odd sizes, and on aligned ones in half", "[oclgrind]") {
  const std::string kernel = shared_context().device().largest_group < 128 ? "matmul:1" : "matmul:128";
  const auto error = [&]<class T>(const Model& model, T /*type*/) {
    const std::vector<T> x = random_values<T>(3 * model.input_width(), 3);
    return relative_error(run_between_guards(model, x, {.rows = 3, .strategy = kernel}), reference(model, x));
  };
  CHECK(error(self_attention(5, 3), float{}) <= tolerance<float>);
  CHECK(error(self_attention(8, 4), half{}) <= tolerance<half>);
}

TEST_CASE("a whole attention is one launch, on odd sizes and on aligned ones", "[oclgrind]") {
  const std::string kernel = attention_kernel(/*several_queries=*/false);
  CHECK(Network<float>{shared_context(), self_attention(5, 3), {.rows = 3, .strategy = kernel}}
            .plan(3)
            .launches() == 1);
  check_named<float>(is_real_gpu() ? "attention" : kernel, self_attention(5, 3), 3);
  check_named<half>(is_real_gpu() ? "attention" : attention_kernel(/*several_queries=*/true),
                    self_attention(8, 4), 3);
}

TEST_CASE("attention in one launch reads queries that have their features first", "[oclgrind]") {
  if (shared_context().device().largest_group < 32) LAMINA_SKIP("work-groups are too small to share a tile");
  Model model{96};
  std::vector<std::uint32_t> by_token(32);
  for (std::uint32_t i = 0; i < by_token.size(); ++i) by_token[i] = 64 + i % 4 * 8 + i / 4;
  const Value x = model.last();
  model.output("output", model.attention(model.select(x, by_token), model.slice(x, 0, 32),
                                         model.slice(x, 32, 32), {4}));
  check_named<float>(is_real_gpu() ? "attention" : "attention/1/32", model, 3);
}

TEST_CASE("attention in one launch gives masked keys no weight, and NaN where all are masked") {
  // One query, six keys, their values and their biases.
  Model model{19};
  const auto part = [&](std::size_t i) { return model.slice(model.last(), 1 + 6 * i, 6); };
  model.output("output", model.attention(model.slice(model.last(), 0, 1), part(0), part(1), {1}, part(2)));
  const std::string kernel = attention_kernel(/*several_queries=*/true);
  Network<float> net{shared_context(), model, {.rows = 200, .strategy = kernel}};
  REQUIRE(uses(net.plan(200), kernel));
  std::vector<float> x = random_values(19 * 200UL, 1, 30);
  std::fill_n(x.begin() + 13, 5, -INFINITY);
  std::fill_n(x.begin() + 19 + 13, 6, -INFINITY);
  const std::vector<float> y = net.run(x);
  CHECK(y[0] == x[12]);
  CHECK(std::isnan(y[1]));
  const std::vector<double> expected = reference(model, x);
  CHECK(relative_error(std::span{y}.subspan(2), std::span{expected}.subspan(2)) <= tolerance<float>);
}

TEST_CASE("every strategy sorts by rank, with ties and NaN, and reports a bad index", "[oclgrind]") {
  Model model{8};
  const Value places = model.rank(model.last(), 4);
  const Value shift = model.apply(Function::to_integer, {model.slice(model.last(), 0, 1)});
  const Value ramp = model.apply(
      Function::add, {model.constant({0, 10, 20, 30, 40, 50, 60, 70}), model.slice(model.last(), 0, 1)});
  model.output("output", model.gather(ramp, model.apply(Function::add, {places, shift}), 4));
  std::vector<float> x{0, 3, 0, -1, 2, NAN, INFINITY, NAN};
  for (const std::string& kernel : kernels_to_try<float>(model, 1, Coverage::every_strategy)) {
    CAPTURE(kernel);
    Network<float> net{shared_context(), model, {.rows = 1, .strategy = kernel}};
    x[0] = 0;
    CHECK(net.run(x) == std::vector<float>{10, 0, 20, 30, 70, 40, 60, 50});
    x[0] = 1;
    CHECK_THAT(message_thrown_by<ArgumentError>([&] { return net.run(x); }),
               Catch::Matchers::ContainsSubstring("index 4"));
  }
}
