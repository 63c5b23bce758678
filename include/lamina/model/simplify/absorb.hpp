// Dense layers take in the scales, shifts and selections next to them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/model/number_lists.hpp>
#include <lamina/model/simplify/affine.hpp>

namespace lamina::detail {

/// Nodes that a dense layer takes in.
struct Fold {
  enum class Type : std::uint8_t {
    after,      ///< Scales and shifts of its result. The last of them becomes the layer.
    selection,  ///< One selection from its result, which becomes the layer.
    before,     ///< Scales and shifts of its operand, from the last to the first.
  };

  Type type;
  ValueId layer;
  std::vector<ValueId> steps;
};

inline Node with_selected_columns(Node dense, const std::vector<std::uint32_t>& columns) {
  dense.numbers = picked(dense.numbers, columns, dense.product.depth);
  if (!dense.bias.empty()) dense.bias = picked(dense.bias, columns);
  dense.width = dense.product.columns = columns.size();
  return dense;
}

/// Rewrites `nodes` in place, unless their numbers do not allow it.
inline bool apply_fold(std::vector<Node>& nodes, const Fold& fold, const AffineFolder& folder) {
  const ValueId last = fold.steps.back();
  if (fold.type == Fold::Type::selection) {
    nodes[last] = with_selected_columns(nodes[fold.layer], nodes[last].columns);
    return true;
  }
  const bool after = fold.type == Fold::Type::after;
  Affine total{nodes[last].width};
  ValueId source = 0;
  for (const ValueId value : fold.steps) {
    const std::optional<AffineStep> step = as_affine_step(nodes, nodes[value]);
    if (!step) return false;
    total = after ? total.then(step->affine) : step->affine.then(std::move(total));
    source = step->operand;
  }
  std::optional<Node> dense =
      after ? folder.fold_after(nodes[fold.layer], total) : folder.fold_before(nodes[fold.layer], total);
  if (!dense) return false;
  if (!after) dense->operands = {source};
  nodes[after ? last : fold.layer] = std::move(*dense);
  return true;
}

/// Finds the folds of a graph, and applies them to a copy of its nodes.
class Absorber {
 public:
  /// Every node of `graph` is needed, or is an input.
  Absorber(const Graph& graph, ElementType precision)
      : graph_(&graph),
        nodes_(graph.nodes()),
        readers_(graph.size()),
        last_reader_(graph.size()),
        layers_with_(graph.parameters().size()),
        folder_(precision) {
    for (ValueId value = 0; value < nodes_.size(); ++value) {
      for (const ValueId operand : nodes_[value].operands) {
        ++readers_[operand];
        last_reader_[operand] = value;
      }
      if (nodes_[value].operation == Operation::dense) ++layers_with_[nodes_[value].numbers.id];
    }
    for (const ValueId output : graph.output_values()) readers_[output] += 2;
  }

  /// The nodes that were taken in are still there, but no longer needed.
  Graph run() {
    for (ValueId value = 0; value < nodes_.size(); ++value) {
      if ((*graph_)[value].operation != Operation::dense) continue;
      // Changing weights that several layers share would give each a copy.
      const bool owns_weights = layers_with_[nodes_[value].numbers.id] == 1;
      if (nodes_[value].exact) {
        if (owns_weights) absorb_selection(value);
        continue;
      }
      const ValueId layer = absorb_after(value, owns_weights);
      if (owns_weights) absorb_before(absorb_after(absorb_selection(layer), owns_weights));
    }
    return assemble();
  }

  /// Those that `run` applied, in order.
  [[nodiscard]] const std::vector<Fold>& folds() const { return folds_; }

 private:
  static constexpr std::size_t most_steps = 8;

  [[nodiscard]] std::optional<ValueId> only_reader(ValueId value) const {
    return readers_[value] == 1 ? std::optional{last_reader_[value]} : std::nullopt;
  }

  bool apply(Fold fold) {
    if (fold.steps.empty() || !apply_fold(nodes_, fold, folder_)) return false;
    folds_.push_back(std::move(fold));
    return true;
  }

  /// Each of these returns the value that is the layer afterwards.
  ValueId absorb_selection(ValueId layer) {
    const std::optional<ValueId> reader = only_reader(layer);
    const bool narrows = reader && is_plain_dense(nodes_[layer]) &&
                         nodes_[*reader].operation == Operation::select &&
                         nodes_[*reader].width <= nodes_[layer].width;
    return narrows && apply({Fold::Type::selection, layer, {*reader}}) ? *reader : layer;
  }

  ValueId absorb_after(ValueId layer, bool may_scale) {
    std::vector<ValueId> steps;
    ValueId last = layer;
    while (const std::optional<ValueId> reader = only_reader(last)) {
      const std::optional<AffineStep> step = as_affine_step(nodes_, nodes_[*reader]);
      if (!step || (!may_scale && step->affine.scales())) break;
      steps.push_back(last = *reader);
    }
    return apply({Fold::Type::after, layer, std::move(steps)}) ? last : layer;
  }

  void absorb_before(ValueId layer) {
    std::vector<ValueId> steps;
    for (ValueId source = nodes_[layer].operands[0]; steps.size() < most_steps;) {
      const std::optional<AffineStep> step = as_affine_step(nodes_, nodes_[source]);
      if (!step) break;
      steps.push_back(std::exchange(source, step->operand));
    }
    apply({Fold::Type::before, layer, std::move(steps)});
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
  std::vector<std::size_t> layers_with_;
  AffineFolder folder_;
  std::vector<Fold> folds_;
};

}  // namespace lamina::detail
