#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include <lamina/array/ref.hpp>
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

/// Kernels may be forbidden to read a buffer, or to write it.
inline void require_access(const ArrayRef& array, cl_mem_flags forbidden, std::string_view what) {
  if ((array.stored().flags & forbidden) == 0) return;
  throw ArgumentError(cat(what, " is a view of a ",
                          forbidden == CL_MEM_READ_ONLY ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY",
                          " buffer; create the buffer with CL_MEM_READ_WRITE"));
}

}  // namespace lamina::detail
