// How long a TileLayout takes. The weights below were fitted to 164 timings of 25 networks on an H200, which
// they give within 11% (root mean square).
#pragma once

#include <cstddef>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/fused/layout.hpp>
#include <lamina/strategies/fused/unit.hpp>

namespace lamina::detail::fused {

/// Microseconds for one work-group: those in which it keeps the compute unit busy, and those in which it
/// waits.
struct TileTime {
  double busy = 0;
  double waiting = 0;
};

/// How much dearer an element is to finish and to keep than one in half.
inline double element_weight(const Problem& problem, const Shape& shape) {
  return 1 + (shape.is_portable() ? 0 : cost::of(size_of(problem.precision.storage) - 2) / 4);
}

/// For `columns` of the tile's rows, at `each` plain instructions an element.
inline double element_time(const Problem& problem, const Shape& shape, std::size_t columns, double each) {
  return cost::of(shape.rows * columns) * each / problem.rates().float_products;
}

/// Instructions for an activation. The other strategies' estimates include one too.
inline constexpr double typical_function = 6;

inline TileTime dense_time(const TileLayout& layout, std::size_t index) {
  const Problem& problem = layout.problem();
  const Shape& shape = layout.shape();
  const RegionStage& stage = layout.region().stages()[index];
  const StageLayout& how = layout.stages()[index];
  const std::size_t strips = divide_up(divide_up(stage.columns(), shape.strip_columns()), how.shares);
  const std::size_t computed = strips * shape.strip_columns();
  const std::size_t columns = smaller(computed, round_up(stage.columns(), 16));
  const std::size_t depth = layout.steps(stage) * shape.step_depth(problem.precision);
  const double weight = element_weight(problem, shape);

  const double arithmetic = product_time(problem, shape, shape.rows * computed * depth);
  const double reading = 0.59 * cost::cached_reads(problem, columns * depth);
  TileTime time{(cost::longer(arithmetic, reading) + arithmetic + reading) / 2 +
                element_time(problem, shape, columns, 8 * weight + typical_function)};
  if (shape.unit == MatrixUnit::nvidia_wgmma) {
    const std::size_t idle_strips = how.passes * how.strips * (shape.teams() / how.split_k) - strips;
    time.busy += element_time(problem, shape, idle_strips * shape.strip_columns(), 6.3);
  }

  const double fetches = cost::of(divide_up(divide_up(layout.steps(stage), how.split_k), shape.ahead));
  const double pass = fetches * (shape.is_portable() ? 0.5 : 0.09) +
                      cost::of(how.strips * shape.item_sums()) * 0.0155 * weight;
  time.waiting = ((how.split_k > 1 ? 0.5 : 0.25) + cost::of(how.passes) * pass) * problem.rates().round_trip;
  if (layout.exchanges(index)) {
    time.busy += 3.2 * cost::cached_reads(problem, shape.rows * stage.columns());
    time.waiting += 4.7 * problem.rates().round_trip;
  }
  return time;
}

inline TileTime entries_time(const Problem& problem, const Shape& shape, const MatMul& layer) {
  const std::size_t weights = layer.depth * layer.columns;
  const std::size_t rounds = divide_up(shape.rows * divide_up(layer.columns, 4), shape.group);
  return {element_time(problem, shape, weights, 2.5) + cost::cached_reads(problem, shape.rows * weights) / 4,
          cost::of(rounds * (1 + divide_up(layer.depth, 16))) * problem.rates().round_trip};
}

/// A stage without a head, which may read values that are not in the tile.
inline TileTime expression_time(const TileLayout& layout, std::size_t index) {
  const Problem& problem = layout.problem();
  const Shape& shape = layout.shape();
  const Region& region = layout.region();
  const std::size_t width = region.values()[region.stages()[index].result].width;
  const bool copies = !region.stages()[index].slices.empty();
  TileTime time{element_time(problem, shape, width, copies ? 8 : 27), 0.25 * problem.rates().round_trip};
  std::size_t outside = 0;
  for (const ValueId value : problem.schedule.stages[region.first() + index].reads)
    outside += region.find(value) ? 0 : problem.graph()[value].width;
  const std::size_t elements = shape.rows * smaller(outside, width);
  time.busy += 2 * cost::cached_reads(problem, elements);
  time.waiting += cost::of(divide_up(elements, shape.group * (copies ? 32 : 8))) * problem.rates().round_trip;
  return time;
}

inline TileTime stage_time(const TileLayout& layout, std::size_t index) {
  const Problem& problem = layout.problem();
  const RegionStage& stage = layout.region().stages()[index];
  if (stage.is_dense()) return dense_time(layout, index);
  if (stage.table != nullptr) return entries_time(problem, layout.shape(), stage.head->matmul);
  if (!stage.has_runs()) return expression_time(layout, index);
  return {element_time(problem, layout.shape(), layout.region().values()[stage.operand].width,
                       21 * element_weight(problem, layout.shape())),
          0.5 * problem.rates().round_trip};
}

inline double estimate(const TileLayout& layout) {
  const Problem& problem = layout.problem();
  TileTime tile;
  for (std::size_t stage = 0; stage < layout.stages().size(); ++stage) {
    const TileTime time = stage_time(layout, stage);
    tile.busy += time.busy;
    tile.waiting += time.waiting;
  }
  std::size_t moved = 0;
  for (const RegionValue& value : layout.region().values()) {
    if (!value.is_loaded && value.readers_after == 0) continue;
    moved += value.width * (value.group_step == 0 ? 1 : layout.region().groups());
    const bool in_packets = value.width % layout.shape().step_depth(problem.precision) == 0;
    tile.busy += (in_packets ? 1.2 : 4) * cost::cached_reads(problem, layout.shape().rows * value.width);
  }

  const std::size_t groups = divide_up(divide_up(problem.rows, layout.shape().rows) * layout.tile_groups(),
                                       problem.device.compute_units);
  // Work-groups that share a compute unit hide a part of each other's waiting.
  const std::size_t together = smaller(groups, layout.resident_groups());
  const double waiting = cost::of(divide_up(groups, together)) * tile.waiting * (together > 1 ? 0.62 : 1);
  const double start = problem.rates().launch * (layout.shares() > 1 ? 1.1 : 0.7);
  return cost::shaped_for_gpu(problem, start + cost::longer(cost::of(groups) * tile.busy + waiting,
                                                            cost::traffic(problem, problem.rows * moved)));
}

}  // namespace lamina::detail::fused
