// Asking the driver what a device is.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/base/arithmetic.hpp>
#include <lamina/device/families.hpp>
#include <lamina/device/opencl.hpp>

namespace lamina::detail {

/// A device's profile, and what it takes to open it.
struct DeviceFacts : DeviceProfile {
  cl_device_id id = nullptr;
  cl_platform_id platform_id = nullptr;
  std::string platform_version;
  std::string extensions;
  bool is_embedded = false;

  [[nodiscard]] bool has_extension(std::string_view extension) const {
    return contains(cat(' ', extensions, ' '), cat(' ', extension, ' '));
  }

  /// What every kernel needs and this device has not; empty if it has it all.
  [[nodiscard]] std::string_view lacks() const {
    if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) return "OpenCL 1.2";
    return is_embedded && !has_extension("cles_khr_int64") ? "64-bit integers (cles_khr_int64)" : "";
  }

  /// Everything that decides whether a cached binary or measurement still holds.
  [[nodiscard]] std::string identity() const {
    return join({name, vendor, version, driver, platform, platform_version}, "\n");
  }
};

template <class T>
T device_query(cl_device_id device, cl_device_info key) {
  return query<T>(clGetDeviceInfo, device, key);
}

inline std::size_t device_bytes(cl_device_id device, cl_device_info key) {
  const auto bytes = device_query<cl_ulong>(device, key);
  return bytes > SIZE_MAX ? SIZE_MAX : static_cast<std::size_t>(bytes);
}

inline DeviceKind device_kind(cl_device_id device) {
  const auto type = device_query<cl_device_type>(device, CL_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return DeviceKind::gpu;
  return (type & CL_DEVICE_TYPE_CPU) != 0 ? DeviceKind::cpu : DeviceKind::accelerator;
}

inline std::size_t largest_group(cl_device_id device) {
  std::vector<std::size_t> limits(
      larger(1, device_query<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)));
  check(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, limits.size() * sizeof(std::size_t),
                        limits.data(), nullptr),
        "clGetDeviceInfo");
  return smaller(limits.front(), device_query<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
}

inline std::string sub_group_options(const DeviceFacts& device) {
  if (device.has_extension("cl_khr_subgroups")) {
    if (device.version.starts_with("OpenCL 3.")) return "-cl-std=CL3.0 -DSUB_GROUPS=1";
    if (device.version.starts_with("OpenCL 2.")) return "-cl-std=CL2.0 -DSUB_GROUPS=1";
  }
  return device.has_extension("cl_intel_subgroups") ? "-DSUB_GROUPS=1" : "";
}

inline unsigned smallest_intel_sub_group(cl_device_id device) {
  constexpr cl_device_info sizes_key = 0x4108;
  std::array<std::size_t, 8> sizes{};
  sizes.fill(32);
  check(clGetDeviceInfo(device, sizes_key, sizeof sizes, sizes.data(), nullptr), "clGetDeviceInfo");
  return static_cast<unsigned>(*std::min_element(sizes.begin(), sizes.end()));
}

inline GpuReport read_gpu_report(const DeviceFacts& device) {
  const auto number = [&](cl_device_info key) { return device_query<cl_uint>(device.id, key); };
  GpuReport report{.megahertz = number(CL_DEVICE_MAX_CLOCK_FREQUENCY),
                   .has_own_local_memory = number(CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL};
  if (device.has_extension("cl_nv_device_attribute_query")) {
    constexpr cl_device_info major_key = 0x4000;
    constexpr cl_device_info minor_key = 0x4001;
    constexpr cl_device_info timeout_key = 0x4005;
    report.nvidia_version = 10 * number(major_key) + number(minor_key);
    report.has_watchdog = number(timeout_key) != 0;
  } else if (device.has_extension("cl_amd_device_attribute_query")) {
    constexpr cl_device_info wavefront_key = 0x4043;
    report.amd_wave_lanes = number(wavefront_key);
  } else if (device.has_extension("cl_intel_required_subgroup_size") && contains(device.vendor, "Intel")) {
    constexpr cl_device_info execution_units_key = 0x4254;
    report.intel_lanes = smallest_intel_sub_group(device.id);
    report.intel_execution_units = device.has_extension("cl_intel_device_attribute_query")
                                       ? std::max(1U, number(execution_units_key))
                                       : 8;
    report.intel_matrices = device.has_extension("cl_intel_subgroup_matrix_multiply_accumulate");
  }
  return report;
}

inline DeviceFacts read_facts(cl_device_id device) {
  const auto text = [device](cl_device_info key) { return query_text(clGetDeviceInfo, device, key); };
  DeviceFacts facts;
  facts.id = device;
  facts.platform_id = device_query<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  facts.platform = query_text(clGetPlatformInfo, facts.platform_id, cl_platform_info{CL_PLATFORM_NAME});
  facts.platform_version =
      query_text(clGetPlatformInfo, facts.platform_id, cl_platform_info{CL_PLATFORM_VERSION});
  facts.name = text(CL_DEVICE_NAME);
  facts.vendor = text(CL_DEVICE_VENDOR);
  facts.version = text(CL_DEVICE_VERSION);
  facts.driver = text(CL_DRIVER_VERSION);
  facts.extensions = text(CL_DEVICE_EXTENSIONS);
  facts.is_embedded = text(CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE";
  facts.kind = device_kind(device);
  facts.compute_units = larger(1, device_query<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
  facts.memory = device_bytes(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  facts.largest_buffer = device_bytes(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  facts.local_memory = device_bytes(device, CL_DEVICE_LOCAL_MEM_SIZE);
  facts.largest_group = largest_group(device);
  facts.float_lanes = larger(1, device_query<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));
  facts.parameter_bytes = device_query<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);
  facts.has_double = facts.has_extension("cl_khr_fp64");
  facts.shares_host_memory = device_query<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  // Not a simulator, which claims every type.
  if ((device_query<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) == 0) {
    describe_gpu(facts, read_gpu_report(facts));
    facts.capabilities.parallel_builds = true;
  }
  facts.capabilities.understates_groups = facts.platform == "rusticl" && facts.driver.starts_with("22.");
  facts.capabilities.wraps_without_copy = facts.is_cpu() && facts.platform == "Portable Computing Language";
  facts.capabilities.sub_group_options = sub_group_options(facts);
  return facts;
}

}  // namespace lamina::detail
