// Finding the devices of all platforms, and choosing one.
#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <exception>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/device/facts.hpp>

namespace lamina::detail {

inline std::vector<cl_platform_id> all_platforms() {
  constexpr cl_int no_platform = -1001;  // CL_PLATFORM_NOT_FOUND_KHR
  cl_uint count = 0;
  const cl_int status = clGetPlatformIDs(0, nullptr, &count);
  if (status != no_platform) check(status, "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(status == CL_SUCCESS ? count : 0);
  if (!platforms.empty()) check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  return platforms;
}

inline std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  // A driver whose hardware is absent fails here in ways of its own.
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_device_id> ids(count);
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr), "clGetDeviceIDs");
  return ids;
}

inline bool can_run_kernels(cl_device_id device) {
  return device_query<cl_bool>(device, CL_DEVICE_AVAILABLE) != 0 &&
         device_query<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != 0;
}

inline std::vector<DeviceFacts> all_devices() {
  // The library's only global: PoCL 3.1 crashes if a second thread asks while the first one starts it up.
  static std::mutex one_at_a_time;
  const std::lock_guard lock{one_at_a_time};
  std::vector<DeviceFacts> devices;
  std::exception_ptr failure;
  for (cl_platform_id platform : all_platforms()) {
    try {
      for (cl_device_id id : devices_of(platform)) {
        if (can_run_kernels(id)) devices.push_back(read_facts(id));
      }
    } catch (const DeviceError&) {
      failure = std::current_exception();  // A broken driver must not hide the other platforms.
    }
  }
  if (devices.empty() && failure) std::rethrow_exception(failure);
  return devices;
}

inline bool matches(const DeviceInfo& device, std::size_t index, const std::string& wanted) {
  std::size_t number = 0;
  const char* end = wanted.data() + wanted.size();
  if (const auto parsed = std::from_chars(wanted.data(), end, number);
      parsed.ec == std::errc{} && parsed.ptr == end) {
    // Longer numbers are parts of names, such as 4090.
    if (wanted.size() <= 2) return number == index;
  }
  if (wanted == "gpu" || wanted == "cpu" || wanted == "accelerator") return wanted == name_of(device.kind);
  return contains(lower_case(join({device.name, device.vendor, device.platform}, "\n")), wanted);
}

/// Large batches wait for arithmetic, and small ones for memory, so both count alike. An integrated GPU
/// shares its memory and its power with the CPU.
inline double likely_speed(const DeviceProfile& device) {
  return static_cast<double>(device.compute_units) *
         std::sqrt(device.rates.float_products * device.rates.memory_bytes) /
         (device.shares_host_memory ? 2 : 1);
}

/// One that can run lamina's kernels first, then a GPU before a CPU, then the faster.
inline bool is_better(const DeviceFacts& a, const DeviceFacts& b) {
  if (a.lacks().empty() != b.lacks().empty()) return a.lacks().empty();
  return a.kind != b.kind ? a.kind < b.kind : likely_speed(a) > likely_speed(b);
}

/// The best device that `wanted` describes: an index, a kind, part of a name, or nothing for any.
inline const DeviceFacts& choose_device(const std::vector<DeviceFacts>& devices, std::string_view wanted) {
  if (devices.empty()) {
    throw DeviceError(
        "no OpenCL platform with a device was found; install your GPU's OpenCL driver, or PoCL for the CPU "
        "(pocl-opencl-icd on Debian and Ubuntu)");
  }
  const DeviceFacts* best = nullptr;
  std::vector<std::string> listing;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    listing.push_back(cat(i, ": ", devices[i].name, " (", name_of(devices[i].kind), ")"));
    if (!matches(devices[i], i, lower_case(std::string(wanted)))) continue;
    if (best == nullptr || is_better(devices[i], *best)) best = &devices[i];
  }
  if (best != nullptr) return *best;
  throw DeviceError(cat("no OpenCL device matches \"", wanted,
                        "\"; give an index, a kind or part of a name from: ", join(listing, "; ")));
}

}  // namespace lamina::detail
