// Products of two values within a row: kernels/portable/matmul.cl.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/launch_writer.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::matmul_strategy {

inline constexpr auto group_sizes = std::to_array<std::size_t>({128, 32, 1});

/// A work-item takes four rows by four columns.
inline std::size_t blocks_of(const MatMul& shape) {
  return shape.count * divide_up(shape.rows, 4) * divide_up(shape.columns, 4);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  const Node* head = problem.schedule.head(first, Operation::matmul);
  if (head == nullptr) return result;
  constexpr std::size_t step_cost = 64;  // Sixteen multiply-adds, which wait for their loads.
  for (std::size_t i = 0; i < group_sizes.size(); ++i) {
    const std::size_t group = group_sizes[i];
    if (!problem.fits(group, 0)) continue;
    const double groups =
        cost::groups_per_unit(problem, divide_up(problem.rows * blocks_of(head->matmul), group));
    const double time =
        problem.rates().launch + groups * cost::products(problem, group * head->matmul.depth * step_cost);
    result.push_back({cat(group), i, group == 1 ? time * cost::wrong_device : time});
  }
  return result;
}

/// The `Side` of the kernel.
inline std::string side_text(const Problem& problem, ValueId value, const MatMul::Side& side,
                             std::size_t lines) {
  return cat("((Side){", problem.stride(value), ", ", side.first, ", ", side.matrix_step, ", ",
             side.line_step, ", ", side.term_step, ", ", lines, "})");
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const std::size_t group = group_sizes[offer.variant];
  const Node& head = *problem.schedule.head(first, Operation::matmul);
  const MatMul& shape = head.matmul;
  const ValueId result = problem.schedule.stages[first].result;

  LaunchWriter writer{problem};
  writer.define("GROUP", group).define("COUNT", shape.count).define("DEPTH", shape.depth);
  writer.define("LEFT", side_text(problem, head.operands[0], shape.left, shape.rows));
  writer.define("RIGHT", side_text(problem, head.operands[1], shape.right, shape.columns));
  writer.define("Y_STRIDE", problem.stride(result));
  writer.rows().tensor(head.operands[0]).tensor(head.operands[1]).tensor(result).epilogue(first);
  return {writer.build("matmul", include("portable/matmul.cl"),
                       {.group_size = group, .tile_units = group, .row_units = blocks_of(shape)})};
}

inline constexpr Strategy strategy{"matmul", false, offers, launches, nullptr, /*trains=*/true};

}  // namespace lamina::detail::matmul_strategy
