// The one place where the arguments of a Launch reach a kernel.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/base/hash.hpp>
#include <lamina/execute/weight_store.hpp>

namespace lamina::detail {

/// Where a tensor lies in one launch. The offset counts elements.
struct TensorAddress {
  cl_mem buffer = nullptr;
  cl_ulong offset = 0;
};

/// What a BoundLaunch needs of its owner, while it is made.
struct Binding {
  /// Where the `packed` arguments come from, if there are any.
  WeightStore* weights = nullptr;
  /// For a `tensor`, `scratch` or `bad_index` argument, its index in the addresses that `enqueue` takes.
  std::function<std::size_t(const Argument&)> place = [](const Argument& argument) { return argument.id; };
};

/// Sets one parameter of a kernel after another.
class ArgumentCursor {
 public:
  ArgumentCursor(Kernel& kernel, cl_uint first) : kernel_(&kernel), next_(first) {}

  template <class... Values>
  ArgumentCursor& set(const Values&... values) {
    (kernel_->set(next_++, values), ...);
    return *this;
  }

  ArgumentCursor& set_bytes(std::span<const std::byte> value) {
    kernel_->set_bytes(next_++, value.data(), value.size());
    return *this;
  }

 private:
  Kernel* kernel_;
  cl_uint next_;
};

/// A Launch whose kernel is built. It holds and sets the `packed`, `state` and `stamp` arguments itself,
/// takes the rows and the tensors with each `enqueue`, and leaves the `supplied` ones to its owner. The
/// Device must outlive it.
class BoundLaunch {
 public:
  BoundLaunch(Device& device, const Launch& launch, const Binding& binding = {})
      : device_(&device),
        kernel_(make_kernel(device, launch.source, launch.kernel)),
        geometry_(launch.geometry),
        tokens_(launch.tokens) {
    cl_uint index = 0;
    for (const Argument& argument : launch.arguments) {
      bind(argument, index, binding);
      index += argument.has_offset() ? 2U : 1U;
    }
  }

  /// Sets the `supplied` argument of this name, and then the parameters that follow it, which need not
  /// be listed if no other kind comes after them. They stay set.
  ArgumentCursor supply(std::string_view name) {
    for (const auto& [key, index] : supplied_) {
      if (key == name) return {kernel_, index};
    }
    throw ArgumentError(cat("a kernel has no argument \"", name, "\"; add it to its Launch"));
  }

  /// For a kernel that takes any power of two up to its geometry's work-group: the largest that can run.
  [[nodiscard]] std::size_t largest_group() const {
    return kernel_.group_up_to(geometry_.group_size, device_->facts);
  }

  /// Makes the next `enqueue` set the buffers of the first `places` again. One that the application made may
  /// have the handle of a released one.
  void forget_buffers(std::size_t places) {
    for (Placed& placed : placed_) {
      if (placed.place < places) placed.last.buffer = nullptr;
    }
  }

  /// The first launch after `update` is committed has its weights.
  void prepare(WeightUpdate& update) {
    for (Packed& packed : packed_) update.replace(packed.buffer, packed.contents);
    has_new_weights_ = true;
  }

  /// Sets the rows and the tensors, as far as they differ from the last call's.
  void set_rows(std::size_t rows, std::span<const TensorAddress> places) {
    if (rows_index_ != absent && rows != rows_) kernel_.set(rows_index_, static_cast<cl_uint>(rows));
    rows_ = rows;
    if (!placed_.empty()) set_addresses(places);
  }

  /// Launches with the arguments as they are set.
  void enqueue_grid(Queue& queue, Grid grid, Order order = {}) {
    if (has_new_weights_) set_weights();
    if (stamp_index_ != absent) kernel_.set(stamp_index_, ++stamp_);
    queue.launch(kernel_, grid, order);
  }

  /// Both, on the grid that the geometry gives for `rows`.
  void enqueue(Queue& queue, std::size_t rows, std::span<const TensorAddress> places, Order order = {}) {
    set_rows(rows * tokens_, places);
    enqueue_grid(queue, geometry_.grid(rows * tokens_), order);
  }

 private:
  static constexpr cl_uint absent = CL_UINT_MAX;

  struct Placed {
    cl_uint index;
    std::size_t place;
    bool has_offset;
    TensorAddress last = {nullptr, CL_ULONG_MAX};
  };

  struct Packed {
    cl_uint index;
    ParameterBuffer contents;
    HeldWeights buffer;
  };

  void set_weights() {
    for (const Packed& packed : packed_) kernel_.set(packed.index, *packed.buffer);
    has_new_weights_ = false;
  }

  void bind(const Argument& argument, cl_uint index, const Binding& binding) {
    switch (argument.type) {
      case Argument::Type::rows:
        rows_index_ = index;
        break;
      case Argument::Type::tensor:
      case Argument::Type::scratch:
      case Argument::Type::bad_index:
        placed_.push_back({index, binding.place(argument), argument.has_offset()});
        break;
      case Argument::Type::packed:
        packed_.push_back({index, argument.parameters, binding.weights->get(*device_, argument.parameters)});
        break;
      case Argument::Type::state:
        kernel_.set(index, states_.emplace_back(make_zeroed_buffer(*device_, argument.bytes)));
        break;
      case Argument::Type::stamp:
        stamp_index_ = index;
        stamp_ = first_stamp();
        break;
      case Argument::Type::supplied:
        supplied_.emplace_back(argument.name, index);
        break;
    }
  }

  void set_addresses(std::span<const TensorAddress> places) {
    // A new buffer may have a released one's handle.
    const std::size_t created = device_->buffers_created;
    if (std::exchange(buffers_seen_, created) != created) forget_buffers(SIZE_MAX);
    for (Placed& placed : placed_) {
      const TensorAddress& address = places[placed.place];
      if (address.buffer != placed.last.buffer) kernel_.set(placed.index, address.buffer);
      placed.last.buffer = address.buffer;
      if (placed.has_offset && address.offset != placed.last.offset)
        kernel_.set(placed.index + 1, address.offset);
      placed.last.offset = address.offset;
    }
  }

  /// Device memory may hold the stamps of any kernel that ever ran, so each counts on from a place of its own
  /// among the 2^64.
  [[nodiscard]] cl_ulong first_stamp() const {
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    return stable_hash(cat(now, ' ', reinterpret_cast<std::uintptr_t>(kernel_.handle())));
  }

  Device* device_;
  Kernel kernel_;
  Geometry geometry_;
  std::size_t tokens_;
  std::vector<Packed> packed_;
  bool has_new_weights_ = true;
  std::vector<DeviceBuffer> states_;
  std::vector<Placed> placed_;
  std::vector<std::pair<std::string, cl_uint>> supplied_;
  cl_uint rows_index_ = absent;
  cl_uint stamp_index_ = absent;
  std::size_t rows_ = SIZE_MAX;
  cl_ulong stamp_ = 0;
  std::size_t buffers_seen_ = 0;
};

}  // namespace lamina::detail
