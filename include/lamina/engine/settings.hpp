#pragma once

#include <chrono>
#include <cstddef>
#include <thread>

#include <lamina/base/arithmetic.hpp>
#include <lamina/base/error.hpp>
#include <lamina/base/text.hpp>
#include <lamina/device/profile.hpp>
#include <lamina/network_options.hpp>

namespace lamina::detail {

/// How long a resident kernel waits for a row; zero if none is wanted.
inline std::chrono::nanoseconds idle_time(const NetworkOptions& options) {
  if (!options.resident) return {};
  const bool valid = options.idle_seconds >= 0.001 && options.idle_seconds <= 60;
  if (!valid) throw ArgumentError(cat("idle_seconds is ", options.idle_seconds, "; pass 0.001 to 60"));
  return std::chrono::duration_cast<std::chrono::nanoseconds>(
      std::chrono::duration<double>{options.idle_seconds});
}

/// The options that say how a Network runs, with their defaults worked out for its device.
struct RunSettings {
  RunSettings(const DeviceProfile& device, const NetworkOptions& options)
      : byte_limit(options.workspace_limit), copy_threads(options.copy_threads), idle(idle_time(options)) {
    if (byte_limit == 0) byte_limit = smaller(device.memory / 4, std::size_t{1} << 31U);
    if (copy_threads == 0)
      copy_threads = device.is_cpu() ? 1 : smaller(std::thread::hardware_concurrency() / 2, 4);
    if (copy_threads > most_copy_threads) {
      throw ArgumentError(cat("copy_threads is ", copy_threads, "; pass ", most_copy_threads, " at most"));
    }
  }

  static constexpr std::size_t most_copy_threads = 64;

  /// Half is for the values between layers, and a quarter each for the two kinds of transfer.
  std::size_t byte_limit;
  std::size_t copy_threads;
  std::chrono::nanoseconds idle;
};

}  // namespace lamina::detail
