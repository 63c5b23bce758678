// Finding, building and launching the kernel of an expression.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <tuple>

#include <lamina/array/tuning.hpp>
#include <lamina/execute/bound_launch.hpp>

namespace lamina::detail {

struct ArrayKernel {
  /// The arrays may be the application's, and the sizes are new each time, so a call supplies every argument.
  ArgumentCursor arguments() { return launch.supply("all"); }

  BoundLaunch launch;
  /// A power of two that both the device and this kernel allow.
  std::size_t group_size = 1;
};

/// What the arrays of one Context share.
struct ArrayState {
  explicit ArrayState(const Device& device) : tuning(array_tuning(device.facts)) {}

  ArrayTuning tuning;
  std::map<std::string, ArrayKernel> kernels;
  /// Kept so that a look-up allocates nothing.
  std::string key;
  /// What a reduction's first kernel leaves for its second.
  GrowingBuffer partial;
};

/// The offset and the row stride. A single row serves every row.
inline cl_ulong2 place_of(const DeviceView& view) {
  return {{view.offset, view.rows == 1 ? 0 : view.stride}};
}

/// Sets OPERAND_PARAMETERS.
inline ArgumentCursor set_operands(ArgumentCursor arguments, const Formula& formula) {
  for (const ArrayRef* array : formula.arrays()) arguments.set(array->view.buffer, place_of(array->view));
  for (const Term& term : formula.terms()) {
    if (term.role == Term::Role::scalar)
      arguments.set_bytes(std::span{term.scalar}.first(size_of(term.type)));
  }
  return arguments;
}

/// One evaluation's hold on the shared kernels, whose arguments only one thread may set at a time.
class ArrayLauncher {
 public:
  ArrayLauncher(Device& device, const Formula& formula)
      : device_(&device), formula_(&formula), lock_(device.array_mutex) {
    if (!device.array_state) device.array_state = std::make_shared<ArrayState>(device);
    state_ = device.array_state.get();
  }

  [[nodiscard]] const ArrayTuning& tuning() const { return state_->tuning; }
  const cl::Buffer& partial(std::size_t bytes) { return state_->partial.reserve(*device_, bytes); }

  /// The kernel `name` of the program `write_source()`, which is called only the first time. `variant` is a
  /// tuple of the small values that the text depends on, other than the formula's structure.
  template <class Variant, class WriteSource>
  ArrayKernel& kernel(const char* name, const Variant& variant, const WriteSource& write_source) {
    write_key(name, variant);
    if (const auto found = state_->kernels.find(state_->key); found != state_->kernels.end())
      return found->second;
    const std::string key = state_->key;
    require_support();
    lock_.unlock();  // A build takes long, and other threads need not wait for it.
    const Geometry geometry{.group_size = tuning().largest_group};
    ArrayKernel built{{*device_, {{write_source()}, name, {supplied_argument("all")}, geometry}}};
    built.group_size = built.launch.largest_group();
    lock_.lock();
    return state_->kernels.emplace(key, std::move(built)).first->second;
  }

 private:
  template <class Variant>
  void write_key(const char* name, const Variant& variant) {
    std::string& key = state_->key;
    const auto add = [&key](auto... values) { ((key += static_cast<char>(values)), ...); };
    key = name;
    std::apply(add, variant);
    for (const Term& term : formula_->terms()) {
      add(term.role, term.type, term.function);
      if (term.role == Term::Role::array) add(formula_->index_of(term.array), formula_->repeats(term.array));
    }
  }

  void require_support() const {
    constexpr std::size_t own_parameters = 128;
    std::size_t bytes = own_parameters + 32 * formula_->arrays().size();
    for (const Term& term : formula_->terms()) {
      device_->require_type(term.type);
      if (term.role == Term::Role::scalar) bytes += sizeof term.scalar;
    }
    if (bytes <= device_->facts.parameter_bytes) return;
    throw ArgumentError(cat("an expression needs ", bytes, " bytes of kernel parameters, and the device has ",
                            device_->facts.parameter_bytes, "; assign a part of it to an array first"));
  }

  Device* device_;
  const Formula* formula_;
  ArrayState* state_ = nullptr;
  std::unique_lock<std::mutex> lock_;
};

/// Keeps a launch within 32 bits of work-items, which is all that some drivers count.
inline constexpr std::size_t most_array_groups = std::size_t{1} << 22U;

/// Work with nothing in it still has to wait, and to give its event.
inline void launch_nothing(Device& device, Order order) {
  if (order.done != nullptr || !order.after.empty()) device.queue.mark(order);
}

}  // namespace lamina::detail
