// To add an operator, write its lowering and add a row to the table in the same file.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include <lamina/onnx/operators/activation.hpp>
#include <lamina/onnx/operators/arithmetic.hpp>
#include <lamina/onnx/operators/convolution.hpp>
#include <lamina/onnx/operators/gathering.hpp>
#include <lamina/onnx/operators/indexing.hpp>
#include <lamina/onnx/operators/linear.hpp>
#include <lamina/onnx/operators/normalization.hpp>
#include <lamina/onnx/operators/preprocessing.hpp>
#include <lamina/onnx/operators/quantized.hpp>
#include <lamina/onnx/operators/recurrent.hpp>
#include <lamina/onnx/operators/reduction.hpp>
#include <lamina/onnx/operators/shaping.hpp>
#include <lamina/onnx/operators/trigonometry.hpp>

namespace lamina::detail::onnx {

inline const Operator* find_in(std::initializer_list<std::span<const Operator>> tables,
                               std::string_view name) {
  for (const std::span<const Operator> table : tables) {
    for (const Operator& candidate : table) {
      if (candidate.name == name) return &candidate;
    }
  }
  return nullptr;
}

/// Null if lamina does not run that operator.
inline const Operator* find_operator(std::string_view domain, std::string_view name) {
  if (domain == "ai.onnx.ml") return find_in({preprocessing_operators}, name);
  if (domain == "com.microsoft") return find_in({runtime_quantized_operators}, name);
  if (!domain.empty()) return nullptr;
  return find_in({linear_operators, activation_operators, arithmetic_operators, shaping_operators,
                  indexing_operators, gathering_operators, convolution_operators, quantized_operators,
                  trigonometric_operators, normalization_operators, reduction_operators, recurrent_operators},
                 name);
}

}  // namespace lamina::detail::onnx
