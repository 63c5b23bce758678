// The kernels that run a whole network in one launch.
#include <array>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <lamina/engine/transfer_list.hpp>
#include <lamina/execute/chunked_runner.hpp>
#include <lamina/strategies/one_launch/multi_group.hpp>
#include <lamina/strategies/one_launch/one_group.hpp>
#include <lamina/transfer/direct.hpp>

#include "row/helpers.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// The shape in which this device spreads a row over work-groups, if it does.
std::optional<detail::one_launch::Shape> multi_group_shape() {
  for (const detail::one_launch::Shape& shape : detail::multi_group_strategy::shapes) {
    if (detail::multi_group_strategy::suits(Planned::device().facts, shape) && !Planned::device().portable)
      return shape;
  }
  return std::nullopt;
}

template <class T>
void check_one_launch_kernels(const Model& model) {
  std::size_t offered = 0;
  for (const std::string& kernel : kernels_for<T>(model, 1)) {
    if (!kernel.starts_with("one_group") && !kernel.starts_with("multi_group")) continue;
    ++offered;
    DYNAMIC_SECTION(kernel << ' ' << 8 * sizeof(T)) {
      const bool resident = GENERATE(false, true);
      INFO("resident " << resident);
      Network<T> net{shared_context(), model, {.resident = resident, .strategy = kernel}};
      for (unsigned seed = 0; seed < 3; ++seed)
        CHECK(error_on(net, model, random_row(model, seed)) <= tolerance<T>);
      INFO(detail::join(net.plan().notes));
      CHECK(uses(net.plan(), kernel));
      CHECK((net.plan().transfer != Transfer::copied) == can_be_resident());
      CHECK_FALSE(has_note(net.plan(), "missed"));
    }
  }
  CHECK(offered > 0);
}

}  // namespace

TEST_CASE("one work-group runs a branching network in one launch", "[oclgrind]") {
  const Model model = branching_model();
  std::size_t offered = 0;
  for (const std::string& kernel : kernels_for<float>(model, 1)) {
    if (!kernel.starts_with("one_group")) continue;
    ++offered;
    INFO(kernel);
    Network<float> net{shared_context(), model, {.strategy = kernel}};
    CHECK(net.plan().launches() == 1);
    CHECK(uses(net.plan(), kernel));
    CHECK_FALSE(net.plan().steps.front().vendor);
    CHECK(error_on(net, model, random_row(model, 5)) <= tolerance<float>);
    if (!kernels_for<float>(model, 3).contains(kernel)) continue;
    CHECK(uses(net.plan(3), kernel));
    CHECK(error_on(net, model, sample_inputs(model, 3)) <= tolerance<float>);
  }
  CHECK(offered > 0);
}

TEST_CASE("one launch does every operation, in double and in half") {
  const Model model = model_of_operations(ElementType::float16);
  const Table inputs = sample_inputs(model, 1);
  Network<half> coarse{shared_context(), model, {.strategy = "one_group"}};
  CHECK(coarse.plan().launches() == 1);
  CHECK(error_on(coarse, model, inputs) <= tolerance<half>);
  if (!device_has<double>()) return;
  Network<double> fine{shared_context(), model, {.strategy = "one_group"}};
  CHECK(error_on(fine, model, inputs) <= tolerance<double>);
}

TEST_CASE("work-groups that share a row are right while their counter wraps, however impatient") {
  const auto shape = multi_group_shape();
  if (!shape) LAMINA_SKIP("this device does not spread a row");
  const Model model = random_chain({301, 515, 270, 7}, Activation::tanh);
  Planned planned{model, ElementType::float32, *shape};
  REQUIRE(detail::one_launch::groups_of(detail::one_launch::tasks_of(planned.layout)) > 3);
  detail::Device& device = Planned::device();
  const std::vector<float> x = random_values(3 * 301, 2);
  const std::vector<double> expected = reference(model, x);

  for (const std::size_t patience : {detail::tagged_words::patience, std::size_t{0}}) {
    INFO("patience " << patience);
    const detail::Step step{{&detail::multi_group_strategy::strategy, 0, {}},
                            {detail::one_launch::multi_group_launch(planned.layout, patience)}};
    detail::Executable plan{device, planned.problem, {step}, planned.prepared->weights};
    const Array<float> from{shared_context(), x, 301};
    for (int passes = 0; passes < 300; passes += 3) {
      const Array<float> to{shared_context(), std::vector<float>(expected.size()), 7};
      planned.runner.enqueue(plan, std::array{detail::ref_of(from).view, detail::ref_of(to).view}, nullptr);
      REQUIRE(relative_error(to.to_vector(), expected) <= tolerance<float>);
    }
  }
}

// A CPU device shares the host's memory, so it can stand in for the GPU that this transfer is for.
TEST_CASE("a polled kernel answers row after row, launched or resident") {
  const auto shape = multi_group_shape();
  if (!shape) LAMINA_SKIP("this device does not spread a row");
  const detail::DeviceFacts& facts = Planned::device().facts;
  if (facts.platform == "Portable Computing Language" && facts.driver.starts_with("7."))
    LAMINA_SKIP("PoCL 7's compiler aborts on this kernel, which only tests give to a CPU");
  const Model model = branching_model();
  for (const bool resident : {false, true}) {
    INFO("resident " << resident);
    // A CPU may have too few cores for several work-groups to stay.
    const bool multi_group = !resident || !shape->for_cpu();
    Planned planned{model, ElementType::float32, {shape->group, shape->unroll, multi_group}};
    detail::PolledTransfer transfer{Planned::device(),
                                    detail::one_launch::polled_launch(planned.layout, resident),
                                    planned.prepared->weights, std::chrono::milliseconds{resident ? 5 : 0}};
    detail::PlanCache plans{Planned::device(), planned.prepared, planned.problem.precision, ""};
    bool answered = false;
    const auto run = [&](const std::vector<Input>& from, const std::vector<Output>& to) {
      detail::HostCall call;
      call.assign(model, from, to, planned.runner.native());
      answered = transfer.run(call, {Planned::device(), plans, planned.runner});
    };
    int answers_given = 0;
    for (unsigned call = 0; call < 250; ++call) {
      if (call % 100 == 99) std::this_thread::sleep_for(std::chrono::milliseconds{30});
      const Table inputs = random_row(model, call);
      const Table got = answers(model, inputs, run);
      // A busy machine may make it decline a row, but never answer wrongly.
      if (answered) REQUIRE(worst_difference(model, inputs, got) <= tolerance<float>);
      answers_given += answered ? 1 : 0;
    }
    CHECK(answers_given > 0);
    const Model next = branching_model(/*seed=*/9);
    const auto prepared = planned.prepared->with_weights_of(next);
    REQUIRE(prepared != nullptr);
    detail::WeightUpdate update{Planned::device(), prepared->weights};
    transfer.prepare(update);
    update.commit();
    const Table row = random_row(model, 1);
    Table got = answers(model, row, run);
    for (int call = 0; call < 10'000 && !answered; ++call) got = answers(model, row, run);
    CHECK(worst_difference(next, row, got) <= tolerance<float>);

    Table bad = random_row(model, 1);
    bad["index"][1] = 4;
    answers(model, bad, run);
    CHECK_FALSE(answered);
  }
}

TEST_CASE("a polled kernel is used only if it passes the self-check") {
  using detail::one_group_strategy::polled_launch;
  if (!detail::device_of(shared_context())->facts.is_cpu() && !can_be_resident())
    LAMINA_SKIP("this device cannot be polled");
  Planned planned{random_chain({5, 3}, Activation::tanh), ElementType::float32, {1, 4, false}};
  detail::PlanCache plans{Planned::device(), planned.prepared, planned.problem.precision, "one_group"};
  const detail::TransferTarget target{Planned::device(), plans, planned.runner};
  const detail::Choice choice = plans.plan(1).choices().front();
  detail::Strategy misplaced = *choice.strategy;
  misplaced.polled_launch = [](const detail::Problem& problem, const detail::Offer& offer, bool resident) {
    std::optional polled = polled_launch(problem, offer, resident);
    ++polled->ports.front().words.first;
    return polled;
  };
  CHECK_THROWS_WITH(detail::first_polled(target, {{&misplaced, 0, choice.offer}}, {}),
                    Catch::Matchers::ContainsSubstring("portable kernels' answer"));
  CHECK(detail::first_polled(target, {choice}, {}) != nullptr);
}

TEST_CASE("every one-launch kernel is right at every precision") {
  if (!is_real_gpu()) LAMINA_SKIP("it compiles too many kernels for this device");
  check_one_launch_kernels<float>(branching_model());
  check_one_launch_kernels<half>(branching_model());
  if (device_has<double>()) check_one_launch_kernels<double>(branching_model());
}

TEST_CASE("every one-launch kernel is right at awkward widths") {
  if (!is_real_gpu()) LAMINA_SKIP("it compiles too many kernels for this device");
  check_one_launch_kernels<float>(random_chain({2501, 3, 1, 1030, 1}, Activation::sigmoid));
}
