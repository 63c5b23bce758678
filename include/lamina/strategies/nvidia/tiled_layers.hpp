// The host's side of kernels/nvidia/tiled_layers.cl.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/strategies/nvidia/handover.hpp>
#include <lamina/strategies/nvidia/tensor_cores.hpp>

namespace lamina::detail::tiled_layers {

struct Tile {
  std::size_t rows;
  std::size_t columns;
  std::size_t group;
};

/// A chain's weights are one buffer, which other chains do not share. Where that is large, reading it takes
/// longer than a launch for each layer.
inline bool can_share_launch(const Problem& problem, const std::vector<Layer>& chain) {
  constexpr std::size_t most_bytes = std::size_t{64} << 20U;
  return chain.size() == 1 ||
         tensor_cores::weight_blocks(chain) * tensor_cores::block_bytes(problem) <= most_bytes;
}

/// Microseconds for the launch and its handovers, without the layers themselves.
inline double overhead(const Problem& problem, const std::vector<Layer>& chain) {
  return problem.rates().launch + cost::of(chain.size() - 1) * 3 * problem.rates().round_trip;
}

/// How much longer the tiles of `chain` take because work-groups that wait hold places on the compute units,
/// and leave the others unevenly spread.
inline double crowding(const std::vector<Layer>& chain) { return chain.size() > 1 ? 1.25 : 1; }

/// Completes `writer`, which has CHAIN_PARAMETERS and the constants of `source`, which includes the file of
/// `run_tile`.
inline Launch launch(LaunchWriter& writer, const Problem& problem, const std::vector<Layer>& chain,
                     const Tile& tile, const std::string& source) {
  const std::size_t tiles = handover::tiles(chain, tile.columns);
  const std::size_t marks = tiles - divide_up(chain.back().columns, tile.columns);
  writer.define("GROUP", tile.group).define("TILE_ROWS", tile.rows);
  writer.define("FIRST_MARK", handover::results_width(chain));
  handover::write(writer, problem, chain, tile.columns, marks * sizeof(cl_ulong));
  if (chain.size() > 1) writer.argument({Argument::Type::stamp});
  return writer.build("tiled_layers", source, {tile.group, tile.rows, tiles});
}

}  // namespace lamina::detail::tiled_layers
