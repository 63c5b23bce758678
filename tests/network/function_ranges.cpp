// The functions that have forms of their own, over their whole range, to the accuracy of the type.
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <lamina/model/function_table.hpp>

#include "support/device.hpp"
#include "support/kernels.hpp"

namespace lamina::test {
namespace {

constexpr std::array own_forms{Function::sin,      Function::cos,  Function::erf,
                               Function::gelu,     Function::mish, Function::tanh,
                               Function::softplus, Function::elu,  Function::sigmoid};

/// Each function of one column, side by side. They follow a stage that changes nothing, so that a fused tile
/// has something to fuse.
Model all_of_one_column() {
  Model model{1};
  const Value x = model.reduce(Reduction::maximum, model.concat({model.last(), model.last()}));
  std::vector<Value> results;
  for (const Function function : own_forms) {
    results.push_back(function == Function::elu ? model.apply(Activation::elu, x)
                                                : model.apply(function, {x}));
  }
  return model.output("output", model.concat(results));
}

/// Each function may be off by `relative` of its result, plus `absolute`.
template <class T>
void check_range(const std::vector<T>& x, double relative, double absolute, const NetworkOptions& options) {
  Network<T> net{shared_context(), all_of_one_column(), options};
  REQUIRE(uses(net.plan(x.size()), options.strategy));
  const std::vector<T> y = net.run(x);
  for (std::size_t function = 0; function < own_forms.size(); ++function) {
    const detail::FunctionEntry& entry = detail::entry_of(own_forms[function]);
    double worst = 0;
    double worst_at = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double exact = entry.on_reals.host(x[i], 1, 0);
      const double error =
          std::abs(y[i * own_forms.size() + function] - exact) / (relative * std::abs(exact) + absolute);
      if (error <= worst) continue;
      worst = std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
      worst_at = x[i];
    }
    INFO(entry.name << '(' << worst_at << ") in " << options.strategy);
    CHECK(worst <= 1);
  }
}

/// Both signs of every 4,099th float, which meets every exponent.
template <class T>
std::vector<T> floats_throughout() {
  std::vector<T> x;
  for (std::uint32_t bits = 0x00800000; bits < 0x7f800000; bits += 4099) {
    x.push_back(std::bit_cast<float>(bits));
    x.push_back(-x.back());
  }
  return x;
}

/// The portable forms, and those with the vendor's instructions where the device has any.
std::vector<std::string> kernels_for_functions() {
  for (const std::string& kernel : kernels_for<float>(all_of_one_column(), 1024)) {
    if (kernel.starts_with("mma_fused_tile")) return {"pointwise:64", "mma_fused_tile"};
  }
  return {"pointwise:64"};
}

TEST_CASE("the short functions are within one unit of the last place on every half") {
  std::vector<half> x;
  for (std::uint16_t bits = 0; bits < 0x7c00; ++bits) {
    x.push_back(half::from_bits(bits));
    x.push_back(half::from_bits(bits | 0x8000U));
  }
  for (const std::string& kernel : kernels_for_functions())
    check_range(x, 0x1p-10, 0x1p-24, {.rows = x.size(), .strategy = kernel});
}

TEST_CASE("the short functions keep a float's digits at every exponent, and fast mode's in that mode") {
  const std::vector<float> x = floats_throughout<float>();
  for (const std::string& kernel : kernels_for_functions()) {
    // Half of the way to underflow, a Gaussian's tail has lost digits to the rounding of its argument.
    check_range(x, tolerance<float>, 0x1p-63, {.rows = x.size(), .strategy = kernel});
    check_range(x, fast_tolerance, 1e-6, {.rows = x.size(), .fast = true, .strategy = kernel});
  }
}

TEST_CASE("the functions keep a double's digits throughout the range of floats") {
  if (!device_has<double>()) LAMINA_SKIP("the device has no double precision");
  const std::vector<double> x = floats_throughout<double>();
  check_range(x, tolerance<double>, 0x1p-511, {.rows = x.size(), .strategy = "pointwise:64"});
}

}  // namespace
}  // namespace lamina::test
