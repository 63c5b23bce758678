// Runs of narrow layers in the registers of NVIDIA's tensor cores: kernels/nvidia/narrow.cl.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <lamina/plan/tensor_cores.hpp>

namespace lamina::detail::tensor_narrow_strategy {

struct Shape {
  std::size_t group;
  /// Blocks of rows for each warp.
  std::size_t warp_rows;
  /// The most work-groups for each compute unit; each loops over its share of the rows.
  std::size_t unit_groups;
  /// The share of the peak that it reaches.
  double efficiency;
};

inline constexpr auto shapes = std::to_array<Shape>({
    {256, 4, 1, 0.7},
    {128, 4, 2, 0.7},
    {384, 3, 1, 0.7},
    {512, 2, 1, 0.65},
    {384, 2, 1, 0.65},
    {128, 2, 4, 0.65},
    {256, 2, 1, 0.6},
    {512, 1, 1, 0.45},
    {128, 1, 4, 0.4},
});

inline constexpr std::size_t most_layers = 16;

inline bool fits(const Problem& problem, const std::vector<Layer>& chain, const Shape& shape) {
  using tensor_cores::blocks;
  std::size_t registers = 0;
  for (const Layer& layer : chain) {
    const std::size_t inputs = blocks(layer.depth) * tensor_cores::block_bytes(problem) / 128;
    registers = larger(registers, shape.warp_rows * (inputs + 8 * blocks(layer.columns)));
  }
  constexpr std::size_t other_registers = 30;
  return registers + other_registers <= smaller(255, 65536 / shape.group) &&
         tensor_cores::weight_blocks(chain) * tensor_cores::block_bytes(problem) <=
             tensor_cores::local_bytes(problem);
}

inline double estimate(const Problem& problem, const std::vector<Layer>& chain, const Shape& shape) {
  const std::size_t weights = tensor_cores::weight_blocks(chain);
  const std::size_t row_blocks = shape.group / 32 * shape.warp_rows;
  const double tiles = cost::groups_per_unit(problem, divide_up(problem.rows, 16 * row_blocks));
  const double busy = tiles * tensor_cores::product_time(problem, row_blocks * weights) / shape.efficiency;
  const double traffic = cost::traffic(problem, problem.rows * (chain.front().depth + chain.back().columns));
  return cost::launch + 3 * cost::round_trip + cost::cached_reads(problem, weights * 256) +
         cost::longer(busy, traffic);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  if (!tensor_cores::apply_to(problem)) return result;
  for (std::vector<Layer> chain = chain_at(problem.schedule, first, most_layers); !chain.empty();
       chain.pop_back()) {
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const Shape& shape = shapes[i];
      if (!fits(problem, chain, shape)) continue;
      result.push_back(
          {cat(16 * shape.warp_rows, '/', shape.group), i, estimate(problem, chain, shape), chain.size()});
    }
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const std::vector<Layer> chain = chain_at(problem.schedule, first, offer.stages);
  LaunchWriter writer = tensor_cores::writer_for(problem);
  writer.define("GROUP", shape.group).define("WARP_ROWS", shape.warp_rows);
  writer.define("WIDEST_INPUT", widest(chain, &Layer::depth))
      .define("WIDEST_OUTPUT", widest(chain, &Layer::columns));
  tensor_cores::write_lane_chain(writer, problem, first, chain);
  return {tensor_cores::finish(writer, "tensor_narrow", kernels::nvidia_narrow,
                               {.group_size = shape.group,
                                .tile_units = shape.group / 2 * shape.warp_rows,
                                .most_groups = shape.unit_groups * problem.device.compute_units})};
}

inline constexpr Strategy strategy{"tensor_narrow", true, offers, launches};

}  // namespace lamina::detail::tensor_narrow_strategy
