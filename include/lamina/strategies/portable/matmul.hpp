// Products of two values within a row: kernels/portable/matmul.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/launch_writer.hpp>
#include <lamina/strategies/packing.hpp>
#include <lamina/strategies/portable/attention.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::matmul_strategy {

inline constexpr auto group_sizes = std::to_array<std::size_t>({128, 32, 1});

/// A work-item takes four rows by four columns.
inline std::size_t blocks_of(const MatMul& shape) {
  return shape.count * divide_up(shape.rows, 4) * divide_up(shape.columns, 4);
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result = attention::offers(problem, first, group_sizes.size());
  const Node* head = problem.schedule.head(first, Operation::matmul);
  if (head == nullptr) return result;
  // The multiply-adds of a block, which wait for their loads.
  const std::size_t step_cost = 24 + 6 * smaller(head->matmul.rows, 4);
  for (std::size_t i = 0; i < group_sizes.size(); ++i) {
    const std::size_t group = group_sizes[i];
    if (!problem.fits(group, 0)) continue;
    const std::size_t groups = divide_up(problem.rows * blocks_of(head->matmul), group);
    const double time = problem.rates().launch + cost::dispatch(problem, groups) +
                        cost::groups_per_unit(problem, groups) *
                            cost::products(problem, group * head->matmul.depth * step_cost);
    result.push_back({cat(group), i, group == 1 ? time * cost::wrong_device : time});
  }
  return result;
}

/// Entries that are plain weights are transposed, so that neighbouring work-items read neighbouring columns.
inline void write_table(LaunchWriter& writer, const Problem& problem, const Node& table,
                        const MatMul& shape) {
  const std::size_t entries = table_entries(table);
  const std::size_t matrix = shape.columns * shape.depth;
  WeightLayout layout{problem.precision.storage, entries, table.span, round_up(table.span, 4)};
  MatMul::Side side = shape.right;
  if (table.span == shape.count * matrix && side == MatMul::Side{0, matrix, shape.depth, 1}) {
    const std::size_t panel = round_up(shape.columns, 4);
    layout =
        layout_of(problem, {.depth = shape.depth, .columns = shape.columns, .groups = entries * shape.count},
                  PanelOrder{panel});
    side = {0, layout.group_elements(), 1, panel};
  }
  writer.define("ENTRIES", entries)
      .define("RIGHT", side_text(layout.elements() / entries, side, shape.count, shape.columns, shape.depth));
  writer.tensor(table.operands.front());
  writer.argument({.type = Argument::Type::packed, .parameters = {{table.numbers.id, layout}}});
  writer.scope().checks_indices = true;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  if (const auto stages = offer.stages > 1 ? attention::stages_at(problem, first) : std::nullopt)
    return {
        attention::launch(problem, first, *stages, attention::shapes[offer.variant - group_sizes.size()])};
  const std::size_t group = group_sizes[offer.variant];
  const Node& head = *problem.schedule.head(first, Operation::matmul);
  const MatMul& shape = head.matmul;
  const ValueId result = problem.schedule.stages[first].result;

  LaunchWriter writer{problem};
  writer.define("GROUP", group).define("COUNT", shape.count);
  writer.define(
      "LEFT", side_text(problem.stride(head.operands[0]), shape.left, shape.count, shape.rows, shape.depth));
  writer.define("Y_STRIDE", problem.stride(result));
  writer.rows().tensor(head.operands[0]);
  if (const Node* table = table_of(problem.graph(), head)) {
    write_table(writer, problem, *table, shape);
  } else {
    writer.define("ENTRIES", 0).tensor(head.operands[1]);
    writer.define("RIGHT", side_text(problem.stride(head.operands[1]), shape.right, shape.count,
                                     shape.columns, shape.depth));
  }
  writer.tensor(result).epilogue(first);
  return {writer.build("matmul", include("portable/matmul.cl"),
                       {.group_size = group, .tile_units = group, .row_units = blocks_of(shape)})};
}

inline constexpr Strategy strategy{"matmul", false, offers, launches};

}  // namespace lamina::detail::matmul_strategy
