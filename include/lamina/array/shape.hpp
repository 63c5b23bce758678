#pragma once

#include <cstddef>
#include <string>

#include <lamina/base/text.hpp>

namespace lamina {

/// The size of an array.
struct Shape {
  std::size_t rows = 0;
  /// Elements in one row.
  std::size_t width = 1;

  bool operator==(const Shape&) const = default;
};

/// Where an array lies in the application's own buffer. Everything counts elements.
struct ViewLayout {
  std::size_t rows = 0;
  std::size_t width = 1;
  /// From the start of the buffer to the first element.
  std::size_t offset = 0;
  /// From one row to the next; 0 stands for `width`.
  std::size_t stride = 0;
};

namespace detail {

inline std::string describe(Shape shape) { return cat(shape.rows, " x ", shape.width); }

}  // namespace detail
}  // namespace lamina
