// Training's own kernels, and their arguments.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <string>

#include <lamina/base/elements.hpp>
#include <lamina/device/device.hpp>
#include <lamina/emit/text.hpp>

namespace lamina::detail {

inline cl_uint to_uint(std::size_t count) { return static_cast<cl_uint>(count); }
inline cl_uint to_flag(bool flag) { return flag ? 1 : 0; }

/// Sets an argument that is a `real`, or a vector of them.
inline void set_reals(Kernel& kernel, cl_uint index, std::span<const double> values, ElementType type) {
  std::array<std::byte, 8 * sizeof(double)> bytes{};
  convert_elements(elements_of(values), {bytes.data(), values.size(), type});
  kernel.set_bytes(index, bytes.data(), values.size() * size_of(type));
}

/// A kernel of kernels/train. It takes its sizes as arguments, so one program serves every model.
struct HelperKernel {
  static std::size_t largest_group(const Device& device) {
    // With room to spare, for the update's four doubles of local memory for each work-item.
    const std::size_t with_room = device.facts.local_memory / 64;
    return device.facts.is_cpu() ? 1 : smaller(smaller(128, with_room), device.facts.largest_group);
  }

  HelperKernel(Device& device, ElementType type, const std::string& name, const std::string& source)
      : kernel(device.programs.get({assemble(
                   cat(storage_prelude(type), define("LARGEST_GROUP", largest_group(device)), source))}),
               name) {
    group = std::bit_floor(smaller(kernel.largest_group(device.facts.id), largest_group(device)));
  }

  Kernel kernel;
  std::size_t group = 1;
};

}  // namespace lamina::detail
