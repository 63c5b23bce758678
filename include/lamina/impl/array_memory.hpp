// An array's own buffer, or a view of the application's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <lamina/array/storage.hpp>

namespace lamina::detail {

LAMINA_API const cl::Buffer& ArrayRef::buffer() const { return stored().buffer; }
LAMINA_API const std::shared_ptr<Device>& ArrayRef::shared_device() const { return stored().device; }

LAMINA_API ArrayRef allocate_array(const std::shared_ptr<Device>& device, ElementType type, Shape shape) {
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

LAMINA_API ArrayRef borrow_array(const std::shared_ptr<Device>& device, ElementType type,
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

}  // namespace lamina::detail
