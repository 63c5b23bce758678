#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lamina/transfer/host_transfer.hpp>

namespace lamina::detail {

/// Runs one row of any plan on a CPU device with no command but the launches: the ports lie in a buffer that
/// stays mapped.
class SharedTransfer final : public HostTransfer {
 public:
  /// `native` has the width and stored type of each port.
  SharedTransfer(Device& device, const std::vector<DeviceView>& native)
      : queue_(device.new_queue()),
        memory_(queue_, make_host_buffer(device, total_bytes(native)), total_bytes(native)) {
    std::size_t offset = 0;
    for (const DeviceView& port : native) {
      views_.push_back(
          {memory_.buffer()(), port.type, 1, port.width, offset / size_of(port.type), port.width});
      ports_.push_back({memory_.memory().data() + offset, port.width, port.type});
      offset += padded_bytes(port);
    }
  }

  /// Whether the mapping is the buffer itself, which OpenCL does not promise: a command must see what the
  /// host wrote, and the host what a command wrote.
  bool is_coherent() {
    const std::span<std::byte> memory = memory_.memory();
    memory[0] = std::byte{0xA5};
    memory[1] = std::byte{0};
    queue_.copy(memory_.buffer(), 0, memory_.buffer(), 1, 1);
    queue_.finish();
    return memory[1] == memory[0];
  }

  bool run(const HostCall& call, const TransferTarget& target) override {
    if (call.rows() > 1) return false;
    call.copy_inputs(ports_);
    const DrainOnFailure drain{target.device.queue};
    target.runner.enqueue(target.plans.plan(1), views_, nullptr);
    target.device.queue.finish();
    call.copy_outputs(ports_);
    return true;
  }

  [[nodiscard]] std::size_t bytes() const override { return memory_.memory().size(); }
  void describe(PlanReport& report) const override { report.transfer = Transfer::shared; }

 private:
  static std::size_t padded_bytes(const DeviceView& port) {
    return round_up(port.width * size_of(port.type), 64);
  }

  static std::size_t total_bytes(const std::vector<DeviceView>& ports) {
    std::size_t bytes = 0;
    for (const DeviceView& port : ports) bytes += padded_bytes(port);
    return bytes;
  }

  Queue queue_;
  MappedBuffer memory_;
  std::vector<DeviceView> views_;
  std::vector<Elements> ports_;
};

}  // namespace lamina::detail
