// Small batches on NVIDIA's tensor cores, several layers to a launch: kernels/nvidia/mma_small_batch.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lamina/strategies/nvidia/tiled_layers.hpp>
#include <lamina/strategies/offers.hpp>

namespace lamina::detail::mma_small_batch_strategy {

struct Shape {
  /// In blocks.
  std::size_t tile_rows;
  std::size_t tile_columns;
  std::size_t warps;
  /// Blocks of depth that a warp fetches at once.
  std::size_t ahead;

  [[nodiscard]] std::string name() const {
    return cat(16 * tile_rows, 'x', 16 * tile_columns, '/', 32 * warps);
  }
};

inline constexpr auto shapes =
    std::to_array<Shape>({{1, 1, 8, 4}, {1, 1, 16, 4}, {1, 2, 8, 4}, {2, 2, 8, 2}, {2, 4, 8, 1}});

inline constexpr std::size_t most_rows = 1024;

inline std::optional<double> estimate(const Problem& problem, const std::vector<Layer>& chain,
                                      const Shape& shape) {
  if (!tiled_layers::can_share_launch(problem, chain)) return std::nullopt;
  double time = problem.rates().launch + cost::of(chain.size() - 1) * 3 * problem.rates().round_trip;
  // Work-groups that wait hold places on the compute units, and leave the others unevenly spread.
  const double crowding = chain.size() > 1 ? 1.25 : 1;
  for (const Layer& layer : chain) {
    const std::size_t depth = tensor_cores::blocks(layer.depth);
    const double groups =
        cost::groups_per_unit(problem, divide_up(problem.rows, 16 * shape.tile_rows) *
                                           divide_up(layer.columns, 16 * shape.tile_columns));
    const std::size_t lines = smaller(problem.rows, 16 * shape.tile_rows) + 16 * shape.tile_columns;
    const double tile =
        cost::cached_reads(problem, lines * depth * 16) +
        1.5 * tensor_cores::product_time(problem, shape.tile_rows * shape.tile_columns * depth);
    // Several work-groups on a compute unit hide each other's waiting.
    const std::size_t trips = groups > 1 ? 0 : divide_up(depth, shape.warps * shape.ahead) - 1;
    const double waiting = cost::of(trips) * problem.rates().round_trip;
    const double busy = crowding * groups * (tile + 0.1);
    time += cost::longer(busy, cost::longer(tile, cost::tiled_traffic(problem, layer)) + waiting);
  }
  return time;
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  if (!tensor_cores::apply_to(problem) || problem.rows > most_rows) return {};
  return chain_offers(problem, first, 1, handover::most_layers, shapes, estimate);
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const std::vector<Layer> chain = chain_at(problem.schedule, first, offer.stages);
  LaunchWriter writer = tensor_cores::writer_for(problem);
  writer.define("AHEAD", shape.ahead);
  tensor_cores::write_lane_chain(writer, problem, first, chain, WeightsPlace::with_constants);
  const tiled_layers::Tile tile{16 * shape.tile_rows, 16 * shape.tile_columns, 32 * shape.warps};
  return {tiled_layers::launch(writer, problem, chain, tile, include("nvidia/mma_small_batch.cl"))};
}

inline constexpr Strategy strategy{"mma_small_batch", true, offers, launches};

}  // namespace lamina::detail::mma_small_batch_strategy
