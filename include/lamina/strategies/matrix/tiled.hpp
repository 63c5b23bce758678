// Large layers on any instruction of instructions.hpp, in the shapes of the fused tile:
// kernels/matrix/tiled.cl.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lamina/strategies/fused/fused_tile.hpp>
#include <lamina/strategies/product.hpp>

namespace lamina::detail::matrix::tiled {

/// Of each row, in one slab.
inline constexpr std::size_t slab_packets = 8;

inline std::size_t slab_depth(const Problem& problem) {
  return 16 * slab_packets / size_of(problem.precision.storage);
}

inline double estimate(const Problem& problem, const Layer& layer, const fused::Shape& shape) {
  const std::size_t depth = round_up(layer.depth, slab_depth(problem));
  const std::size_t sums = shape.rows * shape.columns();
  const double groups =
      cost::groups_per_unit(problem, divide_up(rows_of(problem, layer), shape.rows) * layer.groups *
                                         divide_up(layer.columns, shape.columns()));
  const double arithmetic = product_time(problem, sums * depth);
  const double reading = cost::cached_reads(problem, (shape.rows + shape.columns()) * depth);
  // As in the fused tile, loads and products overlap in part.
  const double each =
      (cost::longer(arithmetic, reading) + arithmetic + reading) / 2 + cost::products(problem, 14 * sums);
  const double waiting = cost::of(depth / slab_depth(problem)) * problem.rates().round_trip;
  const double time = cost::longer(cost::longer(groups * each, waiting), cost::tiled_traffic(problem, layer));
  return cost::shaped_for_gpu(problem, problem.rates().launch + 2 * problem.rates().round_trip + time);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  if (instruction_of(problem) == nullptr || problem.schedule.head(first, Operation::dense) == nullptr)
    return result;
  for (std::size_t i = 0; i < fused::shapes.size(); ++i) {
    const fused::Shape& shape = fused::shapes[i].shape;
    if (shape.has_lanes() && fused::suits(problem, fused::shapes[i]) &&
        problem.fits(shape.group, 2 * slab_packets * shape.packet_bytes()))
      result.push_back({shape.name(), i, estimate(problem, layer_at(problem, first), shape)});
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const fused::Shape& shape = fused::shapes[offer.variant].shape;
  const Layer layer = layer_at(problem, first);
  const WeightLayout layout = layout_of(problem, layer, instruction_of(problem)->order, slab_depth(problem));

  LaunchWriter writer{problem};
  writer.define("PACKETS", 2 * slab_packets).define("LOCAL_REALS", 0).define("W_STRIDE", 0);
  shape.define_in(writer, problem.precision);
  const std::string unit = write(writer, problem);
  write_product(writer, problem, first, packed_weights(layer, layout));
  return {writer.build(
      "matrix_tiled", unit + include("matrix/tiled.cl"),
      product_geometry(layer, shape.group, shape.rows, divide_up(layer.columns, shape.columns())))};
}

}  // namespace lamina::detail::matrix::tiled
