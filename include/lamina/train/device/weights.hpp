// The weights on the device, with everything that training remembers of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <lamina/train/device/buffers.hpp>
#include <lamina/train/graph/parameters.hpp>

namespace lamina::detail {

/// Each buffer is laid out as TrainedParameters says. See kernels/train/update.cl and faults.cl.
class Weights {
 public:
  Weights(Device& device, ElementType type, const TrainedParameters& parameters)
      : current(device, type, parameters.size()),
        kept(device, type, parameters.size()),
        states(device, type, 2 * parameters.size()),
        faults(device, ElementType::int32, 3),
        device_(&device) {
    const std::vector<std::byte> bytes = parameters.pack(type);
    device.queue.write(current.buffer(), 0, bytes.size(), bytes.data(), Wait::yes);
    kept.copy_from(device, current);
  }

  /// Waits for the device.
  [[nodiscard]] bool has_fault() const {
    constexpr std::size_t flag_bytes = 2 * sizeof(cl_int);
    return faults.read(*device_, flag_bytes) != std::vector<std::byte>(flag_bytes);
  }

  void forget_steps() {
    states.clear(*device_);
    steps = 0;
  }

  void return_to_kept() {
    ++version;
    current.copy_from(*device_, kept);
    faults.clear(*device_);
    forget_steps();
  }

  /// Remembers the weights and the optimizer's state for `undo`.
  void mark() {
    if (marked_current_.bytes() == 0) {
      marked_states_ = {*device_, ElementType::int32, states.bytes() / 4};
      marked_current_ = {*device_, ElementType::int32, current.bytes() / 4};
    }
    marked_current_.copy_from(*device_, current);
    marked_states_.copy_from(*device_, states);
    marked_steps_ = steps;
  }

  void undo() {
    ++version;
    current.copy_from(*device_, marked_current_);
    kept.copy_from(*device_, marked_current_);
    states.copy_from(*device_, marked_states_);
    faults.clear(*device_);
    steps = marked_steps_;
  }

  [[nodiscard]] std::size_t bytes() const {
    return current.bytes() + kept.bytes() + states.bytes() + marked_current_.bytes() + marked_states_.bytes();
  }

  /// Tells the step to come from those before it, and from the zero of a cleared flag.
  [[nodiscard]] cl_uint stamp() const { return static_cast<cl_uint>(version % UINT32_MAX + 1); }

  ZeroedBuffer current;
  /// The last weights whose loss was finite.
  ZeroedBuffer kept;
  ZeroedBuffer states;
  ZeroedBuffer faults;
  /// Since the optimizer's state was last cleared.
  std::size_t steps = 0;
  /// Counts the changes of `current`, for those who keep a copy.
  std::size_t version = 0;

 private:
  Device* device_;
  ZeroedBuffer marked_current_;
  ZeroedBuffer marked_states_;
  std::size_t marked_steps_ = 0;
};

}  // namespace lamina::detail
