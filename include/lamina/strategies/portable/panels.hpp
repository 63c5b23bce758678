// Packed panels and register tiles for CPUs, and for GPUs with slow local memory: kernels/portable/panels.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lamina/strategies/offers.hpp>
#include <lamina/strategies/product.hpp>

namespace lamina::detail::panels_strategy {

struct Shape {
  std::size_t item_rows;
  std::size_t chains;
  std::size_t block_rows;
  /// The share of the peak that its inner loop reaches.
  double efficiency;
  /// Work-items along the columns, on a GPU.
  std::size_t panel_items = 0;

  [[nodiscard]] bool for_gpu() const { return panel_items != 0; }
  [[nodiscard]] std::size_t group() const { return for_gpu() ? panel_items * block_rows / item_rows : 1; }
  [[nodiscard]] std::string name() const {
    return for_gpu() ? cat(block_rows, 'x', 8 * panel_items, '/', group()) : cat(item_rows, '/', block_rows);
  }
};

// Twelve sums and two weights fit the 16 vector registers that every x86-64 core has.
inline constexpr auto shapes = std::to_array<Shape>(
    {{1, 4, 1, 0.2}, {6, 1, 12, 0.7}, {6, 1, 96, 0.85}, {4, 1, 32, 0.5, 8}, {4, 1, 128, 0.45, 2}});

/// A shape, fitted to one layer.
struct Fit {
  std::size_t lanes;
  std::size_t vectors;
  std::size_t block_panels;
  std::size_t column_blocks;

  [[nodiscard]] std::size_t panel() const { return lanes * vectors; }
};

inline Fit fit(const Problem& problem, const Layer& layer, const Shape& shape) {
  if (shape.for_gpu()) return {4, 2, shape.panel_items, divide_up(layer.columns, 8 * shape.panel_items)};
  const std::size_t lanes = vector_lanes(problem.device, problem.precision);
  const std::size_t vectors = layer.columns > lanes ? 2 : 1;
  const std::size_t panels = divide_up(layer.columns, lanes * vectors);
  // A block is worth a core's attention from this many multiply-adds; beyond that, more blocks balance
  // better.
  const std::size_t least_work = shape.block_rows == 1 ? 1U << 16U : 1U << 22U;
  const std::size_t least_panels = divide_up(least_work, shape.block_rows * layer.depth * lanes * vectors);
  const std::size_t blocks = larger(1, smaller(panels / least_panels, problem.device.compute_units));
  const std::size_t block_panels = divide_up(panels, blocks);
  return {lanes, vectors, block_panels, divide_up(panels, block_panels)};
}

inline std::optional<double> estimate(const Problem& problem, const Layer& layer, const Shape& shape) {
  if (shape.for_gpu() && (problem.rates().local_slowness <= 1 || !problem.fits(shape.group(), 0)))
    return std::nullopt;
  const Fit fitted = fit(problem, layer, shape);
  const std::size_t blocks =
      divide_up(rows_of(problem, layer), shape.block_rows) * layer.groups * fitted.column_blocks;
  const std::size_t rows = round_up(smaller(rows_of(problem, layer), shape.block_rows), shape.item_rows);
  const double block = cost::products(problem, rows * fitted.block_panels * fitted.panel() * layer.depth);
  const double busy = cost::groups_per_unit(problem, blocks) * block / shape.efficiency;
  if (!shape.for_gpu()) return cost::shaped_for_cpu(problem, problem.rates().launch + 5 * busy);
  const double waiting = cost::of(layer.depth) / 16 * problem.rates().round_trip;
  return problem.rates().launch + cost::longer(busy + waiting, cost::tiled_traffic(problem, layer));
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  return layer_offers(problem, first, shapes, estimate);
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const Layer layer = layer_at(problem, first);
  const Fit fitted = fit(problem, layer, shape);
  const WeightLayout layout = layout_of(problem, layer, PanelOrder{fitted.panel()});

  LaunchWriter writer{problem};
  writer.define("W_STRIDE", fitted.panel()).define("W_PANEL_STRIDE", fitted.panel() * layer.depth);
  write_product(writer, problem, first, packed_weights(layer, layout), 1, fitted.lanes);
  writer.define("LANES", fitted.lanes).define("VECTORS", fitted.vectors).define("CHAINS", shape.chains);
  writer.define("ITEM_ROWS", shape.item_rows).define("BLOCK_ROWS", shape.block_rows);
  const std::size_t panel_items = larger(1, shape.panel_items);
  writer.define("BLOCK_PANELS", fitted.block_panels);
  writer.define("PANEL_ITEMS", panel_items).define("ROW_ITEMS", shape.group() / panel_items);
  return {writer.build("dense_panels", include("portable/panels.cl"),
                       product_geometry(layer, shape.group(), shape.block_rows, fitted.column_blocks))};
}

inline constexpr Strategy strategy{"panels", false, offers, launches};

}  // namespace lamina::detail::panels_strategy
