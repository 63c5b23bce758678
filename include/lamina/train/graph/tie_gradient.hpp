// A file may hold the backward pass with untied copies of the weights. It
// is recognised by names and numbers, since those are all that it keeps.
#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/model/number_lists.hpp>
#include <lamina/model/rebuild.hpp>
#include <lamina/model/tied_weights.hpp>

namespace lamina::detail {

/// Whether an output is named after an input of its width, with a prefix.
inline bool has_gradient_output(const Graph& graph) {
  return std::any_of(graph.outputs().begin(), graph.outputs().end(), [&](const Port& output) {
    return std::any_of(graph.inputs().begin(), graph.inputs().end(), [&](const Port& input) {
      return is_real(input.type) && input.width == output.width && output.name.ends_with(input.name);
    });
  });
}

/// `graph`, with the layers of such a backward pass tied to those whose weights they hold transposed.
inline Graph with_gradient_tied(const Graph& graph) {
  if (has_tied_weights(graph) || !has_gradient_output(graph)) return graph;
  std::vector<Node> forward;
  std::set<LayerMatrix::Key> untied;
  std::size_t ties = 0;
  bool is_ambiguous = false;
  Graph result = rebuild(graph, [&](Graph& target, Node node, std::vector<ValueId> operands) {
    if (!is_plain_dense(node)) return target.copy(std::move(node), std::move(operands));
    const Numbers mirrored = node.bias.empty() ? transposed(node.numbers, node.width) : Numbers{};
    std::set<LayerMatrix::Key> originals;
    for (const Node& other : forward) {
      if (other.width != node.product.depth || !identical(other.numbers, mirrored)) continue;
      originals.insert(LayerMatrix{other}.key());
      untied.erase(LayerMatrix{other}.key());
      node.numbers = tied_transpose(other.numbers, other.width);
    }
    ties += originals.size();
    is_ambiguous = is_ambiguous || originals.size() > 1;
    if (originals.empty()) untied.insert(LayerMatrix{forward.emplace_back(node)}.key());
    return target.copy(std::move(node), std::move(operands));
  });
  if (ties == 0) return graph;
  // Loading such a file turns the first layer of a sum's gradient into a constant, and gives each layer norm
  // a scale that the gradient lacks.
  const auto is_norm = [](const Node& node) { return node.operation == Operation::layer_norm; };
  if (untied.empty() && !is_ambiguous && std::none_of(graph.nodes().begin(), graph.nodes().end(), is_norm))
    return result;
  throw ModelError(
      "lamina cannot keep this model's gradient by its inputs right in training; load its file without that "
      "output, and apply input_gradient again");
}

}  // namespace lamina::detail
