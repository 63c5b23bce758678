#pragma once

#include <bit>
#include <cstddef>
#include <string>
#include <type_traits>

#include <lamina/device/facts.hpp>

namespace lamina::detail {

/// The shape of a launch. It is always one-dimensional, because some devices allow nothing else.
struct Grid {
  std::size_t groups = 0;
  std::size_t group_size = 1;
};

/// A kernel with its arguments. It belongs to one thread at a time, and does not keep its buffers alive.
class Kernel {
 public:
  Kernel() = default;
  Kernel(cl_program program, const std::string& name) {
    cl_int status = CL_SUCCESS;
    kernel_() = clCreateKernel(program, name.c_str(), &status);
    // Apple's driver makes the machine code only now.
    if (status == CL_INVALID_KERNEL || status == CL_INVALID_PROGRAM_EXECUTABLE) {
      throw BuildError(cat("the device's compiler refused the kernel \"", name, "\" (OpenCL status ", status,
                           "); update the driver, or choose another device with LAMINA_DEVICE"),
                       status);
    }
    check(status, "clCreateKernel");
  }

  void set_bytes(cl_uint index, const void* value, std::size_t size) {
    check(clSetKernelArg(kernel_(), index, size, value), "clSetKernelArg");
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void set(cl_uint index, const T& value) {
    set_bytes(index, &value, sizeof(T));  // NOLINT(bugprone-sizeof-expression): handles are pointers
  }

  void set(cl_uint index, const cl::Buffer& buffer) { set(index, buffer()); }

  /// Sets the arguments from `first` on.
  template <class... Values>
  void set_from(cl_uint first, const Values&... values) {
    (set(first++, values), ...);
  }

  /// The largest work-group of this kernel, which may be below the device's.
  [[nodiscard]] std::size_t largest_group(const DeviceFacts& device) const {
    if (device.capabilities.understates_groups) return device.largest_group;
    const cl_kernel_work_group_info key = CL_KERNEL_WORK_GROUP_SIZE;
    return smaller(query<std::size_t>(clGetKernelWorkGroupInfo, kernel_(), device.id, key),
                   device.largest_group);
  }

  /// For a kernel that takes any power of two: the largest that can run.
  [[nodiscard]] std::size_t group_up_to(std::size_t wanted, const DeviceFacts& device) const {
    return std::bit_floor(larger(1, smaller(wanted, largest_group(device))));
  }

  [[nodiscard]] cl_kernel handle() const { return kernel_(); }

 private:
  cl::Kernel kernel_;
};

}  // namespace lamina::detail
