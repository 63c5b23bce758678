// One row through Network, by whichever way this device allows.
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include <lamina/onnx.hpp>

#include <lamina/transfer/arrival.hpp>

#include "row/helpers.hpp"
#include "support/environment.hpp"
#include "support/real_models.hpp"

using namespace lamina;
using namespace lamina::test;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("the plan says how one row travels, and why it is not resident") {
  const Model model = branching_model();
  const bool on_cpu = shared_context().device().kind == DeviceKind::cpu && !Planned::device().portable;
  const Transfer usual = can_be_resident() ? Transfer::polled : on_cpu ? Transfer::shared : Transfer::copied;
  Network<float> plain{shared_context(), model};
  CHECK(plain.plan().transfer == usual);
  CHECK(plain.plan().notes.empty());

  Network<float> wishful{shared_context(), model, {.resident = true}};
  CHECK(wishful.plan().transfer == (can_be_resident() ? Transfer::resident : usual));
  CHECK(has_note(wishful.plan(), "resident mode is off") == !can_be_resident());

  const Context strict{shared_context().queue(), {.portable = true, .cache_dir = ""}};
  Network<float> portable{strict, model, {.resident = true}};
  CHECK(portable.plan().transfer == Transfer::copied);
  CHECK(portable.plan().launches() == 1);
  CHECK(has_note(portable.plan(), "portable"));
  CHECK(error_on(portable, model, random_row(model, 1)) <= tolerance<float>);
}

TEST_CASE("a few rows share the host's memory where the device allows it") {
  const bool can_share =
      can_be_resident() || (Planned::device().facts.is_cpu() && !Planned::device().portable);
  Model model;
  const Value joined = model.concat({model.input("a", 3), model.input("b", 70)});
  const Value y = random_dense(model, joined, 5, Activation::tanh, 1);
  model.output("y", model.apply(Function::exp, {y}));
  Network<half> net{shared_context(), model, {.rows = 2}};
  // The last two have enough floats to cross as they are, and be converted on the device.
  for (const std::size_t rows : {2U, 16U, 3U, 64U, 65U}) {
    INFO(rows << " rows: " << detail::join(net.plan(rows).notes));
    CHECK(net.plan(rows).transfer == (can_share && rows <= 64 ? Transfer::shared : Transfer::copied));
    const std::vector<float> a = random_values(rows * 3, 1);
    const std::vector<float> b = random_values(rows * 70, 2);
    std::vector<float> got(rows * 5);
    net.run({{"a", a}, {"b", b}}, {{"y", got}});
    const Table inputs{{"a", {a.begin(), a.end()}}, {"b", {b.begin(), b.end()}}};
    CHECK(relative_error(got, reference_answers(model, inputs).at("y")) <= tolerance<half>);
  }
}

TEST_CASE("rows are copied if a device that should share memory does not") {
  if (!Planned::device().facts.is_cpu() || Planned::device().portable)
    LAMINA_SKIP("a CPU must pose as a GPU");
  const Context posing{shared_context().queue(), {.cache_dir = ""}};
  detail::device_of(posing)->facts.kind = DeviceKind::gpu;
  detail::device_of(posing)->facts.capabilities.host_visible_memory = true;
  const Model model = random_chain({5, 3}, Activation::tanh);
  Network<float> net{posing, model, {.rows = 3, .strategy = "panels"}};
  CHECK(net.plan(3).transfer == Transfer::copied);
  CHECK(has_note(net.plan(3), "sharing memory with the host is off: the driver has no clCreateBufferNV"));
  CHECK(error_on_random_rows(net, model, 3) <= tolerance<float>);
}

TEST_CASE("an idle time out of range is refused") {
  for (const double seconds : {0.0, -1.0, 61.0, std::nan("")}) {
    CHECK_THROWS_WITH(
        (Network<float>{shared_context(), branching_model(), {.resident = true, .idle_seconds = seconds}}),
        ContainsSubstring("idle_seconds") && ContainsSubstring("0.001 to 60"));
  }
}

TEST_CASE("single rows stay right among updates, clones, NaN and bad indices") {
  const bool resident = GENERATE(false, true);
  const Model before = branching_model(1);
  const Model after = branching_model(50);
  Table row = random_row(before, 1);
  Network<float> net{shared_context(), before, {.resident = resident}};
  CHECK(error_on(net, before, row) <= tolerance<float>);

  Network<float> copy = net.clone();
  net.update(after);
  CHECK(error_on(net, after, row) <= tolerance<float>);
  CHECK(error_on(copy, before, row) <= tolerance<float>);
  CHECK(copy.plan().transfer == net.plan().transfer);

  std::vector<float> chances(5);
  row["x"][12] = std::nan("");
  net.run({{"x", row["x"]}, {"index", row["index"]}}, {{"chances", chances}});
  CHECK(std::isnan(chances[4]));

  row["index"][1] = 9;
  CHECK_THROWS_WITH(error_on(net, after, row), ContainsSubstring("9"));
  const std::size_t buffers = Planned::device().buffers_created;
  CHECK(error_on(net, after, random_row(after, 2)) <= tolerance<float>);
  CHECK(Planned::device().buffers_created == buffers);
}

TEST_CASE("allocating, freeing and building each stop the resident kernels") {
  detail::Device& device = Planned::device();
  detail::Residents::Signal signal = 0;
  const detail::Residents::Entry entry{device.residents, signal};
  const auto was_stopped = [&] { return signal.exchange(0) != 0; };
  Network<float> net{shared_context(), branching_model()};
  CHECK(was_stopped());
  if (net.plan().transfer == Transfer::copied) {  // Its buffers come with the first row.
    CHECK(error_on(net, branching_model(), random_row(branching_model(), 2)) <= tolerance<float>);
    signal = 0;
  }
  CHECK(error_on(net, branching_model(), random_row(branching_model(), 1)) <= tolerance<float>);
  CHECK_FALSE(was_stopped());
  std::optional<Array<float>> array{std::in_place, shared_context(), Shape{2, 2}};
  CHECK(was_stopped());
  array.reset();
  CHECK(was_stopped());
  detail::make_kernel(device, {"kernel void idle() {}"}, "idle");
  CHECK(was_stopped());
}

TEST_CASE("real models answer single rows, resident or not") {
  if (!is_real_gpu()) LAMINA_SKIP("it compiles too many kernels for this device");
  for (const RealModel& real : real_models()) {
    if (real.may_refuse) continue;
    DYNAMIC_SECTION(real.name) {
      const Model model = load_onnx(real.file);
      Table row;
      for (const Port& port : model.inputs()) {
        row[port.name] = npy_numbers(real.inputs.at(port.name));
        row[port.name].resize(port.width);
      }
      for (const bool resident : {false, true}) {
        Network<float> net{shared_context(), model, {.resident = resident}};
        INFO(real.name << ": " << detail::join(net.plan().notes));
        CHECK(error_on(net, model, row) <= real_model_tolerance(ElementType::float32));
        if (can_be_resident())
          CHECK(net.plan().transfer == (resident ? Transfer::resident : Transfer::polled));
      }
    }
  }
}

TEST_CASE("a few rows never get an earlier call's results, nor wait for one that looks awaited") {
  const Model model = random_chain({40, 70, 33}, Activation::tanh);
  Network<float> net{shared_context(), model, {.rows = 16}};
  const std::vector<float> x = random_values(40 * 23, 1);
  const std::vector<double> expected = reference(model, x);
  int wrong = 0;
  for (std::size_t call = 0; call < (is_real_gpu() ? 100'000U : 100U); ++call) {
    const std::size_t first = call % 7;
    const std::size_t rows = 9 + call % 8;
    const std::vector<float> y = net.run(std::span{x}.subspan(40 * first, 40 * rows));
    const std::vector right(&expected[33 * first], &expected[33 * (first + rows)]);
    wrong += relative_error(y, right) <= tolerance<float> ? 0 : 1;
  }
  CHECK(wrong == 0);

  Model copy;
  copy.output("output", copy.input("input", 1, ElementType::int64));
  const std::vector<std::int64_t> odd{static_cast<std::int64_t>(detail::awaited_bits), 5};
  std::vector<std::int64_t> same(2);
  Network<float>{shared_context(), copy, {.rows = 2}}.run(odd, same);
  CHECK(same == odd);
}
