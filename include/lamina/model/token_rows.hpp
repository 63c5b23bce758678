// A file's bias, scale or shift for every token arrives as a constant that repeats along the whole row.
// Written once again, it stays the same for all tokens in training.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/number_lists.hpp>
#include <lamina/model/rebuild.hpp>
#include <lamina/model/simplify/norms.hpp>

namespace lamina::detail {

/// The row of `width` numbers that `numbers` repeats, if it does.
inline std::optional<Numbers> repeated_row(const Numbers& numbers, std::size_t width) {
  const std::size_t rest = numbers.size() - width;
  if (!identical(run_of(numbers, 0, rest), run_of(numbers, width, rest))) return std::nullopt;
  return run_of(numbers, 0, width);
}

/// A rewrite for `rebuild`.
class TokenRowWriter {
 public:
  ValueId operator()(Graph& graph, const Node& node, std::vector<ValueId> operands) {
    const bool adds = is_map(node, Function::add);
    for (std::size_t side = 0; side < 2 && (adds || is_map(node, Function::multiply)); ++side) {
      const Node constant = graph[operands[side]];
      const ValueId x = operands[1 - side];
      if (constant.operation != Operation::constant || constant.width != graph[x].width) continue;
      const std::optional<ValueId> written = adds && graph[x].operation == Operation::dense
                                                 ? with_bias(graph, x, constant.numbers)
                                                 : for_each_token(graph, node.function, x, constant.numbers);
      if (!written) continue;
      if (node.wide) graph.mark_wide(*written);
      return *written;
    }
    return graph.copy(node, std::move(operands));
  }

 private:
  std::optional<ValueId> with_bias(Graph& graph, ValueId value, const Numbers& added) {
    Node dense = graph[value];
    const Product& shape = dense.product;
    if (shape.is_plain() || !dense.bias.empty()) return std::nullopt;
    std::vector<Numbers> rows;
    for (std::size_t group = 0; group < shape.groups; ++group) {
      const std::size_t width = shape.positions * shape.columns;
      const std::optional<Numbers> row = repeated_row(run_of(added, group * width, width), shape.columns);
      if (!row) return std::nullopt;
      rows.push_back(*row);
    }
    // A layer that is applied twice has one bias.
    const Numbers bias = joined_numbers(rows);
    const Numbers& first = biases_.try_emplace(dense.numbers.id, bias).first->second;
    dense.bias = identical(first, bias) ? first : bias;
    return graph.copy(dense, dense.operands);
  }

  /// For a scale or a shift after a norm, and a shift after that scale.
  std::optional<ValueId> for_each_token(Graph& graph, Function function, ValueId x, const Numbers& numbers) {
    const auto scaled = function == Function::add ? scaled_.find(x) : scaled_.end();
    const bool is_scaled = scaled != scaled_.end();
    const std::size_t span = is_scaled ? scaled->second : norm_span(graph, graph[x]).value_or(numbers.size());
    const std::optional<Numbers> row = span < numbers.size() ? repeated_row(numbers, span) : std::nullopt;
    if (!row) return std::nullopt;
    const ValueId constant = graph.constant(*row);
    std::vector<ValueId> tokens(numbers.size() / span);
    for (std::size_t i = 0; i < tokens.size(); ++i)
      tokens[i] =
          graph.map(function, {is_scaled ? graph[x].operands[i] : graph.slice(x, i * span, span), constant});
    const ValueId result = graph.concat(std::move(tokens));
    if (function == Function::multiply) scaled_[result] = span;
    return result;
  }

  /// By the layer's weights.
  std::map<ParameterId, Numbers> biases_;
  /// The width of a token, by each concatenation of scaled ones.
  std::map<ValueId, std::size_t> scaled_;
};

inline Graph with_token_rows(const Graph& graph) {
  const auto has_tokens = [&](const Node& node) {
    return !node.product.is_plain() || norm_span(graph, node).value_or(node.width) < node.width;
  };
  if (std::none_of(graph.nodes().begin(), graph.nodes().end(), has_tokens)) return graph;
  TokenRowWriter writer;
  return rebuild(graph, [&](Graph& target, const Node& node, std::vector<ValueId> operands) {
    return writer(target, node, std::move(operands));
  });
}

}  // namespace lamina::detail
