// A matmul reads its operands where they lie, so attention's slices and transpositions are never stored.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

/// Where `side` lies in the operand of `select`, if steps can describe that.
inline std::optional<MatMul::Side> side_behind(const Node& select, const MatMul& shape,
                                               const MatMul::Side& side, std::size_t lines) {
  const std::size_t first = select.columns[side.first];
  const auto step = [&](std::size_t own, std::size_t count) {
    return count == 1 ? 0 : larger(select.columns[side.first + own], first) - first;
  };
  const MatMul::Side moved{first, step(side.matrix_step, shape.count), step(side.line_step, lines),
                           step(side.term_step, shape.depth)};
  std::vector<std::uint32_t> wanted = columns_of(side, shape.count, lines, shape.depth);
  for (std::uint32_t& column : wanted) column = select.columns[column];
  const bool in_range = moved.at(shape.count - 1, lines - 1, shape.depth - 1) < max_width;
  return in_range && wanted == columns_of(moved, shape.count, lines, shape.depth) ? std::optional{moved}
                                                                                  : std::nullopt;
}

/// Whether `node` multiplies or divides a selection by one number.
inline bool scales_selection(const Graph& graph, const Node& node) {
  return (is_map(node, Function::multiply) || is_map(node, Function::divide)) &&
         graph[node.operands[0]].operation == Operation::select && scalar_of(graph[node.operands[1]]);
}

/// Adds the matmul `node`. A scale that stands between it and a selection moves behind it.
inline ValueId add_matmul_in_place(Graph& graph, Node node, std::vector<ValueId> operands) {
  std::vector<Node> scales;
  for (std::size_t i = 0; i < 2; ++i) {
    MatMul::Side& side = i == 0 ? node.matmul.left : node.matmul.right;
    const Node& operand = graph[operands[i]];
    const bool is_scaled = scales_selection(graph, operand);
    const Node& select = is_scaled ? graph[operand.operands[0]] : operand;
    if (select.operation != Operation::select || graph[select.operands[0]].wide) continue;
    const auto moved =
        side_behind(select, node.matmul, side, i == 0 ? node.matmul.rows : node.matmul.columns);
    if (!moved) continue;
    if (is_scaled) scales.push_back(operand);
    side = *moved;
    operands[i] = select.operands[0];
  }
  const bool wide = node.wide;
  ValueId result = graph.copy(std::move(node), std::move(operands));
  for (Node& scale : scales) {
    graph.mark_wide(result);  // It may leave half's range before it is scaled.
    scale.width = graph[result].width;
    scale.wide = wide;
    const ValueId factor = scale.operands[1];
    result = graph.copy(std::move(scale), {result, factor});
  }
  return result;
}

}  // namespace lamina::detail
