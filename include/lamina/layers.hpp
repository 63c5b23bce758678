#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/base/api.hpp>
#include <lamina/model/model.hpp>

namespace lamina {

/// One operation of a Model.
struct LayerInfo {
  /// For people to read, such as "dense", "tanh" or "layer_norm".
  std::string operation;
  /// Columns of its first operand, and of its result.
  std::size_t input_width = 0;
  std::size_t output_width = 0;
  /// The weights, biases and table entries that it holds.
  std::size_t parameters = 0;
  /// For each row of a product with weights; 0 for any other operation.
  std::size_t multiplications = 0;
};

/// The operations of `model`, each after those that it reads.
LAMINA_API std::vector<LayerInfo> layers(const Model& model);

/// The same, after a Network of that precision has simplified them.
LAMINA_API std::vector<LayerInfo> layers(const Model& model, ElementType precision);

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/layers.hpp>
#endif
