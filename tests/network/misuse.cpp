// What a careless caller gets: the right answer, or an Error.
#include <array>
#include <cstdint>
#include <functional>
#include <future>
#include <utility>
#include <vector>

#include <lamina/train.hpp>

#include "helpers.hpp"

namespace lamina::test {
namespace {

/// Whether `work(index)` is true on each of four threads at once.
bool holds_on_threads(const std::function<bool(unsigned)>& work) {
  std::vector<std::future<bool>> results;
  for (unsigned index = 0; index < 4; ++index) results.push_back(std::async(std::launch::async, work, index));
  bool all = true;
  for (std::future<bool>& result : results) all = result.get() && all;
  return all;
}

TEST_CASE("threads take turns on one Network", "[threads]") {
  Network<float> net{shared_context(), plain_model()};
  CHECK(holds_on_threads([&](unsigned index) {
    const std::vector<float> x = plain_rows(1 + index % 2, index);
    const std::vector<double> expected = reference(plain_model(), x);
    const Array<float> from{shared_context(), x, plain_width};
    Array<float> to{shared_context(), from.shape()};
    for (unsigned call = 0; call < 500; ++call) {
      if (call % 100 == index) net.update(plain_model());
      if (call % 100 == 50 && !(relative_error(net.clone().run(x), expected) <= tolerance<float>))
        return false;
      const bool on_device = call % 5 == index;
      if (on_device) net.submit(from, to);
      if (!(relative_error(on_device ? to.to_vector() : net.run(x), expected) <= tolerance<float>))
        return false;
    }
    return true;
  }));
}

TEST_CASE("threads take turns on one Trainer, whose callbacks may call it", "[threads]") {
  const auto new_trainer = [] {
    AnyTrainer trainer{shared_context(), random_model({2, 1}), ElementType::float32};
    trainer.set_data({0, 1, 1, 0, 1, 1}, {1, 2, 3});
    return trainer;
  };
  AnyTrainer alone = new_trainer();
  alone.fit(4 * 20);
  AnyTrainer shared = new_trainer();
  CHECK(holds_on_threads([&](unsigned /*index*/) {
    const std::vector<Epoch> epochs =
        shared.fit(20, {[&](const Epoch&) { return shared.model().input_width() == 2; }});
    return epochs.size() == 20 && epochs.back().number == epochs.front().number + 19;
  }));
  CHECK(reference(shared.model(), {1, 2}) == reference(alone.model(), {1, 2}));
}

TEST_CASE("threads assign expressions on one Context", "[threads]") {
  CHECK(holds_on_threads([](unsigned index) {
    Array<float> total{shared_context(), {0, 0}};
    for (int call = 0; call < 200; ++call) total += static_cast<float>(index);
    return total.to_vector() == std::vector<float>(2, static_cast<float>(200 * index));
  }));
}

TEST_CASE("the precision may be chosen at run time") {
  AnyNetwork net{shared_context(), plain_model(), ElementType::float16};
  CHECK(net.clone().precision() == ElementType::float16);
  CHECK(net.run(plain_rows(1)) == Network<half>(shared_context(), plain_model()).run(plain_rows(1)));
  CHECK(AnyNetwork(shared_context(), plain_model()).precision() == plain_model().precision());
  CHECK_ERROR(AnyNetwork(shared_context(), plain_model(), ElementType::int8), ArgumentError, "int8");
  CHECK_ERROR(AnyTrainer(shared_context(), plain_model(), ElementType::int8), ArgumentError, "int8");
}

TEST_CASE("ports stay where they are across an update and a move") {
  Network<float> net{shared_context(), plain_model()};
  const std::vector<Port>& outputs = net.outputs();
  const Port& input = net.inputs()[0];
  net.update(plain_model(2));
  const AnyNetwork moved = std::move(net);
  REQUIRE(&input == moved.inputs().data());
  REQUIRE(&outputs == &moved.outputs());
  CHECK(input.name == "input");
  CHECK_ERROR(net.inputs(), ArgumentError, "moved from");
}

TEST_CASE("named arrays outlive the views that they were made from") {
  Network<float> net{shared_context(), plain_model()};
  const Array<float> x{shared_context(), plain_rows(2), plain_width};
  const Array<float> y{shared_context(), x.shape()};
  std::vector<ArrayInput> inputs;
  std::vector<ArrayOutput> outputs;
  inputs.emplace_back("input", x.slice_rows(0, 1));
  outputs.emplace_back("output", y.slice_rows(1, 1));
  net.submit(inputs, outputs);
  CHECK(y.slice_rows(1, 1).to_vector() == net.run(plain_rows(1)));
}

TEST_CASE("an event of another Context, or an empty one, is refused") {
  Network<float> net{shared_context(), plain_model()};
  const Array<float> x{shared_context(), plain_rows(1), plain_width};
  Array<float> y{shared_context(), x.shape()};
  const Context other{ContextOptions{.cache_dir = ""}};
  cl::Event foreign;
  detail::device_of(other)->queue.mark({.done = &foreign});
  other.finish();
  for (const cl::Event& event : {foreign, cl::Event{}}) {
    CHECK_ERROR(net.enqueue(x, y, event), DeviceError, "objects of this Context");
    CHECK_ERROR(y.assign(x + 1, event), DeviceError, "objects of this Context");
  }
  CHECK(answers_as_plain(net));
}

using Run = std::function<void(std::vector<Input>, std::vector<Output>)>;

/// Calls `check` with `reference` and with a half Network. Both give the integer input "id" as "same".
void check_both_ways(const std::function<void(const Run&)>& check) {
  Model model;
  model.output("same", model.input("id", 1, ElementType::int64));
  check([&](const auto& inputs, const auto& outputs) { reference(model, inputs, outputs); });
  Network<half> net{shared_context(), model};
  check([&](const auto& inputs, const auto& outputs) { net.run(inputs, outputs); });
}

template <class To, class From>
To passed(const Run& run, From value) {
  const std::array x{From{}, value};
  std::array<To, 2> y{};
  run({{"id", x}}, {{"same", y}});
  return y[1];
}

TEST_CASE("an integer input takes only what it holds exactly") {
  check_both_ways([](const Run& run) {
    for (const double value : {2.5, -1e-300, 0x1p63, -0x1p64, double{not_a_number}, double{INFINITY}})
      CHECK_ERROR(passed<std::int64_t>(run, value), ArgumentError, "row 1: the input \"id\" holds integers");
    CHECK_ERROR(passed<std::int64_t>(run, half{2.5F}), ArgumentError, "got 2.5");
    CHECK_ERROR(passed<std::int64_t>(run, UINT64_MAX), ArgumentError, "got 18446744073709551615");
    CHECK(passed<std::int64_t>(run, -0x1p63) == INT64_MIN);
    CHECK(passed<std::int64_t>(run, std::uint64_t{INT64_MAX}) == INT64_MAX);
  });
}

TEST_CASE("an integer output goes only where it fits") {
  check_both_ways([](const Run& run) {
    CHECK_ERROR(passed<half>(run, 2501), ArgumentError, "row 1: the output \"same\" is 2501, which float16");
    CHECK_ERROR(passed<half>(run, 70000), ArgumentError, "70000");
    CHECK_ERROR(passed<float>(run, (1 << 24) + 1), ArgumentError, "float32");
    CHECK_ERROR(passed<double>(run, INT64_MAX), ArgumentError, "float64");
    CHECK_ERROR(passed<std::uint8_t>(run, 256), ArgumentError, "uint8");
    CHECK_ERROR(passed<std::uint64_t>(run, -1), ArgumentError, "uint64");
    CHECK_ERROR(passed<bool>(run, 2), ArgumentError, "bool");
    CHECK(passed<half>(run, 2500) == 2500);
    CHECK(passed<std::int8_t>(run, -128) == -128);
    CHECK(passed<bool>(run, 1));
  });
}

TEST_CASE("a null pointer is refused, unless there are no rows") {
  check_both_ways([](const Run& run) {
    std::vector<std::int32_t> one{1};
    CHECK_ERROR(run({{"id", nullptr, 1, ElementType::float32}}, {{"same", one}}), ArgumentError,
                "input \"id\" is a null pointer");
    CHECK_ERROR(run({{"id", one}}, {{"same", nullptr, 1, ElementType::int32}}), ArgumentError,
                "output \"same\" is a null pointer");
    CHECK_NOTHROW(run({{"id", nullptr, 0, ElementType::int32}}, {{"same", nullptr, 0, ElementType::int32}}));
  });
}

TEST_CASE("an argmax that the type of the input cannot hold is refused") {
  Model model;
  model.output("best", model.reduce(Reduction::argmax, model.input("x", 2502)));
  std::vector<half> x(2502);
  x[2501] = half{1};
  Network<half> net{shared_context(), model};
  CHECK_ERROR(net.run(x), ArgumentError, "is 2501");
  std::array<std::int16_t, 1> best{};
  net.run(x, best);
  CHECK(best[0] == 2501);
}

}  // namespace
}  // namespace lamina::test
