// Telling a wrong result from one that only rounds differently.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <lamina/strategies/problem.hpp>

namespace lamina::detail {

/// The values of each input, or of each output.
using PortValues = std::vector<std::vector<double>>;

/// Infinities and NaN must match exactly.
inline bool reals_agree(const std::vector<double>& got, const std::vector<double>& expected,
                        double tolerance) {
  double miss = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double a = got[i];
    const double b = expected[i];
    if (std::isfinite(b)) norm += b * b;
    if (a != b && !(std::isnan(a) && std::isnan(b))) miss += (a - b) * (a - b);
  }
  return miss <= tolerance * tolerance * norm;
}

/// `tolerance` is the share of them that may differ.
inline bool integers_agree(const std::vector<double>& got, const std::vector<double>& expected,
                           double tolerance) {
  double misses = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) misses += got[i] != expected[i] ? 1 : 0;
  return misses <= tolerance * static_cast<double>(expected.size());
}

/// A wrong kernel is off by the size of the values; a right one may still flip an argmax or a comparison that
/// was a near tie. A gradient jumps there, as a ReLU's does. A share of its values as large as the rounding
/// error is then off by their whole size, and the error is the root of that share.
inline double agreement_tolerance(Precision precision, bool of_gradient) {
  const bool coarse = precision.fast || precision.storage == ElementType::float16;
  const double tolerance = coarse ? 2e-2 : precision.storage == ElementType::float32 ? 1e-4 : 1e-10;
  return of_gradient ? std::sqrt(tolerance) : tolerance;
}

/// Whether two plans computed the same, as far as their precision lets one tell.
inline bool agree(const Graph& graph, const PortValues& got, const PortValues& expected, Precision precision,
                  std::size_t first_gradient = SIZE_MAX) {
  for (std::size_t output = 0; output < expected.size(); ++output) {
    const auto values_agree = is_real(graph.outputs()[output].type) ? reals_agree : integers_agree;
    if (!values_agree(got[output], expected[output],
                      agreement_tolerance(precision, output >= first_gradient)))
      return false;
  }
  return true;
}

}  // namespace lamina::detail
