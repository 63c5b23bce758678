// Stages that are only an expression: kernels/portable/pointwise.cl.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/launch_writer.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::pointwise_strategy {

struct Shape {
  std::size_t group;
  std::size_t item_elements;
};

inline constexpr auto shapes = std::to_array<Shape>({{256, 1}, {64, 1}, {1, 4096}});

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  const Stage& stage = problem.schedule.stages[first];
  if (stage.head) return result;
  const double time =
      problem.rates().launch + cost::traffic(problem, 2 * problem.rows * problem.graph()[stage.result].width);
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (!problem.fits(shapes[i].group, 0)) continue;
    const auto shaped = shapes[i].group == 1 ? cost::shaped_for_cpu : cost::shaped_for_gpu;
    result.push_back({cat(shapes[i].group), i, shaped(problem, time)});
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const ValueId result = problem.schedule.stages[first].result;
  const std::size_t columns = problem.graph()[result].width;
  const std::size_t lanes = shape.item_elements > 1 ? vector_lanes(problem.device, problem.precision) : 1;

  LaunchWriter writer{problem};
  writer.define("GROUP", shape.group).define("ITEM_ELEMENTS", shape.item_elements).define("LANES", lanes);
  writer.define("COLUMNS", columns).define("Y_STRIDE", problem.stride(result));
  writer.rows().tensor(result).epilogue(first, 1, columns < lanes ? 1 : lanes);
  return {writer.build(
      "pointwise", include("portable/pointwise.cl"),
      {.group_size = shape.group, .tile_units = shape.group * shape.item_elements, .row_units = columns})};
}

inline constexpr Strategy strategy{"pointwise", false, offers, launches, nullptr, /*trains=*/true};

}  // namespace lamina::detail::pointwise_strategy
