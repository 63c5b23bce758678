// What a loss reads of a model.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include <lamina/model/simplify/norms.hpp>
#include <lamina/train/options.hpp>

namespace lamina::detail {

struct Prediction {
  ValueId value = 0;
  /// If set, `value` is one logit, and the other class's is a zero in this column.
  std::optional<std::size_t> zero_column = {};
};

inline std::vector<ValueId> values_of(const std::vector<Prediction>& predictions) {
  std::vector<ValueId> values;
  values.reserve(predictions.size());
  for (const Prediction& prediction : predictions) values.push_back(prediction.value);
  return values;
}

/// Looks through copies and casts.
inline ValueId original(const Graph& graph, ValueId value) {
  while (is_map(graph[value], Function::identity) || rounding_of(graph[value]))
    value = graph[value].operands[0];
  return value;
}

/// [1 - p, p] with p = sigmoid(z) is softmax([0, z]).
inline std::optional<Prediction> logits_of_pair(const Graph& graph, const Node& pair) {
  for (std::size_t column = 0; column < 2; ++column) {
    const Node& complement = graph[original(graph, pair.operands[column])];
    const ValueId p = original(graph, pair.operands[1 - column]);
    if (is_map(graph[p], Function::sigmoid) && is_map(complement, Function::subtract) &&
        scalar_of(graph[complement.operands[0]]) == 1 && original(graph, complement.operands[1]) == p)
      return Prediction{graph[p].operands[0], column};
  }
  return std::nullopt;
}

/// Whether `node` divides a value by that value's sum.
inline bool divides_by_sum(const Graph& graph, const Node& node) {
  if (!is_map(node, Function::divide)) return false;
  const Node& total = before_spreading(graph, node.operands[1]);
  return total.operation == Operation::reduce && total.reduction == Reduction::sum &&
         total.operands[0] == node.operands[0];
}

/// The logits from which `value` makes one distribution over its columns, or that distribution's logarithm.
inline std::optional<Prediction> logits_of(const Graph& graph, ValueId value) {
  const Node* node = &graph[original(graph, value)];
  if (is_map(*node, Function::log) || is_map(*node, Function::exp)) {
    const bool undoes_logarithm = node->function == Function::exp;
    node = &graph[original(graph, node->operands[0])];
    if (node->logarithm != undoes_logarithm) return std::nullopt;
  }
  if (node->operation == Operation::softmax && node->span == node->width)
    return Prediction{node->operands[0]};
  if (node->operation == Operation::concat && node->operands.size() == 2 && node->width == 2)
    return logits_of_pair(graph, *node);
  if (divides_by_sum(graph, *node) && before_spreading(graph, node->operands[1]).width == 1 &&
      is_map(graph[node->operands[0]], Function::exp))
    return Prediction{graph[node->operands[0]].operands[0]};
  return std::nullopt;
}

/// Whether `result` is made of nothing but probabilities and constants, with no logarithm taken.
inline bool holds_probabilities(const Graph& graph, ValueId result) {
  std::vector<bool> holds(result + 1);
  for (ValueId value = 0; value <= result; ++value) {
    const Node& node = graph[value];
    const bool makes = (node.operation == Operation::softmax && !node.logarithm) ||
                       is_map(node, Function::sigmoid) || is_map(node, Function::hard_sigmoid) ||
                       divides_by_sum(graph, node) ||
                       (is_map(node, Function::exp) && graph[node.operands[0]].logarithm);
    const bool keeps = is_rearrangement(node) || node.operation == Operation::reduce ||
                       (node.operation == Operation::map && node.function != Function::log);
    const auto is_probability = [&](ValueId x) { return holds[x]; };
    const auto is_other = [&](ValueId x) {
      return !holds[x] && graph[x].kind == Kind::real && graph[x].operation != Operation::constant;
    };
    holds[value] =
        makes || (keeps && std::any_of(node.operands.begin(), node.operands.end(), is_probability) &&
                  std::none_of(node.operands.begin(), node.operands.end(), is_other));
  }
  return holds[result];
}

/// Cross-entropy applies a softmax, so it must not be given what has been through one.
inline Prediction logits_for_cross_entropy(const Graph& graph, ValueId output) {
  if (graph[output].width < 2)
    throw ArgumentError("cross-entropy got an output of width 1; give the model a column for each class");
  if (const std::optional<Prediction> logits = logits_of(graph, output)) return *logits;
  if (holds_probabilities(graph, output) || graph[original(graph, output)].operation == Operation::softmax) {
    throw ModelError(
        "cross-entropy got an output that comes from sigmoids or softmaxes, but is not one softmax over the "
        "classes; end the model in logits or in one softmax, or use the mean squared error");
  }
  return {output};
}

inline Prediction logits_for_binary_cross_entropy(const Graph& graph, ValueId output) {
  const Node& last = graph[original(graph, output)];
  if (is_map(last, Function::sigmoid)) return {last.operands[0]};
  if (holds_probabilities(graph, output) || last.operation == Operation::softmax) {
    throw ModelError(
        "binary cross-entropy got an output that comes from sigmoids or softmaxes, but is not one sigmoid; "
        "end "
        "the model in logits or in a sigmoid, or use another loss");
  }
  return {output};
}

/// What `loss` reads of the output `name`, which may be empty if only one holds reals.
inline Prediction prediction_of(const Graph& graph, std::string_view name, Loss loss) {
  require_ports(graph);
  const std::size_t named = name.empty() ? 0 : index_of_port(graph.outputs(), name, "output");
  std::vector<ValueId> candidates;
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    const bool wanted = name.empty() || i == named;
    if (wanted && is_real(graph.outputs()[i].type)) candidates.push_back(graph.output_values()[i]);
  }
  if (candidates.size() != 1) {
    throw ArgumentError(cat("training needs one output that holds reals, and the model has ",
                            quoted_names(graph.outputs()), "; name the one to train"));
  }
  if (name.empty()) unnamed_port(graph.outputs().front());
  if (loss == Loss::binary_cross_entropy) return logits_for_binary_cross_entropy(graph, candidates.front());
  return loss == Loss::cross_entropy ? logits_for_cross_entropy(graph, candidates.front())
                                     : Prediction{candidates.front()};
}

}  // namespace lamina::detail
