// The weights of dense layers as a kernel's argument.
#pragma once

#include <cstddef>
#include <vector>

#include <lamina/emit/launch.hpp>
#include <lamina/strategies/layer.hpp>

namespace lamina::detail {

/// `layer` in the network's own type, with its depth padded to a multiple of `depth_step`.
inline WeightLayout layout_of(const Problem& problem, const Product& layer,
                              decltype(WeightLayout::order) order, std::size_t depth_step = 1) {
  return {problem.precision.storage,         layer.columns, layer.depth,
          round_up(layer.depth, depth_step), order,         layer.groups};
}

/// One layer after the other, each as `layout(layer)` says.
template <class LayoutOf>
Argument packed_weights(const std::vector<Layer>& layers, const LayoutOf& layout) {
  Argument weights{Argument::Type::packed};
  for (const Layer& layer : layers)
    append_parameters(weights.parameters, {{layer.node->numbers.id, layout(layer)}});
  return weights;
}

inline Argument packed_weights(const Layer& layer, const WeightLayout& layout) {
  return {.type = Argument::Type::packed, .parameters = {{layer.node->numbers.id, layout}}};
}

}  // namespace lamina::detail
