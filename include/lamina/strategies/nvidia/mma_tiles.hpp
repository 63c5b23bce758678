// Large layers on NVIDIA's tensor cores: kernels/nvidia/mma_tiles.cl. Other matrix units have
// strategies/matrix/tiled.hpp under the same name.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lamina/strategies/matrix/tiled.hpp>
#include <lamina/strategies/nvidia/slabs.hpp>
#include <lamina/strategies/offers.hpp>

namespace lamina::detail::mma_tiles_strategy {

struct Shape {
  slabs::Tile tile;
  /// The share of the peak that its inner loop reaches, in half and in float.
  double half_efficiency;
  double float_efficiency;

  [[nodiscard]] std::string name() const { return tile.name(); }
};

inline constexpr auto shapes = std::to_array<Shape>({
    {{128, 128, 3, 128, 4}, 0.68, 0.46},
    {{128, 128, 3, 256, 4}, 0.66, 0.42},
    {{128, 64, 4, 128, 4}, 0.58, 0.5},
    {{64, 64, 4, 128, 2}, 0.45, 0.47},
    {{64, 16, 4, 128, 1}, 0.25, 0.3},
});

inline std::optional<double> estimate(const Problem& problem, const std::vector<Layer>& chain,
                                      const Shape& shape) {
  const double efficiency = tensor_cores::is_split(problem) ? shape.float_efficiency : shape.half_efficiency;
  return slabs::estimate(problem, chain, shape.tile, /*warp_groups=*/false,
                         tensor_cores::product_time(problem, 1) / efficiency);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  if (!tensor_cores::apply_to(problem)) return matrix::tiled::offers(problem, first);
  return chain_offers(problem, first, 1, slabs::most_stages(problem), shapes, estimate, Extras::ends);
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  if (!tensor_cores::apply_to(problem)) return matrix::tiled::launches(problem, first, offer);
  const Shape& shape = shapes[offer.variant];
  LaunchWriter writer = tensor_cores::writer_for(problem);
  return slabs::launches(writer, problem, first,
                         chain_at(problem.schedule, first, offer.stages, Extras::ends), shape.tile,
                         /*warp_groups=*/false, include("nvidia/mma_tiles.cl"));
}

inline constexpr Strategy strategy{"mma_tiles", true, offers, launches};

}  // namespace lamina::detail::mma_tiles_strategy
