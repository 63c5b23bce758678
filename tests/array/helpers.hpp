#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "support/device.hpp"

namespace lamina::test {

using Catch::Matchers::ContainsSubstring;

inline constexpr float nan_value = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// A Context that has built nothing, and whose facts a test may change. It keeps nothing on disk.
inline Context own_context() { return Context{shared_context().queue(), {.cache_dir = ""}}; }

/// One of those. Unless the device is a CPU, on which a GPU's kernels take long to build, the test case runs
/// a second time with the kernels that are shaped for a CPU. So Oclgrind and GPUs check both.
inline Context context_of_each_kind() {
  Context context = own_context();
  const bool as_cpu = context.device().kind == DeviceKind::cpu || GENERATE(false, true);
  if (as_cpu) detail::device_of(context)->facts.kind = DeviceKind::cpu;
  return context;
}

inline std::size_t programs_built(const Context& context) {
  return detail::device_of(context)->programs.compiled();
}

template <class T = float>
std::vector<T> uniform(std::size_t count, double low, double high, unsigned seed = 1) {
  std::vector<T> values;
  values.reserve(count);
  for (const double offset : random_values<double>(count, seed, (high - low) / 2))
    values.push_back(detail::convert_element<T>((low + high) / 2 + offset));
  return values;
}

/// The worst error of any element, over the larger of the right value's size and `floor`.
template <class T, class Right>
double worst_error(const std::vector<T>& values, const Right& right_at, double floor = 1e-30) {
  double worst = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<double>(values[i]);
    const auto right = static_cast<double>(right_at(i));
    if (value == right || (std::isnan(value) && std::isnan(right))) continue;
    const double error = std::abs(value - right) / std::fmax(std::abs(right), floor);
    if (std::isnan(error)) return HUGE_VAL;
    worst = std::fmax(worst, error);
  }
  return worst;
}

}  // namespace lamina::test
