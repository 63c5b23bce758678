// Recognising the backward pass in a model from input_gradient. It goes by names and numbers alone, since
// those are all that a file keeps.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include <lamina/model/fold.hpp>
#include <lamina/model/transpose.hpp>

namespace lamina::detail {

/// The outputs that are named after an input of their width, with a prefix.
inline std::vector<ValueId> gradient_outputs(const Graph& graph) {
  std::vector<ValueId> gradients;
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    const Port& output = graph.outputs()[i];
    const auto is_its_variable = [&](const Port& input) {
      return is_real(input.type) && input.width == output.width && output.name.ends_with(input.name);
    };
    if (std::any_of(graph.inputs().begin(), graph.inputs().end(), is_its_variable))
      gradients.push_back(graph.output_values()[i]);
  }
  return gradients;
}

/// The dense layers of the backward pass, each with the earlier layers whose weights it holds transposed.
inline std::map<ValueId, std::vector<ValueId>> gradient_layers(const Graph& graph) {
  const std::vector<bool> needed = needed_values(graph, gradient_outputs(graph));
  std::map<ValueId, std::vector<ValueId>> mirrored;
  std::vector<ValueId> earlier;
  for (ValueId value = 0; value < graph.size(); ++value) {
    const Node& layer = graph[value];
    if (layer.operation != Operation::dense) continue;
    if (needed[value] && layer.bias.empty()) {
      const Numbers forward = transposed(layer.numbers, layer.width);
      for (const ValueId other : earlier) {
        if (graph[other].width == graph[layer.operands[0]].width && identical(graph[other].numbers, forward))
          mirrored[value].push_back(other);
      }
    }
    earlier.push_back(value);
  }
  return mirrored;
}

}  // namespace lamina::detail
