// Many copies of a computation as one: the steps of a sequence, parallel branches, an ensemble's members.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/model/number_lists.hpp>
#include <lamina/model/wide_values.hpp>

namespace lamina::detail {

/// A value for each copy: side by side, or one that they all share.
struct Stacked {
  ValueId value = 0;
  bool shared = false;
};

class Stacker {
 public:
  /// The node of each copy. They differ in their numbers at most.
  using Nodes = std::span<const Node* const>;

  Stacker(Graph& graph, std::size_t count) : graph_(&graph), count_(count) {}

  Stacked add(Nodes nodes, const std::vector<Stacked>& operands) {
    const Node& node = *nodes.front();
    const bool same_numbers = std::all_of(
        nodes.begin(), nodes.end(), [&](const Node* other) { return detail::same_numbers(*other, node); });
    if (same_numbers && std::all_of(operands.begin(), operands.end(), [](Stacked x) { return x.shared; }))
      return {graph_->copy(node, own_operands(operands, 0)), true};
    const std::size_t first = graph_->size();
    std::optional<ValueId> result = at_once(nodes, operands, same_numbers);
    if (!result) result = one_by_one(nodes, operands);
    for (ValueId value = first; value < graph_->size() && node.wide; ++value) {
      if (is_elementwise((*graph_)[value]) && (*graph_)[value].kind == Kind::real) graph_->mark_wide(value);
    }
    return {*result};
  }

  /// `x` as [copy][column]. A copy's value has `width` columns, or one that serves them all.
  ValueId spread(Stacked x, std::size_t width) {
    const std::size_t own = width_of(x);
    if (own == width && !x.shared) return x.value;
    std::vector<std::uint32_t> columns(width, 0);
    if (own == width) std::iota(columns.begin(), columns.end(), 0U);
    return select(x, columns);
  }

 private:
  [[nodiscard]] std::size_t width_of(Stacked x) const {
    return (*graph_)[x.value].width / (x.shared ? 1 : count_);
  }

  [[nodiscard]] Numbers all_of(Nodes nodes, Parameter Node::*member) const {
    std::vector<Numbers> parts;
    parts.reserve(count_);
    for (const Node* node : nodes) parts.push_back(node->*member);
    return joined_numbers(parts);
  }

  std::optional<ValueId> at_once(Nodes nodes, const std::vector<Stacked>& operands, bool same_numbers) {
    Node node = *nodes.front();
    if (node.operation == Operation::constant) return graph_->constant(all_of(nodes, &Node::numbers));
    if (node.operation == Operation::dense) return product(nodes, operands.front(), same_numbers);
    if (node.operation == Operation::select) return select(operands.front(), node.columns);
    if (node.operation == Operation::concat) return concat(operands);
    const bool by_runs = node.operation == Operation::reduce || node.operation == Operation::softmax ||
                         node.operation == Operation::layer_norm || node.operation == Operation::lookup ||
                         node.operation == Operation::rank;
    if (!same_numbers || (!by_runs && node.operation != Operation::map)) return std::nullopt;
    std::vector<ValueId> values;
    for (const Stacked x : operands) {
      const bool is_scalar = x.shared && width_of(x) == 1;
      values.push_back(by_runs || is_scalar ? x.value : spread(x, node.width));
    }
    node.width *= count_;
    return graph_->copy(std::move(node), std::move(values));
  }

  /// The copies are more positions if they have the same weights, and more groups otherwise.
  std::optional<ValueId> product(Nodes nodes, Stacked x, bool same_numbers) {
    const Node& node = *nodes.front();
    const std::size_t distance = x.shared ? 0 : width_of(x);
    Product shape = node.product;
    if (shape.positions == 1) shape.step = distance;
    if (same_numbers) {
      if (shape.groups > 1 || shape.positions * shape.step != distance) return std::nullopt;
      shape.positions *= count_;
      return graph_->product(x.value, shape, node.numbers, node.bias);
    }
    if (shape.groups == 1) shape.group_step = distance;
    if (shape.groups * shape.group_step != distance) return std::nullopt;
    shape.groups *= count_;
    return graph_->product(x.value, shape, all_of(nodes, &Node::numbers), all_of(nodes, &Node::bias));
  }

  ValueId select(Stacked x, const std::vector<std::uint32_t>& own) {
    const std::size_t distance = x.shared ? 0 : width_of(x);
    std::vector<std::uint32_t> columns;
    for (std::size_t copy = 0; copy < count_ && columns.size() <= max_width; ++copy) {
      for (const std::uint32_t column : own)
        columns.push_back(static_cast<std::uint32_t>(copy * distance + column));
    }
    return graph_->select(x.value, std::move(columns));
  }

  ValueId concat(const std::vector<Stacked>& parts) {
    std::vector<ValueId> values;
    values.reserve(parts.size());
    for (const Stacked part : parts) values.push_back(part.value);
    std::vector<std::uint32_t> columns;
    for (std::size_t copy = 0; copy < count_ && columns.size() <= max_width; ++copy) {
      for (std::size_t first = 0; const Stacked part : parts) {
        const std::size_t start = first + (part.shared ? 0 : copy * width_of(part));
        for (std::size_t i = 0; i < width_of(part); ++i)
          columns.push_back(static_cast<std::uint32_t>(start + i));
        first += (*graph_)[part.value].width;
      }
    }
    return graph_->select(graph_->concat(std::move(values)), std::move(columns));
  }

  std::vector<ValueId> own_operands(const std::vector<Stacked>& operands, std::size_t copy) {
    std::vector<ValueId> values;
    values.reserve(operands.size());
    for (const Stacked x : operands)
      values.push_back(x.shared ? x.value : graph_->slice(x.value, copy * width_of(x), width_of(x)));
    return values;
  }

  ValueId one_by_one(Nodes nodes, const std::vector<Stacked>& operands) {
    std::vector<ValueId> parts;
    for (std::size_t copy = 0; copy < count_; ++copy)
      parts.push_back(graph_->copy(*nodes[copy], own_operands(operands, copy)));
    return graph_->concat(std::move(parts));
  }

  Graph* graph_;
  std::size_t count_;
};

/// Adds `copies`, which differ in their numbers at most, to `target` as one graph on `inputs`. Returns what
/// each of their values has become, if one of `results` needs it.
inline std::vector<Stacked> add_stacked(Graph& target, const std::vector<const Graph*>& copies,
                                        const std::vector<Stacked>& inputs,
                                        const std::vector<ValueId>& results) {
  const Graph& first = *copies.front();
  const std::vector<bool> needed = needed_values(first, results);
  std::vector<Stacked> moved(first.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) moved[first.input_values()[i]] = inputs[i];
  std::vector<const Node*> nodes(copies.size());
  for (ValueId value = 0; value < first.size(); ++value) {
    if (!needed[value] || first[value].operation == Operation::input) continue;
    for (std::size_t copy = 0; copy < copies.size(); ++copy) nodes[copy] = &(*copies[copy])[value];
    std::vector<Stacked> operands;
    for (const ValueId operand : first[value].operands) operands.push_back(moved[operand]);
    moved[value] = Stacker{target, copies.size()}.add(nodes, operands);
  }
  return moved;
}

}  // namespace lamina::detail
