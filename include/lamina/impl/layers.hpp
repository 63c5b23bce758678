#pragma once

#include <string>
#include <vector>

#include <lamina/emit/text.hpp>
#include <lamina/layers.hpp>
#include <lamina/model/precision_limits.hpp>
#include <lamina/model/simplify.hpp>

namespace lamina {
namespace detail {

inline std::string operation_name(const Node& node) {
  // clang-format off
  switch (node.operation) {
    case Operation::dense: return "dense" + repeats_text(node.product);
    case Operation::scan: return cat("scan over ", node.scan.steps, " steps");
    case Operation::map: return std::string{entry_of(node.function).name};
    case Operation::select: return "select";
    case Operation::concat: return "concat";
    case Operation::lookup: return "lookup";
    case Operation::gather: return "gather";
    case Operation::rank: return "rank";
    case Operation::matmul: return "matmul";
    default: return lower_case(std::string{run_rule_name(node)});
  }
  // clang-format on
}

inline std::size_t multiply_adds(const Node& node) {
  if (node.operation == Operation::scan) return node.numbers.size() * node.scan.steps;
  return node.width * (node.operation == Operation::matmul ? node.matmul.depth : node.product.depth);
}

inline std::vector<LayerInfo> layers_of(const Graph& graph) {
  std::vector<LayerInfo> all;
  for (const Node& node : graph.nodes()) {
    if (node.operands.empty()) continue;
    all.push_back({operation_name(node), graph[node.operands.front()].width, node.width,
                   node.numbers.size() + node.bias.size(), multiply_adds(node)});
  }
  return all;
}

}  // namespace detail

LAMINA_API std::vector<LayerInfo> layers(const Model& model) { return detail::layers_of(model.graph()); }

LAMINA_API std::vector<LayerInfo> layers(const Model& model, ElementType precision) {
  return detail::layers_of(detail::simplify(model.graph(), detail::require_real(precision)));
}

}  // namespace lamina
