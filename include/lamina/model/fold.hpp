// Computing with constants ahead of time.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include <lamina/model/evaluate.hpp>

namespace lamina::detail {

/// The numbers of `value`, in a graph without inputs.
inline Numbers fold(const Graph& graph, ValueId value, ElementType type) {
  std::vector<Row> rows;
  for (ValueId next = 0; next <= value; ++next) {
    rows.push_back(Row::sized_for(graph[next]));
    evaluate(graph[next], rows, rows.back());
  }
  return {std::as_const(rows.back()).elements(), type};
}

/// The same type and the same bits, so NaN equals NaN and 0 differs from -0.
inline bool identical(const Numbers& a, const Numbers& b) {
  const ConstElements left = a.elements();
  const ConstElements right = b.elements();
  if (left.size != right.size || left.size == 0) return left.size == right.size;
  return left.type == right.type &&
         (left.data == right.data || std::memcmp(left.data, right.data, left.bytes()) == 0);
}

/// The runs of `source` at the given indices, in its own type. A run is `span` numbers long.
inline Numbers picked(const Numbers& source, std::span<const std::uint32_t> indices, std::size_t span = 1) {
  const std::size_t bytes = span * size_of(source.type());
  auto result = std::make_shared<std::vector<std::byte>>(indices.size() * bytes);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    std::memcpy(result->data() + i * bytes, source.elements().data + indices[i] * bytes, bytes);
  }
  return {ConstElements{result->data(), indices.size() * span, source.type()}, result};
}

/// Whether `columns` takes every one of `width` columns, in order.
inline bool selects_all(std::span<const std::uint32_t> columns, std::size_t width) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] != i) return false;
  }
  return columns.size() == width;
}

}  // namespace lamina::detail
