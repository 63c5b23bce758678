// Runs of narrow layers in one portable launch: kernels/portable/fused_mlp.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lamina/strategies/chain.hpp>
#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/offers.hpp>
#include <lamina/strategies/packing.hpp>

namespace lamina::detail::fused_mlp_strategy {

struct Shape {
  std::size_t rows;
  std::size_t item_rows;
  std::size_t column_items;
  std::size_t slab_depth;
  /// The share of the peak that its inner loop reaches.
  double efficiency;

  [[nodiscard]] constexpr std::size_t group() const { return rows / item_rows * column_items; }
  [[nodiscard]] constexpr std::size_t padded(std::size_t columns) const {
    return round_up(columns, 4 * column_items);
  }
  [[nodiscard]] constexpr std::size_t packed_size(const Layer& layer) const {
    return round_up(layer.depth, 4) * padded(layer.columns);
  }
  [[nodiscard]] std::string name() const { return cat(rows, '/', group()); }
};

inline constexpr auto shapes = std::to_array<Shape>({
    {128, 8, 8, 32, 0.66},
    {64, 8, 16, 16, 0.5},
    {64, 4, 8, 32, 0.45},
    {32, 4, 32, 8, 0.35},
    {16, 4, 16, 8, 0.3},
});

inline constexpr std::size_t most_layers = 16;

inline bool fits(const Problem& problem, const std::vector<Layer>& chain, const Shape& shape) {
  const std::size_t real_size = size_of(problem.precision.real());
  const std::size_t columns = shape.padded(widest(chain, &Layer::columns));
  const std::size_t pitch = 4 * (divide_up(widest(chain, &Layer::depth), 4) | 1U);
  const bool sums_fit_registers = shape.item_rows * columns / shape.column_items * real_size <= 256;
  return sums_fit_registers &&
         problem.fits(shape.group(), (shape.rows * pitch + shape.slab_depth * columns) * real_size);
}

inline std::optional<double> estimate(const Problem& problem, const std::vector<Layer>& chain,
                                      const Shape& shape) {
  if (!fits(problem, chain, shape)) return std::nullopt;
  std::size_t products = 0;
  std::size_t slabs = 0;
  for (const Layer& layer : chain) {
    products += shape.rows * shape.packed_size(layer);
    slabs += divide_up(layer.depth, shape.slab_depth);
  }
  const double groups = cost::groups_per_unit(problem, divide_up(problem.rows, shape.rows));
  const double busy = groups * cost::products(problem, products) / shape.efficiency;
  return cost::shaped_for_gpu(
      problem, problem.rates().launch + cost::of(slabs + 1) * problem.rates().round_trip + busy);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  return chain_offers(problem, first, 2, most_layers, shapes, estimate);
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const std::vector<Layer> chain = chain_at(problem.schedule, first, offer.stages);
  const Argument weights = packed_weights(chain, [&](const Layer& layer) {
    return layout_of(problem, layer, PanelOrder{shape.padded(layer.columns)}, 4);
  });

  LaunchWriter writer{problem};
  writer.define("TILE_ROWS", shape.rows).define("ITEM_ROWS", shape.item_rows);
  writer.define("COLUMN_ITEMS", shape.column_items).define("SLAB_DEPTH", shape.slab_depth);
  writer.define("WIDEST_INPUT", widest(chain, &Layer::depth))
      .define("WIDEST_OUTPUT", widest(chain, &Layer::columns));
  define_chain(writer, problem, chain, problem.stride(chain.front().input), weights,
               size_of(problem.precision.storage));
  writer.rows().tensor(chain.front().input);
  writer.argument(weights);
  writer.tensor(chain.back().result).epilogue(first, chain.size());
  return {writer.build("fused_mlp", include("portable/fused_mlp.cl"), {shape.group(), shape.rows})};
}

inline constexpr Strategy strategy{"fused_mlp", false, offers, launches};

}  // namespace lamina::detail::fused_mlp_strategy
