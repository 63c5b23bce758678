// Layers whose weights are another's transpose, and stay so in training and in files.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <lamina/model/graph.hpp>
#include <lamina/model/transpose.hpp>

namespace lamina::detail {

/// `original`, of which the Numbers that hold the Tie are the transpose, has `rows` rows.
struct Tie {
  Numbers original;
  std::size_t rows;
};

inline Numbers tied_transpose(const Numbers& matrix, std::size_t rows) {
  return transposed(matrix, rows).with_tie(std::make_shared<const Tie>(Tie{matrix, rows}));
}

/// The matrix, as [columns][depth], that a dense layer multiplies by or by whose transpose.
struct LayerMatrix {
  /// Equal for layers that share the matrix, in any graph.
  struct Key {
    std::uintptr_t address;
    std::size_t size;
    std::size_t columns;
    auto operator<=>(const Key&) const = default;
  };

  explicit LayerMatrix(const Node& dense) : numbers(dense.numbers), columns(dense.product.columns) {
    const Tie* tie = dense.numbers.tie();
    if (tie == nullptr || tie->rows != dense.product.depth || dense.product.groups != 1) return;
    numbers = tie->original;
    columns = tie->rows;
    transposed = true;
  }

  [[nodiscard]] Key key() const {
    return {reinterpret_cast<std::uintptr_t>(numbers.elements().data), numbers.size(), columns};
  }

  Numbers numbers;
  std::size_t columns;
  bool transposed = false;
};

inline bool is_tied_transpose(const Node& node) {
  return node.operation == Operation::dense && LayerMatrix{node}.transposed;
}

inline bool has_tied_weights(const Graph& graph) {
  return std::any_of(graph.nodes().begin(), graph.nodes().end(), is_tied_transpose);
}

}  // namespace lamina::detail
