#pragma once

#include <cmath>

#include <lamina/base/element_type.hpp>
#include <lamina/base/error.hpp>
#include <lamina/base/text.hpp>

namespace lamina::detail {

inline ElementType require_real(ElementType precision) {
  if (is_real(precision)) return precision;
  throw ArgumentError(cat("a model cannot run in ", name_of(precision), "; use float16, float32 or float64"));
}

/// What a rewrite has to respect of the type in which a network stores its numbers.
struct PrecisionLimits {
  double smallest_normal;
  double largest;
  /// How far two functions may differ, relative to their argument, and still count as one.
  double tolerance;
  /// How many deviations from zero a mean may lie and still be folded into a bias. The dense layer then adds
  /// terms that much larger than its result, and its rounding errors grow alike.
  double largest_shift;

  static PrecisionLimits of(ElementType precision) {
    if (precision == ElementType::float16) return {0x1p-14, 65504, 3e-4, 2};
    if (precision == ElementType::float32) return {0x1p-126, 0x1.fffffep127, 2e-7, 8};
    return {0x1p-1022, 0x1.fffffffffffffp1023, 1e-14, 256};
  }

  [[nodiscard]] bool holds(double number) const { return std::abs(number) <= largest; }
};

}  // namespace lamina::detail
