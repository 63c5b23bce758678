// Register-tiled matrix products for batches on a GPU: kernels/portable/tiled.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lamina/strategies/offers.hpp>
#include <lamina/strategies/product.hpp>

namespace lamina::detail::tiled_strategy {

struct Shape {
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
  std::size_t item_rows;
  std::size_t item_columns;
  std::size_t team;
  /// The share of the peak that its inner loop reaches.
  double efficiency;

  [[nodiscard]] constexpr std::size_t group() const {
    return rows / item_rows * (columns / item_columns) * team;
  }

  [[nodiscard]] constexpr std::size_t local_reals() const {
    return larger(2 * depth * (rows + columns + 8), team > 1 ? team * rows * columns : 0);
  }

  [[nodiscard]] std::string name() const { return cat(rows, 'x', columns, 'x', depth, '/', group()); }

  void define_in(LaunchWriter& writer) const {
    writer.define("TILE_ROWS", rows).define("TILE_COLUMNS", columns).define("TILE_DEPTH", depth);
    writer.define("ITEM_ROWS", item_rows).define("ITEM_COLUMNS", item_columns).define("TEAM", team);
  }
};

inline constexpr auto shapes = std::to_array<Shape>({
    {128, 128, 8, 8, 8, 1, 0.85},
    {128, 64, 8, 8, 8, 1, 0.8},
    {64, 64, 8, 8, 8, 1, 0.79},
    {64, 64, 16, 8, 4, 1, 0.73},
    {32, 64, 32, 4, 4, 2, 0.54},
    {32, 32, 32, 4, 4, 4, 0.49},
    {32, 16, 16, 4, 4, 2, 0.36},
    {16, 16, 64, 4, 4, 16, 0.24},
    {8, 32, 64, 4, 4, 16, 0.27},
});

inline std::size_t tiles(const Problem& problem, const Layer& layer, const Shape& shape) {
  return divide_up(rows_of(problem, layer), shape.rows) * layer.groups *
         divide_up(layer.columns, shape.columns);
}

inline std::size_t parts(const Problem& problem, const Layer& layer, const Shape& shape) {
  return layer.depth < 2048 ? 1 : split_k_to_fill(problem, tiles(problem, layer, shape), layer.depth, 512);
}

inline std::optional<double> estimate(const Problem& problem, const Layer& layer, const Shape& shape) {
  if (!problem.fits(shape.group(), shape.local_reals() * size_of(problem.precision.real())))
    return std::nullopt;
  // The operands and the addresses take as many registers again as the sums.
  if (2 * shape.item_rows * shape.item_columns >= problem.device.capabilities.item_registers)
    return std::nullopt;
  const std::size_t split = parts(problem, layer, shape);
  const std::size_t slabs = divide_up(layer.depth, shape.depth * split);
  const double groups = cost::groups_per_unit(problem, tiles(problem, layer, shape) * split);
  constexpr std::size_t epilogue_depth = 24;  // Finishing a value costs about as much as this many products.
  const double busy =
      groups *
      cost::staged_products(problem, shape.rows * shape.columns * (slabs * shape.depth + epilogue_depth)) /
      shape.efficiency;
  // A compute unit needs about 256 work-items to hide the latency of its own arithmetic.
  const double starved = cost::longer(1, 1.5 - groups * cost::of(shape.group()) / 512);
  const double time = cost::longer(cost::longer(busy * starved, cost::of(slabs) * problem.rates().round_trip),
                                   cost::tiled_traffic(problem, layer));
  return cost::shaped_for_gpu(
      problem, (split > 1 ? 2 : 1) * problem.rates().launch + 2 * problem.rates().round_trip + time);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  const std::vector<Layer> sliced = chain_at(problem.schedule, first, 2, Extras::ends);
  if (sliced.empty() || sliced.front().slices.empty()) return layer_offers(problem, first, shapes, estimate);
  std::vector<Offer> result = layer_offers(problem, first + 1, shapes, estimate);
  for (Offer& offer : result) {
    offer.stages = 2;
    if (input_alignment(problem, sliced.front()) % 4 != 0) offer.microseconds *= 1.15;
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const std::size_t stage = first + offer.stages - 1;
  const Layer layer = layer_at(problem, stage);
  const std::size_t split = parts(problem, layer, shape);
  const std::size_t panel = layer.columns < 4 ? layer.columns : round_up(layer.columns, 4);

  LaunchWriter writer{problem};
  writer.define("W_STRIDE", panel);
  shape.define_in(writer);
  write_product(writer, problem, stage, packed_weights(layer, layout_of(problem, layer, PanelOrder{panel})),
                split, 1, input_slices(problem.schedule, first));
  std::vector<Launch> result{writer.build(
      "dense_tiled", include("portable/tiled.cl"),
      product_geometry(layer, shape.group(), shape.rows, divide_up(layer.columns, shape.columns) * split))};
  if (split > 1) result.push_back(split_k_sum_launch(problem, stage, split, shape.group()));
  return result;
}

inline constexpr Strategy strategy{"tiled", false, offers, launches};

}  // namespace lamina::detail::tiled_strategy
