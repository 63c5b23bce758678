// Stages that are only an expression: kernels/portable/pointwise.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/portable/fours.hpp>
#include <lamina/strategies/portable/transpose.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::pointwise_strategy {

struct Shape {
  std::size_t group;
  std::size_t item_elements;
};

inline constexpr auto shapes = std::to_array<Shape>({{256, 1}, {64, 1}, {1, 4096}});

/// For a GPU's work-items, if each can take an aligned four.
inline std::optional<fours::LaneSteps> steps_of_fours(const Problem& problem, const Stage& stage) {
  if (problem.stride(stage.result) % 4 != 0 || problem.graph()[stage.result].wide) return std::nullopt;
  return fours::lane_steps(problem, stage, 1);
}

/// How many elements or fours a GPU's work-item takes: several, if they are enough to fill the device.
inline std::size_t item_pieces(const Problem& problem, std::size_t pieces) {
  return pieces >= 8192 * problem.device.compute_units ? 4 : 1;
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  const Stage& stage = problem.schedule.stages[first];
  if (stage.head) return result;
  const std::size_t elements = problem.rows * problem.graph()[stage.result].width;
  const double indexing = cost::products(problem, 48 * elements / problem.device.compute_units);
  const std::size_t reads = larger(elements, problem.rows * cost::read_columns(problem, stage));
  const double moving = problem.rates().launch + cost::traffic(problem, elements + reads);
  const double time =
      problem.device.is_cpu() || steps_of_fours(problem, stage) ? moving : moving + indexing / 2;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (!problem.fits(shapes[i].group, 0)) continue;
    const auto shaped = shapes[i].group == 1 ? cost::shaped_for_cpu : cost::shaped_for_gpu;
    result.push_back({cat(shapes[i].group), i, shaped(problem, time)});
  }
  if (transposing::scattered_operand(problem, stage))
    result.push_back(
        {"transpose", shapes.size(), cost::shaped_for_gpu(problem, moving + problem.rates().round_trip)});
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Stage& stage = problem.schedule.stages[first];
  if (const auto operand =
          offer.variant == shapes.size() ? transposing::scattered_operand(problem, stage) : std::nullopt)
    return {transposing::launch(problem, first, *operand)};
  const Shape& shape = shapes[offer.variant];
  const Node& result = problem.graph()[stage.result];
  const std::size_t lanes = shape.item_elements > 1 ? vector_lanes(problem.device, problem.precision) : 1;
  const auto steps = lanes == 1 ? steps_of_fours(problem, stage) : std::nullopt;
  const std::size_t elements = steps ? 4 : shape.item_elements;
  const std::size_t unroll = lanes == 1 ? item_pieces(problem, problem.rows * result.width / elements) : 1;

  LaunchWriter writer{problem};
  writer.define("GROUP", shape.group).define("ITEM_ELEMENTS", elements).define("LANES", lanes);
  writer.define("COLUMNS", result.width).define("Y_STRIDE", problem.stride(stage.result));
  writer.define("UNROLL", unroll);
  if (steps) fours::write(writer, problem, first, *steps);
  writer.rows().tensor(stage.result).epilogue(first, 1, result.width < lanes ? 1 : lanes);
  return {writer.build(
      "pointwise", include("portable/pointwise.cl"),
      {.group_size = shape.group, .tile_units = shape.group * elements * unroll, .row_units = result.width})};
}

inline constexpr Strategy strategy{"pointwise", false, offers, launches};

}  // namespace lamina::detail::pointwise_strategy
