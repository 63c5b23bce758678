// The host's side of kernels/nvidia/handover.cl.
#pragma once

#include <cstddef>
#include <vector>

#include <lamina/plan/launch_writer.hpp>

namespace lamina::detail::handover {

inline constexpr std::size_t most_layers = 8;

/// Looks at a counter, about half a microsecond each, before a work-group stops waiting.
inline constexpr std::size_t patience = 1U << 16U;

/// The work-groups for one tile of rows.
inline std::size_t tiles(const std::vector<Layer>& chain, std::size_t tile_width) {
  std::size_t total = 0;
  for (const Layer& layer : chain) total += divide_up(layer.columns, tile_width);
  return total;
}

/// Adds what HANDOVER_PARAMETERS has beyond CHAIN_PARAMETERS. Tests turn `waits` off to take the path of a
/// wait that timed out.
inline void write(LaunchWriter& writer, const Problem& problem, const std::vector<Layer>& chain,
                  std::size_t tile_width, std::size_t counters, bool waits) {
  std::size_t between = 0;
  for (std::size_t i = 0; i + 1 < chain.size(); ++i) between += round_up(chain[i].columns, 16);
  writer.define("TILE_WIDTH", tile_width).define("BETWEEN_STRIDE", between);
  writer.define("PATIENCE", waits ? patience : 0);
  writer.argument({Argument::Type::scratch, 0, between * size_of(problem.precision.storage)});
  writer.argument({.type = Argument::Type::state, .bytes = sizeof(cl_uint) * counters});
}

}  // namespace lamina::detail::handover
