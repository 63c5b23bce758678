// How long a TileLayout takes. The weights below were fitted to timings of many networks on an H200.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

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
  // The compute units that are at work share the cache.
  const std::size_t units = problem.device.compute_units;
  const double at_work = cost::of(smaller(units, layout.work_groups())) / cost::of(units);
  const double reading = ((shape.unit == MatrixUnit::nvidia_wgmma ? 0.43 : 0.51) + 0.14 * at_work) *
                         cost::cached_reads(problem, columns * depth);
  TileTime time{(cost::longer(arithmetic, reading) + arithmetic + reading) / 2 +
                element_time(problem, shape, columns, 8 * weight)};
  if (shape.unit == MatrixUnit::nvidia_wgmma) {
    const std::size_t idle_strips = how.passes * how.strips * (shape.teams() / how.split_k) - strips;
    time.busy += element_time(problem, shape, idle_strips * shape.strip_columns(), 9);
    // The registers of a long tile leave no room for another work-group to fill a pass that has idle teams.
    if (shape.rows >= 128 && how.passes > 1) time.busy *= cost::of(strips + idle_strips) / cost::of(strips);
    // The idle warps of lone teams all have the same schedulers, which then do nothing.
    if (shape.teams() == 1)
      time.busy +=
          element_time(problem, shape, smaller(computed - columns, columns), 8 * weight + stage.instructions);
    // A lone team finishes one pass before it starts the next.
    if (shape.teams() == 1 && how.passes > 1) time.busy *= 1.25;
  }

  const double fetches = cost::of(divide_up(divide_up(layout.steps(stage), how.split_k), shape.ahead));
  const double pass = fetches * (shape.is_portable() ? 0.2 + 0.3 * cost::of(shape.ahead) : 0.09) +
                      cost::of(how.strips * shape.item_sums()) * 0.0155 * weight;
  time.waiting = ((how.split_k > 1 ? 0.5 : 0.25) + cost::of(how.passes) * pass) * problem.rates().round_trip;
  if (layout.exchanges(index)) {
    time.busy += 3.2 * cost::cached_reads(problem, shape.rows * stage.columns());
    time.waiting += 4.7 * problem.rates().round_trip;
  }
  return time;
}

/// The rows of one entry are taken to be neighbours.
inline TileTime entries_time(const Problem& problem, const Shape& shape, const RegionStage& stage) {
  const MatMul& layer = stage.head->matmul;
  const std::size_t entries = table_entries(*stage.table);
  const std::size_t in_four_rows = smaller(4, divide_up(4 * entries, problem.rows));
  const std::size_t rounds =
      in_four_rows * divide_up(shape.rows / 4 * divide_up(layer.columns, 4), shape.group);
  const std::size_t batches = divide_up(layer.depth, shape.group > 128 ? 16 : 32);
  const double products = element_time(problem, shape, in_four_rows * layer.depth * layer.columns, 1.5);
  return {products, cost::of(rounds * (2 + batches)) * 3 * problem.rates().round_trip};
}

/// The columns of a row that a stage's expression reads in global memory.
inline std::size_t read_outside(const TileLayout& layout, std::size_t index) {
  const Region& region = layout.region();
  std::size_t columns = 0;
  for (const ValueId value : region.schedule().stages[region.first() + index].reads)
    columns += region.find(value) ? 0 : region.schedule().graph[value].width;
  return columns;
}

/// A stage without a head, which may read values that are not in the tile.
inline TileTime expression_time(const TileLayout& layout, std::size_t index) {
  const Problem& problem = layout.problem();
  const Shape& shape = layout.shape();
  const Region& region = layout.region();
  const std::size_t width = region.values()[region.stages()[index].result].width;
  const bool copies = !region.stages()[index].tokens.slices.empty();
  const std::size_t outside = smaller(read_outside(layout, index), width);
  TileTime time{element_time(problem, shape, width,
                             !copies        ? 27
                             : outside == 0 ? 3
                                            : 8),
                0.25 * problem.rates().round_trip};
  const std::size_t elements = shape.rows * outside;
  time.busy += 2 * cost::cached_reads(problem, elements);
  time.waiting += cost::of(divide_up(elements, shape.group * (copies ? 32 : 8))) * problem.rates().round_trip;
  return time;
}

inline TileTime pooling_time(const TileLayout& layout, const RegionStage& stage) {
  const Problem& problem = layout.problem();
  const std::size_t results = layout.shape().batch_rows() * stage.head->width;
  const std::size_t rounds = divide_up(results, 4 * layout.shape().group) * divide_up(stage.head->span, 8);
  return {cost::of(results * (3 * stage.head->span + 8)) / problem.rates().float_products,
          (0.25 + 0.15 * cost::of(rounds)) * problem.rates().round_trip};
}

inline TileTime stage_time(const TileLayout& layout, std::size_t index) {
  const Problem& problem = layout.problem();
  const RegionStage& stage = layout.region().stages()[index];
  if (stage.is_dense()) return dense_time(layout, index);
  if (stage.table != nullptr) return entries_time(problem, layout.shape(), stage);
  if (stage.is_addressing()) return {};
  if (stage.tokens.pooling) return pooling_time(layout, stage);
  if (!stage.has_runs()) return expression_time(layout, index);
  return {element_time(problem, layout.shape(), layout.region().values()[stage.operand].width,
                       21 * element_weight(problem, layout.shape())),
          0.5 * problem.rates().round_trip};
}

/// Work-groups on a compute unit at once. The loads of a table's entries take many registers.
inline std::size_t resident_groups(const TileLayout& layout) {
  const std::vector<RegionStage>& stages = layout.region().stages();
  if (std::none_of(stages.begin(), stages.end(),
                   [](const RegionStage& stage) { return stage.table != nullptr; }))
    return layout.resident_groups();
  const std::size_t items = 1024 / size_of(layout.problem().precision.storage);
  return smaller(layout.resident_groups(), larger(1, items / layout.shape().group));
}

inline double estimate(const TileLayout& layout) {
  const Problem& problem = layout.problem();
  const Region& region = layout.region();
  const Shape& shape = layout.shape();
  TileTime tile;
  std::size_t late_reads = 0;  // Nothing overlaps those of an epilogue.
  for (std::size_t stage = 0; stage < layout.stages().size(); ++stage) {
    const TileTime time = stage_time(layout, stage);
    const std::size_t columns =
        region.values()[region.stages()[stage].result].width / layout.stages()[stage].shares;
    tile.busy += time.busy + element_time(problem, shape, columns, region.stages()[stage].instructions);
    tile.waiting += time.waiting;
    if (region.stages()[stage].head != nullptr) late_reads += read_outside(layout, stage);
  }
  const std::size_t groups = divide_up(layout.work_groups(), problem.device.compute_units);
  const std::size_t together = smaller(groups, resident_groups(layout));
  // With nothing to overlap them, the copies of a long batch go at the speed of memory.
  const double least_copy_cost = together == 1 && groups > 2 ? 2.5 : 1.2;
  std::size_t moved = 0;
  for (const RegionValue& value : region.values()) {
    if (!value.is_loaded && value.readers_after == 0) continue;
    moved += value.width * value.view.tokens * (value.group_step == 0 ? 1 : region.groups());
    const bool in_packets = value.width % shape.step_depth(problem.precision) == 0;
    tile.busy += (in_packets ? least_copy_cost : 4) *
                 cost::cached_reads(problem, shape.batch_rows() * value.view.tokens * value.width);
  }

  // Work-groups that share a compute unit hide a part of each other's waiting.
  const double waiting = cost::of(divide_up(groups, together)) * tile.waiting * (together > 1 ? 0.62 : 1);
  // A lone warp group overlaps its products only with other work-groups.
  const bool is_lone = shape.unit == MatrixUnit::nvidia_wgmma && shape.teams() * together == 1;
  const double busy = cost::of(groups) * tile.busy * (is_lone ? 1.4 : 1);
  const double copying = cost::tiled_traffic(problem, problem.rows * moved);
  const double start = problem.rates().launch * (layout.shares() > 1 ? 1.1 : 0.7);
  return cost::shaped_for_gpu(problem, start + cost::tiled_traffic(problem, problem.rows * late_reads) +
                                           cost::longer(busy + waiting, copying + (busy + waiting) / 10));
}

}  // namespace lamina::detail::fused
