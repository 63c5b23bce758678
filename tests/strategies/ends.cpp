// Wide layers that read slices in place, and that take the norm after them into their epilogue.
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "forcing.hpp"
#include "profiles.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

template <class T>
void check_large_tiles(const Model& model) {
  constexpr std::size_t rows = 133;
  const std::vector<T> x = random_values<T>(rows * model.input_width(), 3);
  const std::vector<double> expected = reference(model, x);
  for (const std::string& kernel : kernels_named<T>("_tiles:", model, rows, false, 5)) {
    INFO(kernel << " in " << name_of(detail::element_type_of<T>()));
    CHECK(relative_error(run_between_guards(model, x, {.rows = rows, .strategy = kernel}), expected) <=
          tolerance<T>);
  }
}

}  // namespace

TEST_CASE("a layer reads slices where they lie, even those that were cut long before", "[oclgrind]") {
  if (shared_context().device().largest_group < 64) LAMINA_SKIP("work-groups are too small to share a tile");
  const std::size_t step = GENERATE(4U, 3U);
  Model model{8 * step};
  const Value x = model.last();
  const Value left = model.slice(x, step, 2 * step + 1);
  const Value right = model.concat({model.slice(x, 6 * step, step), model.slice(x, 0, 5 * step)});
  const Value gate = random_dense(model, left, 9, Activation::tanh, 1);
  model.output("output", model.apply(Function::multiply,
                                     {gate, random_dense(model, right, 9, Activation::identity, 2)}));
  Network<float> net{shared_context(), model, {.rows = 35, .strategy = "tiled:32x16x16/64"}};
  CHECK(net.plan(35).launches() == 2);
  CHECK(error_on_random_rows(net, model, 35) <= tolerance<float>);
}

TEST_CASE("slices, wide layers and a norm are one launch on tensor cores") {
  const std::string strategy = GENERATE("mma_tiles", "wgmma_tiles");
  const auto launches = [&](Activation norm) {
    return PaperPlan{h200(), sliced_layers(24, 1000, norm), {ElementType::float16}, 4096}
        .launches(strategy)
        .size();
  };
  CHECK(launches(Activation::softmax) == 1);
  CHECK(launches(Activation::identity) == 2);
}

TEST_CASE("every large tile is right with slices before it and a norm after it") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  check_large_tiles<half>(sliced_layers(24, 300, Activation::identity));
  check_large_tiles<half>(sliced_layers(6, 21, Activation::log_softmax));
  check_large_tiles<float>(sliced_layers(7, 301, Activation::softmax));
}

TEST_CASE("a norm across tiles survives masks, a large mean, and a wait that runs out") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  const Context context{ContextOptions{.cache_dir = std::filesystem::path{}}};
  if (GENERATE(false, true)) detail::device_of(context)->facts.capabilities.patience = 0;
  constexpr std::size_t width = 512;
  const bool is_softmax = GENERATE(false, true);
  std::vector<float> bias(width, 30);
  for (std::size_t i = 0; is_softmax && i < 300; ++i) bias[i] = -std::numeric_limits<float>::infinity();
  Model model{64};
  const Value y = model.dense(model.last(), width, random_values(64 * width, 1), bias);
  model.output("output", is_softmax ? model.apply(Activation::softmax, y) : model.layer_norm(y));
  for (const std::string strategy : {"mma_tiles", "wgmma_tiles"}) {
    INFO(strategy);
    Network<float> net{context, model, {.rows = 9001, .strategy = strategy}};
    CHECK(net.plan(9001).launches() == 1);
    for (unsigned call = 0; call < 3; ++call)
      CHECK(error_on_random_rows(net, model, 9001 - 4000 * call, call) <= tolerance<float>);
  }
}
