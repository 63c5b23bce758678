// The host's side of kernels/nvidia/slabs.cl, for the strategies that give one large layer to the tensor
// cores.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/plan/nvidia/tensor_cores.hpp>
#include <lamina/plan/product.hpp>

namespace lamina::detail::slabs {

struct Tile {
  std::size_t rows;
  std::size_t columns;
  std::size_t stages;
  std::size_t group;

  [[nodiscard]] std::string name() const { return cat(rows, 'x', columns, 'x', stages, '/', group); }
};

/// Asynchronous copies need rows that start on four bytes, and are slow below sixteen. That is worth a launch
/// when many tiles read the same rows.
inline bool needs_padding(const Problem& problem, const Layer& layer) {
  const std::size_t bytes = problem.stride(layer.input) * size_of(problem.precision.storage);
  return bytes % 4 != 0 || (bytes % 16 != 0 && layer.columns > 1024 && problem.rows >= 1024);
}

/// `block_time` is that of one product of two blocks.
inline double estimate(const Problem& problem, const Layer& layer, const Tile& tile, double block_time) {
  const std::size_t element = size_of(problem.precision.storage);
  const std::size_t count = divide_up(layer.depth * element, 128);
  const std::size_t depth = count * 128 / element;
  const std::size_t tile_blocks = tile.rows * tile.columns / 256;
  const double groups = cost::groups_per_unit(
      problem, divide_up(problem.rows, tile.rows) * divide_up(layer.columns, tile.columns));
  const double each = cost::longer(block_time * cost::of(tile_blocks * depth / 16),
                                   cost::cached_reads(problem, (tile.rows + tile.columns) * depth));
  // With fewer than eight warps, nothing hides a warp's waiting.
  const double starved = cost::longer(1, 2 - groups * cost::of(tile.group) / 256);
  const double busy = groups * (each + tensor_cores::finish_time(problem, tile_blocks)) * starved;
  const double waiting = cost::of(count) * cost::round_trip / cost::of(tile.stages - 2);
  const double padding = needs_padding(problem, layer)
                             ? cost::launch + cost::traffic(problem, 2 * problem.rows * layer.depth)
                             : 0;
  return padding + cost::launch +
         cost::longer(cost::longer(busy, waiting), cost::tiled_traffic(problem, layer));
}

inline Launch pad_rows_launch(const Problem& problem, const Layer& layer, std::size_t stride,
                              const Argument& padded) {
  constexpr std::size_t group = 256;
  LaunchWriter writer{problem};
  writer.define("GROUP", group).define("COLUMNS", layer.depth).define("Y_STRIDE", stride);
  writer.rows().tensor(layer.input).argument(padded);
  return writer.finish("pad_rows", {kernels::nvidia_pad_rows},
                       {.group_size = group, .tile_units = group, .row_units = stride / 4});
}

/// Completes `writer`, which has the kernel's own constants, for the dense layer of `stage`.
inline std::vector<Launch> launches(LaunchWriter& writer, const Problem& problem, std::size_t stage,
                                    const Tile& tile, bool warp_groups, const char* kernel,
                                    const std::string& source) {
  const Layer layer = layer_at(problem, stage);
  std::vector<Launch> result;
  std::size_t stride = problem.stride(layer.input);
  Argument input{Argument::Type::tensor, layer.input};
  if (needs_padding(problem, layer)) {
    stride = round_up(stride, 8);
    input = {Argument::Type::scratch, 0, stride * size_of(problem.precision.storage)};
    result.push_back(pad_rows_launch(problem, layer, stride, input));
  }
  writer.define("GROUP", tile.group).define("TILE_ROWS", tile.rows).define("TILE_BLOCKS", tile.columns / 16);
  writer.define("STAGES", tile.stages).define("DEPTH", layer.depth).define("X_STRIDE", stride);
  writer.define("COLUMNS", layer.columns).define("Y_STRIDE", problem.stride(layer.result));
  writer.rows().argument(input);
  writer.argument(
      tensor_cores::weights(problem, {layer}, {.lane_order = false, .for_warp_groups = warp_groups}));
  writer.tensor(layer.result).epilogue(stage);
  result.push_back(tensor_cores::finish(writer, kernel, kernels::nvidia_slabs + source,
                                        {tile.group, tile.rows, divide_up(layer.columns, tile.columns)}));
  return result;
}

}  // namespace lamina::detail::slabs
