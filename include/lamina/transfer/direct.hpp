#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <lamina/execute/chunked_runner.hpp>
#include <lamina/transfer/tensors.hpp>

namespace lamina::detail {

/// Runs a whole batch with one write for each input and one read for each output.
///
/// With `in_place`, for devices that share the host's memory, the buffers wrap the caller's own instead.
class DirectTransfer {
 public:
  /// Whether all of `tensors` can be wrapped.
  static bool can_wrap(const DeviceFacts& device, const HostTensors& tensors) {
    if (!device.shares_host_memory) return false;
    for (const HostTensor& tensor : tensors.all()) {
      if (!tensor.is_wanted()) continue;
      const bool aligned = reinterpret_cast<std::uintptr_t>(tensor.elements.data) % 16 == 0;
      if (!aligned || tensor.wire != tensor.elements.type || tensor.elements.bytes() > device.largest_buffer)
        return false;
      // OpenCL leaves buffers that wrap the same memory undefined.
      for (const HostTensor& other : tensors.all()) {
        if (&other != &tensor && other.overlaps(tensor.elements)) return false;
      }
    }
    return true;
  }

  void run(Device& device, ChunkedRunner& runner, Executable& plan, const HostTensors& tensors,
           bool in_place) {
    const std::size_t rows = tensors.rows();
    const std::vector<HostTensor>& all = tensors.all();
    ports_.resize(all.size());
    views_.resize(all.size());
    // A GPU pins the pages that it wraps, and they may be other pages by the next call.
    const Unwrap unwrap{in_place && !device.facts.is_cpu() ? &ports_ : nullptr};
    const DrainOnFailure drain{device.queue};
    for (std::size_t i = 0; i < all.size(); ++i) {
      views_[i] = all[i].view(nullptr, rows);
      if (!all[i].is_wanted()) continue;
      ports_[i].prepare(device, all[i], rows, in_place);
      views_[i].buffer = (*ports_[i].buffer)();
      if (all[i].is_input) ports_[i].send(device.queue, all[i]);
    }
    runner.enqueue(plan, views_, nullptr);
    receive(device.queue, all, in_place);
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const Port& port : ports_) total += port.own.bytes();
    return total;
  }

 private:
  struct Port {
    /// Chooses `buffer` and `host` for this call.
    void prepare(Device& device, const HostTensor& tensor, std::size_t rows, bool in_place) {
      host = tensor.elements;
      if (tensor.wire != host.type) {
        converted.resize(tensor.wire_bytes(rows));
        host = {converted.data(), host.size, tensor.wire};
      }
      if (in_place &&
          (wrapper() == nullptr || wrapped.data != host.data || wrapped.bytes() != host.bytes())) {
        wrapper = {};
        wrapper = make_buffer(device, host.bytes(),
                              (tensor.is_input ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE) | CL_MEM_USE_HOST_PTR,
                              host.data);
        wrapped = host;
      }
      buffer = in_place ? &wrapper : &own.reserve(device, tensor.wire_bytes(std::bit_ceil(rows)));
    }

    void send(Queue& queue, const HostTensor& tensor) {
      // Not a write from the wrapped memory: Intel's CPU driver would copy it onto itself, read-only or not.
      if (buffer == &wrapper) return synchronise(queue, CL_MAP_WRITE_INVALIDATE_REGION);
      if (host.data != tensor.elements.data) convert_elements(as_const(tensor.elements), host);
      queue.write(*buffer, 0, host.bytes(), host.data, Wait::no);
    }

    /// Copies nothing, and only tells the driver who has the latest values of the wrapped memory.
    void synchronise(Queue& queue, cl_map_flags flags) {
      wrapped = {};  // If unmapping fails, the next call must not use this wrapper.
      queue.unmap(wrapper, queue.map(wrapper, host.bytes(), flags));
      wrapped = host;
    }

    const cl::Buffer* buffer = nullptr;
    Elements host;
    GrowingBuffer own;
    Bytes converted;
    cl::Buffer wrapper;
    Elements wrapped;
  };

  struct Unwrap {
    std::vector<Port>* ports;
    ~Unwrap() {
      if (ports == nullptr) return;
      for (Port& port : *ports) port.wrapper = {};
    }
  };

  /// Returns once the outputs are in the caller's memory.
  void receive(Queue& queue, const std::vector<HostTensor>& all, bool in_place) {
    const auto is_result = [&](std::size_t i) { return !all[i].is_input && all[i].is_wanted(); };
    std::size_t end = all.size();
    while (end > 0 && !is_result(end - 1)) --end;
    for (std::size_t i = 0; i < end; ++i) {
      if (!is_result(i)) continue;
      Port& port = ports_[i];
      if (in_place) {
        port.synchronise(queue, CL_MAP_READ);
      } else {
        queue.read(*port.buffer, 0, port.host.bytes(), port.host.data, i + 1 == end ? Wait::yes : Wait::no);
      }
    }
    if (in_place || end == 0) queue.finish();
    for (std::size_t i = 0; i < end; ++i) {
      if (is_result(i) && ports_[i].host.data != all[i].elements.data)
        convert_elements(as_const(ports_[i].host), all[i].elements);
    }
  }

  std::vector<Port> ports_;
  std::vector<DeviceView> views_;
};

}  // namespace lamina::detail
