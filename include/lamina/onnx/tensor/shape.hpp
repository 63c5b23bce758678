#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/onnx/refusal.hpp>

namespace lamina::detail::onnx {

using Shape = std::vector<std::size_t>;
using Indices = std::vector<std::size_t>;
using Integers = std::vector<std::int64_t>;

template <class Length>
std::string shape_text(const std::vector<Length>& shape) {
  std::vector<std::string> lengths;
  for (std::size_t i = 0; i < smaller(shape.size(), max_rank + 1); ++i) lengths.push_back(cat(shape[i]));
  return cat('[', join(lengths), ']');
}

/// Checks lengths that come from a file. No product of any of them overflows afterwards.
template <class Length>
Shape checked_shape(const std::vector<Length>& lengths) {
  bool fits = lengths.size() <= max_rank;
  std::uint64_t size = 1;
  for (const Length length : lengths) {
    fits = fits && static_cast<std::uint64_t>(length) <= max_numbers / size;
    if (fits && length != 0) size *= static_cast<std::uint64_t>(length);
  }
  if (fits) return Shape(lengths.begin(), lengths.end());
  throw ModelError(cat("the shape ", shape_text(lengths), " is out of range; a tensor has at most ", max_rank,
                       " axes and ", max_numbers, " numbers"));
}

inline std::size_t checked_length(std::int64_t length) { return checked_shape(Integers{length}).front(); }

/// Of the lengths from axis `first` up to `last`.
inline std::size_t product(const Shape& shape, std::size_t first = 0, std::size_t last = max_rank) {
  std::size_t size = 1;
  for (std::size_t axis = first; axis < smaller(last, shape.size()); ++axis) size *= shape[axis];
  return size;
}

/// `first`, `first + 1` and so on, up to `last`.
inline Indices counting(std::size_t first, std::size_t last) {
  Indices indices(last - first);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

/// ONNX counts a negative axis or index from the end.
inline std::size_t from_either_end(std::int64_t index, std::size_t count, std::string_view noun) {
  const auto signed_count = static_cast<std::int64_t>(count);
  if (index < -signed_count || index >= signed_count) {
    throw ModelError(
        cat(noun, ' ', index, " is not in the range from ", -signed_count, " to ", signed_count - 1));
  }
  return static_cast<std::size_t>(index < 0 ? index + signed_count : index);
}

/// The same, for the bounds of a slice, which may lie anywhere.
inline std::int64_t clamped_index(std::int64_t index, std::int64_t count, std::int64_t lowest,
                                  std::int64_t highest) {
  if (index < 0) index += count;
  if (index > highest) return highest;
  return index < lowest ? lowest : index;
}

/// In rising order, each once.
inline Indices sorted_axes(const Integers& axes, std::size_t rank) {
  std::vector<bool> named(rank);
  for (const std::int64_t axis : axes) named[from_either_end(axis, rank, "axis")] = true;
  Indices sorted;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (named[axis]) sorted.push_back(axis);
  }
  return sorted;
}

inline bool includes(const Indices& axes, std::size_t axis) {
  return std::find(axes.begin(), axes.end(), axis) != axes.end();
}

/// Those below `rank` that are not among `axes`.
inline Indices other_axes(std::size_t rank, const Indices& axes) {
  Indices others = counting(0, rank);
  std::erase_if(others, [&](std::size_t axis) { return includes(axes, axis); });
  return others;
}

inline Indices joined(Indices first, const Indices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The order of axes that undoes `order`.
inline Indices inverse(const Indices& order) {
  Indices back(order.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis) back[order[axis]] = axis;
  return back;
}

}  // namespace lamina::detail::onnx
