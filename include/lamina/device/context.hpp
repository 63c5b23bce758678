#pragma once

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <lamina/base/element_type.hpp>
#include <lamina/base/environment.hpp>
#include <lamina/device/discovery.hpp>
#include <lamina/device/program_cache.hpp>
#include <lamina/device/queue.hpp>
#include <lamina/device/residents.hpp>
#include <lamina/device/result_cache.hpp>

namespace lamina {

/// For the constructors of Context.
struct ContextOptions {
  /// Use only kernels that obey OpenCL 1.2 to the letter. LAMINA_PORTABLE=1 does the same.
  bool portable = false;
  /// Where built programs and tuning results are kept. Unset: LAMINA_CACHE_DIR, else the user's cache folder.
  /// An empty path keeps nothing on disk.
  std::optional<std::filesystem::path> cache_dir = {};
  /// Beyond this many bytes on disk, the least recently used entries go.
  std::size_t cache_limit = std::size_t{256} << 20U;
};

namespace detail {

/// What a Context owns, and what each Network and Array keeps alive.
struct Device {
  Device(DeviceFacts device_facts, cl::Context own_context, cl::CommandQueue own_queue,
         const ContextOptions& options)
      : facts(std::move(device_facts)),
        portable(options.portable ||
                 (!environment("LAMINA_PORTABLE").empty() && environment("LAMINA_PORTABLE") != "0")),
        context(std::move(own_context)),
        queue(std::move(own_queue)),
        disk(options.cache_dir.value_or(default_cache_folder()), facts.identity(), options.cache_limit),
        programs(context(), facts.id, disk),
        results(disk) {
    if (facts.lacks().empty()) return;
    throw DeviceError(cat("the device \"", facts.name, "\" (", facts.version, ") lacks ", facts.lacks(),
                          "; update its driver, or choose another device with LAMINA_DEVICE"));
  }

  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// Another in-order queue on the same device.
  [[nodiscard]] cl::CommandQueue new_queue(cl_command_queue_properties properties = 0) const {
    return make_queue(context(), facts.id, properties);
  }

  void require_type(ElementType type) const {
    if (type != ElementType::float64 || facts.has_double) return;
    throw DeviceError(cat("the device \"", facts.name,
                          "\" has no double precision (cl_khr_fp64); use float, or another device"));
  }

  DeviceFacts facts;
  bool portable;
  cl::Context context;
  Queue queue;
  DiskCache disk;
  ProgramCache programs;
  ResultCache results;
  Residents residents;
  std::atomic<std::size_t> buffers_created = 0;
  /// What array/ keeps for this device, from its first use on.
  std::shared_ptr<void> array_state;
  std::mutex array_mutex;
};

}  // namespace detail

/// An OpenCL device with a queue and a cache of built programs. Safe to share between threads; copies share
/// all three.
class Context {
 public:
  /// The device that LAMINA_DEVICE names, or else the best of all platforms: a GPU before a CPU.
  Context() : Context(ContextOptions{}) {}
  explicit Context(const ContextOptions& options) : Context(std::string_view{}, options) {}

  /// A device by index, by kind ("gpu", "cpu", "accelerator"), or by part of its own, its vendor's or its
  /// platform's name. An empty text chooses as the default constructor does.
  explicit Context(std::string_view device, const ContextOptions& options = {}) {
    const std::string wanted = device.empty() ? detail::environment("LAMINA_DEVICE") : std::string(device);
    detail::DeviceFacts facts = detail::choose_device(detail::all_devices(), wanted);
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(facts.platform_id), 0};
    auto context = detail::create<cl::Context>("clCreateContext", clCreateContext, properties.data(), 1U,
                                               &facts.id, nullptr, nullptr);
    cl::CommandQueue queue = detail::make_queue(context(), facts.id);
    device_ =
        std::make_shared<detail::Device>(std::move(facts), std::move(context), std::move(queue), options);
  }

  /// A device by its index in `devices()`.
  template <std::integral Index>
  explicit Context(Index index, const ContextOptions& options = {}) : Context(detail::cat(index), options) {}

  /// On the application's own queue, and so on its context and device. The queue may be out-of-order.
  explicit Context(const cl::CommandQueue& queue, const ContextOptions& options = {}) {
    if (queue() == nullptr) throw ArgumentError("the command queue is empty; pass one that was created");
    auto* id =
        detail::query<cl_device_id>(clGetCommandQueueInfo, queue(), cl_command_queue_info{CL_QUEUE_DEVICE});
    auto* context =
        detail::query<cl_context>(clGetCommandQueueInfo, queue(), cl_command_queue_info{CL_QUEUE_CONTEXT});
    detail::DeviceFacts facts = detail::read_facts(id);
    detail::check(clRetainContext(context), "clRetainContext");
    cl::Context retained{context};
    device_ = std::make_shared<detail::Device>(std::move(facts), std::move(retained), queue, options);
  }

  // Declared so that there is no move: a Context is never empty.
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;

  /// The device that was chosen.
  [[nodiscard]] const DeviceInfo& device() const { return device_->facts; }

  /// The OpenCL objects, for the application's own buffers and kernels.
  [[nodiscard]] const cl::Context& opencl_context() const { return device_->context; }
  [[nodiscard]] const cl::CommandQueue& queue() const { return device_->queue.handle(); }

  /// Waits for everything in the queue.
  void finish() const { device_->queue.finish(); }

  /// For the rest of the library; like all of `detail`, it may change in any release.
  [[nodiscard]] const std::shared_ptr<detail::Device>& state() const { return device_; }

 private:
  std::shared_ptr<detail::Device> device_;
};

}  // namespace lamina
