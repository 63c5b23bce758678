// The device under test, which LAMINA_DEVICE chooses.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/device/device.hpp>
#include <lamina/lamina.hpp>

#include "support/catch.hpp"
#include "support/environment.hpp"
#include "support/networks.hpp"

namespace lamina::test {

/// One Context for a whole test program, so that each kernel is built once. It keeps nothing on disk, because
/// PoCL compiles a second time when it is asked for a binary.
inline const Context& shared_context() {
  // Never destroyed: OpenCL calls at exit are not defined, and abort Oclgrind.
  static const Context* const context = new Context{ContextOptions{.cache_dir = std::filesystem::path{}}};
  return *context;
}

/// Oclgrind interprets every instruction, and Mesa's llvmpipe is slow to compile, so they get the smallest
/// shapes.
inline bool is_simulated() {
  const std::string& name = shared_context().device().name;
  return detail::contains(name, "Oclgrind") || detail::contains(name, "llvmpipe");
}

/// A real GPU compiles and runs fast enough for every combination.
inline bool is_real_gpu() { return shared_context().device().kind == DeviceKind::gpu && !is_simulated(); }

/// Of the random tests.
inline unsigned test_rounds() {
  return static_cast<unsigned>(std::stoul(get_env("LAMINA_TEST_ROUNDS").value_or(is_real_gpu() ? "4" : "1")));
}

template <class T>
bool device_has() {
  return !std::is_same_v<T, double> || shared_context().device().has_double;
}

/// Whether a kernel whose name starts with `prefix` is in the plan.
inline bool uses(const PlanReport& plan, std::string_view prefix) {
  return std::any_of(plan.steps.begin(), plan.steps.end(),
                     [&](const PlanStep& step) { return step.kernel.starts_with(prefix); });
}

/// The error of `net` on random rows, against the reference of `model`.
template <class T>
double error_on_random_rows(Network<T>& net, const Model& model, std::size_t rows, unsigned seed = 7) {
  const std::vector<T> x = random_values<T>(rows * model.input_width(), seed);
  return relative_error(net.run(x), reference(model, x));
}

}  // namespace lamina::test
