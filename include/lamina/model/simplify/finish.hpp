// The last rewrites, which spell out for the kernels what Node::wide and Node::exact ask.
#pragma once

#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

#include <lamina/model/rebuild.hpp>
#include <lamina/model/simplify/matmul.hpp>
#include <lamina/model/simplify/norms.hpp>

namespace lamina::detail {

/// Matrix products and the caller take a value in the network's own type, so they get a copy of a wide one.
inline ValueId in_storage_type(Graph& graph, ValueId value) {
  return graph[value].wide ? graph.map(Function::identity, {value}) : value;
}

/// A kernel's own division by the count may be an ulp off.
inline ValueId exact_mean(Graph& graph, Node mean, std::vector<ValueId> operands) {
  const Node quotient{.operation = Operation::map,
                      .width = mean.width,
                      .function = Function::divide,
                      .wide = mean.wide,
                      .exact = true};
  const ValueId count = graph.constant({static_cast<double>(mean.span)});
  mean.reduction = Reduction::sum;
  return graph.copy(quotient, {graph.copy(std::move(mean), std::move(operands)), count});
}

inline Graph finish_rewriting(const Graph& graph) {
  Graph result = rebuild(graph, [](Graph& target, const Node& node, std::vector<ValueId> operands) {
    if (is_mean(node) && node.exact && !std::has_single_bit(node.span))
      return exact_mean(target, node, std::move(operands));
    if (multiplies_matrices(node)) {
      for (ValueId& operand : operands) operand = in_storage_type(target, operand);
    }
    if (node.operation == Operation::matmul) return add_matmul_in_place(target, node, std::move(operands));
    return target.copy(node, std::move(operands));
  });
  for (std::size_t i = 0; i < result.outputs().size(); ++i)
    result.move_output(i, in_storage_type(result, result.output_values()[i]));
  return result;
}

}  // namespace lamina::detail
