#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include <lamina/base/api.hpp>
#include <lamina/context_options.hpp>
#include <lamina/device/device_info.hpp>
#include <lamina/device/opencl.hpp>

namespace lamina {

class Context;

namespace detail {

struct Device;
inline const std::shared_ptr<Device>& device_of(const Context& context);

}  // namespace detail

/// Every device of every platform, in the order of their indices. Empty if there is none.
LAMINA_API std::vector<DeviceInfo> devices();

/// The index in `devices()` of the one that `Context{device}` takes. It throws as that does if there is none.
LAMINA_API std::size_t find_device(std::string_view device = {});

/// An OpenCL device with a queue and a cache of built programs. Safe to share between threads; copies share
/// all three.
class Context {
 public:
  /// The device that LAMINA_DEVICE names, or else the best of all platforms: a GPU before a CPU.
  Context() : Context(ContextOptions{}) {}
  explicit Context(const ContextOptions& options) : Context(std::string_view{}, options) {}

  /// A device by index, by kind ("gpu", "cpu", "accelerator"), or by part of its own, its vendor's or its
  /// platform's name. An empty text chooses as the default constructor does.
  LAMINA_API explicit Context(std::string_view device, const ContextOptions& options = {});

  /// A device by its index in `devices()`.
  template <std::integral Index>
  explicit Context(Index index, const ContextOptions& options = {}) : Context(detail::cat(index), options) {}

  /// On the application's own queue, and so on its context and device. The queue may be out-of-order.
  LAMINA_API explicit Context(const cl::CommandQueue& queue, const ContextOptions& options = {});

  // Declared so that there is no move: a Context is never empty.
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;

  /// The device that was chosen.
  [[nodiscard]] LAMINA_API const DeviceInfo& device() const;

  /// The OpenCL objects, for the application's own buffers and kernels.
  [[nodiscard]] LAMINA_API const cl::Context& opencl_context() const;
  [[nodiscard]] LAMINA_API const cl::CommandQueue& queue() const;

  /// Waits for everything in the queue.
  LAMINA_API void finish() const;

 private:
  friend const std::shared_ptr<detail::Device>& detail::device_of(const Context& context);

  std::shared_ptr<detail::Device> device_;
};

inline const std::shared_ptr<detail::Device>& detail::device_of(const Context& context) {
  return context.device_;
}

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/context.hpp>
#endif
