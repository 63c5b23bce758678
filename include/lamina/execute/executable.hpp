#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <lamina/base/hash.hpp>
#include <lamina/execute/weight_store.hpp>
#include <lamina/execute/workspace.hpp>

namespace lamina::detail {

/// A launch whose kernel is built and whose constant arguments are set.
class BoundLaunch {
 public:
  BoundLaunch(Device& device, const Launch& launch, std::size_t step, const Placement& placement,
              WeightStore& weights)
      : kernel_(device.programs.get(launch.source), launch.kernel), geometry_(launch.geometry), step_(step) {
    cl_uint index = 0;
    for (const Argument& argument : launch.arguments) {
      switch (argument.type) {
        case Argument::Type::rows:
          rows_index_ = index;
          break;
        case Argument::Type::tensor:
        case Argument::Type::scratch:
          tensors_.push_back({index++, placement.place(step, argument)});
          break;
        case Argument::Type::packed:
          kernel_.set(index, *weights_.emplace_back(weights.get(device, argument)));
          break;
        case Argument::Type::state:
          kernel_.set(index, states_.emplace_back(make_zeroed_buffer(device, argument.bytes)));
          break;
        case Argument::Type::stamp:
          stamp_index_ = index;
          stamp_ = first_stamp();
          break;
        case Argument::Type::bad_index:
          bad_index_ = index;
          break;
      }
      ++index;
    }
  }

  [[nodiscard]] std::size_t step() const { return step_; }

  /// Makes the next `enqueue` set the buffers of the first `ports` places.
  void forget_ports(std::size_t ports) {
    for (Tensor& tensor : tensors_) {
      if (tensor.place < ports) tensor.buffer = nullptr;
    }
  }

  /// Sets only the arguments that differ from the last call's, or with `set_all` every one.
  void enqueue(Queue& queue, const Workspace& workspace, std::span<const DeviceView> ports, bool set_all,
               cl::Event* done) {
    const std::size_t rows = ports.front().rows;
    if (set_all || rows != rows_) kernel_.set(rows_index_, static_cast<cl_uint>(rows));
    if (set_all && bad_index_ != 0) kernel_.set(bad_index_, workspace.bad_index);
    if (stamp_index_ != 0) kernel_.set(stamp_index_, ++stamp_);
    rows_ = rows;
    for (Tensor& tensor : tensors_) {
      const bool is_port = tensor.place < ports.size();
      cl_mem buffer =
          is_port ? ports[tensor.place].buffer : workspace.slots[tensor.place - ports.size()].buffer()();
      const cl_ulong offset = is_port ? ports[tensor.place].offset : 0;
      if (set_all || buffer != tensor.buffer) kernel_.set(tensor.index, buffer);
      if (set_all || offset != tensor.offset) kernel_.set(tensor.index + 1, offset);
      tensor.buffer = buffer;
      tensor.offset = offset;
    }
    queue.launch(kernel_, geometry_.grid(rows), {.done = done});
  }

 private:
  struct Tensor {
    cl_uint index;
    std::size_t place;
    cl_mem buffer = nullptr;
    cl_ulong offset = 0;
  };

  /// Device memory may hold the stamps of any kernel that ever ran, so each counts on from a place of its own
  /// among the 2^64.
  [[nodiscard]] cl_ulong first_stamp() const {
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    return stable_hash(cat(now, ' ', reinterpret_cast<std::uintptr_t>(kernel_.handle())));
  }

  Kernel kernel_;
  Geometry geometry_;
  std::size_t step_;
  std::vector<HeldWeights> weights_;
  std::vector<cl::Buffer> states_;
  std::vector<Tensor> tensors_;
  cl_uint rows_index_ = 0;
  // These two are never the first argument, so 0 says that there is none.
  cl_uint bad_index_ = 0;
  cl_uint stamp_index_ = 0;
  cl_ulong stamp_ = 0;
  std::size_t rows_ = 0;
};

/// Steps that are ready to run. The Device must outlive it.
class Executable {
 public:
  Executable(Device& device, const Problem& problem, const std::vector<Step>& steps, WeightStore& weights)
      : device_(&device) {
    const Placement placement{problem, steps};
    slot_bytes_ = placement.slot_bytes();
    // Kernels index a tensor with 32 bits.
    most_rows_ = smaller(device.facts.largest_buffer, std::size_t{1} << 31U) / placement.widest_row();
    for (std::size_t step = 0; step < steps.size(); ++step) {
      choices_.push_back(steps[step].choice);
      for (const Launch& launch : steps[step].launches) {
        launches_.emplace_back(device, launch, step, placement, weights);
        most_rows_ = smaller(most_rows_, launch.most_rows);
      }
    }
  }

  Executable(Executable&&) = default;
  Executable& operator=(Executable&&) = default;

  /// PoCL looks for a released kernel in a list that starts with the newest.
  ~Executable() {
    while (!launches_.empty()) launches_.pop_back();
  }

  [[nodiscard]] const std::vector<Choice>& choices() const { return choices_; }
  [[nodiscard]] const std::vector<BoundLaunch>& launches() const { return launches_; }

  /// The most rows that one `enqueue` takes.
  [[nodiscard]] std::size_t most_rows() const { return larger(most_rows_, 1); }

  /// Bytes of workspace for each row.
  [[nodiscard]] std::size_t row_bytes() const {
    std::size_t total = 0;
    for (const std::size_t bytes : slot_bytes_) total += bytes;
    return total;
  }

  void reserve(Workspace& workspace, std::size_t rows) const {
    if (workspace.slots.size() < slot_bytes_.size()) workspace.slots.resize(slot_bytes_.size());
    for (std::size_t slot = 0; slot < slot_bytes_.size(); ++slot)
      workspace.slots[slot].reserve(*device_, rows * slot_bytes_[slot]);
  }

  /// Makes the next `enqueue` set every argument: a new buffer may have a released one's handle.
  void forget_buffers() { buffers_seen_ = 0; }

  /// The same for the first `ports` places alone, whose buffers the application may have made itself.
  void forget_ports(std::size_t ports) {
    for (BoundLaunch& launch : launches_) launch.forget_ports(ports);
  }

  /// `ports` are the inputs, then the outputs: packed, 16-byte aligned, of their stored types, and of at
  /// least one row. `each`, if given, takes an event for every launch.
  void enqueue(Queue& queue, const Workspace& workspace, std::span<const DeviceView> ports, cl::Event* done,
               std::span<cl::Event> each = {}) {
    const std::size_t buffers = device_->buffers_created;
    const bool set_all = std::exchange(buffers_seen_, 0) != buffers;
    for (std::size_t i = 0; i < launches_.size(); ++i) {
      cl::Event* last = i + 1 == launches_.size() ? done : nullptr;
      launches_[i].enqueue(queue, workspace, ports, set_all, each.empty() ? last : &each[i]);
    }
    buffers_seen_ = buffers;
  }

  /// One launch alone, so that a failure can be put down to it.
  void enqueue_only(std::size_t launch, Queue& queue, const Workspace& workspace,
                    std::span<const DeviceView> ports) {
    forget_buffers();
    launches_[launch].enqueue(queue, workspace, ports, /*set_all=*/true, nullptr);
  }

 private:
  Device* device_;
  std::vector<Choice> choices_;
  std::vector<BoundLaunch> launches_;
  std::vector<std::size_t> slot_bytes_;
  std::size_t most_rows_;
  std::size_t buffers_seen_ = 0;
};

}  // namespace lamina::detail
