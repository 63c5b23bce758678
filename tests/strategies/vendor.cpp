// The kernels that go beyond the OpenCL specification, and what happens where they cannot run.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include <lamina/execute/executable.hpp>
#include <lamina/plan/prepared_model.hpp>

#include "forcing.hpp"
#include "profiles.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

bool uses_vendor_kernel(const PlanReport& plan) {
  return std::any_of(plan.steps.begin(), plan.steps.end(), [](const PlanStep& step) { return step.vendor; });
}

/// A Context that takes its device for a Hopper GPU.
Context pretended_hopper(bool portable) {
  const Context context{ContextOptions{.portable = portable, .cache_dir = std::filesystem::path{}}};
  detail::Capabilities& can = detail::device_of(context)->facts.capabilities;
  const bool understates_groups = can.understates_groups;
  can = h200().capabilities;
  can.understates_groups = understates_groups;
  return context;
}

std::vector<detail::Launch> hopper_launches(const Model& model, std::size_t rows,
                                            const std::string& strategy) {
  return PaperPlan{h200(), model, {ElementType::float32}, rows}.launches(strategy);
}

/// Two layers that are applied three times, the last time with other biases.
Model thrice_applied() {
  constexpr std::size_t width = 48;
  const Numbers first = random_values(width * width, 1, 0.3);
  const Numbers second = random_values(width * width, 2, 0.3);
  const std::vector<Numbers> biases{random_values(width, 3), random_values(width, 4)};
  Model model;
  for (const unsigned use : {0U, 1U, 2U}) {
    const Value x = model.input(detail::cat('x', use), width);
    const Value hidden = model.dense(x, width, first, biases[use / 2], Activation::tanh);
    model.output(detail::cat('y', use), model.dense(hidden, width, second, {}));
  }
  return model;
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
  const std::vector<float> x = random_values(std::size_t{70'001} * width, 9);
  const std::vector<double> expected = reference(model, x);
  for (const std::string& kernel : kernels_named<float>("mma_", model, 64)) {
    INFO(kernel);
    Network<float> net{shared_context(), model, {.rows = 64, .strategy = kernel}};
    for (unsigned call = 0; call < 200; ++call)
      REQUIRE(error_on_random_rows(net, model, 33 + call % 32, call) <= tolerance<float>);
    // On the device, where a batch is not cut into chunks.
    Array<float> y{shared_context(), Shape{70'001, width - 16}};
    net.submit(Array<float>{shared_context(), x, width}, y);
    CHECK(relative_error(y.to_vector(), expected) <= tolerance<float>);
  }
}

TEST_CASE("layers hand over in one launch when its work-groups do not fit the device at once") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  constexpr std::size_t rows = 9001;
  const Model model = random_chain({24, 40, 40, 8}, Activation::tanh);
  for (const std::string& kernel : kernels_named<float>("_tiles:64x", model, rows)) {
    INFO(kernel);
    Network<float> net{shared_context(), model, {.rows = rows, .strategy = kernel}};
    REQUIRE(net.plan(rows).launches() == 1);
    Array<float> y{shared_context(), Shape{rows, 8}};
    for (unsigned call = 0; call < 3; ++call) {
      const std::vector<float> x = random_values(rows * 24, call);
      net.submit(Array<float>{shared_context(), x, 24}, y);
      CHECK(relative_error(y.to_vector(), reference(model, x)) <= tolerance<float>);
    }
  }
}

TEST_CASE("a work-group whose wait runs out computes the earlier layers itself") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  const Context impatient{ContextOptions{.cache_dir = std::filesystem::path{}}};
  detail::device_of(impatient)->facts.capabilities.patience = 0;
  const Model model = random_chain({253, 301, 77, 29}, Activation::tanh);
  for (const std::string strategy : {"gemv_chain", "mma_small_batch", "mma_tiles", "wgmma_tiles"}) {
    const std::size_t rows = strategy == "gemv_chain" ? 1 : 133;
    Network<half> net{impatient, model, {.rows = rows, .strategy = strategy}};
    INFO(strategy);
    CHECK(net.plan(rows).steps.size() == 1);
    CHECK(error_on_random_rows(net, model, rows) <= tolerance<half>);
  }
}

TEST_CASE("no two launches get the same stamp, even of plans that are made one after the other") {
  using Type = detail::Argument::Type;
  detail::Device& device = *detail::device_of(shared_context());
  const detail::PreparedModel model{random_chain({2, 2}, Activation::relu), ElementType::float32};
  const detail::Problem problem{model.schedule, device.facts, {ElementType::float32}, 1};
  const detail::Launch keep_stamp{
      {"kernel void keep(uint rows, global ulong* y, ulong offset, ulong stamp) { *y = stamp; }"},
      "keep",
      {{Type::rows}, {Type::tensor, problem.graph().output_values().front()}, {Type::stamp}},
      {}};
  const Array<std::uint64_t> y{shared_context(), Shape{1, 1}};
  const std::vector ports(2, detail::ref_of(y).view);
  const detail::Workspace workspace{device};
  detail::WeightStore weights{problem.graph()};
  std::set<std::uint64_t> stamps;
  for (int plans = 0; plans < 4; ++plans) {
    detail::Executable plan{device, problem, {{{}, {keep_stamp}}}, weights};
    for (int launches = 0; launches < 3; ++launches) {
      plan.enqueue(device.queue, workspace, ports, nullptr);
      stamps.insert(y.to_vector().front());
    }
  }
  CHECK(stamps.size() == 12);
}

TEST_CASE("layers that keep their weights with their constants share them only where both are equal") {
  std::set<detail::ParameterBuffer> buffers;
  const std::vector<detail::Launch> launches = hopper_launches(thrice_applied(), 64, "mma_small_batch");
  for (const detail::Launch& launch : launches) {
    for (const detail::Argument& argument : launch.arguments) {
      if (argument.type == detail::Argument::Type::packed) buffers.insert(argument.parameters);
    }
  }
  CHECK(launches.size() == 3);
  CHECK(buffers.size() == 2);
}

TEST_CASE("rows that are not aligned are padded where short copies would take longer") {
  const auto launches = [](std::size_t depth) {
    return hopper_launches(random_chain({depth, 32}, Activation::relu), 256, "wgmma_tiles").size();
  };
  CHECK(launches(2048) == 1);
  CHECK(launches(47) == 1);
  CHECK(launches(2047) == 2);
}

TEST_CASE("small layers share a launch, and those of large weights do not") {
  const std::string strategy = GENERATE("mma_small_batch", "mma_tiles", "wgmma_tiles");
  const auto launches = [&](std::size_t width) {
    const Numbers weights = std::vector<float>(width * width, 1);
    Model model{width};
    for (int layer = 0; layer < 2; ++layer) model.dense(width, weights, {}, Activation::relu);
    return hopper_launches(model, 16, strategy).size();
  };
  CHECK(launches(128) == 1);
  CHECK(launches(3072) == 2);
}

TEST_CASE("one row streams through layers of several chunks, whole and ragged, on call after call") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no asynchronous copies");
  const auto check = [](const Model& model, auto zero) {
    using T = decltype(zero);
    for (const std::string& kernel : kernels_named<T>("gemv_chain", model, 1)) {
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

TEST_CASE("a wide layer on padded rows is right, with tiles of two instructions too") {
  if (!has_tensor_cores()) LAMINA_SKIP("the device has no tensor cores");
  check_kernels<float>(random_chain({1001, 1085}, Activation::tanh), 257, Coverage::every_shape,
                       /*fast=*/true);
}

TEST_CASE("a vendor kernel that does not build gives way to a portable one, and the plan says why") {
  if (detail::device_of(shared_context())->facts.capabilities.has_timer ||
      detail::device_of(shared_context())->portable) {
    LAMINA_SKIP("it needs a compiler that is offered PTX and refuses it");
  }
  const Model model = random_chain({7, 64}, Activation::relu);
  Network<float> net{pretended_hopper(false), model, {.rows = 300, .strategy = "mma_tiles"}};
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
                     {.rows = 300, .strategy = "mma_tiles"}};
  CHECK(!uses_vendor_kernel(net.plan(300)));
  CHECK(net.plan(300).notes.empty());
}
