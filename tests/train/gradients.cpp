// The gradients that a Trainer computes on the device. One step of plain descent at rate 1 shows them.
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <lamina/train.hpp>
#include <lamina/train/device/fused_step_layout.hpp>

#include "differences.hpp"
#include "models.hpp"
#include "strategies/compilers.hpp"
#include "strategies/profiles.hpp"
#include "support/device.hpp"
#include "support/plain_training.hpp"

using namespace lamina;
using test::check_against_differences;
using test::plain_descent;

namespace {

/// One step on a chain of `widths`, against the plain version.
template <class T>
void check_chain(const std::vector<std::size_t>& widths, std::size_t rows, TrainerOptions options) {
  INFO(widths[0] << '-' << widths[1] << '-' << widths[2] << " on " << rows << " rows, " << options.strategy);
  const Model model = random_model(widths);
  const std::vector<double> x = test::random_values<double>(rows * widths[0], 1);
  std::vector<int> labels(rows);
  for (std::size_t row = 0; row < rows; ++row) labels[row] = static_cast<int>(row * row % widths[2]);
  options.optimizer = plain_descent;
  Trainer<T> trainer{test::shared_context(), model, options};
  trainer.set_data(x, labels);
  test::PlainTrainer plain{model, widths[1], options.loss};
  const double loss = plain.step(plain_descent, x, test::one_hot(labels, widths[2]), 0, rows);
  const double tolerance = options.fast ? test::fast_tolerance : test::tolerance<T>;
  CHECK_THAT(trainer.fit(1).front().loss, Catch::Matchers::WithinRel(loss, tolerance));
  CHECK(test::relative_error(test::layer_numbers(trainer.model()), plain.numbers()) < tolerance / 10);
  INFO(detail::join(trainer.plan().notes, "\n"));
  CHECK(test::uses(trainer.plan(), options.strategy));
  CHECK((!test::is_real_gpu() || trainer.plan().notes.empty()));
}

}  // namespace

TEST_CASE("the weights' gradient through a skip, a concatenation and a layer norm matches finite differences",
          "[oclgrind]") {
  if (!test::device_has<double>()) LAMINA_SKIP("the device has no double precision");
  const Model model = test::residual_model();
  // All but the normaliser's three numbers.
  CHECK(check_against_differences(model) == model.parameter_count() - 3);
}

TEST_CASE("the steps of a recurrence train one set of weights and biases") {
  if (!test::device_has<double>()) LAMINA_SKIP("the device has no double precision");
  const std::size_t around = (3 * 6 + 6) + (6 * 2 + 2);
  CHECK(check_against_differences(test::recurrent_model()) == around + std::size_t{2} * (2 * 8 + 8));

  // Three layers read the state: with a bias, with none, and with one that is added after it.
  Model step;
  const Value x = step.input("x", 2);
  const Value h = step.input("h", 2);
  const Value gate = test::random_dense(step, h, 2, Activation::sigmoid, 1);
  const Value plain = step.dense(h, 2, test::random_values(4, 2), {});
  const Value shifted =
      step.apply(Function::add, {step.constant({0.5, -1}), step.dense(h, 2, test::random_values(4, 3), {})});
  const Value gated = step.apply(Function::multiply, {gate, step.apply(Function::add, {plain, x})});
  step.output("next", step.apply(Function::tanh, {step.apply(Function::add, {gated, shifted})}));
  const Model mixed = test::around([&](Model& model, Value sequence) {
    return model.scan(step, {sequence, model.constant({0, 0})}, {.steps = 3, .reversed = true}).front();
  });
  CHECK(check_against_differences(mixed) == around + 6 + 4 + 6);
}

TEST_CASE("all tokens train one bias, one scale and one shift") {
  if (!test::device_has<double>()) LAMINA_SKIP("the device has no double precision");
  CHECK(check_against_differences(test::token_model()) == 18 + (4 + 2) + (2 + 2) + 12);
}

TEST_CASE("the scale of an RMS norm is trained as exporters write it, with a power and a reciprocal") {
  if (!test::device_has<double>()) LAMINA_SKIP("the device has no double precision");
  const Model model = test::around([](Model& m, Value x) {
    using enum Function;
    const Value root = m.apply(sqrt, {m.reduce(Reduction::mean, m.apply(pow, {x, m.constant({2})}))});
    const Value normal = m.apply(multiply, {x, m.apply(reciprocal, {root})});
    return m.apply(multiply, {normal, m.constant(test::random_values(6, 1))});
  });
  CHECK(check_against_differences(model) == model.parameter_count() - 1);
}

TEST_CASE("the weights' gradient through every operation and function matches finite differences") {
  if (!test::device_has<double>()) LAMINA_SKIP("the device has no double precision");
  if (!test::is_real_gpu() && detail::environment("LAMINA_TEST_ALL").empty())
    LAMINA_SKIP("it builds 200 programs; set LAMINA_TEST_ALL=1, or use a GPU");
  for (const auto& named : test::differentiable_models()) {
    DYNAMIC_SECTION(named.first) { CHECK(check_against_differences(named.second) >= 24); }
  }
}

TEST_CASE("gradients are right at sizes that are not whole tiles", "[oclgrind]") {
  check_chain<float>({29, 37, 19}, 21, {.loss = Loss::cross_entropy});
  check_chain<half>({29, 37, 19}, 21, {.loss = Loss::cross_entropy});
}

TEST_CASE("gradients are summed over more rows than a work-group or a chunk holds", "[oclgrind]") {
  if (!test::device_has<double>()) LAMINA_SKIP("the device has no double precision");
  check_chain<double>({2, 6, 2}, test::is_simulated() ? 133 : 20011, {});
  check_chain<double>({2, 6, 2}, 45, {.workspace_limit = 4000});
}

TEST_CASE("a model that starts with two stages without weights learns from one row at a time") {
  Model model{2};
  const Value normal = model.rms_norm(model.apply(Activation::softmax, model.last()), {}, 1e-12);
  model.output("output", add_random_layer(model, normal, 2, Activation::identity, 1));
  const std::vector<float> x{3, 4};
  Trainer<float> trainer{test::shared_context(), model, {.optimizer = Backprop{.rate = 0.5, .momentum = 0}}};
  trainer.set_data(x, {1, -1});
  // The normal row and the bias's 1 have the squared length 3, so a step at this rate overshoots by half.
  const std::vector<double> before = reference(model, x);
  trainer.fit(1);
  const std::vector<double> expected{1.5 - before[0] / 2, -1.5 - before[1] / 2};
  CHECK(test::relative_error(reference(trainer.model(), x), expected) < test::tolerance<float>);
}

TEST_CASE("a Network runs an input gradient") {
  const Model gradient = input_gradient(test::random_chain({3, 20, 2}, Activation::tanh));
  const std::vector<double> x = test::random_values<double>(5 * 3, 5);
  const std::vector<double> vector = test::random_values<double>(5 * 2, 6);
  std::vector<double> product(x.size());
  Network<float>{test::shared_context(), gradient, {.rows = 5}}.run({{"input", x}, {"d_output", vector}},
                                                                    {{"d_input", product}});
  std::vector<double> expected(x.size());
  reference(gradient, {{"input", x}, {"d_output", vector}}, {{"d_input", expected}});
  CHECK(test::relative_error(product, expected) < test::tolerance<float>);
}

TEST_CASE("a step runs on the fused tile, and on each form of the sums for GPUs") {
  if (test::shared_context().device().largest_group < 64)
    LAMINA_SKIP("work-groups are too small to share a tile");
  const bool has_registers =
      detail::device_of(test::shared_context())->facts.capabilities.item_registers > 128;
  std::vector<const char*> strategies{"fused_tile:32x32/64", "row_sums:32x16/64"};
  if (has_registers) strategies.push_back("row_sums:64x8/64");
  for (const char* strategy : strategies)
    check_chain<float>({29, 37, 19}, 21, {.loss = Loss::cross_entropy, .strategy = strategy});
}

TEST_CASE("every kernel for tensor cores gives the right gradient") {
  using detail::row_sums::shapes;
  const detail::MatrixUnit unit = detail::device_of(test::shared_context())->facts.capabilities.matrix_unit;
  if (unit < detail::MatrixUnit::nvidia_mma) LAMINA_SKIP("the device has no tensor cores");
  const auto check = [](const std::string& strategy, bool has_half, bool has_float) {
    DYNAMIC_SECTION(strategy) {
      if (has_half)
        check_chain<half>({131, 70, 33}, 4099, {.loss = Loss::cross_entropy, .strategy = strategy});
      if (has_float) check_chain<float>({131, 70, 33}, 4099, {.strategy = strategy});
      if (has_float) check_chain<float>({131, 70, 33}, 4099, {.strategy = strategy, .fast = true});
    }
  };
  for (const auto& shape : shapes) {
    if (!shape.for_cpu() && (!shape.has_warp_groups() || unit == detail::MatrixUnit::nvidia_wgmma))
      check(shape.name(), shape.efficiency > 0, shape.float_efficiency > 0);
  }
  for (const char* strategy : {"mma_tiles", "mma_narrow", "mma_fused_tile"}) check(strategy, true, true);
  SECTION("deep") { check_chain<double>({4100, 128, 4}, 64, {}); }
  SECTION("long") { check_chain<float>({5, 300, 10}, 20011, {.loss = Loss::cross_entropy}); }
}

TEST_CASE("a whole step in one launch gives the right gradient") {
  const detail::MatrixUnit unit = detail::device_of(test::shared_context())->facts.capabilities.matrix_unit;
  if (unit < detail::MatrixUnit::nvidia_mma) LAMINA_SKIP("the device has no tensor cores");
  for (const detail::fused::Shape& shape : detail::fused_step::shapes) {
    if (shape.unit > unit) continue;
    const std::string name = detail::fused_step::name_of(shape);
    DYNAMIC_SECTION(name) {
      check_chain<half>({21, 37, 5}, 70'001, {.loss = Loss::cross_entropy, .strategy = name});
      check_chain<float>({21, 37, 5}, 70'001, {.strategy = name});
    }
  }
}

TEST_CASE("NVIDIA's assembler takes the sums on tensor cores, and a narrow network's step as one launch") {
  if (!test::has_nvidia_compiler()) LAMINA_SKIP("clang-16, libclc or ptxas is not installed");
  using namespace detail;
  const DeviceProfile device = test::h200();
  for (const ElementType type : {ElementType::float16, ElementType::float32}) {
    const Objective objective{test::little_chain().graph(), {{}}, {type}};
    const StepGraph step = StepGraphBuilder{objective, /*has_labels=*/false}.build();
    const Problem problem{step.schedule, device, {type}, 1U << 20U, step.strides};
    const fused_step::Layout layout{problem, step, objective.shape, ""};
    REQUIRE(layout.fits());
    std::vector launches{layout.launch(step, objective.shape, /*has_labels=*/false, {{}, {}}),
                         row_sums::launch(problem, row_sums::shapes.back())};
    const row_sums::Choice large = row_sums::choices(problem, {{1024, 1024}}, /*vendor=*/true).front();
    REQUIRE(large.shape->has_warp_groups());
    launches.push_back(row_sums::launch(problem, *large.shape));
    for (const Launch& launch : launches) {
      const test::Outcome outcome = test::compile_for_nvidia(launch.source, "sm_90a", "-O0");
      INFO(outcome.log);
      CHECK(outcome.passed);
    }
  }
}
