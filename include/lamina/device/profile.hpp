// A device as data. Plans follow from this alone, so they can be made and tested without the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <lamina/device/device_info.hpp>

namespace lamina::detail {

/// A family of matrix instructions. NVIDIA's come last, since each brings those before it; from `nvidia_mma`
/// on, with asynchronous copies to local memory.
enum class MatrixUnit : std::uint8_t {
  none,
  intel_8,
  intel_16,
  amd_gfx11,
  amd_gfx12,
  amd_mfma,
  nvidia_turing,
  nvidia_mma,
  nvidia_wgmma,
};

/// What a device can do beyond OpenCL 1.2.
struct Capabilities {
  /// The build options that give a kernel sub-group functions; empty where there are none.
  std::string sub_group_options = {};
  MatrixUnit matrix_unit = MatrixUnit::none;
  /// For tests: kernels/matrix/emulated.cl stands in for that unit.
  bool emulates_matrix_unit = false;
  /// Whether that unit multiplies doubles faster than plain instructions do.
  bool double_matrix_unit = false;
  /// The local memory that a vendor kernel can have, which may be more than OpenCL reports.
  std::size_t vendor_local_memory = 0;
  /// The 32-bit registers that a work-item can have before they spill to memory.
  std::size_t item_registers = 255;
  /// Above 0, the size of sub-groups to ask for: in wider ones, a work-item has fewer registers than that.
  std::size_t fixed_lanes = 0;
  /// What the address and the size of host memory must be multiples of, for a buffer to use it in place.
  std::size_t wrap_alignment = 16;
  std::size_t wrap_size_step = 1;
  /// Whether such a buffer never has a copy of its own, and so sees whatever the host writes.
  bool wraps_without_copy = false;
  /// Whether it gives a sub-group's size for every kernel's largest work-group, and runs larger ones.
  bool understates_groups = false;
  /// Whether the system may reset the device when one launch takes long: on Windows, two seconds.
  bool has_watchdog = false;
  /// Whether a work-group that has started keeps running, whatever the others wait for.
  bool forward_progress = false;
  /// Whether a running kernel and the host see each other's writes to a buffer in host memory.
  bool host_visible_memory = false;
  /// Whether the driver compiles several programs at once. PoCL takes them one by one.
  bool parallel_builds = false;
  /// Whether a kernel can read a clock.
  bool has_timer = false;
  /// How often a work-group looks for the results of others before it computes them itself.
  std::size_t patience = std::size_t{1} << 16U;
};

/// What the estimates take a device's speed to be. The defaults were measured on an NVIDIA H200.
struct Rates {
  /// Microseconds: a launch on the device; queuing one on a busy host; one dependent trip to global memory.
  double launch = 3.5;
  double host_launch = 9;
  double round_trip = 0.45;
  /// For one compute unit, in a microsecond: multiply-adds in float and in double, bytes from the shared
  /// cache, and bytes from memory.
  double float_products = 225e3;
  double double_products = 112.5e3;
  double cache_bytes = 80e3;
  double memory_bytes = 32e3;
  /// How much longer multiply-adds take whose operands pass through local memory.
  double local_slowness = 1;
  /// Microseconds of a compute unit for a product of 16 × 16 by 16 × 8 halves: by a warp, and by a warp
  /// group.
  double matrix_instruction = 0.85e-3;
  double warp_group_instruction = 0.5525e-3;
};

struct DeviceProfile : DeviceInfo {
  /// Floats in one native vector.
  std::size_t float_lanes = 1;
  std::size_t parameter_bytes = 0;
  Capabilities capabilities = {};
  Rates rates = {};
  /// Whether the estimates have been compared with timings on this kind of device, at these rates.
  bool has_tried_estimates = true;

  [[nodiscard]] bool is_cpu() const { return kind == DeviceKind::cpu; }
};

}  // namespace lamina::detail
