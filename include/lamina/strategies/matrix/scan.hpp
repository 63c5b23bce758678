// A recurrence on any matrix unit: kernels/matrix/scan.cl.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/strategies/fused/unit.hpp>
#include <lamina/strategies/scan_cell.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::matrix::scan {

/// How many of a tile's 16 rows a work-group takes.
inline constexpr auto taken_rows = std::to_array<std::size_t>({1, 8, 16});

/// The kernel's constants for one scan.
struct Fit {
  fused::Shape shape;
  std::size_t taken_rows;
  /// Of each work-item.
  std::size_t cells;
  std::size_t batches;
  std::size_t held_batches;
  std::size_t packets;
};

inline std::optional<Fit> fit(const Problem& problem, const Scan& scan, std::size_t taken) {
  const Precision precision = problem.precision;
  if (!tensor_cores::apply_to(problem) && instruction_of(problem) == nullptr) return std::nullopt;
  fused::Shape shape{std::min(problem.device.capabilities.matrix_unit, MatrixUnit::nvidia_mma), 16, 0,
                     phase_matrices(scan), 4};
  shape.group = divide_up(scan.units, shape.strip_columns()) * shape.team_size();
  const std::size_t steps = divide_up(scan.units, shape.step_depth(precision));

  const std::size_t copies = shape.splits(precision) ? 2 : 1;
  const std::size_t packets =
      2 * copies * steps * shape.step_depth(precision) * shape.kept_bytes(precision) / 16;
  const std::size_t cells = shape.has_lanes() ? shape.item_sums() : 2 * divide_up(taken, 4);
  // What a cell reads in each step takes a second register, for the next one.
  std::size_t inputs = 0;
  for (const ScanTerm& term : scan.terms) inputs += !term.operands.empty() ? 0U : term.step == 0 ? 1U : 2U;
  const std::size_t working = 32 + cells * (inputs + copies * shape.most_strips);
  const std::size_t limit =
      smaller(problem.device.capabilities.item_registers, 65536 / round_up(shape.group, 128));
  const std::size_t step_registers =
      shape.has_lanes() ? shape.instruction(precision).step_registers : 4 * copies;
  const std::size_t step = step_registers * all_matrices(scan);
  while (shape.ahead > 1 && (steps % shape.ahead != 0 || working + shape.ahead * step > limit)) --shape.ahead;
  const std::size_t batches = steps / shape.ahead;
  const std::size_t batch = shape.ahead * step;
  if (shape.most_strips == 0 || working + batch > limit ||
      !problem.fits(shape.group, packets * shape.packet_bytes()))
    return std::nullopt;
  // Batches that are not held pass through the registers of one.
  const std::size_t room = (limit - working) / batch;
  return Fit{shape, taken, cells, batches, room >= batches ? batches : room - 1, packets};
}

inline double estimate(const Problem& problem, const Scan& scan, const Fit& fitted) {
  const std::size_t weights = all_matrices(scan) * scan.units * scan.units;
  const std::size_t streamed = fitted.batches - fitted.held_batches;
  const double products =
      fused::product_time(problem, fitted.shape, weights * round_up(fitted.taken_rows, 8));
  const double loads = cost::cached_reads(problem, weights * streamed / fitted.batches);
  const double functions =
      cost::products(problem, larger(fitted.shape.group, 128) * fitted.cells * 5 * scan.terms.size());
  const double waiting =
      problem.rates().round_trip * cost::of(scan.phases().size()) * (0.4 + 0.3 * cost::of(streamed));
  const double turns =
      cost::of(scan.steps) * cost::groups_per_unit(problem, divide_up(problem.rows, fitted.taken_rows));
  return cost::shaped_for_gpu(
      problem, problem.rates().launch + turns * (cost::longer(products, loads) + functions + waiting));
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  const Node* node = problem.schedule.head(first, Operation::scan);
  for (std::size_t i = 0; i < taken_rows.size() && node != nullptr; ++i) {
    if (const std::optional<Fit> fitted = fit(problem, node->scan, taken_rows[i]))
      result.push_back(
          {cat(taken_rows[i], '/', fitted->shape.group), i, estimate(problem, node->scan, *fitted)});
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const ValueId result = problem.schedule.stages[first].result;
  const Scan& scan = problem.graph()[result].scan;
  const std::optional<Fit> fitted = fit(problem, scan, taken_rows[offer.variant]);
  if (!fitted) return {};
  const WeightLayout layout = fused::weight_layout(
      problem, fitted->shape, {.depth = scan.units, .columns = scan.units, .groups = all_matrices(scan)});

  LaunchWriter writer = fused::writer_for(problem, fitted->shape);
  writer.define("TAKEN_ROWS", fitted->taken_rows).define("HELD_BATCHES", fitted->held_batches);
  writer.define("MATRIX_ELEMENTS", layout.group_elements());
  writer.define("PACKETS", fitted->packets).define("LOCAL_REALS", 0);
  const std::string unit = fused::write_unit(writer, problem, fitted->shape);
  write_scan(writer, problem, result, layout);
  return {writer.build("matrix_scan", include("common/cell.cl") + unit + include("matrix/scan.cl"),
                       {fitted->shape.group, fitted->taken_rows})};
}

inline constexpr Strategy strategy{"mma_scan", true, offers, launches};

}  // namespace lamina::detail::matrix::scan
