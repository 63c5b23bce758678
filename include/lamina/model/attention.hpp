#pragma once

#include <cmath>
#include <cstddef>
#include <optional>

#include <lamina/model/graph.hpp>
#include <lamina/model/layer_options.hpp>

namespace lamina::detail {

/// The sizes of the scores. Keys and values have as many tokens as each other.
inline MatMul score_shape(std::size_t queries, std::size_t keys, std::size_t values, const Attention& shape) {
  const std::size_t token = smaller(shape.features, max_width + 1) * smaller(shape.heads, max_width + 1);
  if (token == 0 || queries % token != 0 || keys % token != 0 || values % (keys / shape.features) != 0) {
    throw ModelError(cat("attention with ", shape.heads, " heads of ", shape.features,
                         " features got the widths ", queries, ", ", keys, " and ", values,
                         "; pass whole tokens, and as many values as keys"));
  }
  const MatMul::Side heads{0, shape.features, token, 1};
  return {queries / token, shape.features, keys / token, shape.heads, heads, heads};
}

/// `bias` is added to the scores, which are [head][query][key]; it repeats if it is narrower.
inline ValueId add_attention(Graph& graph, ValueId queries, ValueId keys, ValueId values,
                             const Attention& shape, std::optional<ValueId> bias) {
  const MatMul sizes = score_shape(graph[queries].width, graph[keys].width, graph[values].width, shape);
  const double scale = shape.scale.value_or(1 / std::sqrt(static_cast<double>(shape.features)));
  const ValueId products = graph.matmul(queries, keys, sizes);
  ValueId scores = graph.map(Function::multiply, {products, graph.constant({scale})});
  if (bias) {
    const std::size_t width = graph[*bias].width;
    if (width != sizes.columns && width != sizes.rows * sizes.columns && width != sizes.width()) {
      throw ModelError(cat("attention got a bias of width ", width, "; pass ", sizes.columns,
                           " for the keys, ", sizes.rows * sizes.columns, " for each query too, or ",
                           sizes.width(), " for each head too"));
    }
    const ValueId repeated = graph.select(*bias, columns_of({0, 0, 0, 1}, 1, sizes.width() / width, width));
    scores = graph.map(Function::add, {scores, repeated});
  }
  const std::size_t features = graph[values].width / (sizes.columns * shape.heads);
  MatMul mixing{sizes.rows, sizes.columns, features, shape.heads};
  mixing.right = {0, features, 1, features * shape.heads};
  const ValueId by_head = graph.matmul(graph.softmax(scores, sizes.columns), values, mixing);
  return graph.select(by_head,
                      columns_of({0, features, sizes.rows * features, 1}, sizes.rows, shape.heads, features));
}

}  // namespace lamina::detail
