// Device memory for the values between launches.
#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include <lamina/choose/choice.hpp>
#include <lamina/device/memory.hpp>

namespace lamina::detail {

/// The buffers that the plans of one Network share.
struct Workspace {
  explicit Workspace(Device& device) : bad_index(make_zeroed_buffer(device, sizeof(cl_int))) {}

  std::vector<GrowingBuffer> slots;
  DeviceBuffer bad_index;
};

/// Where each tensor and scratch argument of a plan lives. Places are numbered ports first, then workspace
/// slots, then the flag for a bad index. A slot is used again once its value has been read for the last time.
class Placement {
 public:
  Placement(const Problem& problem, const std::vector<Step>& steps) {
    for (const ValueId value : port_values(problem.graph())) places_[{not_scratch, value}] = ports_++;
    std::map<Key, std::size_t> last_step;
    for (std::size_t step = 0; step < steps.size(); ++step) {
      for (const Argument* argument : placed_arguments(steps[step])) last_step[key(step, *argument)] = step;
    }
    for (std::size_t step = 0; step < steps.size(); ++step) {
      const std::vector<const Argument*> arguments = placed_arguments(steps[step]);
      for (const Argument* argument : arguments) assign(key(step, *argument), row_bytes(problem, *argument));
      for (const Argument* argument : arguments) {
        const auto last = last_step.find(key(step, *argument));
        if (last == last_step.end() || last->second != step) continue;
        if (const std::size_t place = places_[last->first]; place >= ports_) free_.push_back(place);
        last_step.erase(last);
      }
    }
  }

  [[nodiscard]] std::size_t place(std::size_t step, const Argument& argument) const {
    if (argument.type == Argument::Type::bad_index) return ports_ + slot_bytes_.size();
    return places_.at(key(step, argument));
  }

  /// For each slot, the bytes that a row takes.
  [[nodiscard]] const std::vector<std::size_t>& slot_bytes() const { return slot_bytes_; }

  /// The most bytes that a row takes in any one place.
  [[nodiscard]] std::size_t widest_row() const { return widest_row_; }

 private:
  /// (step, id) for scratch memory, and (not_scratch, value) for a tensor.
  using Key = std::pair<std::size_t, std::size_t>;
  static constexpr std::size_t not_scratch = SIZE_MAX;

  static Key key(std::size_t step, const Argument& argument) {
    return {argument.type == Argument::Type::scratch ? step : not_scratch, argument.id};
  }

  static std::vector<const Argument*> placed_arguments(const Step& step) {
    std::vector<const Argument*> arguments;
    for (const Launch& launch : step.launches) {
      for (const Argument& argument : launch.arguments) {
        if (argument.has_offset()) arguments.push_back(&argument);
      }
    }
    return arguments;
  }

  static std::size_t row_bytes(const Problem& problem, const Argument& argument) {
    if (argument.type == Argument::Type::scratch) return argument.bytes;
    return problem.stride(argument.id) * size_of(problem.precision.stored_type(problem.graph()[argument.id]));
  }

  void assign(Key value, std::size_t bytes) {
    if (!places_.contains(value)) {
      if (free_.empty()) {
        free_.push_back(ports_ + slot_bytes_.size());
        slot_bytes_.push_back(0);
      }
      places_[value] = free_.back();
      free_.pop_back();
    }
    widest_row_ = larger(widest_row_, bytes);
    if (const std::size_t place = places_[value]; place >= ports_) {
      slot_bytes_[place - ports_] = larger(slot_bytes_[place - ports_], bytes);
    }
  }

  std::size_t ports_ = 0;
  std::map<Key, std::size_t> places_;
  std::vector<std::size_t> free_;
  std::vector<std::size_t> slot_bytes_;
  std::size_t widest_row_ = 1;
};

}  // namespace lamina::detail
