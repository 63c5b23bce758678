// Whether two arrays share memory. The answer is exact, so columns of one buffer can feed each other.
#pragma once

#include <cstddef>

#include <lamina/array/storage.hpp>

namespace lamina::detail {

/// The bytes of an array that is not empty, within its root buffer.
struct Footprint {
  explicit Footprint(const ArrayRef& array)
      : first(array.stored().origin + array.view.offset * size_of(array.view.type)),
        rows(array.is_contiguous() ? 1 : array.view.rows),
        length(array.size() / rows * size_of(array.view.type)),
        stride(rows == 1 ? length : array.view.stride * size_of(array.view.type)) {}

  [[nodiscard]] std::size_t end() const { return first + (rows - 1) * stride + length; }

  /// Whether it has any of `count` bytes from `start`, which lies between its own first and last.
  [[nodiscard]] bool meets(std::size_t start, std::size_t count) const {
    const std::size_t within = (start - first) % stride;
    return within < length || within + count > stride;
  }

  bool operator==(const Footprint&) const = default;

  std::size_t first;
  std::size_t rows;
  std::size_t length;
  std::size_t stride;
};

inline bool overlap(const ArrayRef& a, const ArrayRef& b) {
  if (a.stored().root != b.stored().root || a.size() == 0 || b.size() == 0) return false;
  const Footprint earlier{a};
  const Footprint later{b};
  if (later.first < earlier.first) return overlap(b, a);
  // At equal strides every row lies as the first does.
  const std::size_t rows = later.stride == earlier.stride ? 1 : later.rows;
  for (std::size_t row = 0; row < rows && later.first + row * later.stride < earlier.end(); ++row) {
    if (earlier.meets(later.first + row * later.stride, later.length)) return true;
  }
  return false;
}

/// Whether each element of `a` lies exactly where that element of `b` does.
inline bool coincide(const ArrayRef& a, const ArrayRef& b) {
  return a.view.buffer == b.view.buffer && a.shape() == b.shape() &&
         (a.size() == 0 || Footprint{a} == Footprint{b});
}

}  // namespace lamina::detail
