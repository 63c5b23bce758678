// Runs an element-wise expression: the host side of kernels/array/map.cl.
#pragma once

#include <cstddef>

#include <lamina/array/launcher.hpp>

namespace lamina::detail {

/// Whether every array is one unbroken run of the same shape, so that rows need not be told apart.
inline bool is_flat(const Formula& formula, const ArrayRef& result) {
  bool flat = result.is_contiguous();
  for (const ArrayRef* array : formula.arrays())
    flat = flat && array->is_contiguous() && array->shape() == result.shape();
  return flat;
}

inline bool packs_are_aligned(const Formula& formula, const ArrayRef& result, bool flat, std::size_t lanes) {
  const auto aligned = [&](const ArrayRef& array) {
    const cl_ulong2 place = place_of(array.view);
    return formula.repeats(array) || (place.s[0] % lanes == 0 && (flat || place.s[1] % lanes == 0));
  };
  bool all = aligned(result);
  for (const ArrayRef* array : formula.arrays()) all = all && aligned(*array);
  return all;
}

/// Packs for each work-group.
inline std::size_t map_share(const ArrayTuning& tuning, std::size_t packs, std::size_t group_size) {
  const std::size_t least = tuning.for_cpu ? tuning.least_share : 1;
  const std::size_t most_groups = tuning.for_cpu ? tuning.full_groups : most_array_groups;
  return round_up(larger(least, divide_up(packs, most_groups)), group_size * tuning.map_batch);
}

inline void map_into(const ArrayRef& result, const Formula& formula, Order order = {}) {
  formula.require_result(result, formula.shape());
  Device& device = result.device();
  if (result.size() == 0) return launch_nothing(device, order);

  ArrayLauncher launcher{device, formula};
  const ArrayTuning& tuning = launcher.tuning();
  const ElementType type = result.view.type;
  const bool flat = is_flat(formula, result);
  Packing packing = widest_packing(tuning, formula, size_of(type));
  packing.aligned = !tuning.for_cpu && packs_are_aligned(formula, result, flat, packing.lanes);
  ArrayKernel& kernel = launcher.kernel("map", std::tuple{type, flat, packing.aligned}, [&] {
    return assemble(cat(define("FLAT", flat), define("BATCH", tuning.map_batch), packing.parameters(type),
                        include("array/map.cl")),
                    {{"generated/expression.cl", FormulaWriter{formula, packing}.text(type, type)}});
  });

  const Shape shape = flat ? Shape{1, result.size()} : result.shape();
  const std::size_t packs = shape.rows * divide_up(shape.width, packing.lanes);
  const std::size_t share = map_share(tuning, packs, kernel.group_size);
  set_operands(kernel.arguments(), formula)
      .set(result.view.buffer, place_of(result.view), cl_ulong{shape.rows}, cl_ulong{shape.width},
           cl_ulong{share});
  kernel.launch.enqueue_grid(device.queue, {divide_up(packs, share), kernel.group_size}, order);
}

}  // namespace lamina::detail
