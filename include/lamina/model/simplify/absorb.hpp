// Dense layers take in the scales, shifts and selections next to them.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/fold.hpp>
#include <lamina/model/simplify/affine.hpp>

namespace lamina::detail {

/// Rewrites a copy of the nodes in place: the last node that a dense layer takes in becomes that layer.
class Absorber {
 public:
  /// Every node of `graph` is needed, or is an input.
  Absorber(const Graph& graph, ElementType precision)
      : graph_(&graph),
        nodes_(graph.nodes()),
        readers_(graph.size()),
        last_reader_(graph.size()),
        folder_(precision) {
    for (ValueId value = 0; value < nodes_.size(); ++value) {
      for (const ValueId operand : nodes_[value].operands) {
        ++readers_[operand];
        last_reader_[operand] = value;
      }
      if (nodes_[value].operation == Operation::dense) ++layers_with_[nodes_[value].numbers.elements().data];
    }
    for (const ValueId output : graph.output_values()) readers_[output] += 2;
  }

  /// The nodes that were taken in are still there, but no longer needed.
  Graph run() && {
    for (ValueId value = 0; value < nodes_.size(); ++value) {
      if ((*graph_)[value].operation != Operation::dense) continue;
      // Changing weights that several layers share would give each a copy.
      const bool owns_weights = layers_with_[nodes_[value].numbers.elements().data] == 1;
      if (nodes_[value].exact) {
        if (owns_weights) absorb_selection(value);
        continue;
      }
      const ValueId layer = absorb_after(value, owns_weights);
      if (owns_weights) absorb_before(absorb_after(absorb_selection(layer), owns_weights));
    }
    return assemble();
  }

 private:
  static constexpr int most_steps = 8;

  [[nodiscard]] std::optional<ValueId> only_reader(ValueId value) const {
    return readers_[value] == 1 ? std::optional{last_reader_[value]} : std::nullopt;
  }

  /// Each of these returns the value that is the layer afterwards.
  ValueId absorb_selection(ValueId layer) {
    const std::optional<ValueId> reader = only_reader(layer);
    if (!reader || nodes_[*reader].operation != Operation::select) return layer;
    const std::vector<std::uint32_t>& rows = nodes_[*reader].columns;
    Node dense = nodes_[layer];
    if (rows.size() > dense.width) return layer;
    dense.numbers = picked(dense.numbers, rows, dense.numbers.size() / dense.width);
    if (!dense.bias.empty()) dense.bias = picked(dense.bias, rows);
    dense.width = rows.size();
    nodes_[*reader] = std::move(dense);
    return *reader;
  }

  ValueId absorb_after(ValueId layer, bool may_scale) {
    Affine total{nodes_[layer].width};
    ValueId last = layer;
    while (const std::optional<ValueId> reader = only_reader(last)) {
      const std::optional<AffineStep> step = as_affine_step(nodes_, nodes_[*reader]);
      if (!step || (!may_scale && step->affine.scales())) break;
      total = total.then(step->affine);
      last = *reader;
    }
    std::optional<Node> dense = last == layer ? std::nullopt : folder_.fold_after(nodes_[layer], total);
    if (!dense) return layer;
    nodes_[last] = std::move(*dense);
    return last;
  }

  void absorb_before(ValueId layer) {
    ValueId source = nodes_[layer].operands[0];
    Affine total{nodes_[source].width};
    for (int count = 0; count < most_steps; ++count) {
      const std::optional<AffineStep> step = as_affine_step(nodes_, nodes_[source]);
      if (!step) break;
      total = step->affine.then(std::move(total));
      source = step->operand;
    }
    if (std::optional<Node> dense = folder_.fold_before(nodes_[layer], total)) {
      dense->operands = {source};
      nodes_[layer] = std::move(*dense);
    }
  }

  Graph assemble() {
    Graph result;
    for (const Node& node : nodes_) {
      if (node.operation == Operation::input) {
        result.input(graph_->inputs()[result.inputs().size()]);
      } else {
        result.copy(node, node.operands);
      }
    }
    for (std::size_t i = 0; i < graph_->outputs().size(); ++i)
      result.output(graph_->outputs()[i], graph_->output_values()[i]);
    return result;
  }

  const Graph* graph_;
  std::vector<Node> nodes_;
  /// An output counts as several readers, since nothing may take it in.
  std::vector<std::size_t> readers_;
  std::vector<ValueId> last_reader_;
  std::map<const std::byte*, std::size_t> layers_with_;
  AffineFolder folder_;
};

}  // namespace lamina::detail
