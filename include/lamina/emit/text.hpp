// The smallest pieces of OpenCL text: names and literals.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>

#include <lamina/base/element_type.hpp>
#include <lamina/base/text.hpp>
#include <lamina/model/node.hpp>

namespace lamina::detail {

constexpr std::string_view opencl_name(ElementType type) {
  constexpr std::array<std::string_view, 12> names{"uchar", "char", "uchar", "short", "ushort", "int",
                                                   "uint",  "long", "ulong", "half",  "float",  "double"};
  return names[static_cast<std::size_t>(type)];
}

/// The shortest OpenCL literal that reads back as `value` in `type`, which is float32 or float64.
inline std::string real_literal(double value, ElementType type) {
  const bool single = type == ElementType::float32;
  if (single) value = static_cast<float>(value);
  // NVIDIA's NAN and INFINITY cannot initialize a constant.
  if (std::isnan(value)) return "(0.0f / 0.0f)";
  if (std::isinf(value)) return value < 0 ? "(-1.0f / 0.0f)" : "(1.0f / 0.0f)";
  const std::string digits = single ? cat(static_cast<float>(value)) : cat(value);
  return cat(digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "", single ? "f" : "");
}

/// What kernels/common/reduce_rules.cl calls a reduction, a softmax or a layer norm.
inline std::string_view run_rule_name(const Node& head) {
  if (head.operation == Operation::softmax) return head.logarithm ? "LOG_SOFTMAX" : "SOFTMAX";
  if (head.operation == Operation::layer_norm) return head.centered ? "LAYER_NORM" : "RMS_NORM";
  constexpr std::array<std::string_view, 5> reductions{"SUM", "MEAN", "MINIMUM", "MAXIMUM", "ARGMAX"};
  return reductions[static_cast<std::size_t>(head.reduction)];
}

}  // namespace lamina::detail
