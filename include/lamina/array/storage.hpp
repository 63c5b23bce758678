// An array without its C++ element type: where it lies, and what keeps it alive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include <lamina/array/shape.hpp>
#include <lamina/device/memory.hpp>

namespace lamina::detail {

/// The buffer that an array, its slices and the expressions on them share.
struct ArrayStorage {
  std::shared_ptr<Device> device;
  DeviceBuffer buffer;
  cl_mem_flags flags = CL_MEM_READ_WRITE;
  /// The buffer itself or, for a sub-buffer, its parent and the byte at which it starts there.
  cl_mem root = nullptr;
  std::size_t origin = 0;
};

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

  [[nodiscard]] Device& device() const { return *stored().device; }
};

inline void require_same_context(const Device& a, const Device& b, std::string_view what) {
  if (&a == &b) return;
  throw ArgumentError(cat(what, " belongs to another Context; make everything on one Context or its copies"));
}

/// Kernels may be forbidden to read a buffer, or to write it.
inline void require_access(const ArrayRef& array, cl_mem_flags forbidden, std::string_view what) {
  if ((array.stored().flags & forbidden) == 0) return;
  throw ArgumentError(cat(what, " is a view of a ",
                          forbidden == CL_MEM_READ_ONLY ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY",
                          " buffer; create the buffer with CL_MEM_READ_WRITE"));
}

inline ArrayRef allocate_array(const std::shared_ptr<Device>& device, ElementType type, Shape shape) {
  device->require_type(type);
  if (shape.width != 0 && shape.rows > SIZE_MAX / size_of(type) / shape.width) {
    throw MemoryError(
        cat("an array of ", describe(shape), " has more bytes than can be counted; use a smaller one"));
  }
  DeviceBuffer buffer = make_buffer(*device, shape.rows * shape.width * size_of(type));
  cl_mem handle = buffer();
  return {std::make_shared<const ArrayStorage>(
              ArrayStorage{device, std::move(buffer), CL_MEM_READ_WRITE, handle}),
          {handle, type, shape.rows, shape.width, 0, shape.width}};
}

inline Shape shape_of_rows(std::size_t size, std::size_t width) {
  if (size == 0) return {0, width};
  if (width != 0 && size % width == 0) return {size / width, width};
  throw ArgumentError(
      cat(size, " values do not make whole rows of ", width, "; pass a width that divides ", size));
}

template <class T>
T buffer_query(const cl::Buffer& buffer, cl_mem_info key) {
  return query<T>(clGetMemObjectInfo, buffer(), key);
}

inline void require_inside(const DeviceView& view, std::size_t capacity) {
  if (view.stride < view.width) {
    throw ArgumentError(cat("a view has the stride ", view.stride, " and the width ", view.width,
                            "; pass a stride of at least the width"));
  }
  // Written so that nothing overflows.
  const bool empty = view.rows == 0 || view.width == 0;
  if (view.offset <= capacity && empty) return;
  if (view.offset <= capacity && view.width <= capacity - view.offset &&
      view.rows - 1 <= (capacity - view.offset - view.width) / view.stride) {
    return;
  }
  throw ArgumentError(cat("a view of ", describe({view.rows, view.width}), " with the offset ", view.offset,
                          " and the stride ", view.stride, " ends past its buffer of ", capacity, ' ',
                          name_of(view.type), " elements; pass a smaller view or a larger buffer"));
}

inline ArrayRef borrow_array(const std::shared_ptr<Device>& device, ElementType type,
                             const cl::Buffer& buffer, const ViewLayout& layout) {
  device->require_type(type);
  if (buffer() == nullptr) throw ArgumentError("the buffer of a view is empty; pass one that was created");
  if (buffer_query<cl_context>(buffer, CL_MEM_CONTEXT) != device->context()) {
    throw ArgumentError(
        "the buffer of a view belongs to another OpenCL context; create it on Context::opencl_context()");
  }
  const std::size_t stride = layout.stride == 0 ? layout.width : layout.stride;
  const DeviceView view{buffer(), type, layout.rows, layout.width, layout.offset, stride};
  require_inside(view, buffer_query<std::size_t>(buffer, CL_MEM_SIZE) / size_of(type));
  auto* parent = buffer_query<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  return {
      std::make_shared<const ArrayStorage>(ArrayStorage{device,
                                                        {*device, buffer},
                                                        buffer_query<cl_mem_flags>(buffer, CL_MEM_FLAGS),
                                                        parent == nullptr ? buffer() : parent,
                                                        buffer_query<std::size_t>(buffer, CL_MEM_OFFSET)}),
      view};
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
