// Copies between an array and host memory. The host waits for them.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include <lamina/impl/array_memory.hpp>

namespace lamina::detail {

inline void require_size(const ArrayRef& array, std::size_t size) {
  if (size == array.size()) return;
  throw ArgumentError(cat("a copy to or from an array of ", describe(array.shape()), " got ", size,
                          " values; pass ", array.size()));
}

/// `copy` is clEnqueueReadBufferRect or clEnqueueWriteBufferRect, which leave the gaps between rows alone.
template <class Copy, class Byte>
void copy_rows(std::string_view call, Copy copy, const ArrayRef& array, Byte* host) {
  const DeviceView& view = array.view;
  const std::size_t size = size_of(view.type);
  const std::array<std::size_t, 3> device_origin{view.offset * size, 0, 0};
  const std::array<std::size_t, 3> host_origin{};
  const std::array<std::size_t, 3> region{view.width * size, view.rows, 1};
  Queue& queue = array.device().queue;
  queue.submit(call, {}, [&](auto... events) {
    return copy(queue.handle()(), view.buffer, CL_TRUE, device_origin.data(), host_origin.data(),
                region.data(), view.stride * size, 0, 0, 0, host, events...);
  });
}

LAMINA_API void write_array(const ArrayRef& array, ConstElements from) {
  require_size(array, from.size);
  if (from.size == 0) return;
  const ElementType type = array.view.type;
  if (from.type != type) {
    std::vector<std::byte> converted(from.size * size_of(type));
    convert_elements(from, {converted.data(), from.size, type});
    write_array(array, {converted.data(), from.size, type});
  } else if (array.is_contiguous()) {
    array.device().queue.write(array.stored().buffer, array.view.offset * size_of(type), from.bytes(),
                               from.data, Wait::yes);
  } else {
    copy_rows("clEnqueueWriteBufferRect", clEnqueueWriteBufferRect, array, from.data);
  }
}

LAMINA_API void read_array(const ArrayRef& array, Elements to) {
  require_size(array, to.size);
  if (to.size == 0) return;
  const ElementType type = array.view.type;
  if (to.type != type) {
    std::vector<std::byte> stored(to.size * size_of(type));
    read_array(array, {stored.data(), to.size, type});
    convert_elements({stored.data(), to.size, type}, to);
  } else if (array.is_contiguous()) {
    array.device().queue.read(array.stored().buffer, array.view.offset * size_of(type), to.bytes(), to.data,
                              Wait::yes);
  } else {
    copy_rows("clEnqueueReadBufferRect", clEnqueueReadBufferRect, array, to.data);
  }
}

}  // namespace lamina::detail
