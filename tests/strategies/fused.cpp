// Whole architectures in one launch, on every shape of the fused tile.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "forcing.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// A norm, a gate, a residual, a concatenated skip, a reduction and a softmax. With `width` a multiple of 16,
/// results take the places of their operands; with another, every value is padded.
Model every_kind_of_block(std::size_t width) {
  Model model{21};
  const Value x = model.last();
  const Value trunk = random_dense(model, x, width, Activation::identity, 1);
  const Value normal = model.layer_norm(trunk, random_values(width, 2), random_values(width, 3));
  const Value gate = random_dense(model, normal, width, Activation::silu, 4);
  const Value gated =
      model.apply(Function::multiply, {gate, random_dense(model, normal, width, Activation::identity, 5)});
  const Value sum =
      model.apply(Function::add, {trunk, random_dense(model, gated, width, Activation::identity, 6)});
  const Value skip = model.concat({model.slice(x, 3, 7), sum, model.reduce(Reduction::maximum, sum)});
  return model.output("output", random_dense(model, skip, 5, Activation::softmax, 7));
}

template <class T>
void check_fused_shapes(const Model& model, std::size_t rows, std::size_t least_shapes, bool fast = false) {
  const std::vector<T> x = random_values<T>(rows * model.input_width(), 3);
  const std::vector<double> expected = reference(model, x);
  for (const std::string& kernel : kernels_named<T>("fused_tile:", model, rows, fast, least_shapes)) {
    INFO(kernel << " in " << name_of(detail::element_type_of<T>()) << (fast ? ", fast" : ""));
    const std::vector<T> y = run_between_guards(model, x, {.rows = rows, .fast = fast, .strategy = kernel});
    CHECK(relative_error(y, expected) <= (fast ? fast_tolerance : tolerance<T>));
  }
}

/// Each has a norm with a scale of its own.
std::vector<Model> members(unsigned count, std::size_t width) {
  std::vector<Model> models;
  for (unsigned i = 0; i < count; ++i) {
    Model model{7};
    const Value x = model.layer_norm(random_dense(model, model.last(), width, Activation::tanh, 10 * i),
                                     random_values(width, 10 * i + 1));
    models.push_back(model.output("output", random_dense(model, x, 3, Activation::identity, 10 * i + 2)));
  }
  return models;
}

/// The shapes to try where few can be.
std::vector<std::string> some_shapes(const Model& model, std::size_t rows) {
  return is_real_gpu() ? kernels_named<half>("fused_tile:", model, rows)
                       : std::vector<std::string>{"fused_tile:32x32/64"};
}

}  // namespace

TEST_CASE("an ensemble is one launch, whose work-groups each take one member", "[oclgrind]") {
  if (shared_context().device().largest_group < 64) LAMINA_SKIP("work-groups are too small to share a tile");
  const Model model = ensemble(members(3, 21));
  for (const std::string& kernel : some_shapes(model, 35)) {
    CAPTURE(kernel);
    Network<half> net{shared_context(), model, {.rows = 35, .strategy = kernel}};
    CHECK(net.plan(35).launches() == 1);
    CHECK(error_on_random_rows(net, model, 35) <= tolerance<half>);
  }
}

TEST_CASE("a population is one launch, whichever rows share a member, and reports a bad one", "[oclgrind]") {
  if (shared_context().device().largest_group < 64) LAMINA_SKIP("work-groups are too small to share a tile");
  const Model model = population(members(5, 37));
  std::vector<int> chosen{1, 1, 1, 1, 0, 4, 2, 3, 2, -1, 2, 4, 3};
  const std::vector<float> x = random_values(7 * chosen.size(), 3);
  std::vector<double> y(3 * chosen.size());
  std::vector<double> expected = y;
  reference(model, {{"input", x}, {"member", chosen}}, {{"output", expected}});
  for (const std::string& kernel : some_shapes(model, chosen.size())) {
    CAPTURE(kernel);
    Network<half> net{shared_context(), model, {.rows = chosen.size(), .strategy = kernel}};
    const auto run = [&] { net.run({{"input", x}, {"member", chosen}}, {{"output", y}}); };
    CHECK(net.plan(chosen.size()).launches() == 1);
    chosen.back() = 3;
    run();
    CHECK(relative_error(y, expected) <= tolerance<half>);
    chosen.back() = 5;
    CHECK_THROWS_AS(run(), ArgumentError);
  }
}

TEST_CASE("a norm, a gate, skips and a softmax are one launch", "[oclgrind]") {
  if (shared_context().device().largest_group < 64) LAMINA_SKIP("work-groups are too small to share a tile");
  const Model model = every_kind_of_block(GENERATE(16U, 19U));
  Network<float> net{shared_context(), model, {.rows = 35, .strategy = "fused_tile:32x32/64"}};
  CHECK(net.plan(35).launches() == 1);
  CHECK(error_on_random_rows(net, model, 35) <= tolerance<float>);
}

TEST_CASE("every shape of the fused tile is right on a narrow chain of odd widths") {
  const Model model = random_chain({13, 61, 1, 34, 3}, Activation::tanh);
  check_fused_shapes<float>(model, 301, shared_context().device().local_memory >= (48U << 10U) ? 6 : 2);
}

TEST_CASE("every shape of the fused tile is right on every kind of block, in every type") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  // The widest has layers that work-groups share.
  const Model model = every_kind_of_block(GENERATE(48U, 83U, 272U));
  check_fused_shapes<half>(model, 133, 3);
  check_fused_shapes<float>(model, 133, 3);
  check_fused_shapes<float>(model, 133, 3, /*fast=*/true);
  check_fused_shapes<double>(model, 133, 1);
}

TEST_CASE("work-groups that share a tile are right on call after call, and alone if their wait runs out") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  const Context context{ContextOptions{.cache_dir = std::filesystem::path{}}};
  if (GENERATE(false, true)) detail::device_of(context)->facts.capabilities.patience = 0;
  const Model model = every_kind_of_block(GENERATE(272U, 301U));
  Network<half> net{context, model, {.rows = 64, .strategy = "mma_fused_tile:16x128/256/shared"}};
  REQUIRE(net.plan(64).steps.size() == 1);
  REQUIRE(net.plan(64).steps.front().kernel.ends_with("/shared"));
  for (unsigned call = 0; call < 50; ++call)
    REQUIRE(error_on_random_rows(net, model, 33 + call % 32, call) <= tolerance<half>);
}

TEST_CASE("a fused tile hands on the values that are needed later, and keeps NaN in its row") {
  Model model;
  const Value x = model.input("x", 9);
  const Value hidden = random_dense(model, x, 14, Activation::tanh, 1);
  model.output("hidden", hidden)
      .output("scores", model.apply(Activation::log_softmax, model.rms_norm(hidden)));
  std::vector<float> rows = random_values(3 * 9, 2);
  rows[9] = std::numeric_limits<float>::quiet_NaN();
  std::vector<float> got(2 * 3 * 14);
  std::vector<float> expected = got;
  const auto outputs = [](std::vector<float>& both) {
    return std::vector<Output>{{"hidden", std::span(both).first(3 * 14)},
                               {"scores", std::span(both).last(3 * 14)}};
  };
  const std::vector<Input> inputs{{"x", rows}};
  reference(model, inputs, outputs(expected));
  for (const std::string strategy : {"fused_tile", "mma_fused_tile"}) {
    if (strategy != "fused_tile" && !has_tensor_cores()) continue;
    Network<float> net{shared_context(), model, {.rows = 3, .strategy = strategy}};
    CHECK(uses(net.plan(3), strategy));
    CHECK(net.plan(3).launches() == 1);
    net.run(inputs, outputs(got));
    for (std::size_t i = 0; i < got.size(); ++i)
      CHECK((i / 14 % 3 == 1 ? std::isnan(got[i]) : std::abs(got[i] - expected[i]) <= 1e-5F));
  }
}

TEST_CASE("norms between narrow layers, and a softmax after them, stay in the tensor cores' registers") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  Model model{14};
  Value x = model.apply(Activation::relu,
                        model.layer_norm(random_dense(model, model.last(), 37, Activation::identity, 1)));
  x = model.rms_norm(random_dense(model, x, 32, Activation::tanh, 2), random_values(32, 3));
  const Activation last = GENERATE(Activation::softmax, Activation::log_softmax);
  model.output("output", random_dense(model, x, GENERATE(3U, 7U, 21U), last, 4));
  Network<half> coarse{shared_context(), model, {.rows = 301, .strategy = "mma_narrow"}};
  Network<float> fine{shared_context(), model, {.rows = 301, .strategy = "mma_narrow"}};
  CHECK(coarse.plan(301).launches() + fine.plan(301).launches() == 2);
  CHECK(error_on_random_rows(coarse, model, 301) <= tolerance<half>);
  CHECK(error_on_random_rows(fine, model, 301) <= tolerance<float>);
}
