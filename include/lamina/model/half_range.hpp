#pragma once

#include <cmath>
#include <cstddef>

#include <lamina/model/graph.hpp>
#include <lamina/model/number_lists.hpp>

namespace lamina::detail {

inline void require_half_range(const Numbers& matrices, std::size_t inputs, std::size_t outputs) {
  constexpr float rounds_to_infinity = 65520;
  if (matrices.type() == ElementType::float16) return;
  for (std::size_t first = 0; first < matrices.size(); first += inputs) {
    for (const float weight :
         run_of(matrices, first, smaller(inputs, matrices.size() - first)).to_vector<float>()) {
      if (std::abs(weight) < rounds_to_infinity || !std::isfinite(weight)) continue;
      throw ModelError(cat("a dense layer from ", inputs, " to ", outputs, " has the weight ", weight,
                           ", and half holds at most 65504; run the model in float"));
    }
  }
}

/// Throws if storing the dense layers in half would make a weight infinite. Other numbers stay in float.
inline void require_half_range(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (has_matrices(node)) require_half_range(node.numbers, node.product.depth, node.product.columns);
    if (const Node* table = table_of(graph, node))
      require_half_range(table->numbers, node.matmul.depth, node.matmul.columns);
  }
}

}  // namespace lamina::detail
