#pragma once

#include <bit>
#include <cstddef>
#include <vector>

#include <lamina/transfer/host_transfer.hpp>

namespace lamina::detail {

/// Runs a small batch with one write for each input and one read for each output.
class DirectTransfer final : public HostTransfer {
 public:
  explicit DirectTransfer(std::size_t byte_limit) : most_bytes_(smaller(byte_limit, std::size_t{1} << 20U)) {}

  bool run(const HostCall& call, const TransferTarget& target) override {
    const std::size_t rows = call.rows();
    if (std::bit_ceil(rows) * call.row_bytes() > most_bytes_) return false;
    Executable& plan = target.plans.plan(rows);
    const std::vector<HostTensor>& tensors = call.tensors();
    ports_.resize(tensors.size());
    views_.resize(tensors.size());
    const DrainOnFailure drain{target.device.queue};
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const HostTensor& tensor = tensors[i];
      views_[i] =
          tensor.view(tensor.is_wanted() ? ports_[i].prepare(target.device, tensor, rows) : nullptr, rows);
      if (tensor.is_input) ports_[i].send(target.device.queue, tensor);
    }
    target.runner.enqueue(plan, views_, nullptr);
    receive(target.device.queue, tensors);
    return true;
  }

  [[nodiscard]] std::size_t bytes() const override {
    std::size_t total = 0;
    for (const PortMemory& port : ports_) total += port.on_device.bytes();
    return total;
  }

 private:
  struct PortMemory {
    /// Makes room for `tensor`, and returns its buffer.
    cl_mem prepare(Device& device, const HostTensor& tensor, std::size_t rows) {
      on_host = tensor.elements;
      if (tensor.wire != on_host.type) {
        converted.resize(tensor.wire_bytes(rows));
        on_host = {converted.data(), on_host.size, tensor.wire};
      }
      return on_device.reserve(device, tensor.wire_bytes(std::bit_ceil(rows)))();
    }

    void send(Queue& queue, const HostTensor& tensor) const {
      if (on_host.data != tensor.elements.data) convert_elements(as_const(tensor.elements), on_host);
      queue.write(on_device.buffer(), 0, on_host.bytes(), on_host.data, Wait::no);
    }

    /// The caller's memory, or `converted`.
    Elements on_host;
    GrowingBuffer on_device;
    Bytes converted;
  };

  /// Returns once the outputs are in the caller's memory.
  void receive(Queue& queue, const std::vector<HostTensor>& tensors) {
    std::size_t end = tensors.size();
    while (end > 0 && !tensors[end - 1].is_result()) --end;
    if (end == 0) return queue.finish();
    for (std::size_t i = 0; i < end; ++i) {
      if (!tensors[i].is_result()) continue;
      const Elements& to = ports_[i].on_host;
      queue.read(ports_[i].on_device.buffer(), 0, to.bytes(), to.data, i + 1 == end ? Wait::yes : Wait::no);
    }
    for (std::size_t i = 0; i < end; ++i) {
      if (tensors[i].is_result() && ports_[i].on_host.data != tensors[i].elements.data)
        convert_elements(as_const(ports_[i].on_host), tensors[i].elements);
    }
  }

  std::size_t most_bytes_;
  std::vector<PortMemory> ports_;
  std::vector<DeviceView> views_;
};

}  // namespace lamina::detail
