// One large layer on the warp groups of NVIDIA's Hopper: kernels/nvidia/hopper_tiles.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <lamina/plan/nvidia/slabs.hpp>
#include <lamina/plan/nvidia/warp_groups.hpp>
#include <lamina/plan/offers.hpp>

namespace lamina::detail::hopper_tiles_strategy {

struct Shape {
  slabs::Tile tile;
  /// The share of the peak that its inner loop reaches, with whole and with split numbers; 0 where it is not
  /// offered.
  double efficiency;
  double split_efficiency;

  [[nodiscard]] std::string name() const { return tile.name(); }
};

// A split product needs a second set of sums, and so cannot have the widest tiles.
inline constexpr auto shapes = std::to_array<Shape>({
    {{128, 272, 4, 256}, 0.79, 0},
    {{128, 256, 4, 256}, 0.8, 0},
    {{128, 176, 5, 256}, 0.73, 0},
    {{128, 144, 5, 256}, 0.68, 0.55},
    {{128, 128, 5, 256}, 0.67, 0.54},
    {{128, 64, 4, 256}, 0.55, 0.45},
    {{64, 64, 6, 128}, 0.55, 0.4},
});

inline std::optional<double> estimate(const Problem& problem, const Layer& layer, const Shape& shape) {
  const double efficiency = tensor_cores::is_split(problem) ? shape.split_efficiency : shape.efficiency;
  if (efficiency == 0) return std::nullopt;
  return slabs::estimate(problem, layer, shape.tile, warp_groups::product_time(problem, 1) / efficiency);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  if (!warp_groups::apply_to(problem)) return {};
  return layer_offers(problem, first, shapes, estimate);
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const slabs::Tile& tile = shapes[offer.variant].tile;
  LaunchWriter writer = tensor_cores::writer_for(problem, /*warp_groups=*/true);
  const std::size_t blocks = tile.columns / 16;
  const auto widths = blocks > 16 ? std::set{blocks / 2, blocks - blocks / 2} : std::set{blocks};
  const std::string source =
      cat(warp_groups::functions(problem, widths), kernels::nvidia_warp_group, kernels::nvidia_hopper_tiles);
  return slabs::launches(writer, problem, first, tile, /*warp_groups=*/true, "hopper_tiles", source);
}

inline constexpr Strategy strategy{"hopper_tiles", true, offers, launches};

}  // namespace lamina::detail::hopper_tiles_strategy
