// Reverse-mode differentiation: the backward pass is appended to the graph of the forward pass.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/model/tied_weights.hpp>
#include <lamina/train/graph/chain_rule.hpp>

namespace lamina::detail {

/// Appends to a graph the nodes that give its values' gradients.
class Backward {
 public:
  /// Gradients are wanted for `variables`; only what depends on one of them is differentiated.
  Backward(Graph& graph, const std::vector<ValueId>& variables)
      : graph_(&graph), varies_(graph.size()), may_be_dropped_(graph.size()), gradients_(graph.size()) {
    for (const ValueId variable : variables) varies_[variable] = true;
    for (ValueId value = 0; value < graph.size(); ++value) {
      if (is_tied_transpose(graph[value]))
        transposes_[LayerMatrix{graph[value]}.key()] = graph[value].numbers;
      if (is_test(graph[value])) continue;
      for (const ValueId operand : graph[value].operands) varies_[value] = varies_[value] || varies_[operand];
    }
  }

  /// Adds `part` to the gradient of `value`.
  void add(ValueId value, ValueId part) {
    std::optional<ValueId>& sum = gradients_[value];
    sum = sum ? apply(Function::add, *sum, part) : part;
  }

  /// Passes the gradients added so far back to the variables.
  void run() {
    for (ValueId value = gradients_.size(); value-- > 0;) {
      const Node node = (*graph_)[value];  // A copy, since the graph grows.
      const auto varies = [this](ValueId operand) { return varies_[operand]; };
      const std::optional<ValueId> gradient = gradients_[value];
      if (gradient && std::any_of(node.operands.begin(), node.operands.end(), varies))
        pass_back(node, value, *gradient);
    }
  }

  /// Nothing where it is zero.
  [[nodiscard]] std::optional<ValueId> gradient(ValueId value) const { return gradients_[value]; }

 private:
  /// A mask is constant almost everywhere, and is not meant to pass a gradient.
  static bool is_test(const Node& node) {
    return node.operation == Operation::map && entry_of(node.function).result == ResultKind::integer &&
           node.function != Function::to_integer;
  }

  static bool is_choice(const Node& node) {
    if (node.operation == Operation::reduce)
      return node.reduction == Reduction::minimum || node.reduction == Reduction::maximum;
    return is_map(node, Function::where) || is_map(node, Function::minimum) ||
           is_map(node, Function::maximum);
  }

  [[noreturn]] static void refuse(std::string_view what) {
    throw ModelError(
        cat("lamina has no gradient for ", what,
            "; take it out of the model, or apply it before or after the part to differentiate"));
  }

  void pass_back(const Node& node, ValueId result, ValueId gradient) {
    const ValueId x = node.operands.front();
    if (is_choice(node) || (may_be_dropped_[result] && node.operation != Operation::dense)) {
      for (const ValueId operand : node.operands) may_be_dropped_[operand] = true;
    }
    // clang-format off
    switch (node.operation) {
      case Operation::map: return through_map(node, result, gradient);
      case Operation::concat: return through_concat(node, gradient);
      case Operation::dense: return add(x, through_dense(node, gradient));
      case Operation::select: return add(x, through_select(node, gradient));
      case Operation::reduce: return add(x, through_reduce(node, result, gradient));
      case Operation::matmul: return through_matmul(node, gradient);
      case Operation::gather: refuse("a gather at computed indices");
      case Operation::rank: refuse("a rank, as in TopK");
      case Operation::softmax: return add(x, through_softmax(node, result, gradient));
      case Operation::layer_norm: return add(x, through_layer_norm(node, result, gradient));
      case Operation::lookup: return;  // It is flat in whatever its index is made of.
      default: refuse("a recurrence that was not unrolled");
    }
    // clang-format on
  }

  void through_map(const Node& node, ValueId result, ValueId gradient) {
    const auto operand = [&](std::size_t i) {
      return symbolic::Symbol{*graph_, node.operands[smaller(i, node.operands.size() - 1)]};
    };
    const symbolic::Use use{operand(0),        operand(1),          operand(2),
                            {*graph_, result}, {*graph_, gradient}, may_be_dropped_[result]};
    for (std::size_t i = node.function == Function::where ? 1 : 0; i < node.operands.size(); ++i) {
      const ValueId x = node.operands[i];
      if (!varies_[x]) continue;
      const std::optional<symbolic::Symbol> part = symbolic::chain_rule(node.function, i, use);
      if (!part) refuse(cat("the function ", entry_of(node.function).name));
      add(x,
          width(x) == node.width ? part->value() : graph_->reduce(Reduction::sum, part->value(), node.width));
    }
  }

  void through_concat(const Node& node, ValueId gradient) {
    for (std::size_t first = 0; const ValueId part : node.operands) {
      if (varies_[part]) add(part, graph_->slice(gradient, first, width(part)));
      first += width(part);
    }
  }

  ValueId through_dense(const Node& node, ValueId gradient) {
    if (!is_plain_dense(node)) refuse("a product that was not made plain layers");
    return graph_->dense(gradient, width(node.operands.front()), transpose_of(LayerMatrix{node}));
  }

  Numbers transpose_of(const LayerMatrix& matrix) {
    if (matrix.transposed) return matrix.numbers;
    Numbers& transpose = transposes_[matrix.key()];
    if (transpose.empty()) transpose = tied_transpose(matrix.numbers, matrix.columns);
    return transpose;
  }

  /// Each side's gradient is the result's times the other side. It goes back as through a selection.
  void through_matmul(const Node& node, ValueId gradient) {
    const auto [rows, depth, columns, count, left, right] = node.matmul;
    const MatMul::Side by_rows{0, rows * columns, columns, 1};
    const std::array shapes{MatMul{rows, columns, depth, count, by_rows, right.transposed()},
                            MatMul{columns, rows, depth, count, by_rows.transposed(), left.transposed()}};
    for (std::size_t i = 0; i < 2; ++i) {
      if (!varies_[node.operands[i]]) continue;
      const Node select{.operands = {node.operands[i]},
                        .width = shapes[i].width(),
                        .columns = columns_of(i == 0 ? left : right, count, shapes[i].rows, depth)};
      add(node.operands[i],
          through_select(select, graph_->matmul(gradient, node.operands[1 - i], shapes[i])));
    }
  }

  /// Gathers, for each column of the operand, the gradients of its copies, padded with zeros, and sums them.
  ValueId through_select(const Node& node, ValueId gradient) {
    std::vector<std::size_t> copies(width(node.operands.front()));
    for (const std::uint32_t column : node.columns) ++copies[column];
    const std::size_t most = *std::max_element(copies.begin(), copies.end());
    if (most > max_width / copies.size()) refuse(cat("a selection that repeats a column ", most, " times"));
    std::vector<std::uint32_t> sources(copies.size() * most, static_cast<std::uint32_t>(node.width));
    for (std::uint32_t i = 0; i < node.width; ++i)
      sources[node.columns[i] * most + --copies[node.columns[i]]] = i;
    if (sources.size() != node.width) gradient = graph_->concat({gradient, graph_->constant({0})});
    const ValueId gathered = graph_->select(gradient, std::move(sources));
    return most == 1 ? gathered : graph_->reduce(Reduction::sum, gathered, most);
  }

  ValueId through_reduce(const Node& node, ValueId result, ValueId gradient) {
    if (node.reduction == Reduction::sum) return spread(gradient, node.span);
    if (node.reduction == Reduction::argmax) refuse("an argmax");
    if (node.reduction != Reduction::mean) return through_extreme(node, result, gradient);
    const ValueId count = graph_->constant({static_cast<double>(node.span)});
    return apply(Function::divide, spread(gradient, node.span), count);
  }

  /// The columns that reach a minimum or a maximum share its gradient.
  ValueId through_extreme(const Node& node, ValueId result, ValueId gradient) {
    const ValueId reaches = apply(Function::equal, node.operands.front(), spread(result, node.span));
    const ValueId count =
        graph_->reduce(Reduction::sum, graph_->map(Function::to_real, {reaches}), node.span);
    const ValueId share = spread(apply(Function::divide, gradient, count), node.span);
    return graph_->map(Function::where, {reaches, share, graph_->constant({0})});
  }

  ValueId through_softmax(const Node& node, ValueId result, ValueId gradient) {
    if (node.logarithm) {
      const ValueId total = over_runs(Reduction::sum, gradient, node.span);
      return apply(Function::subtract, gradient,
                   apply(Function::multiply, graph_->map(Function::exp, {result}), total));
    }
    const ValueId overlap = over_runs(Reduction::sum, apply(Function::multiply, gradient, result), node.span);
    return apply(Function::multiply, result, apply(Function::subtract, gradient, overlap));
  }

  /// (g - mean(g) - y × mean(g × y)) / deviation, where RMS norm leaves out mean(g).
  ValueId through_layer_norm(const Node& node, ValueId result, ValueId gradient) {
    const auto mean = [&](ValueId value) { return over_runs(Reduction::mean, value, node.span); };
    const auto centered = [&](ValueId value) {
      return node.centered ? apply(Function::subtract, value, mean(value)) : value;
    };
    const ValueId offset = centered(node.operands.front());
    const ValueId variance = mean(apply(Function::multiply, offset, offset));
    const ValueId deviation =
        graph_->map(Function::sqrt, {apply(Function::add, variance, graph_->constant({node.epsilon}))});
    const ValueId along =
        apply(Function::multiply, result, mean(apply(Function::multiply, gradient, result)));
    return apply(Function::divide, apply(Function::subtract, centered(gradient), along), deviation);
  }

  /// The reduction of each run of `span` columns, as an operand for all of that run's columns.
  ValueId over_runs(Reduction reduction, ValueId value, std::size_t span) {
    const ValueId reduced = graph_->reduce(reduction, value, span);
    return width(reduced) == 1 ? reduced : spread(reduced, span);
  }

  ValueId spread(ValueId value, std::size_t span) {
    std::vector<std::uint32_t> columns(width(value) * span);
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = static_cast<std::uint32_t>(i / span);
    return graph_->select(value, std::move(columns));
  }

  ValueId apply(Function function, ValueId x, ValueId y) { return graph_->map(function, {x, y}); }
  [[nodiscard]] std::size_t width(ValueId value) const { return (*graph_)[value].width; }

  Graph* graph_;
  std::vector<bool> varies_;
  /// See symbolic::Use.
  std::vector<bool> may_be_dropped_;
  std::vector<std::optional<ValueId>> gradients_;
  std::map<LayerMatrix::Key, Numbers> transposes_;
};

}  // namespace lamina::detail
