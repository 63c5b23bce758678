// Large layers on the warp groups of NVIDIA's Hopper: kernels/nvidia/wgmma_tiles.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <lamina/strategies/nvidia/slabs.hpp>
#include <lamina/strategies/nvidia/warp_groups.hpp>
#include <lamina/strategies/offers.hpp>

namespace lamina::detail::wgmma_tiles_strategy {

struct Shape {
  slabs::Tile tile;
  /// The share of the peak that its inner loop reaches, with whole and with split numbers; 0 where it is not
  /// offered.
  double efficiency;
  double split_efficiency;

  [[nodiscard]] std::string name() const { return tile.name(); }
};

// A split product needs a second set of sums, and so cannot have the widest tiles. Tiles shrink to fit a
// layer, so two shapes may tie, and then the earlier is taken.
inline constexpr auto shapes = std::to_array<Shape>({
    {{64, 32, 8, 128}, 0.36, 0.26},
    {{64, 64, 6, 128}, 0.45, 0.36},
    {{128, 64, 4, 256}, 0.5, 0.45},
    {{128, 128, 5, 256}, 0.67, 0.54},
    {{128, 144, 5, 256}, 0.67, 0.54},
    {{128, 176, 5, 256}, 0.73, 0},
    {{128, 256, 4, 256}, 0.8, 0},
    {{128, 288, 4, 256}, 0.79, 0},
});

inline std::optional<double> estimate(const Problem& problem, const std::vector<Layer>& chain,
                                      const Shape& shape) {
  const double efficiency = tensor_cores::is_split(problem) ? shape.split_efficiency : shape.efficiency;
  if (efficiency == 0) return std::nullopt;
  return slabs::estimate(problem, chain, shape.tile, /*warp_groups=*/true,
                         warp_groups::product_time(problem, 1) / efficiency);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  if (!warp_groups::apply_to(problem)) return {};
  return chain_offers(problem, first, 1, slabs::most_stages(problem), shapes, estimate, Extras::ends);
}

/// In blocks, as `start_step` chooses them in the kernel.
inline std::set<std::size_t> instruction_widths(const std::vector<Layer>& chain, const slabs::Tile& tile) {
  std::set<std::size_t> widths;
  for (const Layer& layer : chain) {
    const std::size_t blocks = slabs::tile_blocks(layer, tile, /*warp_groups=*/true);
    if (blocks > 16) {
      widths.insert({blocks / 2, blocks - blocks / 2});
    } else {
      widths.insert(blocks);
    }
  }
  return widths;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const slabs::Tile& tile = shapes[offer.variant].tile;
  const std::vector<Layer> chain = chain_at(problem.schedule, first, offer.stages, Extras::ends);
  LaunchWriter writer = tensor_cores::writer_for(problem, /*warp_groups=*/true);
  warp_groups::write(writer, problem, instruction_widths(chain, tile));
  return slabs::launches(writer, problem, first, chain, tile, /*warp_groups=*/true,
                         include("nvidia/wgmma_tiles.cl"));
}

inline constexpr Strategy strategy{"wgmma_tiles", true, offers, launches};

}  // namespace lamina::detail::wgmma_tiles_strategy
