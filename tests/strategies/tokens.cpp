// Stages over tokens, which every strategy takes as more rows.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "forcing.hpp"
#include "profiles.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// A norm, two layers and a skip on each token, and then a layer on their sum. `drift` makes the norm's scale
/// differ from token to token.
Model token_block(std::size_t tokens, std::size_t hidden, float drift = 0) {
  constexpr std::size_t features = 6;
  Model model{tokens * features};
  std::vector<float> scale(tokens * features);
  std::vector<std::uint32_t> by_feature(scale.size());
  for (std::size_t i = 0; i < scale.size(); ++i) {
    scale[i] = 1 + 0.1F * static_cast<float>(i % features) + drift * static_cast<float>(i);
    by_feature[i] = static_cast<std::uint32_t>(i % tokens * features + i / tokens);
  }
  const Value normal = model.normalize(model.last(), features);
  Value x = random_product(model, normal, {features, hidden, tokens}, Activation::tanh, 1);
  x = random_product(model, x, {hidden, features, tokens}, Activation::tanh, 2);
  x = model.apply(Function::add, {model.apply(Function::multiply, {x, model.constant(scale)}), model.last()});
  const Value sums = model.reduce(Reduction::sum, model.select(x, by_feature), tokens);
  return model.output("output", random_dense(model, sums, 3, Activation::identity, 3));
}

/// From channels first, as files have them: a transposition, then overlapping windows and a layer on each.
Model convolution(std::size_t channels, std::size_t steps) {
  Model model{channels * steps};
  std::vector<std::uint32_t> by_step(channels * steps);
  for (std::size_t i = 0; i < by_step.size(); ++i)
    by_step[i] = static_cast<std::uint32_t>(i % channels * steps + i / channels);
  const Value x = random_product(model, model.select(model.last(), by_step),
                                 {3 * channels, 19, steps - 2, channels}, Activation::tanh, 1);
  return model.output("output", random_product(model, x, {19, 6, steps - 2}, Activation::tanh, 2));
}

}  // namespace

TEST_CASE("every strategy is right on windows that overlap") {
  check_kernels<half>(convolution(5, 9), 11, Coverage::every_strategy);
  if (!is_real_gpu()) return;
  check_kernels<float>(convolution(5, 9), 11, Coverage::every_shape);
  check_kernels<half>(convolution(8, 30), 11, Coverage::every_shape);
}

TEST_CASE("a transposition through local memory is right on rows that are not aligned", "[oclgrind]") {
  if (shared_context().device().largest_group < 256) LAMINA_SKIP("work-groups are too small to share a tile");
  check_named<half>("transpose", convolution(5, 9), 51);
}

TEST_CASE("a selection that keeps four columns together is right, with one that spreads a column",
          "[oclgrind]") {
  Model model{28};
  std::vector<std::uint32_t> heads(24);
  std::vector<std::uint32_t> gates(24);
  for (std::uint32_t i = 0; i < heads.size(); ++i) {
    heads[i] = i / 4 % 2 * 12 + i / 8 * 4 + i % 4;
    gates[i] = 24 + i / 8;
  }
  const Value gated =
      model.apply(Function::multiply, {model.select(model.last(), heads), model.select(model.last(), gates)});
  model.output("output", model.apply(Function::add, {gated, model.constant(random_values(24, 1))}));
  check_named<half>("pointwise", model, 7);
}

TEST_CASE("every strategy is right on tokens of an odd width", "[oclgrind]") {
  check_kernels<float>(token_block(5, 13), 7, Coverage::every_strategy);
}

TEST_CASE("every strategy is right on many tokens in half") {
  if (!is_real_gpu()) LAMINA_SKIP("it runs on GPUs");
  check_kernels<half>(token_block(30, 64), 40, Coverage::every_strategy);
}

TEST_CASE("a block over tokens is one launch, of one text for any number of them") {
  for (const detail::DeviceProfile& device : {h200(), plain_gpu()}) {
    const auto first_launch = [&](std::size_t tokens) {
      const PaperPlan plan{device, token_block(tokens, 64), {ElementType::float16}, 4096};
      const detail::Choice choice = plan.choices("fused_tile").front();
      CHECK(choice.offer.stages == 3);
      return plan.launches(choice).front();
    };
    CHECK(first_launch(300).tokens == 300);
    CHECK(first_launch(300).source.text == first_launch(3000).source.text);
  }
}

TEST_CASE("new constants that differ from token to token are not taken for the first token's") {
  Network<float> net{shared_context(), token_block(5, 13), {.rows = 70}};
  const Model next = token_block(5, 13, 0.01F);
  net.update(next);
  CHECK(error_on_random_rows(net, next, 70) <= tolerance<float>);
}

TEST_CASE("pooling reads its tokens and their mask in place", "[oclgrind]") {
  constexpr std::uint32_t tokens = 4;
  const std::uint32_t features = GENERATE(3U, 8U);
  std::vector<std::uint32_t> by_feature;
  std::vector<std::uint32_t> mask;
  for (std::uint32_t i = 0; i < tokens * features; ++i) {
    by_feature.push_back(i % tokens * features + i / tokens);
    mask.push_back(tokens * features + i % tokens);
  }
  for (const Reduction reduction : {Reduction::mean, Reduction::maximum}) {
    Model model{std::size_t{tokens} * (features + 1)};
    const Value terms = model.apply(
        Function::multiply, {model.select(model.last(), by_feature), model.select(model.last(), mask)});
    model.output("output", model.apply(Activation::tanh, model.reduce(reduction, terms, tokens)));
    check_named<float>("pool", model, 9);
  }
}

TEST_CASE("a constant that tokens use keeps its own stride as an output") {
  Model model{40};
  const Value base = model.constant({0.25});
  const Value sums = random_product(model, model.last(), {10, 10, 4}, Activation::identity, 1);
  model.output("output", model.apply(Function::pow, {base, sums})).output("base", base);
  std::vector<float> y(200);
  Network<float>{shared_context(), model, {.rows = y.size()}}.run(
      {{"input", random_values(40 * y.size(), 2)}}, {{"base", y}});
  CHECK(y == std::vector(y.size(), 0.25F));
}
