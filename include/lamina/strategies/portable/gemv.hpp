// Matrix-vector products for one or a few rows: kernels/portable/gemv.cl.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lamina/strategies/offers.hpp>
#include <lamina/strategies/product.hpp>

namespace lamina::detail::gemv_strategy {

struct Shape {
  std::size_t group;
  std::size_t team;
  std::size_t tile_rows;
  std::size_t team_columns;
  /// Packets that a work-item asks for at once, for each column.
  std::size_t unroll;

  [[nodiscard]] std::string name() const {
    return cat(tile_rows, 'x', group / team * team_columns, '/', team);
  }
};

inline constexpr auto shapes = std::to_array<Shape>({
    {128, 128, 1, 1, 4},
    {256, 256, 1, 2, 4},
    {128, 32, 1, 1, 4},
    {64, 8, 1, 1, 2},
    {128, 128, 4, 4, 1},
    {128, 32, 4, 2, 2},
    {1, 1, 1, 1, 4},
});

/// A shape, fitted to one layer.
struct Fit {
  std::size_t unroll;
  std::size_t chunk;
  std::size_t column_tiles;
  std::size_t parts;
};

inline std::size_t packet(const Problem& problem) {
  return problem.precision.storage == ElementType::float16 ? 8 : 4;
}

inline Fit fit(const Problem& problem, const Layer& layer, const Shape& shape) {
  const std::size_t unroll = smaller(shape.unroll, divide_up(layer.depth, shape.team * packet(problem)));
  const std::size_t chunk = shape.team * unroll * packet(problem);
  const std::size_t column_tiles = divide_up(layer.columns, shape.group / shape.team * shape.team_columns);
  const std::size_t groups =
      layer.groups * column_tiles * divide_up(rows_of(problem, layer), shape.tile_rows);
  const bool splits = layer.depth >= 16 * chunk && shape.group > 1;
  return {unroll, chunk, column_tiles, splits ? split_k_to_fill(problem, groups, layer.depth, 2 * chunk) : 1};
}

inline bool fits(const Problem& problem, const Layer& layer, const Shape& shape) {
  const std::size_t inputs = shape.group > shape.team ? fit(problem, layer, shape).chunk : 4;
  const std::size_t local_reals = shape.tile_rows * (inputs + shape.team_columns * shape.group);
  return problem.fits(shape.group, local_reals * size_of(problem.precision.real()));
}

inline std::optional<double> estimate(const Problem& problem, const Layer& layer, const Shape& shape) {
  if (!fits(problem, layer, shape)) return std::nullopt;
  const Fit fitted = fit(problem, layer, shape);
  const std::size_t teams = shape.group / shape.team;
  const std::size_t steps = divide_up(layer.depth, fitted.chunk * fitted.parts);
  const double groups =
      cost::groups_per_unit(problem, layer.groups * fitted.column_tiles * fitted.parts *
                                         divide_up(rows_of(problem, layer), shape.tile_rows));
  const std::size_t weights = teams * shape.team_columns * steps * fitted.chunk;
  const double arithmetic = cost::products(problem, weights * shape.tile_rows);
  if (shape.group == 1)
    return cost::shaped_for_cpu(problem, problem.rates().launch + 80 * groups * arithmetic);
  const std::size_t sums = shape.group * shape.tile_rows * shape.team_columns;
  const double team_sums = cost::products(problem, 12 * sums * std::bit_width(shape.team));
  const double reads = cost::cached_reads(problem, weights + steps * fitted.chunk * shape.tile_rows / 2);
  const double busy = groups * (cost::longer(reads, 3 * arithmetic) + team_sums);
  // Staging the input puts two barriers into every step, and with them gaps into the stream of weights.
  const double staging = teams > 1 ? 1.3 : 1;
  const double waiting = staging * cost::longer(cost::layer_traffic(problem, layer),
                                                cost::of(steps) * problem.rates().round_trip);
  return cost::shaped_for_gpu(
      problem, (fitted.parts > 1 ? 2 : 1) * problem.rates().launch + cost::longer(waiting, busy) + busy / 10);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  return with_sub_groups(problem, shapes, layer_offers(problem, first, shapes, estimate));
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const Layer layer = layer_at(problem, first);
  const Fit fitted = fit(problem, layer, shape);
  // Long rows start on a cache line.
  const WeightLayout layout =
      layout_of(problem, layer, PanelOrder{}, layer.depth < 1024 ? packet(problem) : 64);

  LaunchWriter writer{problem};
  writer.define("GROUP", shape.group).define("TEAM", shape.team).define("UNROLL", fitted.unroll);
  writer.define("TILE_ROWS", shape.tile_rows)
      .define("TEAM_COLUMNS", shape.team_columns)
      .define("W_STRIDE", layout.padded_depth);
  if (offer.sub_groups) writer.use_sub_groups();
  write_product(writer, problem, first, packed_weights(layer, layout), fitted.parts);
  std::vector<Launch> result{writer.build(
      "gemv", include("portable/gemv.cl"),
      product_geometry(layer, shape.group, shape.tile_rows, fitted.column_tiles * fitted.parts))};
  if (fitted.parts > 1) result.push_back(split_k_sum_launch(problem, first, fitted.parts, shape.group));
  return result;
}

inline constexpr Strategy strategy{"gemv", false, offers, launches};

}  // namespace lamina::detail::gemv_strategy
