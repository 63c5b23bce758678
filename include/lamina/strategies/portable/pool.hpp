// The shapes of row_reduce that also take the transposition before a reduction: kernels/portable/pool.cl.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <vector>

#include <lamina/model/stage_values.hpp>
#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/portable/fours.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::pooling {

struct Shape {
  std::size_t group;
  std::size_t item_elements;
};

inline constexpr auto shapes = std::to_array<Shape>({{128, 1}, {1, 256}});

/// The reduction after the stage `first`, if it alone reads that stage, and its runs are transposed there.
inline const Node* reduction_after(const Schedule& schedule, std::size_t first) {
  const Stage& terms = schedule.stages[first];
  if (terms.head || first + 1 == schedule.stages.size() || schedule.readers[terms.result] != 1)
    return nullptr;
  const Graph& graph = schedule.graph;
  const Node* reduce = schedule.head(first + 1, Operation::reduce);
  if (reduce == nullptr || reduce->operands.front() != terms.result || reduce->width == 1) return nullptr;
  if (reduce->kind != Kind::real || graph[schedule.stages[first + 1].result].kind != Kind::real)
    return nullptr;
  const std::set<ValueId> values = computed_in(graph, terms);
  const auto transposes = [&](ValueId value) {
    const std::vector<std::uint32_t>& columns = graph[value].columns;
    return columns.size() > reduce->span && columns[reduce->span] == columns[0] + 1;
  };
  return std::any_of(values.begin(), values.end(), transposes) ? reduce : nullptr;
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  const Node* reduce = reduction_after(problem.schedule, first);
  if (reduce == nullptr) return result;
  const double waiting = cost::of(divide_up(reduce->span, 8)) * problem.rates().round_trip;
  const double reading = 1.5 * cost::traffic(problem, problem.rows * reduce->width * reduce->span);
  const double time =
      problem.rates().launch + (problem.device.is_cpu() ? reading : cost::longer(waiting, reading));
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const auto shaped = shapes[i].group == 1 ? cost::shaped_for_cpu : cost::shaped_for_gpu;
    if (problem.fits(shapes[i].group, 0))
      result.push_back({cat("pool/", shapes[i].group), i, shaped(problem, time), 2});
  }
  return result;
}

inline Launch launch(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const Node& reduce = *problem.schedule.head(first + 1, Operation::reduce);
  const ValueId result = problem.schedule.stages[first + 1].result;
  const auto steps = fours::lane_steps(problem, problem.schedule.stages[first], reduce.span);
  const std::size_t lanes = steps ? 4 : 1;
  const std::size_t elements = larger(shape.item_elements, lanes);
  LaunchWriter writer{problem};
  writer.define("GROUP", shape.group).define("ITEM_ELEMENTS", elements).define("LANES", lanes);
  if (steps) fours::write(writer, problem, first, *steps);
  writer.define("OPERATION", run_rule_name(reduce)).define("SPAN", reduce.span);
  writer.define("COLUMNS", reduce.width).define("Y_STRIDE", problem.stride(result));
  writer.rows().tensor(result).epilogue(first, 2);
  return writer.build(
      "pool", include("portable/pool.cl"),
      {.group_size = shape.group, .tile_units = shape.group * elements, .row_units = reduce.width});
}

}  // namespace lamina::detail::pooling
