// The host's side of kernels/train/turn.cl.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <lamina/strategies/product.hpp>
#include <lamina/train/graph/step_graph.hpp>

namespace lamina::detail {

/// What kernels/train/loss.cl needs before it, and that file.
inline std::string loss_source(Loss loss, std::string_view row_space, bool teams) {
  return cat(define("CROSS_ENTROPY", loss == Loss::cross_entropy), define("ROW_SPACE", row_space),
             define("TEAMS", teams), include("common/storage.cl"), include("train/faults.cl"),
             include("train/loss.cl"));
}

/// The last stage of the forward pass, the loss, the next stage and one OuterSum, as one launch.
struct Turn {
  /// Its arguments are LOSS_PARAMETERS, the sums and their offset, and then those that `launch` lists.
  static constexpr cl_uint sums_index = 8;

  std::size_t sum;
  std::size_t parts;
  Launch launch;
};

/// The OuterSum of the layer in `stage`, if only it and the next stage's layer read the loss's gradient.
inline std::optional<std::size_t> sum_to_fuse(const StepGraph& step, std::size_t stage) {
  const Schedule& schedule = step.schedule;
  if (stage + 1 == schedule.stages.size() || schedule.readers[step.seed] != 1) return std::nullopt;
  const Node* forward = schedule.head(stage, Operation::dense);
  const Node* backward = schedule.head(stage + 1, Operation::dense);
  if (forward == nullptr || backward == nullptr || backward->operands.front() != step.seed)
    return std::nullopt;
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < step.sums.size(); ++i) {
    if (step.sums[i].gradient != step.seed) continue;
    if (found || step.sums[i].input != forward->operands.front()) return std::nullopt;
    found = i;
  }
  return found;
}

/// Nothing unless the device is a GPU, and `stage`, which gives the prediction, is a layer that fits the
/// kernel.
inline std::optional<Turn> plan_turn(const Problem& problem, const StepGraph& step, std::size_t stage,
                                     Loss loss) {
  const std::optional<std::size_t> sum = sum_to_fuse(step, stage);
  if (!sum || problem.device.is_cpu()) return std::nullopt;
  const Layer layer = layer_at(problem, stage);
  const std::size_t real_size = size_of(problem.precision.real());
  const std::size_t columns = round_up(layer.columns, 4);
  const std::size_t group = layer.depth <= 64 ? 64 : 128;
  const auto fits = [&](std::size_t tile_rows) {
    const std::size_t reals =
        tile_rows * (layer.depth + 2 + 2 * columns) + (layer.depth + group) * columns + 8;
    return problem.fits(group, reals * real_size);
  };
  const std::size_t most_groups = 4 * problem.device.compute_units;
  std::size_t tile_rows = 32;
  while (tile_rows > 8 && (problem.rows < tile_rows * most_groups || !fits(tile_rows))) tile_rows /= 2;
  const bool fits_registers = divide_up(layer.depth, group) * columns * real_size <= 256;
  if (layer.columns > 32 || !fits_registers || !fits(tile_rows)) return std::nullopt;
  const std::size_t tiles = divide_up(problem.rows, tile_rows);
  const std::size_t parts = divide_up(tiles, divide_up(tiles, most_groups));

  const ValueId result = step.schedule.stages[stage + 1].result;
  LaunchWriter writer{problem};
  writer.define("GROUP", group).define("TILE_ROWS", tile_rows).define("PARTS", parts);
  writer.define("DEPTH", layer.depth).define("COLUMNS", layer.columns);
  writer.define("HAS_BIAS", step.sums[*sum].with_ones);
  writer.define("X_STRIDE", problem.stride(layer.input)).define("Y_STRIDE", problem.stride(result));
  writer.tensor(layer.input).argument({Argument::Type::state}).tensor(result).epilogue(stage, 2);
  const std::string losses = loss_source(loss, "local", /*teams=*/false);
  return Turn{*sum, parts, writer.build("turn", losses + include("train/turn.cl"), {group})};
}

}  // namespace lamina::detail
