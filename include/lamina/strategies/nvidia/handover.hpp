// The host's side of kernels/nvidia/handover.cl.
#pragma once

#include <cstddef>
#include <vector>

#include <lamina/strategies/launch_writer.hpp>

namespace lamina::detail::handover {

inline constexpr std::size_t most_layers = 8;

/// Among the scratch memory of a step.
inline constexpr std::size_t between_id = 0;

/// The work-groups for one tile of rows.
inline std::size_t tiles(const std::vector<Layer>& chain, std::size_t tile_width) {
  std::size_t total = 0;
  for (const Layer& layer : chain) total += divide_up(layer.columns, tile_width);
  return total;
}

/// Each layer's results start on a cache line.
inline constexpr std::size_t step = 64;

/// The elements of a row of `between` that hold results.
inline std::size_t results_width(const std::vector<Layer>& chain) {
  std::size_t width = 0;
  for (std::size_t i = 0; i + 1 < chain.size(); ++i) width += round_up(chain[i].columns, step);
  return width;
}

/// Adds what HANDOVER_PARAMETERS has beyond CHAIN_PARAMETERS, with `extra_bytes` after each row's results.
inline void write(LaunchWriter& writer, const Problem& problem, const std::vector<Layer>& chain,
                  std::size_t tile_width, std::size_t extra_bytes = 0) {
  const std::size_t element = size_of(problem.precision.storage);
  const std::size_t stride = results_width(chain) + round_up(divide_up(extra_bytes, element), step);
  writer.define("TILE_WIDTH", tile_width).define("BETWEEN_STEP", step).define("BETWEEN_STRIDE", stride);
  writer.define("PATIENCE", problem.device.capabilities.patience);
  if (stride != 0) writer.argument({Argument::Type::scratch, between_id, stride * element});
}

}  // namespace lamina::detail::handover
