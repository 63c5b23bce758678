#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

inline std::string shapes_of(const std::vector<Port>& ports) {
  std::vector<std::string> parts;
  parts.reserve(ports.size());
  for (const Port& port : ports)
    parts.push_back(cat('"', port.name, "\" of ", port.width, is_real(port.type) ? " reals" : " integers"));
  return join(parts);
}

/// What two models must share for one to replace the other in a Network. Each position, group and step
/// counts as a layer, so that a model matches its form with plain layers, which training gives.
inline std::string shapes_of(const Graph& graph) {
  std::vector<std::pair<std::string, std::size_t>> runs;
  const auto add = [&](std::size_t depth, std::size_t columns, std::size_t count) {
    std::string shape = cat(depth, 'x', columns);
    if (runs.empty() || runs.back().first != shape) runs.emplace_back(std::move(shape), 0);
    runs.back().second += count;
  };
  for (const Node& node : graph.nodes()) {
    const Product& shape = node.product;
    if (node.operation == Operation::dense) add(shape.depth, shape.columns, shape.groups * shape.positions);
    const std::vector<Scan::Phase> phases = node.scan.phases();
    for (std::size_t step = 0; step < node.scan.steps; ++step) {
      for (const Scan::Phase& phase : phases) add(shape.depth, phase.matrices * shape.depth, 1);
    }
  }
  std::vector<std::string> layers;
  layers.reserve(runs.size());
  for (const auto& [shape, count] : runs) layers.push_back(count == 1 ? shape : cat(count, " of ", shape));
  return cat("inputs ", shapes_of(graph.inputs()), ", dense layers [", join(layers), "] and outputs ",
             shapes_of(graph.outputs()));
}

/// Whether the nodes differ in nothing but their operands and the values of their numbers.
inline bool same_operation(const Node& a, const Node& b) {
  const auto fields = [](const Node& node) {
    return std::tie(node.operation, node.width, node.kind, node.product, node.matmul, node.scan,
                    node.function, node.columns, node.span, node.reduction, node.logarithm, node.centered,
                    node.epsilon, node.wide);
  };
  return fields(a) == fields(b) && a.numbers.size() == b.numbers.size() && a.bias.size() == b.bias.size();
}

/// Whether the graphs differ in nothing but their parameters' values and their ports' descriptions.
inline bool same_structure(const Graph& left, const Graph& right) {
  const auto same_node = [](const Node& a, const Node& b) {
    return same_operation(a, b) && a.operands == b.operands && a.numbers.id == b.numbers.id &&
           a.bias.id == b.bias.id;
  };
  return left.input_values() == right.input_values() && left.output_values() == right.output_values() &&
         std::equal(left.nodes().begin(), left.nodes().end(), right.nodes().begin(), right.nodes().end(),
                    same_node);
}

inline void require_same_shape(const Graph& current, const Graph& next) {
  if (shapes_of(current) == shapes_of(next)) return;
  throw ModelError(cat("the network has ", shapes_of(current), ", and the new model has ", shapes_of(next),
                       "; update with the same shapes, or make a new Network"));
}

}  // namespace lamina::detail
