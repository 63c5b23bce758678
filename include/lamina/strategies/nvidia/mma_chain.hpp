// Runs of wider layers in one launch on NVIDIA's tensor cores: kernels/nvidia/mma_chain.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lamina/strategies/nvidia/tensor_cores.hpp>
#include <lamina/strategies/offers.hpp>

namespace lamina::detail::mma_chain_strategy {

struct Shape {
  /// Blocks of rows for each work-group.
  std::size_t tile_blocks;
  std::size_t warps;
  std::size_t warp_columns;
  /// Blocks of depth that a warp fetches at once, in half; float takes half as many.
  std::size_t ahead;
  /// The share of the peak that its arithmetic reaches, in half and in float.
  double half_efficiency;
  double float_efficiency;

  [[nodiscard]] std::string name() const {
    return cat(16 * tile_blocks, 'x', 16 * warp_columns, '/', 32 * warps);
  }
};

inline constexpr auto shapes = std::to_array<Shape>({
    {1, 16, 1, 8, 0.55, 0.33},
    {2, 16, 2, 4, 0.66, 0.41},
    {2, 12, 3, 2, 0.58, 0.43},
    {2, 8, 2, 8, 0.6, 0.44},
});

inline constexpr std::size_t most_layers = 16;

/// The widest input, in blocks, among the even layers (`parity` 0) or the odd ones.
inline std::size_t input_blocks(const std::vector<Layer>& chain, std::size_t parity) {
  std::size_t most = 0;
  for (std::size_t i = parity; i < chain.size(); i += 2)
    most = larger(most, tensor_cores::blocks(chain[i].depth));
  return most;
}

inline std::optional<double> estimate(const Problem& problem, const std::vector<Layer>& chain,
                                      const Shape& shape) {
  const std::size_t kept_blocks = shape.tile_blocks * (input_blocks(chain, 0) + input_blocks(chain, 1));
  if (kept_blocks * tensor_cores::block_bytes(problem) > tensor_cores::local_bytes(problem))
    return std::nullopt;
  const double efficiency = tensor_cores::is_half(problem) ? shape.half_efficiency : shape.float_efficiency;
  double tile =
      problem.rates().round_trip + cost::cached_reads(problem, 16 * shape.tile_blocks * chain.front().depth);
  for (const Layer& layer : chain) {
    const std::size_t columns = tensor_cores::blocks(layer.columns);
    const std::size_t count = smaller(shape.warp_columns, divide_up(columns, shape.warps));
    const std::size_t last_warps = divide_up(columns % (count * shape.warps), count);
    // A last round for a few warps takes about as long as one for eight.
    const std::size_t paid = columns + (last_warps == 0 || last_warps >= 8 ? 0 : (8 - last_warps) * count);
    const double arithmetic =
        tensor_cores::product_time(problem, shape.tile_blocks * paid * tensor_cores::blocks(layer.depth)) /
        efficiency;
    const double reading = cost::longer(problem.rates().round_trip,
                                        0.7 * cost::cached_reads(problem, layer.depth * layer.columns));
    tile +=
        cost::longer(arithmetic, reading) + tensor_cores::epilogue_time(problem, shape.tile_blocks * columns);
  }
  return problem.rates().launch +
         cost::groups_per_unit(problem, divide_up(problem.rows, 16 * shape.tile_blocks)) * tile;
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  if (!tensor_cores::apply_to(problem)) return {};
  return chain_offers(problem, first, 2, most_layers, shapes, estimate);
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const std::vector<Layer> chain = chain_at(problem.schedule, first, offer.stages);
  LaunchWriter writer = tensor_cores::writer_for(problem);
  writer.define("TILE_BLOCKS", shape.tile_blocks)
      .define("WARPS", shape.warps)
      .define("WARP_COLUMNS", shape.warp_columns);
  writer.define("AHEAD", tensor_cores::is_half(problem) ? shape.ahead : shape.ahead / 2);
  writer.define("EVEN_BLOCKS", input_blocks(chain, 0)).define("ODD_BLOCKS", input_blocks(chain, 1));
  tensor_cores::write_lane_chain(writer, problem, first, chain, WeightsPlace::with_constants);
  return {
      writer.build("mma_chain", include("nvidia/mma_chain.cl"), {32 * shape.warps, 16 * shape.tile_blocks})};
}

inline constexpr Strategy strategy{"mma_chain", true, offers, launches};

}  // namespace lamina::detail::mma_chain_strategy
