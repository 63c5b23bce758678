// The host's side of kernels/portable/product.cl.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/input_slices.hpp>
#include <lamina/strategies/packing.hpp>

namespace lamina::detail {

inline Layer layer_at(const Problem& problem, std::size_t stage) { return layer_at(problem.schedule, stage); }

/// Into how many parts to split the depth when `groups` work-groups would leave the device idle. A part keeps
/// at least `least_depth`, so that it pays for the launch that adds the parts.
inline std::size_t split_k_to_fill(const Problem& problem, std::size_t groups, std::size_t depth,
                                   std::size_t least_depth) {
  return larger(1, smaller(2 * problem.device.compute_units / groups, depth / least_depth));
}

/// Adds the constants and arguments of PRODUCT_PARAMETERS for the dense layer of `stage`. With several
/// `parts` the result goes to scratch memory, and `split_k_sum_launch` must follow.
inline LaunchWriter& write_product(LaunchWriter& writer, const Problem& problem, std::size_t stage,
                                   Argument weights, std::size_t parts = 1, std::size_t lanes = 1,
                                   std::vector<Slice> slices = {}) {
  Layer layer = layer_at(problem, stage);
  layer.slices = std::move(slices);
  write_input_slices(writer, problem, layer);
  writer.define("DEPTH", layer.depth).define("COLUMNS", layer.columns).define("SPLIT_K", parts);
  writer.define("X_STRIDE", problem.stride(layer.input));
  writer.define("Y_STRIDE", problem.stride(layer.result));
  writer.define("POSITIONS", layer.positions).define("X_STEP", layer.step);
  writer.define("WEIGHT_GROUPS", layer.groups).define("X_GROUP_STEP", layer.group_step);
  writer.define("W_GROUP_STEP", layer.groups > 1 ? weights.parameters.front().layout.group_elements() : 0);
  weights.name = "weights";
  writer.rows().tensor(input_tensor(layer)).argument(std::move(weights));
  if (parts == 1) return writer.tensor(layer.result).epilogue(stage, 1, lanes);
  const std::size_t row_bytes = parts * layer.width() * size_of(problem.precision.real());
  return writer.argument({Argument::Type::scratch, 0, row_bytes}).epilogue(stage);
}

/// For work-groups that each take `tile_rows` positions, and one of the `shares` of one group's sums.
inline Geometry product_geometry(const Layer& layer, std::size_t group_size, std::size_t tile_rows,
                                 std::size_t shares) {
  return {group_size, tile_rows, shares * layer.groups, layer.positions};
}

inline Launch split_k_sum_launch(const Problem& problem, std::size_t stage, std::size_t parts,
                                 std::size_t group_size) {
  const Layer layer = layer_at(problem, stage);
  LaunchWriter writer{problem};
  writer.define("GROUP", group_size).define("SPLIT_K", parts).define("COLUMNS", layer.width());
  writer.define("Y_STRIDE", problem.stride(layer.result));
  writer.rows().argument({Argument::Type::scratch}).tensor(layer.result).epilogue(stage);
  return writer.build("split_k_sum", include("portable/split_k_sum.cl"),
                      {.group_size = group_size, .tile_units = group_size, .row_units = layer.width()});
}

}  // namespace lamina::detail
