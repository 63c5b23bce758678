// What each family of GPUs can do, and how fast it is likely to be, from its makers' published figures.
#pragma once

#include <cstddef>
#include <string_view>

#include <lamina/base/arithmetic.hpp>
#include <lamina/base/text.hpp>
#include <lamina/device/profile.hpp>

namespace lamina::detail {

/// What a GPU's driver says beyond DeviceInfo. A vendor's fields are 0 unless that vendor's own driver
/// answers, since only that has its compiler.
struct GpuReport {
  unsigned megahertz = 0;
  bool has_own_local_memory = true;
  bool has_watchdog = true;
  /// The compute capability times ten: 90 for Hopper.
  unsigned nvidia_version = 0;
  unsigned amd_wave_lanes = 0;
  /// The smallest sub-group, the execution units of a sub-slice, and whether they multiply matrices.
  unsigned intel_lanes = 0;
  unsigned intel_execution_units = 0;
  bool intel_matrices = false;
};

/// Multiply-adds of one compute unit in a cycle.
struct CycleRates {
  double floats = 64;
  double doubles = 2;
  double matrix_halves = 0;
};

inline CycleRates describe_nvidia(DeviceProfile& device, unsigned version) {
  const bool is_for_servers =
      version == 60 || version == 70 || version == 80 || version == 90 || version == 100;
  const std::size_t kibibytes = version == 90 || version == 100 ? 226
                                : version == 80                 ? 162
                                : version == 75                 ? 62
                                                                : 98;
  Capabilities& can = device.capabilities;
  can.matrix_unit = version == 90   ? MatrixUnit::nvidia_wgmma
                    : version >= 80 ? MatrixUnit::nvidia_mma
                    : version >= 75 ? MatrixUnit::nvidia_turing
                                    : MatrixUnit::none;
  can.double_matrix_unit = version >= 80 && is_for_servers;
  can.vendor_local_memory = kibibytes << 10U;
  can.forward_progress = can.host_visible_memory = version >= 70;
  can.has_timer = true;
  // With sums in float, a GeForce's tensor cores run at half of their rate.
  return {is_for_servers || version == 75 ? 64. : 128., is_for_servers ? 32. : 2., 256};
}

/// By the architecture's name, such as "gfx90a:xnack-": a built-in of another can abort the compiler. Where
/// waves have 32 lanes, OpenCL's compute unit is a pair of AMD's.
inline CycleRates describe_amd(DeviceProfile& device, unsigned wave_lanes) {
  const auto is = [&](auto... names) { return (device.name.starts_with(names) || ...); };
  MatrixUnit& unit = device.capabilities.matrix_unit;
  if (wave_lanes == 64) {
    if (!is("gfx908", "gfx90a", "gfx94", "gfx950")) return {64, 4};
    unit = MatrixUnit::amd_mfma;
    return {64, is("gfx908") ? 32. : 64., is("gfx90") ? 512. : 1024.};
  }
  if (is("gfx110", "gfx115")) unit = MatrixUnit::amd_gfx11;
  if (is("gfx120")) unit = MatrixUnit::amd_gfx12;
  return {128, 4, unit == MatrixUnit::amd_gfx12 ? 1024. : 512.};
}

/// Intel counts execution units as compute units, but a work-group has a whole sub-slice of them.
inline CycleRates describe_intel(DeviceProfile& device, const GpuReport& report) {
  device.compute_units = larger(1, device.compute_units / report.intel_execution_units);
  Capabilities& can = device.capabilities;
  if (report.intel_matrices)
    can.matrix_unit = report.intel_lanes == 8 ? MatrixUnit::intel_8 : MatrixUnit::intel_16;
  can.item_registers = 128;
  if (report.intel_lanes == 16) can.fixed_lanes = 16;
  can.wrap_alignment = can.wrap_size_step = 64;
  const double floats = report.intel_lanes * report.intel_execution_units;
  return {floats, floats / 16, 8 * floats};
}

inline CycleRates describe_family(DeviceProfile& device, const GpuReport& report) {
  if (report.nvidia_version != 0) return describe_nvidia(device, report.nvidia_version);
  if (report.amd_wave_lanes != 0) return describe_amd(device, report.amd_wave_lanes);
  if (report.intel_lanes != 0) return describe_intel(device, report);
  if (device.name.starts_with("Apple")) {
    device.capabilities.item_registers = 128;
    return {128};
  }
  // Mali's local memory is a part of global memory, and Adreno's is slow to share.
  if (!report.has_own_local_memory || contains(device.name, "Adreno")) {
    device.capabilities.item_registers = 64;
    device.rates.local_slowness = 2.5;
  }
  return {};
}

/// Completes the profile of a GPU that has only its DeviceInfo.
inline void describe_gpu(DeviceProfile& device, const GpuReport& report) {
  device.capabilities.has_watchdog = report.has_watchdog;
  device.has_tried_estimates = report.nvidia_version == 90;
  const CycleRates cycle = describe_family(device, report);
  if (device.capabilities.double_matrix_unit) return;  // The default rates are of that family.

  const double clock = report.megahertz < 200 ? 1000 : report.megahertz;  // Adreno says 1.
  Rates& rates = device.rates;
  rates.float_products = cycle.floats * clock;
  rates.double_products = cycle.doubles * clock;
  if (cycle.matrix_halves != 0) rates.matrix_instruction = 2048 / (cycle.matrix_halves * clock);
  // Makers fit the memory to the compute units much alike.
  rates.cache_bytes = 24 * clock;
  rates.memory_bytes = 7 * clock;
}

}  // namespace lamina::detail
