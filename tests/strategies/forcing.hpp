// Running a model under each kernel that the device offers for it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "support/device.hpp"
#include "support/environment.hpp"
#include "support/kernels.hpp"

namespace lamina::test {

inline bool has_tensor_cores() {
  const detail::Device& device = *detail::device_of(shared_context());
  return device.facts.capabilities.matrix_unit >= detail::MatrixUnit::nvidia_mma && !device.portable;
}

/// What to try on a CPU or a simulator, which are slow to compile. A GPU always gets every shape.
enum class Coverage { every_shape, every_strategy };

/// LAMINA_TEST_SHARD=3/16 keeps the fourth of sixteen shares of the kernels, so that processes can split the
/// work.
inline bool is_in_shard(const std::string& kernel) {
  const std::string shard = get_env("LAMINA_TEST_SHARD").value_or("0/1");
  return detail::stable_hash(kernel) / 2 % std::stoul(shard.substr(shard.find('/') + 1)) == std::stoul(shard);
}

template <class T>
std::vector<std::string> kernels_to_try(const Model& model, std::size_t rows, Coverage coverage,
                                        bool fast = false) {
  // In the order of names, a strategy's last shape is one of its smallest.
  std::map<std::string, std::string> last_of_each;
  for (const std::string& kernel : kernels_for<T>(model, rows, fast)) {
    const bool all = coverage == Coverage::every_shape || is_real_gpu();
    last_of_each[all ? kernel : kernel.substr(0, kernel.find(':'))] = kernel;
  }
  REQUIRE(!last_of_each.empty());
  std::vector<std::string> kernels;
  for (const auto& [group, kernel] : last_of_each) {
    if (is_in_shard(kernel)) kernels.push_back(kernel);
  }
  return kernels;
}

/// Every shape whose name has `part` in it. There must be `least` of them, in this shard or in others.
template <class T>
std::vector<std::string> kernels_named(std::string_view part, const Model& model, std::size_t rows,
                                       bool fast = false, std::size_t least = 1) {
  std::vector<std::string> kernels;
  for (const std::string& kernel : kernels_for<T>(model, rows, fast)) {
    if (detail::contains(kernel, part)) kernels.push_back(kernel);
  }
  REQUIRE(kernels.size() >= least);
  std::erase_if(kernels, [](const std::string& kernel) { return !is_in_shard(kernel); });
  return kernels;
}

/// Runs on views into larger buffers that are full of NaN, which shows a stray read or write, or a missed
/// one.
template <class T>
std::vector<T> run_between_guards(const Model& model, const std::vector<T>& x,
                                  const NetworkOptions& options) {
  constexpr std::ptrdiff_t guard = 64;
  const Context& context = shared_context();
  const std::size_t rows = x.size() / model.input_width();
  const T nan{std::numeric_limits<float>::quiet_NaN()};
  std::vector<T> in(x.size() + 2 * guard, nan);
  std::copy(x.begin(), x.end(), in.begin() + guard);
  const Array<T> from{context, in};
  const Array<T> to{context, std::vector<T>(rows * model.output_width() + 2 * guard, nan)};
  const Array<T> input{context, from.buffer(), ViewLayout{rows, model.input_width(), guard}};
  Array<T> output{context, to.buffer(), ViewLayout{rows, model.output_width(), guard}};

  Network<T> net{context, model, options};
  const PlanReport plan = net.plan(rows);
  INFO(detail::join(plan.notes, "\n"));
  REQUIRE(uses(plan, options.strategy));
  net.submit(input, output);

  const std::vector<T> out = to.to_vector();
  const auto is_nan = [](T value) { return std::isnan(static_cast<double>(value)); };
  CHECK(std::all_of(out.begin(), out.begin() + guard, is_nan));
  CHECK(std::all_of(out.end() - guard, out.end(), is_nan));
  return {out.begin() + guard, out.end() - guard};
}

template <class T>
void check_kernels(const Model& model, std::size_t rows, Coverage coverage, bool fast = false) {
  if (!device_has<T>()) LAMINA_SKIP("the device has no double");
  const std::vector<T> x = random_values<T>(rows * model.input_width(), 3);
  const std::vector<double> expected = reference(model, x);
  for (const std::string& kernel : kernels_to_try<T>(model, rows, coverage, fast)) {
    INFO(kernel << " on " << rows << " rows of " << name_of(detail::element_type_of<T>())
                << (fast ? ", fast" : ""));
    const std::vector<T> y = run_between_guards(model, x, {.rows = rows, .fast = fast, .strategy = kernel});
    CHECK(relative_error(y, expected) <= (fast ? fast_tolerance : tolerance<T>));
  }
}

template <class T>
void check_named(std::string_view name, const Model& model, std::size_t rows) {
  const std::vector<T> x = random_values<T>(rows * model.input_width(), 3);
  const std::vector<double> expected = reference(model, x);
  for (const std::string& kernel : kernels_named<T>(name, model, rows)) {
    CAPTURE(kernel);
    CHECK(relative_error(run_between_guards(model, x, {.rows = rows, .strategy = kernel}), expected) <=
          tolerance<T>);
  }
}

}  // namespace lamina::test
