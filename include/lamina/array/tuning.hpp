// How array kernels are shaped for a device.
#pragma once

#include <bit>
#include <cstddef>

#include <lamina/array/source.hpp>
#include <lamina/device/facts.hpp>

namespace lamina::detail {

/// Counts of work-items and packs are powers of two.
struct ArrayTuning {
  /// Of the widest array in a pack.
  std::size_t pack_bytes;
  std::size_t largest_group;
  /// Packs that a work-item loads before it uses any, in an element-wise kernel and in a reduction.
  std::size_t map_batch;
  std::size_t reduce_batch;
  /// Work-groups that fill the device. Work is not cut finer than that takes.
  std::size_t full_groups;
  /// Packs that make it worth starting a work-item, and worth a reduction's second kernel.
  std::size_t least_share;
  std::size_t least_piece;
  /// A CPU computes on whole vectors, needs no alignment, and wants a few long runs of memory.
  bool for_cpu;
};

inline ArrayTuning array_tuning(const DeviceFacts& facts) {
  if (facts.is_cpu()) {
    return {.pack_bytes = sizeof(float) * std::bit_floor(smaller(larger(facts.float_lanes, 4), 16)),
            .largest_group = 1,
            .map_batch = 1,
            .reduce_batch = 4,
            .full_groups = 8 * facts.compute_units,
            .least_share = 2048,
            .least_piece = 4096,
            .for_cpu = true};
  }
  // A reduction keeps 16 bytes of local memory for each work-item.
  return {
      .pack_bytes = 16,
      .largest_group = std::bit_floor(smaller(smaller(128, facts.largest_group), facts.local_memory / 32)),
      .map_batch = 2,
      .reduce_batch = 4,
      .full_groups = 16 * facts.compute_units,
      .least_share = 8,
      .least_piece = 8,
      .for_cpu = false};
}

/// The widest packs for the formula's arrays and for elements of `least_size` bytes; not yet aligned.
inline Packing widest_packing(const ArrayTuning& tuning, const Formula& formula, std::size_t least_size) {
  std::size_t size = larger(least_size, tuning.for_cpu ? sizeof(float) : 1);
  for (const ArrayRef* array : formula.arrays()) size = larger(size, size_of(array->view.type));
  return {.lanes = tuning.pack_bytes / size, .vector_functions = tuning.for_cpu};
}

}  // namespace lamina::detail
