// The host's side of kernels/train/fused_loss_layer.cl.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/strategies/product.hpp>
#include <lamina/train/device/dataset.hpp>
#include <lamina/train/device/helper_kernel.hpp>
#include <lamina/train/graph/step_graph.hpp>

namespace lamina::detail {

/// The LOSS_PARAMETERS of kernels/train/loss.cl.
inline std::vector<Argument> loss_arguments() {
  std::vector<Argument> arguments =
      supplied_arguments({"form", "targets", "targets_offset", "scale", "losses", "losses_offset", "faults"});
  arguments.insert(arguments.begin(), {Argument::Type::rows});
  return arguments;
}

/// Its constants.
inline std::string loss_constants(const LossTerm& term, ElementType type) {
  return define("LOSS", static_cast<int>(term.loss)) +
         define("HUBER_DELTA", real_literal(term.huber_delta, type));
}

/// The last stage of the forward pass, the loss, the next stage and one WeightGradient, as one launch. Its
/// scratch argument takes that gradient, in one part for each work-group.
struct FusedLossLayer {
  std::size_t weight_gradient;
  std::size_t groups;
  Launch launch;
};

/// The WeightGradient of the layer in `stage`, if only it and the next stage's layer read the loss's
/// gradient.
inline std::optional<std::size_t> gradient_to_fuse(const StepGraph& step, std::size_t stage) {
  const Schedule& schedule = step.schedule;
  if (stage + 1 == schedule.stages.size() || schedule.readers[step.seed] != 1) return std::nullopt;
  const Node* forward = schedule.head(stage, Operation::dense);
  const Node* backward = schedule.head(stage + 1, Operation::dense);
  if (forward == nullptr || backward == nullptr || backward->operands.front() != step.seed)
    return std::nullopt;
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < step.weight_gradients.size(); ++i) {
    if (step.weight_gradients[i].gradient != step.seed) continue;
    if (found || step.weight_gradients[i].input != forward->operands.front()) return std::nullopt;
    found = i;
  }
  return found;
}

/// Nothing unless the device is a GPU, and `stage`, which gives the prediction, is a layer that fits the
/// kernel.
inline std::optional<FusedLossLayer> fuse_loss_layer(const Problem& problem, const StepGraph& step,
                                                     std::size_t stage, const LossTerm& loss) {
  const std::optional<std::size_t> fused = gradient_to_fuse(step, stage);
  if (!fused || problem.device.is_cpu()) return std::nullopt;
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
  const std::size_t groups = divide_up(tiles, divide_up(tiles, most_groups));

  const ValueId result = step.schedule.stages[stage + 1].result;
  LaunchWriter writer{problem};
  writer.define("GROUP", group).define("TILE_ROWS", tile_rows).define("SPLIT_K", groups);
  writer.define("DEPTH", layer.depth).define("COLUMNS", layer.columns);
  writer.define("HAS_BIAS", step.weight_gradients[*fused].with_bias);
  writer.define("X_STRIDE", problem.stride(layer.input)).define("Y_STRIDE", problem.stride(result));
  for (Argument& argument : loss_arguments()) writer.argument(std::move(argument));
  writer.argument({Argument::Type::scratch}).tensor(layer.input).argument(supplied_argument("weights"));
  writer.tensor(result).epilogue(stage, 2);
  return FusedLossLayer{
      *fused, groups,
      writer.build("fused_loss_layer",
                   loss_constants(loss, problem.precision.real()) + include("train/fused_loss_layer.cl"),
                   Geometry::fixed({groups, group}))};
}

}  // namespace lamina::detail
