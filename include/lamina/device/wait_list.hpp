#pragma once

#include <concepts>
#include <initializer_list>
#include <span>

#include <lamina/device/opencl.hpp>

namespace lamina {

/// The events that a call waits for: one event, a braced list or any contiguous range. It is only a view of
/// them, to pass as an argument.
class WaitList {
 public:
  WaitList() = default;

  // NOLINTBEGIN(google-explicit-constructor)
  WaitList(const cl::Event& event) : events_(&event, 1) {}
  WaitList(std::initializer_list<cl::Event> events) : events_(events) {}

  template <class Range>
    requires std::constructible_from<std::span<const cl::Event>, const Range&>
  WaitList(const Range& events) : events_(events) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] std::span<const cl::Event> events() const { return events_; }

 private:
  std::span<const cl::Event> events_;
};

namespace detail {

/// What a command waits for, and where to put its event if one is wanted.
struct Order {
  std::span<const cl::Event> after = {};
  cl::Event* done = nullptr;
};

}  // namespace detail
}  // namespace lamina
