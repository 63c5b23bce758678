// Products written out as plain dense layers, for code that takes only those.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <lamina/model/scan/unroll.hpp>
#include <lamina/model/token_rows.hpp>

namespace lamina::detail {

/// One of `groups` equal parts, in place, so that layers which shared `numbers` share the part too.
inline Numbers part_of(const Numbers& numbers, std::size_t group, std::size_t groups) {
  if (numbers.empty()) return {};
  const std::size_t count = numbers.size() / groups;
  return run_of(numbers, group * count, count);
}

inline ValueId add_plain_layers(Graph& graph, const Node& dense, ValueId x) {
  const Product& shape = dense.product;
  const bool reads_all = shape.depth == graph[x].width;
  std::vector<ValueId> parts;
  for (std::size_t group = 0; group < shape.groups; ++group) {
    const Numbers weights = part_of(dense.numbers, group, shape.groups);
    const Numbers bias = part_of(dense.bias, group, shape.groups);
    for (std::size_t position = 0; position < shape.positions; ++position) {
      const ValueId input = reads_all ? x : graph.slice(x, shape.first_input(group, position), shape.depth);
      if (graph[x].wide) graph.mark_wide(input);
      parts.push_back(graph.dense(input, shape.columns, weights, bias));
    }
  }
  return graph.concat(std::move(parts));
}

/// `graph` with a layer for each position, group and step. A group's layers share their weights.
inline Graph with_plain_layers(const Graph& source) {
  Graph graph = with_token_rows(with_unrolled_scans(source));
  const auto stays = [](const Node& node) { return node.product.is_plain(); };
  if (std::all_of(graph.nodes().begin(), graph.nodes().end(), stays)) return graph;
  return rebuild(graph, [&](Graph& target, const Node& node, std::vector<ValueId> operands) {
    return stays(node) ? target.copy(node, std::move(operands)) : add_plain_layers(target, node, operands[0]);
  });
}

}  // namespace lamina::detail
