// Moving elements within a row. Each of these becomes a selection of columns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <lamina/onnx/tensor/reshape.hpp>
#include <lamina/onnx/tensor/transpose_matrix.hpp>

namespace lamina::detail::onnx {

using Columns = std::vector<std::uint32_t>;

/// Element i of the result is element `columns[i]` of `x`.
inline Tensor select(const Tensor& x, const Layout& layout, Columns columns) {
  Tensor result = x.with_layout(layout);
  if (selects_all(columns, x.size())) return result;
  if (x.is_constant() || columns.empty()) {
    result.value.reset();
    result.numbers = picked(x.numbers, columns);
    return result;
  }
  Graph& graph = x.workspace->graph;
  if (const Node& earlier = graph[*x.value]; earlier.operation == Operation::select) {
    for (std::uint32_t& column : columns) column = earlier.columns[column];
    result.value = earlier.operands.front();
  }
  x.workspace->spend_on_nodes(1);
  if (!selects_all(columns, graph[*result.value].width))
    result.value = graph.select(*result.value, std::move(columns));
  return result;
}

/// Reads `x` with a stride for each axis of `layout`.
inline Tensor restride(const Tensor& x, const Layout& layout, const Indices& strides) {
  x.workspace->spend(product(checked_shape(layout.shape)));
  Columns columns(layout.size());
  std::size_t filled = columns.empty() ? 0 : 1;
  for (std::size_t axis = layout.rank(); axis-- > 0 && filled != 0;) {
    const auto stride = static_cast<std::uint32_t>(strides[axis]);
    for (std::size_t i = filled; i < filled * layout.shape[axis]; ++i)
      columns[i] = columns[i - filled] + stride;
    filled *= layout.shape[axis];
  }
  return select(x, layout, std::move(columns));
}

/// Axis i of the result is axis `order[i]` of `source`.
inline Layout permuted(const Layout& source, const Indices& order) {
  Layout layout{.batch_passes = source.batch_passes};
  for (const std::size_t axis : order) {
    if (source.batch_axis == axis) layout.batch_axis = layout.rank();
    layout.shape.push_back(source.shape[axis]);
  }
  return layout;
}

inline Tensor transpose(const Tensor& x, const Indices& order) {
  const Layout layout = permuted(x, order);
  Indices strides;
  for (const std::size_t axis : order) strides.push_back(product(x.shape, axis + 1));
  if (std::is_sorted(order.begin(), order.end())) return x;
  if (!x.is_constant() || x.rank() != 2 || x.size() == 0) return restride(x, layout, strides);
  Tensor result = x.with_layout(layout);
  result.numbers = transpose_matrix(*x.workspace, x.numbers, x.shape[0]);
  return result;
}

/// Swaps two axes.
inline Tensor transpose(const Tensor& x, std::size_t one, std::size_t other) {
  Indices order = counting(0, x.rank());
  std::swap(order[one], order[other]);
  return transpose(x, order);
}

/// Repeats the axes of length 1 until `x` has `layout`, which is of the same rank.
inline Tensor expand(const Tensor& x, const Layout& layout) {
  if (x.shape == layout.shape) return x.with_layout(layout);
  Indices strides(x.rank());
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] != 1) strides[axis] = product(x.shape, axis + 1);
  }
  return restride(x, layout, strides);
}

/// The given places of `axis`, in that order.
inline Tensor pick(const Tensor& source, std::size_t axis, const Indices& places) {
  const Tensor x = free_axis(source, axis, "picks from");
  const Layout layout = splice(x, axis, axis + 1, {{places.size()}});
  x.workspace->spend(layout.size() + places.size());
  const std::size_t inner = product(x.shape, axis + 1);
  Columns columns(layout.size());
  for (std::size_t next = 0, outer = 0; next < columns.size(); ++outer) {
    for (const std::size_t place : places) {
      const std::size_t first = (outer * x.shape[axis] + place) * inner;
      for (std::size_t i = 0; i < inner; ++i) columns[next++] = static_cast<std::uint32_t>(first + i);
    }
  }
  return select(x, layout, std::move(columns));
}

inline Tensor slice(const Tensor& x, std::size_t axis, std::size_t first, std::size_t count) {
  if (first + count > x.shape[axis]) {
    throw ModelError(cat("axis ", axis, " of ", shape_text(x), " is shorter than ", first + count));
  }
  if (count == x.shape[axis]) return x;
  x.workspace->spend(count);
  return pick(x, axis, counting(first, first + count));
}

inline Tensor reversed(const Tensor& x, std::size_t axis) {
  x.workspace->spend(x.shape[axis]);
  Indices backwards = counting(0, x.shape[axis]);
  std::reverse(backwards.begin(), backwards.end());
  return pick(x, axis, backwards);
}

/// `count` copies of `x`, one after the other along `axis`.
inline Tensor tile(const Tensor& x, std::size_t axis, std::size_t count) {
  if (count == 1) return x;
  x.workspace->spend(product(checked_shape(Shape{x.shape[axis], count})));
  Indices places(x.shape[axis] * count);
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = i % x.shape[axis];
  return pick(x, axis, places);
}

}  // namespace lamina::detail::onnx
