#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/context.hpp>
#include <lamina/plan/calibration.hpp>

namespace lamina {
namespace detail {

inline std::string wanted_device(std::string_view device) {
  return device.empty() ? environment("LAMINA_DEVICE") : std::string(device);
}

}  // namespace detail

LAMINA_API std::vector<DeviceInfo> devices() {
  const std::vector<detail::DeviceFacts> all = detail::all_devices();
  return {all.begin(), all.end()};
}

LAMINA_API std::size_t find_device(std::string_view device) {
  const std::vector<detail::DeviceFacts> all = detail::all_devices();
  return static_cast<std::size_t>(&detail::choose_device(all, detail::wanted_device(device)) - all.data());
}

LAMINA_API Context::Context(std::string_view device, const ContextOptions& options) {
  detail::DeviceFacts facts = detail::choose_device(detail::all_devices(), detail::wanted_device(device));
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(facts.platform_id), 0};
  auto context = detail::create<cl::Context>("clCreateContext", clCreateContext, properties.data(), 1U,
                                             &facts.id, nullptr, nullptr);
  cl::CommandQueue queue = detail::make_queue(context(), facts.id);
  device_ = std::make_shared<detail::Device>(std::move(facts), std::move(context), std::move(queue), options);
  detail::calibrate(*device_);
}

LAMINA_API Context::Context(const cl::CommandQueue& queue, const ContextOptions& options) {
  if (queue() == nullptr) throw ArgumentError("the command queue is empty; pass one that was created");
  auto* id =
      detail::query<cl_device_id>(clGetCommandQueueInfo, queue(), cl_command_queue_info{CL_QUEUE_DEVICE});
  auto* context =
      detail::query<cl_context>(clGetCommandQueueInfo, queue(), cl_command_queue_info{CL_QUEUE_CONTEXT});
  detail::DeviceFacts facts = detail::read_facts(id);
  detail::check(clRetainContext(context), "clRetainContext");
  cl::Context retained{context};
  device_ = std::make_shared<detail::Device>(std::move(facts), std::move(retained), queue, options);
  detail::calibrate(*device_);
}

LAMINA_API const DeviceInfo& Context::device() const { return device_->facts; }
LAMINA_API const cl::Context& Context::opencl_context() const { return device_->context; }
LAMINA_API const cl::CommandQueue& Context::queue() const { return device_->queue.handle(); }
LAMINA_API void Context::finish() const { device_->queue.finish(); }

}  // namespace lamina
