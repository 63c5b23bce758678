// What vendor kernels rely on, apart from any device.
#include "helpers.hpp"

#include <lamina/device/ptx_target.hpp>
#include <lamina/plan/agreement.hpp>

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace lamina::test {
namespace {

TEST_CASE("the self-check passes rounding and nothing else", "[host]") {
  const Model model{3};
  const auto agrees = [&](std::vector<double> got, std::vector<double> expected) {
    return detail::agree(model.graph(), {std::move(got)}, {std::move(expected)}, {});
  };
  const double nan = std::nan("");
  const double infinity = std::numeric_limits<double>::infinity();
  CHECK(agrees({1.000001, nan, infinity}, {1, nan, infinity}));
  CHECK(!agrees({1.001, 2, 3}, {1, 2, 3}));
  CHECK(!agrees({1, nan, 3}, {1, 2, 3}));
  CHECK(!agrees({1, 2, 3}, {1, nan, 3}));
  CHECK(!agrees({1, 2, 3}, {1, 2, infinity}));
}

TEST_CASE("instructions for Hopper are uncovered in its PTX", "[host]") {
  CHECK(detail::for_hopper_only(".target sm_90, x\n//sm_90a a;\n// b\n//sm_90a c;") ==
        ".target sm_90a, x\n         a;\n// b\n         c;");
}

}  // namespace
}  // namespace lamina::test
