#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <lamina/transfer/host_transfer.hpp>

namespace lamina::detail {

/// Runs a batch in the caller's own memory, on a device that shares it with the host.
class InPlaceTransfer final : public HostTransfer {
 public:
  bool run(const HostCall& call, const TransferTarget& target) override {
    Device& device = target.device;
    const std::vector<HostTensor>& tensors = call.tensors();
    if (!can_wrap(device.facts, tensors)) return false;
    Executable& plan = target.plans.plan(call.rows());
    wrappers_.resize(tensors.size());
    views_.resize(tensors.size());
    // OpenCL has no way to say that wrapped memory has changed, but to wrap it anew.
    const Unwrap unwrap{device.facts.capabilities.wraps_without_copy ? nullptr : &wrappers_};
    const DrainOnFailure drain{device.queue};
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const HostTensor& tensor = tensors[i];
      views_[i] = tensor.view(tensor.is_wanted() ? wrappers_[i].wrap(device, tensor) : nullptr, call.rows());
    }
    target.runner.enqueue(plan, views_, nullptr);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i].is_result()) wrappers_[i].read_back(device.queue);
    }
    device.queue.finish();
    return true;
  }

  [[nodiscard]] std::size_t bytes() const override { return 0; }

 private:
  struct Wrapper {
    /// Returns a buffer that has the contents of `tensor`.
    cl_mem wrap(Device& device, const HostTensor& tensor) {
      const Elements& host = tensor.elements;
      if (wrapped.data != host.data || wrapped.bytes() != host.bytes()) {
        *this = {};
        const cl_mem_flags access = tensor.is_input ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
        buffer = make_buffer(device, host.bytes(), access | CL_MEM_USE_HOST_PTR, host.data);
        wrapped = host;
      }
      return buffer();
    }

    /// Brings the wrapped memory up to date, if the driver has worked on a copy.
    void read_back(Queue& queue) {
      // If unmapping fails, the next call must not use this wrapper.
      const Elements host = std::exchange(wrapped, {});
      queue.unmap(buffer, queue.map(buffer, host.bytes(), CL_MAP_READ));
      wrapped = host;
    }

    DeviceBuffer buffer;
    Elements wrapped;
  };

  struct Unwrap {
    std::vector<Wrapper>* wrappers;
    ~Unwrap() {
      if (wrappers != nullptr) wrappers->clear();
    }
  };

  static bool can_wrap(const DeviceFacts& device, const std::vector<HostTensor>& tensors) {
    if (!device.shares_host_memory) return false;
    for (const HostTensor& tensor : tensors) {
      if (!tensor.is_wanted()) continue;
      const bool aligned =
          reinterpret_cast<std::uintptr_t>(tensor.elements.data) % device.capabilities.wrap_alignment == 0 &&
          tensor.elements.bytes() % device.capabilities.wrap_size_step == 0;
      if (!aligned || tensor.wire != tensor.elements.type || tensor.elements.bytes() > device.largest_buffer)
        return false;
      // OpenCL leaves buffers that wrap the same memory undefined.
      for (const HostTensor& other : tensors) {
        if (&other != &tensor && other.overlaps(tensor.elements)) return false;
      }
    }
    return true;
  }

  std::vector<Wrapper> wrappers_;
  std::vector<DeviceView> views_;
};

}  // namespace lamina::detail
