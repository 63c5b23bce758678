// The shape of pointwise for a stage that transposes: kernels/portable/transpose.cl.
#pragma once

#include <cstddef>
#include <numeric>
#include <optional>
#include <string>

#include <lamina/model/stage_values.hpp>
#include <lamina/strategies/launch_writer.hpp>

namespace lamina::detail::transposing {

inline constexpr std::size_t group = 256;

/// Enough for some work, and for every tile to start on a multiple of four elements.
inline std::size_t tile_rows(const Problem& problem, ValueId operand, ValueId result) {
  const std::size_t stride = problem.stride(operand);
  return round_up(divide_up(8 * group, stride), 4 / std::gcd(std::gcd(stride, problem.stride(result)), 4U));
}

/// The stored value from which neighbouring columns of the stage come far apart, if most of it is needed and
/// a row fits local memory.
inline std::optional<ValueId> scattered_operand(const Problem& problem, const Stage& stage) {
  constexpr std::size_t far_apart = 8;
  const Graph& graph = problem.graph();
  // A caller that lays values out itself may keep others between their rows.
  if (!problem.strides.empty() || !problem.is_in_storage_type(stage.result)) return std::nullopt;
  for (const ValueId value : computed_in(graph, stage)) {
    const Node& select = graph[value];
    if (select.operation != Operation::select || select.width < 2 ||
        select.columns[1] < select.columns[0] + far_apart)
      continue;
    const ValueId operand = select.operands.front();
    const std::size_t bytes = tile_rows(problem, operand, stage.result) * problem.stride(operand) *
                              size_of(problem.precision.real());
    if (stage.reads.contains(operand) && 2 * select.width > graph[operand].width &&
        problem.fits(group, bytes) && problem.is_in_storage_type(operand))
      return operand;
  }
  return std::nullopt;
}

inline Launch launch(const Problem& problem, std::size_t first, ValueId operand) {
  const ValueId result = problem.schedule.stages[first].result;
  LaunchWriter writer{problem};
  writer.define("GROUP", group).define("TILE_ROWS", tile_rows(problem, operand, result));
  writer.define("X_COLUMNS", problem.graph()[operand].width).define("X_STRIDE", problem.stride(operand));
  writer.define("COLUMNS", problem.graph()[result].width).define("Y_STRIDE", problem.stride(result));
  const ReadStored read = [&](ValueId value, const std::string& column, std::size_t /*lanes*/) {
    return value == operand ? cat("copy[", column, ']') : writer.read_tensor(value, "row", column, 1);
  };
  writer.add_function(
      writer.stage_function("from_copy", "local const real* copy, uint row, uint column", first, 1, 1, read));
  writer.rows().tensor(operand).tensor(result).epilogue(first);
  return writer.build("transpose", include("portable/transpose.cl"),
                      {group, tile_rows(problem, operand, result)});
}

}  // namespace lamina::detail::transposing
