// An array without its C++ element type: where it lies, and what keeps it alive.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include <lamina/array/shape.hpp>
#include <lamina/base/api.hpp>
#include <lamina/base/elements.hpp>
#include <lamina/device/view.hpp>

namespace lamina::detail {

struct ArrayStorage;
struct Device;

struct ArrayRef {
  /// Null in an array that was moved from, or never given a value.
  std::shared_ptr<const ArrayStorage> storage;
  DeviceView view;

  [[nodiscard]] Shape shape() const { return {view.rows, view.width}; }
  [[nodiscard]] std::size_t size() const { return view.rows * view.width; }
  [[nodiscard]] bool is_contiguous() const { return view.rows <= 1 || view.stride == view.width; }

  [[nodiscard]] const ArrayStorage& stored() const {
    if (storage) return *storage;
    throw ArgumentError("an array was moved from or never given a value; assign to it first");
  }

  [[nodiscard]] LAMINA_API const cl::Buffer& buffer() const;
  [[nodiscard]] LAMINA_API const std::shared_ptr<Device>& shared_device() const;
  [[nodiscard]] Device& device() const { return *shared_device(); }
};

LAMINA_API ArrayRef allocate_array(const std::shared_ptr<Device>& device, ElementType type, Shape shape);
LAMINA_API ArrayRef borrow_array(const std::shared_ptr<Device>& device, ElementType type,
                                 const cl::Buffer& buffer, const ViewLayout& layout);

/// Copies from and to host memory. The host waits for them.
LAMINA_API void write_array(const ArrayRef& array, ConstElements from);
LAMINA_API void read_array(const ArrayRef& array, Elements to);

inline void require_same_context(const Device& a, const Device& b, std::string_view what) {
  if (&a == &b) return;
  throw ArgumentError(cat(what, " belongs to another Context; make everything on one Context or its copies"));
}

inline Shape shape_of_rows(std::size_t size, std::size_t width) {
  if (size == 0) return {0, width};
  if (width != 0 && size % width == 0) return {size / width, width};
  throw ArgumentError(
      cat(size, " values do not make whole rows of ", width, "; pass a width that divides ", size));
}

inline void require_range(std::size_t first, std::size_t count, std::size_t size, std::string_view unit) {
  if (first <= size && count <= size - first) return;
  throw ArgumentError(cat(count, ' ', unit, " from ", first, " on were asked of an array with ", size,
                          "; ask for ", unit, " below ", size));
}

inline ArrayRef slice_rows(ArrayRef array, std::size_t first, std::size_t count) {
  require_range(first, count, array.view.rows, "rows");
  array.view = array.view.slice(first, count);
  return array;
}

inline ArrayRef slice_columns(ArrayRef array, std::size_t first, std::size_t count) {
  require_range(first, count, array.view.width, "columns");
  array.view.offset += first;
  array.view.width = count;
  return array;
}

inline ArrayRef reshape(ArrayRef array, std::size_t width) {
  if (!array.is_contiguous()) {
    throw ArgumentError(cat("an array with the width ", array.view.width, " and the stride ",
                            array.view.stride,
                            " has gaps, so it cannot be reshaped; copy it to a new array first"));
  }
  array.view.rows = shape_of_rows(array.size(), width).rows;
  array.view.width = array.view.stride = width;
  return array;
}

}  // namespace lamina::detail
