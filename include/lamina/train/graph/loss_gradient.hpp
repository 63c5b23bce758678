// Where the backward pass starts: the gradient of one row's loss by the prediction, as nodes of the step's
// graph. The losses themselves are in kernels/train/loss.cl.
#pragma once

#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include <lamina/train/graph/chain_rule.hpp>
#include <lamina/train/options.hpp>

namespace lamina::detail::symbolic {

inline Symbol one_hot(Graph& graph, Symbol label, std::size_t classes) {
  std::vector<double> numbers(classes);
  std::iota(numbers.begin(), numbers.end(), 0);
  return apply(Function::to_real,
               {apply(Function::equal, {label, {graph, graph.constant(std::move(numbers))}})});
}

/// `targets` is a class number if `is_label`, and otherwise a row.
inline Symbol loss_gradient(Graph& graph, const LossTerm& term, ValueId predicted, ValueId targets,
                            bool is_label) {
  const std::size_t width = graph[predicted].width;
  const Symbol prediction{graph, predicted};
  const Symbol target = is_label ? one_hot(graph, {graph, targets}, width) : Symbol{graph, targets};
  if (term.loss == Loss::binary_cross_entropy) return sigmoid(prediction) - target;
  if (term.loss == Loss::cross_entropy) {
    if (is_label) return Symbol{graph, graph.softmax(predicted, width)} - target;
    const Symbol total{graph, graph.reduce(Reduction::sum, targets, width)};
    return Symbol{graph, graph.softmax(predicted, width)} * total - target;
  }
  const Symbol miss = prediction - target;
  if (term.loss == Loss::mean_squared_error) return miss + miss;
  if (term.loss == Loss::mean_absolute_error) return apply(Function::sign, {miss});
  return apply(Function::minimum, {apply(Function::maximum, {miss, -term.huber_delta}), term.huber_delta});
}

}  // namespace lamina::detail::symbolic
