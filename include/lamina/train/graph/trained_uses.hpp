// Which of a model's numbers are trained.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <lamina/model/simplify/norms.hpp>
#include <lamina/train/graph/tie_gradient.hpp>

namespace lamina::detail {

/// The parameters that one node uses, by their index.
struct ParameterUse {
  /// A dense layer's, or a look-up's table.
  std::optional<std::size_t> weights = {};
  /// A dense layer's bias, or what takes the place of a function's operand number `operand`.
  std::optional<std::size_t> row = {};
  std::size_t operand = 0;
};

/// Tables of reals and dense layers are trained, with a bias that a separate addition supplies, as are the
/// scale and the shift that follow a layer norm. Every other constant is fixed. Layers that share weights go
/// on sharing them.
class TrainedUses {
 public:
  struct Found {
    /// As the model holds them: [column][line].
    Numbers numbers;
    std::size_t columns;
    bool is_matrix = false;
  };

  explicit TrainedUses(const Graph& graph)
      : uses(graph.size()), graph_(&graph), has_backward_pass_(has_tied_weights(graph)) {
    for (ValueId value = 0; value < graph.size(); ++value) {
      if (graph[value].operation == Operation::dense) add_layer(value);
      if (graph[value].operation == Operation::lookup && graph[value].kind == Kind::real) add_table(value);
      if (is_map(graph[value], Function::add) || is_map(graph[value], Function::multiply)) add_operand(value);
    }
  }

  std::vector<Found> found;
  /// For each node.
  std::vector<ParameterUse> uses;

 private:
  std::size_t add(Found parameter) {
    found.push_back(std::move(parameter));
    return found.size() - 1;
  }

  /// Layers share a bias only if they share their weights too: files merge any tensors that are equal.
  std::size_t shared(const Node& dense, ParameterId bias, Found parameter) {
    const auto [place, is_new] = of_layers_.try_emplace({LayerMatrix{dense}.key(), bias});
    if (is_new) place->second = add(std::move(parameter));
    return place->second;
  }

  std::size_t bias_of(const Node& dense, const Parameter& bias) {
    return shared(dense, bias.id, {bias, bias.size()});
  }

  void add_layer(ValueId value) {
    const Node& dense = (*graph_)[value];
    const LayerMatrix matrix{dense};
    uses[value].weights =
        shared(dense, Parameter::none, {matrix.numbers, matrix.columns, /*is_matrix=*/true});
    if (!dense.bias.empty()) uses[value].row = bias_of(dense, dense.bias);
  }

  void add_table(ValueId value) {
    const Parameter& table = (*graph_)[value].numbers;
    const auto [place, is_new] = tables_.try_emplace(table.id);
    if (is_new) place->second = add({table, table.size()});
    uses[value].weights = place->second;
  }

  void add_operand(ValueId value) {
    const Node& node = (*graph_)[value];
    for (std::size_t i = 0; i < 2; ++i) {
      const Node& constant = (*graph_)[node.operands[i]];
      if (constant.operation != Operation::constant || constant.width != node.width) continue;
      if (const auto row = row_for(node, node.operands[1 - i], constant.numbers))
        uses[value] = {.row = row, .operand = i};
    }
  }

  std::optional<std::size_t> row_for(const Node& node, ValueId other, const Parameter& numbers) {
    const Node& before = (*graph_)[other];
    const bool adds = node.function == Function::add;
    if (adds && before.operation == Operation::dense && before.bias.empty() && before.width == node.width)
      return bias_of(before, numbers);
    // A backward pass multiplies by the scales again, so there every use follows the first.
    const auto [first, is_first] = first_uses_.try_emplace({numbers.id, adds});
    if (has_backward_pass_ && !is_first) return first->second;
    const std::optional<ValueId> norm = norm_before(other, adds);
    if (!norm) return std::nullopt;
    const auto [place, is_new] = of_norms_.try_emplace({*norm, numbers.id, adds});
    if (is_new) place->second = add({numbers, node.width});
    return first->second = place->second;
  }

  /// The norm that `value` is, or is one token of. If `scaled`, that may be times its trained scale.
  [[nodiscard]] std::optional<ValueId> norm_before(ValueId value, bool scaled) const {
    if (scaled && uses[value].row && is_map((*graph_)[value], Function::multiply))
      value = (*graph_)[value].operands[1 - uses[value].operand];
    const Node& node = (*graph_)[value];
    if (norm_span(*graph_, node)) return value;
    if (node.operation != Operation::select || norm_span(*graph_, (*graph_)[node.operands[0]]) != node.width)
      return std::nullopt;
    return node.operands[0];
  }

  const Graph* graph_;
  bool has_backward_pass_;
  /// By the layer's weights, and its bias if that is the parameter.
  std::map<std::pair<LayerMatrix::Key, ParameterId>, std::size_t> of_layers_;
  std::map<ParameterId, std::size_t> tables_;
  /// By the norm, the constant and whether it is added.
  std::map<std::tuple<ValueId, ParameterId, bool>, std::size_t> of_norms_;
  /// By a constant, and whether it is added.
  std::map<std::pair<ParameterId, bool>, std::optional<std::size_t>> first_uses_;
};

}  // namespace lamina::detail
