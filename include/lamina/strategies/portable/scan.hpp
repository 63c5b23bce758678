// A recurrence in one launch: kernels/portable/scan.cl.
#pragma once

#include <array>
#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/scan_cell.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::scan_strategy {

struct Shape {
  std::size_t rows;
  /// The most work-items.
  std::size_t group;
  /// The floats' worth of registers that each spends on weights.
  std::size_t held;

  [[nodiscard]] bool for_cpu() const { return group == 1; }
  [[nodiscard]] std::string name() const { return cat(rows, '/', group); }
};

// More rows leave fewer registers. On a CPU, three rows of an LSTM's four gates are twelve sums.
inline constexpr auto shapes = std::to_array<Shape>({{1, 256, 192},
                                                     {2, 256, 160},
                                                     {4, 256, 128},
                                                     {8, 256, 96},
                                                     {16, 256, 48},
                                                     {1, 64, 0},
                                                     {4, 64, 0},
                                                     {1, 1, 0},
                                                     {3, 1, 0}});

/// A shape, fitted to one scan. The names are the kernel's.
struct Fit {
  std::size_t lanes = 1;
  std::size_t group = 1;
  std::size_t matrices = 0;
  std::size_t phase_matrices = 0;
  std::size_t parts = 1;
  std::size_t part_depth = 0;
  std::size_t held_depth = 0;

  [[nodiscard]] std::size_t depth() const { return parts * part_depth; }
};

inline Fit fit(const Problem& problem, const Scan& scan, const Shape& shape) {
  Fit fitted{
      .matrices = all_matrices(scan), .phase_matrices = phase_matrices(scan), .part_depth = scan.units};
  if (shape.for_cpu()) {
    fitted.lanes = std::gcd(scan.units, vector_lanes(problem.device, problem.precision));
    return fitted;
  }
  // A part is worth its trip through local memory from this depth.
  constexpr std::size_t least_depth = 16;
  fitted.parts = larger(1, smaller(shape.group / scan.units, scan.units / least_depth));
  fitted.part_depth = round_up(divide_up(scan.units, fitted.parts), 4);
  fitted.group = smaller(shape.group, round_up(larger(fitted.parts, shape.rows) * scan.units, 32));
  const std::size_t held = shape.held * sizeof(float) / size_of(problem.precision.real());
  if (scan.units <= shape.group)
    fitted.held_depth = smaller(fitted.part_depth, held / fitted.matrices / 4 * 4);
  return fitted;
}

inline std::size_t local_bytes(const Problem& problem, const Scan& scan, const Shape& shape,
                               const Fit& fitted) {
  return round_up(shape.rows * (fitted.depth() + fitted.parts * fitted.phase_matrices * scan.units), 16) *
         size_of(problem.precision.real());
}

inline double estimate(const Problem& problem, const Scan& scan, const Shape& shape, const Fit& fitted) {
  const double turns =
      cost::of(scan.steps) * cost::groups_per_unit(problem, divide_up(problem.rows, shape.rows));
  if (shape.for_cpu()) {
    // Loading a weight takes about as long as using it for a row.
    const double step =
        5 * cost::products(problem, (shape.rows + 1) * fitted.matrices * scan.units * scan.units);
    return cost::shaped_for_cpu(problem, problem.rates().launch + turns * step);
  }
  // What one work-item does, at the rate of a compute unit that has at least 128 to keep busy.
  const auto in_each_item = [&](std::size_t tasks, std::size_t operations) {
    return cost::products(problem, divide_up(tasks, fitted.group) * operations * larger(fitted.group, 128));
  };
  const double products =
      in_each_item(fitted.parts * scan.units, shape.rows * fitted.matrices * fitted.part_depth);
  const double loads = cost::cached_reads(
      problem, fitted.matrices * scan.units * fitted.parts * (fitted.part_depth - fitted.held_depth));
  const double functions = in_each_item(shape.rows * scan.units, 6 * scan.terms.size());
  const double step = cost::longer(1.3 * products, loads) + functions + problem.rates().round_trip / 3;
  return cost::shaped_for_gpu(problem, problem.rates().launch + turns * step);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  const Node* node = problem.schedule.head(first, Operation::scan);
  for (std::size_t i = 0; i < shapes.size() && node != nullptr; ++i) {
    const Fit fitted = fit(problem, node->scan, shapes[i]);
    if (problem.fits(fitted.group, local_bytes(problem, node->scan, shapes[i], fitted)))
      result.push_back({shapes[i].name(), i, estimate(problem, node->scan, shapes[i], fitted)});
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const ValueId result = problem.schedule.stages[first].result;
  const Scan& scan = problem.graph()[result].scan;
  const Fit fitted = fit(problem, scan, shape);
  const PanelOrder order = shape.for_cpu() ? PanelOrder{fitted.lanes} : PanelOrder{scan.units, 4};
  const WeightLayout layout{
      problem.precision.storage, scan.units, scan.units, fitted.depth(), order, fitted.matrices};

  LaunchWriter writer{problem};
  writer.define("GROUP", fitted.group).define("TILE_ROWS", shape.rows);
  writer.define("PHASE_MATRICES", fitted.phase_matrices).define("PARTS", fitted.parts);
  writer.define("PART_DEPTH", fitted.part_depth).define("HELD_DEPTH", fitted.held_depth);
  write_scan(writer, problem, result, layout, fitted.lanes);
  return {writer.build("scan", include("portable/scan.cl"), {fitted.group, shape.rows})};
}

inline constexpr Strategy strategy{"scan", false, offers, launches};

}  // namespace lamina::detail::scan_strategy
