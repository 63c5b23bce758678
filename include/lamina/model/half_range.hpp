#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

inline void require_half_range(const Node& dense) {
  constexpr float rounds_to_infinity = 65520;
  const std::size_t inputs = dense.product.depth;
  std::vector<float> weights(inputs);
  for (std::size_t output = 0; output < dense.numbers.size() / inputs; ++output) {
    convert_elements(dense.numbers.elements().slice(output * inputs, inputs), writable_elements_of(weights));
    for (const float weight : weights) {
      if (std::abs(weight) < rounds_to_infinity || !std::isfinite(weight)) continue;
      throw ModelError(cat("a dense layer from ", inputs, " to ", dense.product.columns, " has the weight ",
                           weight, ", and half holds at most 65504; run the model in float"));
    }
  }
}

/// Throws if storing the dense layers in half would make a weight infinite. Other numbers stay in float.
inline void require_half_range(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (has_matrices(node) && node.numbers.type() != ElementType::float16) require_half_range(node);
  }
}

}  // namespace lamina::detail
