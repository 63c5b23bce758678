#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include <lamina/base/element_type.hpp>
#include <lamina/base/environment.hpp>
#include <lamina/context_options.hpp>
#include <lamina/device/discovery.hpp>
#include <lamina/device/program_cache.hpp>
#include <lamina/device/queue.hpp>
#include <lamina/device/residents.hpp>
#include <lamina/device/result_cache.hpp>

namespace lamina::detail {

struct ArrayState;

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
    if (portable) facts.capabilities.fixed_lanes = 0;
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

  /// Not every driver checks: PoCL launches a kernel that waits for any event at all.
  void require_own(std::span<const cl::Event> events) const {
    for (const cl::Event& event : events) {
      if (event() == nullptr) throw_status(CL_INVALID_EVENT_WAIT_LIST, "waiting for an event");
      if (query<cl_context>(clGetEventInfo, event(), cl_event_info{CL_EVENT_CONTEXT}) != context())
        throw_status(CL_INVALID_CONTEXT, "waiting for an event");
    }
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
  std::shared_ptr<ArrayState> array_state;
  std::mutex array_mutex;
};

inline Kernel make_kernel(Device& device, const ProgramSource& source, const std::string& name) {
  device.residents.stop();
  return {device.programs.get(source), name};
}

}  // namespace lamina::detail
