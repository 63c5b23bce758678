#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace lamina {

/// In the order in which a Context prefers them.
enum class DeviceKind : std::uint8_t { gpu, accelerator, cpu };

/// "gpu", "accelerator" or "cpu".
constexpr std::string_view name_of(DeviceKind kind) {
  if (kind == DeviceKind::accelerator) return "accelerator";
  return kind == DeviceKind::gpu ? "gpu" : "cpu";
}

/// What an OpenCL device says about itself. Sizes are in bytes.
struct DeviceInfo {
  std::string name;
  std::string vendor;
  std::string platform;
  std::string version;
  std::string driver;
  DeviceKind kind = DeviceKind::cpu;
  /// On an Intel GPU, sub-slices, where its driver counts their execution units.
  std::size_t compute_units = 0;
  std::size_t memory = 0;
  std::size_t largest_buffer = 0;
  std::size_t local_memory = 0;
  /// Work-items in a one-dimensional work-group.
  std::size_t largest_group = 0;
  bool has_double = false;
  bool shares_host_memory = false;
};

}  // namespace lamina
