// The kernels that go beyond the OpenCL specification, and what happens where they cannot run.
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "forcing.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

bool has_tensor_cores() {
  const detail::Device& device = *shared_context().state();
  return device.facts.nvidia_capability >= 80 && !device.portable;
}

bool uses_vendor_kernel(const PlanReport& plan) {
  return std::any_of(plan.steps.begin(), plan.steps.end(), [](const PlanStep& step) { return step.vendor; });
}

/// A Context that takes its device for a Hopper GPU.
Context pretended_hopper(bool portable) {
  const Context context{ContextOptions{.portable = portable, .cache_dir = std::filesystem::path{}}};
  context.state()->facts.nvidia_capability = 90;
  return context;
}

}  // namespace

TEST_CASE("tensor cores are right in half across several tiles, on every alignment of rows") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  check_kernels<half>(random_chain({254, 301, 270}, Activation::elu), 261, Coverage::every_shape);
  check_kernels<half>(random_chain({500, 64, 48}, Activation::sigmoid), 16, Coverage::every_shape);
}

TEST_CASE("tensor cores are right in fast mode") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  check_kernels<float>(random_chain({70, 70, 70}, Activation::tanh), 133, Coverage::every_shape,
                       /*fast=*/true);
}

TEST_CASE("a long sum of positive terms keeps float accuracy, although tensor cores round down") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  const auto positive = [](std::vector<float> values) {
    for (float& value : values) value = std::abs(value);
    return values;
  };
  constexpr std::size_t depth = 8192;
  Model model{depth};
  model.dense(16, positive(random_values(16 * depth, 1)), {});
  const std::vector<float> x = positive(random_values(3 * depth, 2));
  for (const std::string& kernel : kernels_to_try<float>(model, 3, Coverage::every_shape)) {
    INFO(kernel);
    CHECK(relative_error(run_between_guards(model, x, {.rows = 3, .strategy = kernel}),
                         reference(model, x)) <= tolerance<float>);
  }
}

TEST_CASE("work-groups that loop over rows or hand over between layers are right on call after call") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  const std::size_t width = GENERATE(24U, 23U);
  const Model model = random_chain({width, 40, 40, width - 16}, Activation::tanh);
  for (const std::string& kernel : kernels_to_try<float>(model, 64, Coverage::every_shape)) {
    if (!kernel.starts_with("tensor_relay") && !kernel.starts_with("tensor_narrow")) continue;
    INFO(kernel);
    Network<float> net{shared_context(), model, {.rows = 64, .strategy = kernel}};
    for (unsigned call = 0; call < 200; ++call)
      REQUIRE(error_on_random_rows(net, model, 33 + call % 32, call) <= tolerance<float>);
    // On the device, where a batch is not cut into chunks.
    const std::vector<float> x = random_values(std::size_t{70'001} * width, 9);
    Array<float> y{shared_context(), Shape{70'001, width - 16}};
    net.submit(Array<float>{shared_context(), x, width}, y);
    CHECK(relative_error(y.to_vector(), reference(model, x)) <= tolerance<float>);
  }
}

TEST_CASE("one row streams through layers of several chunks, whole and ragged, on call after call") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no asynchronous copies");
  const auto check = [](const Model& model, auto zero) {
    using T = decltype(zero);
    for (const std::string& kernel : kernels_to_try<T>(model, 1, Coverage::every_shape)) {
      if (!kernel.starts_with("stream")) continue;
      INFO(kernel << " in " << name_of(detail::element_type_of<T>()));
      const std::vector<T> x = random_values<T>(model.input_width(), 3);
      CHECK(relative_error(run_between_guards(model, x, {.strategy = kernel}), reference(model, x)) <=
            tolerance<T>);
      Network<T> net{shared_context(), model, {.strategy = kernel}};
      for (unsigned call = 0; call < 20; ++call)
        REQUIRE(error_on_random_rows(net, model, 1, call) <= tolerance<T>);
    }
  };
  for (const Model& model : {random_chain({8192, 24, 4096, 8}, Activation::tanh),
                             random_chain({9001, 67, 4099, 5}, Activation::elu)}) {
    check(model, 0.0F);
    check(model, half{});
  }
}

TEST_CASE("rows that are not aligned are padded for a wide layer, which may have tiles of two instructions") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  check_kernels<float>(random_chain({34, 1090}, Activation::tanh), 1025, Coverage::every_shape,
                       /*fast=*/true);
}

TEST_CASE("a vendor kernel that does not build gives way to a portable one, and the plan says why") {
  if (shared_context().state()->facts.nvidia_capability != 0 || shared_context().state()->portable) {
    LAMINA_SKIP("it needs a compiler that is offered PTX and refuses it");
  }
  const Model model = random_chain({7, 64}, Activation::relu);
  Network<float> net{pretended_hopper(false), model, {.rows = 300, .strategy = "tensor_tiles"}};
  const PlanReport plan = net.plan(300);
  CHECK(!uses_vendor_kernel(plan));
  CHECK_THAT(detail::join(plan.notes), Catch::Matchers::ContainsSubstring("did not build"));
  CHECK(error_on_random_rows(net, model, 300) <= tolerance<float>);
}

TEST_CASE("the portable option and LAMINA_PORTABLE keep vendor kernels from being tried") {
  const bool by_option = GENERATE(true, false);
  const ScopedEnv variable{"LAMINA_PORTABLE", by_option ? "0" : "1"};
  Network<float> net{pretended_hopper(by_option),
                     random_chain({7, 64}, Activation::relu),
                     {.rows = 300, .strategy = "tensor_tiles"}};
  CHECK(!uses_vendor_kernel(net.plan(300)));
  CHECK(net.plan(300).notes.empty());
}
