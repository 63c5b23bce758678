#pragma once

#include <string>

#include <lamina/base/api.hpp>
#include <lamina/model/model.hpp>

namespace lamina {

/// For `input_gradient`.
struct GradientOptions {
  /// Differentiates the sum of the outputs, so that the result needs no further input. For a model with one
  /// output column, such as an energy or a distance, that is its plain gradient.
  bool of_sum = false;
  /// Starts the names of the new ports.
  std::string prefix = "d_";
};

/// `model`, extended with the gradient of its outputs by its inputs: a vector-Jacobian product for each row.
///
/// For each output NAME that holds reals there is a new input "d_NAME", its part of the vector; for each such
/// input there is a new output "d_NAME", the product. The result is an ordinary Model, to run or to save.
LAMINA_API Model input_gradient(const Model& model, const GradientOptions& options = {});

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/input_gradient.hpp>
#endif
