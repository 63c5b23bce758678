#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lamina/execute/bound_launch.hpp>
#include <lamina/execute/workspace.hpp>

namespace lamina::detail {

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
      timely_rows_ = smaller(timely_rows_, cost::timely_rows(problem, steps[step].choice.offer.microseconds));
      const Binding binding{&weights,
                            [&](const Argument& argument) { return placement.place(step, argument); }};
      for (const Launch& launch : steps[step].launches) {
        launches_.emplace_back(device, launch, binding);
        launch_steps_.push_back(step);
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
  /// For each launch, the index of its choice.
  [[nodiscard]] const std::vector<std::size_t>& launch_steps() const { return launch_steps_; }

  /// The most rows that one `enqueue` takes.
  [[nodiscard]] std::size_t most_rows() const { return larger(most_rows_, 1); }

  /// The most of those that keep every launch short.
  [[nodiscard]] std::size_t timely_rows() const { return smaller(timely_rows_, most_rows()); }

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

  void prepare(WeightUpdate& update) {
    for (BoundLaunch& launch : launches_) launch.prepare(update);
  }

  /// Makes the next `enqueue` set the buffers of its `ports`, which the application may have made itself.
  void forget_ports(std::size_t ports) {
    for (BoundLaunch& launch : launches_) launch.forget_buffers(ports);
  }

  /// `ports` are the inputs, then the outputs: at the Problem's strides, 16-byte aligned, of their stored
  /// types, and of at least one row. `each`, if given, takes an event for every launch.
  void enqueue(Queue& queue, const Workspace& workspace, std::span<const DeviceView> ports, cl::Event* done,
               std::span<cl::Event> each = {}) {
    locate(workspace, ports);
    for (std::size_t i = 0; i < launches_.size(); ++i) {
      cl::Event* last = i + 1 == launches_.size() ? done : nullptr;
      launches_[i].enqueue(queue, ports.front().rows, places_, {.done = each.empty() ? last : &each[i]});
    }
  }

  /// One launch alone.
  void enqueue_only(std::size_t launch, Queue& queue, const Workspace& workspace,
                    std::span<const DeviceView> ports) {
    locate(workspace, ports);
    launches_[launch].enqueue(queue, ports.front().rows, places_);
  }

 private:
  /// In the order of a Placement.
  void locate(const Workspace& workspace, std::span<const DeviceView> ports) {
    places_.clear();
    for (const DeviceView& port : ports) places_.push_back({port.buffer, port.offset});
    for (std::size_t slot = 0; slot < slot_bytes_.size(); ++slot)
      places_.push_back({workspace.slots[slot].buffer()()});
    places_.push_back({workspace.bad_index()});
  }

  Device* device_;
  std::vector<Choice> choices_;
  std::vector<BoundLaunch> launches_;
  std::vector<std::size_t> launch_steps_;
  std::vector<std::size_t> slot_bytes_;
  std::size_t most_rows_;
  std::size_t timely_rows_ = SIZE_MAX;
  /// Kept between calls only so that a call allocates nothing.
  std::vector<TensorAddress> places_;
};

}  // namespace lamina::detail
