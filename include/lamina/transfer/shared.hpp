#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <lamina/transfer/arrival.hpp>
#include <lamina/transfer/host_transfer.hpp>

namespace lamina::detail {

/// Runs a few rows of any plan through a buffer in host memory that stays mapped. The kernels write the
/// outputs there, which saves the slowest command, the read. A CPU's kernels read the inputs there too. On a
/// GPU many work-groups would each fetch them across the bus, so one write takes them all to the device.
///
/// There the host also returns as soon as it sees small outputs, while the kernels may still be ending. So
/// calls take turns between two halves of the buffer: once one call's outputs are there, the call before has
/// ended.
class SharedTransfer final : public HostTransfer {
 public:
  explicit SharedTransfer(std::size_t byte_limit) : most_bytes_(smaller(byte_limit, std::size_t{1} << 19U)) {}

  /// Returns whether it takes `rows` rows, for which it then has room.
  bool make_ready(std::size_t rows, const TransferTarget& target) {
    if (!suits(rows, target)) return false;
    std::size_t bytes = 0;
    for (const DeviceView& port : target.runner.native())
      bytes += padded(std::bit_ceil(rows) * port.width * size_of(port.type));
    return reserve(target.device, rows, bytes);
  }

  bool run(const HostCall& call, const TransferTarget& target) override {
    const std::size_t rows = call.rows();
    if (!suits(rows, target)) return false;
    std::size_t bytes = 0;
    for (const HostTensor& tensor : call.tensors()) bytes += padded(tensor.wire_bytes(std::bit_ceil(rows)));
    Device& device = target.device;
    if (!reserve(device, rows, bytes)) return false;
    Executable& plan = target.plans.plan(rows);
    const DrainOnFailure drain{device.queue};
    in_second_half_ = uploads(device) && !in_second_half_;
    const std::size_t start = in_second_half_ ? room_ : 0;
    const std::size_t input_bytes = place_ports(device, call, start);
    call.copy_inputs(ports_);
    if (uploads(device))
      device.queue.write(uploaded_.buffer(), 0, input_bytes, memory_->memory().data() + start, Wait::no);
    const bool watches = uploads(device) && mark_results();
    target.runner.enqueue(plan, views_, nullptr);
    if (!watches || !results_arrive(device.queue)) device.queue.finish_own();
    call.copy_outputs(ports_);
    return true;
  }

  [[nodiscard]] std::size_t bytes() const override {
    return (memory_ ? memory_->memory().size() : 0) + uploaded_.bytes();
  }

  void describe(PlanReport& report) const override { report.transfer = Transfer::shared; }

  /// Why it takes no rows on a device that should allow it; empty if nothing has failed.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  static constexpr std::size_t most_rows = 64;

  static std::size_t padded(std::size_t bytes) { return round_up(bytes, 128); }
  static bool uploads(const Device& device) { return !device.facts.is_cpu(); }

  [[nodiscard]] bool suits(std::size_t rows, const TransferTarget& target) const {
    const Device& device = target.device;
    if (rows > most_rows || device.portable || !failure_.empty()) return false;
    if (device.facts.is_cpu()) return true;
    const Schedule& schedule = target.plans.model()->schedule;
    const std::vector<ValueId>& outputs = schedule.graph.output_values();
    // An output that a later stage reads must not lie across the bus. The caller counts as one reader.
    return device.facts.capabilities.host_visible_memory &&
           std::all_of(outputs.begin(), outputs.end(),
                       [&](ValueId output) { return schedule.readers[output] == 1; });
  }

  bool reserve(Device& device, std::size_t rows, std::size_t bytes) try {
    if (rows > 1 && bytes > most_bytes_) return false;
    if (memory_ && room_ >= bytes) return true;
    if (!queue_) queue_.emplace(device.new_queue());
    memory_.reset();
    room_ = bytes;
    if (uploads(device)) bytes *= 2;
    memory_.emplace(*queue_, make_host_buffer(device, bytes), bytes);
    if (!is_coherent()) throw DeviceError("a mapped buffer is only a copy on this device");
    return true;
  } catch (const DeviceError& error) {
    memory_.reset();
    failure_ = error.what();
    return false;
  }

  /// Whether the mapping is the buffer itself, which OpenCL does not promise: a command must see what the
  /// host wrote, and the host what a command wrote.
  bool is_coherent() {
    const std::span<std::byte> memory = memory_->memory();
    memory[0] = std::byte{0xA5};
    memory[1] = std::byte{0};
    queue_->copy(memory_->buffer(), 0, memory_->buffer(), 1, 1);
    queue_->finish();
    return memory[1] == memory[0];
  }

  /// Returns whether they are few enough to watch. The device writes more slowly where the host has just
  /// written.
  bool mark_results() {
    constexpr std::size_t most_bytes = 4096;
    std::size_t bytes = 0;
    for (const Elements& result : results_) bytes += result.bytes();
    if (bytes == 0 || bytes > most_bytes) return false;
    for (const Elements& result : results_) mark_awaited(result);
    return true;
  }

  /// False if that takes long enough for the queue's report to cost nothing.
  bool results_arrive(Queue& queue) const {
    queue.flush();
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds{200};
    return std::all_of(results_.begin(), results_.end(),
                       [&](Elements result) { return arrive_by(result, deadline); });
  }

  /// Lays the tensors out one after the other from `start` on, and returns the bytes of the inputs.
  std::size_t place_ports(Device& device, const HostCall& call, std::size_t start) {
    ports_.clear();
    results_.clear();
    views_.clear();
    std::size_t offset = 0;
    std::size_t input_bytes = 0;
    for (const HostTensor& tensor : call.tensors()) {
      cl_mem buffer = tensor.is_wanted() ? memory_->buffer()() : nullptr;
      if (tensor.is_input && uploads(device)) buffer = uploaded_.reserve(device, room_)();
      views_.push_back(tensor.view(buffer, call.rows()));
      views_.back().offset = (tensor.is_input ? offset : start + offset) / size_of(tensor.wire);
      ports_.push_back({memory_->memory().data() + start + offset, call.rows() * tensor.width, tensor.wire});
      if (tensor.is_result()) results_.push_back(ports_.back());
      offset += padded(ports_.back().bytes());
      if (tensor.is_input) input_bytes = offset;
    }
    return input_bytes;
  }

  std::size_t most_bytes_;
  std::string failure_;
  /// Only for mapping, so that no unmapping is left behind on the application's queue.
  std::optional<Queue> queue_;
  std::optional<MappedBuffer> memory_;
  /// For one call.
  std::size_t room_ = 0;
  bool in_second_half_ = false;
  GrowingBuffer uploaded_;
  // Kept between calls only so that a call allocates nothing.
  std::vector<DeviceView> views_;
  std::vector<Elements> ports_;
  std::vector<Elements> results_;
};

}  // namespace lamina::detail
