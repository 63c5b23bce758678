#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lamina/device/profile.hpp>
#include <lamina/model/schedule.hpp>
#include <lamina/parameters/layout.hpp>

namespace lamina::detail {

/// How a network holds and computes its reals.
struct Precision {
  ElementType storage = ElementType::float32;
  /// The user allows TF32 products and approximate functions.
  bool fast = false;

  [[nodiscard]] ElementType real() const {
    return storage == ElementType::float64 ? storage : ElementType::float32;
  }
  [[nodiscard]] ElementType stored_type(const Node& value) const {
    if (value.kind == Kind::integer) return ElementType::int64;
    return value.wide ? real() : storage;
  }
};

/// A graph's inputs, then its outputs: the order in which a plan takes its tensors.
inline std::vector<ValueId> port_values(const Graph& graph) {
  std::vector<ValueId> values = graph.input_values();
  values.insert(values.end(), graph.output_values().begin(), graph.output_values().end());
  return values;
}

/// Batch sizes up to the same power of two share a plan, as do all very large ones.
constexpr std::size_t size_class(std::size_t rows) {
  return std::bit_ceil(smaller(rows, std::size_t{1} << 20U));
}

/// What a plan is made for. It runs any number of rows; `rows` is the number that it should be best at.
struct Problem {
  const Schedule& schedule;
  const DeviceProfile& device;
  Precision precision;
  std::size_t rows;
  /// Each value's stride, for a caller that lays out the ports too.
  std::span<const std::size_t> strides = {};
  /// In training, the outputs from this one on are gradients.
  std::size_t first_gradient = SIZE_MAX;

  [[nodiscard]] const Graph& graph() const { return schedule.graph; }
  [[nodiscard]] const Rates& rates() const { return device.rates; }

  [[nodiscard]] std::size_t stride(ValueId value) const {
    return strides.empty() ? schedule.stride(value) : strides[value];
  }

  [[nodiscard]] bool is_in_storage_type(ValueId value) const {
    return precision.stored_type(graph()[value]) == precision.storage;
  }

  [[nodiscard]] bool fits(std::size_t group_size, std::size_t local_bytes) const {
    return group_size <= device.largest_group && local_bytes <= device.local_memory;
  }
};

/// The reals in one of a CPU's vector registers.
inline std::size_t vector_lanes(const DeviceProfile& device, Precision precision) {
  const std::size_t floats = device.float_lanes >= 16 ? 16 : device.float_lanes >= 8 ? 8 : 4;
  return precision.storage == ElementType::float64 ? floats / 2 : floats;
}

}  // namespace lamina::detail
