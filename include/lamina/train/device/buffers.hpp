// What training asks of the device beyond launches and transfers.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <lamina/base/elements.hpp>
#include <lamina/device/memory.hpp>
#include <lamina/emit/functions.hpp>

namespace lamina::detail {

/// A buffer that is zero at first.
class Store {
 public:
  Store() = default;
  Store(Device& device, ElementType type, std::size_t size)
      : buffer_(make_buffer(device, larger(size, 1) * size_of(type))),
        bytes_(larger(size, 1) * size_of(type)) {
    clear(device);
  }

  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void fill(Device& device, ElementType type, double value) const {
    std::array<std::byte, sizeof value> pattern{};
    write_elements(&value, {pattern.data(), 1, type});
    device.queue.submit("clEnqueueFillBuffer", {}, [&](auto... events) {
      return clEnqueueFillBuffer(device.queue.handle()(), buffer_(), pattern.data(), size_of(type), 0, bytes_,
                                 events...);
    });
  }

  void clear(Device& device) const { fill(device, ElementType::int32, 0); }

  /// `source` has the same size.
  void copy_from(Device& device, const Store& source) const {
    device.queue.submit("clEnqueueCopyBuffer", {}, [&](auto... events) {
      return clEnqueueCopyBuffer(device.queue.handle()(), source.buffer_(), buffer_(), 0, 0, bytes_,
                                 events...);
    });
  }

  /// Waits for the first `bytes`.
  [[nodiscard]] std::vector<std::byte> read(Device& device, std::size_t bytes) const {
    std::vector<std::byte> result(bytes);
    device.queue.read(buffer_, 0, bytes, result.data(), Wait::yes);
    return result;
  }

 private:
  cl::Buffer buffer_;
  std::size_t bytes_ = 0;
};

/// The bytes to which a part of a buffer must be aligned.
inline std::size_t part_alignment(const Device& device) {
  return larger(128, device_query<cl_uint>(device.facts.id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
}

inline cl::Buffer part_of(const cl::Buffer& buffer, std::size_t offset, std::size_t bytes) {
  const cl_buffer_region region{offset, bytes};
  return create<cl::Buffer>("clCreateSubBuffer", clCreateSubBuffer, buffer(), cl_mem_flags{0},
                            cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &region);
}

inline cl_uint to_uint(std::size_t count) { return static_cast<cl_uint>(count); }
inline cl_uint to_flag(bool flag) { return flag ? 1 : 0; }

/// Sets the arguments from `first` on.
template <class... Values>
void set_arguments(Kernel& kernel, cl_uint first, const Values&... values) {
  (kernel.set(first++, values), ...);
}

/// Sets an argument that is a `real`, or a vector of them.
inline void set_reals(Kernel& kernel, cl_uint index, std::span<const double> values, ElementType type) {
  std::array<std::byte, 8 * sizeof(double)> bytes{};
  convert_elements(elements_of(values), {bytes.data(), values.size(), type});
  kernel.set_bytes(index, bytes.data(), values.size() * size_of(type));
}

/// A kernel of kernels/train. It takes its sizes as arguments, so one program serves every model.
struct HelperKernel {
  static std::size_t largest_group(const Device& device) {
    return device.facts.is_cpu() ? 1 : smaller(128, device.facts.largest_group);
  }

  HelperKernel(Device& device, ElementType type, const std::string& name, const std::string& source)
      : kernel(device.programs.get(
                   {cat(kernels::prelude, define("STORAGE_BITS", 8 * size_of(type)), kernels::storage,
                        define("LARGEST_GROUP", largest_group(device)), source)}),
               name) {
    group = std::bit_floor(smaller(kernel.largest_group(device.facts.id), largest_group(device)));
  }

  Kernel kernel;
  std::size_t group = 1;
};

}  // namespace lamina::detail
