// Every strategy and tile shape for dense layers, forced in turn.
#include <cmath>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "support/device.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// Runs on views into larger buffers that are full of NaN, which shows a stray read or write, or a missed
/// one.
template <class T>
std::vector<T> run_between_guards(const Model& model, const std::vector<T>& x,
                                  const NetworkOptions& options) {
  constexpr std::size_t guard = 64;
  const std::size_t rows = x.size() / model.input_width();
  const T nan{std::numeric_limits<float>::quiet_NaN()};
  std::vector<T> in(x.size() + 2 * guard, nan);
  std::vector<T> out(rows * model.output_width() + 2 * guard, nan);
  std::copy(x.begin(), x.end(), in.begin() + guard);

  const auto& device = shared_context().state();
  const auto upload = [&](std::vector<T>& values) {
    return detail::make_buffer(*device, values.size() * sizeof(T), CL_MEM_COPY_HOST_PTR, values.data());
  };
  const auto view = [&](const cl::Buffer& buffer, std::size_t width) {
    return detail::DeviceView{buffer(), detail::element_type_of<T>(), rows, width, guard, width};
  };
  const cl::Buffer from = upload(in);
  const cl::Buffer to = upload(out);
  const detail::NamedView input{"input", view(from, model.input_width())};
  const detail::NamedView output{"output", view(to, model.output_width())};
  detail::Engine engine{device, model, detail::element_type_of<T>(), options};
  const PlanReport plan = engine.plan(rows);
  INFO(detail::join(plan.notes, "\n"));
  REQUIRE(uses(plan, options.strategy));
  // Twice, for the kernels that keep counters from one launch to the next.
  for (int pass = 0; pass < (is_simulated() ? 1 : 2); ++pass) engine.enqueue({&input, 1}, {&output, 1}, {});
  device->queue.read(to, 0, out.size() * sizeof(T), out.data(), detail::Wait::yes);

  const auto is_nan = [](T value) { return std::isnan(static_cast<double>(value)); };
  CHECK(std::all_of(out.begin(), out.begin() + guard, is_nan));
  CHECK(std::all_of(out.end() - guard, out.end(), is_nan));
  return {out.begin() + guard, out.end() - guard};
}

enum class Coverage { every_shape, every_strategy };

template <class T>
void check_kernels(const Model& model, std::size_t rows, Coverage coverage, bool fast = false) {
  if (!device_has<T>()) return;
  const std::vector<T> x = random_values<T>(rows * model.input_width(), 3);
  const std::vector<double> expected = reference(model, x);
  std::set<std::string> strategies_seen;
  for (const std::string& kernel : kernels_for<T>(model, rows, fast)) {
    const bool is_new_strategy = strategies_seen.insert(kernel.substr(0, kernel.find(':'))).second;
    if (!is_new_strategy && coverage == Coverage::every_strategy && !is_real_gpu()) continue;
    INFO(kernel << " on " << rows << " rows of " << name_of(detail::element_type_of<T>())
                << (fast ? ", fast" : ""));
    const std::vector<T> y = run_between_guards(model, x, {.rows = rows, .fast = fast, .strategy = kernel});
    CHECK(relative_error(y, expected) <= (fast ? fast_tolerance : tolerance<T>));
  }
  CHECK(!strategies_seen.empty());
}

/// Equal layers share a program, which halves the time spent compiling.
Model awkward_pair() { return random_chain({29, 29, 29}, Activation::tanh); }

}  // namespace

TEST_CASE("every tile shape is right on 7 rows through 7 to 64", "[oclgrind]") {
  check_kernels<float>(random_chain({7, 64}, Activation::relu), 7, Coverage::every_shape);
}

TEST_CASE("every strategy is right on a few rows through odd widths", "[oclgrind]") {
  check_kernels<float>(awkward_pair(), 5, Coverage::every_strategy);
  check_kernels<half>(awkward_pair(), 5, Coverage::every_strategy);
}

TEST_CASE("every tile shape is right across several tiles in each direction") {
  check_kernels<float>(random_chain({253, 253}, Activation::elu), 261, Coverage::every_shape);
}

TEST_CASE("every fused shape is right on a narrow network of odd widths") {
  const Model model = random_chain({13, 61, 1, 34, 3}, Activation::tanh);
  const std::vector<float> x = random_values(301 * model.input_width(), 4);
  for (const std::string& kernel : kernels_for<float>(model, 301)) {
    if (!kernel.starts_with("fused")) continue;
    INFO(kernel);
    CHECK(relative_error(run_between_guards(model, x, {.rows = 301, .strategy = kernel}),
                         reference(model, x)) <= tolerance<float>);
  }
}

TEST_CASE("every strategy is right in double, in half and in fast mode") {
  check_kernels<double>(awkward_pair(), 133, Coverage::every_strategy);
  check_kernels<half>(random_chain({64, 500}, Activation::sigmoid), 16, Coverage::every_strategy);
  if (is_real_gpu()) check_kernels<float>(awkward_pair(), 133, Coverage::every_strategy, /*fast=*/true);
}

TEST_CASE("every strategy is right on whole tiles, where it checks no bounds") {
  check_kernels<float>(random_chain({512, 128}, Activation::tanh), 128, Coverage::every_strategy);
}

TEST_CASE("few outputs of many inputs are split across the device") {
  const Model model = random_chain({70'001, 2}, Activation::identity);
  for (const std::string strategy : {"vector:1x2/256", "tiled:8x32x64/256"}) {
    if (!kernels_for<float>(model, 1).contains(strategy)) continue;
    Network<float> net{shared_context(), model, {.strategy = strategy}};
    CHECK(net.plan(1).launches() == 2);
    CHECK(error_on_random_rows(net, model, 1) <= tolerance<float>);
  }
}

TEST_CASE("every strategy fuses a residual addition") {
  Model model{24};
  const Value hidden = random_dense(model, model.last(), 24, Activation::relu, 1);
  model.output("output", model.apply(Function::add, {random_dense(model, hidden, 24, Activation::identity, 2),
                                                     model.last()}));
  check_kernels<float>(model, 37, Coverage::every_strategy);
  CHECK(Network<float>{shared_context(), model}.plan(37).launches() <= 2);
}

TEST_CASE("every strategy keeps NaN in its row, and gives infinity its limit") {
  const Model model = awkward_pair();
  constexpr std::size_t width = 29;
  std::vector<float> x = random_values(5 * width, 5);
  x[1 * width] = std::numeric_limits<float>::quiet_NaN();
  x[3 * width + 28] = std::numeric_limits<float>::infinity();
  std::vector<double> expected = reference(model, x);
  expected.erase(expected.begin() + width, expected.begin() + 2 * width);
  std::set<std::string> strategies_seen;
  for (const std::string& kernel : kernels_for<float>(model, 5)) {
    if (!strategies_seen.insert(kernel.substr(0, kernel.find(':'))).second) continue;
    INFO(kernel);
    std::vector<float> y = run_between_guards(model, x, {.rows = 5, .strategy = kernel});
    CHECK(
        std::all_of(y.begin() + width, y.begin() + 2 * width, [](float value) { return std::isnan(value); }));
    y.erase(y.begin() + width, y.begin() + 2 * width);
    CHECK(relative_error(y, expected) <= tolerance<float>);
  }
}
