// Reductions, softmax and layer norm: kernels/portable/row_reduce.cl.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/launch_writer.hpp>
#include <lamina/strategies/portable/pool.hpp>

namespace lamina::detail::row_reduce_strategy {

struct Shape {
  std::size_t group;
  std::size_t team;
};

inline constexpr auto shapes =
    std::to_array<Shape>({{256, 256}, {128, 32}, {256, 8}, {64, 8}, {64, 1}, {1, 1}});

/// Four columns at a time where they are aligned, in the network's own type, and enough for the whole team.
inline std::size_t lanes(const Problem& problem, const Stage& stage, const Shape& shape) {
  const Node& head = problem.graph()[*stage.head];
  const auto is_aligned = [&](ValueId value) {
    return problem.stride(value) % 4 == 0 && problem.is_in_storage_type(value);
  };
  const bool fours = head.span % 4 == 0 && head.span >= 4 * shape.team && is_aligned(head.operands.front());
  return fours && (head.operation == Operation::reduce || is_aligned(stage.result)) ? 4 : 1;
}

inline double estimate(const Problem& problem, const Stage& stage, const Shape& shape) {
  const Node& head = problem.graph()[*stage.head];
  const std::size_t elements = problem.rows * problem.graph()[head.operands.front()].width;
  const std::size_t steps = divide_up(head.span, shape.team * (lanes(problem, stage, shape) == 4 ? 2 : 1)) +
                            std::bit_width(shape.team);
  const std::size_t groups = divide_up(elements / head.span, shape.group / shape.team);
  // A lone work-item's loads do not coalesce with its neighbours'.
  const std::size_t step_cost = shape.team == 1 ? 40 + 4 * smaller(head.span, 64) : 40;
  const double time = problem.rates().launch + cost::of(steps) * 0.05 +
                      cost::longer(cost::dispatch(problem, groups),
                                   cost::groups_per_unit(problem, groups) *
                                       cost::products(problem, shape.group * steps * step_cost));
  if (!problem.device.is_cpu()) return shape.group == 1 ? cost::shaped_for_cpu(problem, time) : time;
  return shape.team == 1 ? problem.rates().launch + cost::of(shape.group == 1 ? 2 : 1)
                         : cost::shaped_for_gpu(problem, time);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  const Stage& stage = problem.schedule.stages[first];
  if (!stage.head) return pooling::offers(problem, first);
  if (multiplies_matrices(problem.graph()[*stage.head])) return result;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const Shape& shape = shapes[i];
    if (!problem.fits(shape.group, shape.group * (2 * size_of(problem.precision.real()) + 4))) continue;
    result.push_back({cat(shape.group / shape.team, '/', shape.team), i, estimate(problem, stage, shape)});
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  if (offer.stages == 2) return {pooling::launch(problem, first, offer)};
  const Shape& shape = shapes[offer.variant];
  const Stage& stage = problem.schedule.stages[first];
  const Node& head = problem.graph()[*stage.head];
  const ValueId input = head.operands.front();
  const std::size_t runs = problem.graph()[input].width / head.span;

  LaunchWriter writer{problem};
  writer.define("GROUP", shape.group).define("TEAM", shape.team).define("OPERATION", run_rule_name(head));
  writer.define("RUNS", runs)
      .define("SPAN", head.span)
      .define("EPSILON", real_literal(head.epsilon, problem.precision.real()));
  writer.define("WIDE_X", problem.graph()[input].wide).define("LANES", lanes(problem, stage, shape));
  writer.define("X_STRIDE", problem.stride(input)).define("Y_STRIDE", problem.stride(stage.result));
  writer.rows().tensor(input).tensor(stage.result).epilogue(first);
  return {
      writer.build("row_reduce", include("portable/row_reduce.cl"),
                   {.group_size = shape.group, .tile_units = shape.group / shape.team, .row_units = runs})};
}

inline constexpr Strategy strategy{"row_reduce", false, offers, launches};

}  // namespace lamina::detail::row_reduce_strategy
