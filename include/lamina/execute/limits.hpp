#pragma once

#include <exception>
#include <string_view>

#include <lamina/device/memory.hpp>
#include <lamina/emit/launch.hpp>

namespace lamina::detail {

/// Builds `launch`, and says what it needs beyond the device's limits; empty if it fits.
inline std::string_view lack_for(Device& device, const Launch& launch, bool vendor = false) {
  if (launch.parameter_bytes() > device.facts.parameter_bytes) return "more parameters";
  const Kernel kernel = make_kernel(device, launch.source, launch.kernel);
  // A vendor kernel is built for its size, and checked by running it.
  const bool fits = vendor || launch.geometry.group_size <= kernel.largest_group(device.facts);
  return fits ? "" : "a larger work-group";
}

/// For when every kernel has been passed over: throws the first failure, if there was one.
[[noreturn]] inline void give_up(const Device& device, const std::exception_ptr& first_failure) {
  if (first_failure) std::rethrow_exception(first_failure);
  throw DeviceError(cat("no kernel fits the limits of \"", device.facts.name, "\"; choose another device"));
}

}  // namespace lamina::detail
