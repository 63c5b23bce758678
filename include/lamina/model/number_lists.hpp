// Comparing, cutting and joining Numbers.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <lamina/model/node.hpp>

namespace lamina::detail {

/// The same type and the same bits, so NaN equals NaN and 0 differs from -0.
inline bool identical(const Numbers& a, const Numbers& b) {
  const ConstElements left = a.elements();
  const ConstElements right = b.elements();
  if (left.size != right.size || left.size == 0) return left.size == right.size;
  return left.type == right.type &&
         (left.data == right.data || std::memcmp(left.data, right.data, left.bytes()) == 0);
}

inline bool same_numbers(const Node& a, const Node& b) {
  return identical(a.numbers, b.numbers) && identical(a.bias, b.bias);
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

/// `count` numbers from `first` on, in place, so that nodes which shared `numbers` share these too.
inline Numbers run_of(const Numbers& numbers, std::size_t first, std::size_t count) {
  return {numbers.elements().slice(first, count), std::make_shared<const Numbers>(numbers)};
}

/// `parts`, which are of one kind, one after the other in the widest of their types.
inline Numbers joined_numbers(const std::vector<Numbers>& parts) {
  if (parts.size() == 1) return parts.front();
  std::size_t size = 0;
  for (const Numbers& part : parts) size += part.size();
  if (size == 0) return {};
  ElementType type = is_real(parts.front().type()) ? ElementType::float16 : ElementType::int64;
  for (const Numbers& part : parts) type = is_real(part.type()) && part.type() > type ? part.type() : type;
  auto bytes = std::make_shared<std::vector<std::byte>>(size * size_of(type));
  const Elements all{bytes->data(), size, type};
  for (std::size_t first = 0; const Numbers& part : parts) {
    convert_elements(part.elements(), all.slice(first, part.size()));
    first += part.size();
  }
  return {as_const(all), bytes};
}

/// Whether `columns` takes every one of `width` columns, in order.
inline bool selects_all(std::span<const std::uint32_t> columns, std::size_t width) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] != i) return false;
  }
  return columns.size() == width;
}

}  // namespace lamina::detail
