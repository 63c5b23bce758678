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
  /// Warps that share each row.
  std::size_t column_warps = 1;
};

/// A chain's weights are one buffer, which other chains do not share. Where that is large, reading it takes
/// longer than a launch for each layer.
inline bool can_share_launch(const Problem& problem, const std::vector<Layer>& chain) {
  constexpr std::size_t most_bytes = std::size_t{64} << 20U;
  return chain.size() == 1 ||
         tensor_cores::weight_blocks(chain) * tensor_cores::block_bytes(problem) <= most_bytes;
}

inline void write_norm(LaunchWriter& writer, const Problem& problem, const Layer& last) {
  const Node* norm = last.norm;
  const bool stores_operand = norm != nullptr && problem.schedule.readers[norm->operands.front()] > 1;
  writer.define("NORM", norm != nullptr ? run_rule_name(*norm) : "NO_NORM");
  writer.define("NORM_EPSILON", real_literal(norm != nullptr ? norm->epsilon : 0, ElementType::float32));
  writer.define("NORM_OPERAND_STRIDE", stores_operand ? problem.stride(norm->operands.front()) : 0);
  if (stores_operand) writer.tensor(norm->operands.front());
}

/// Completes `writer`, which has CHAIN_PARAMETERS and the constants of `source`, which includes the file of
/// `run_tile`.
inline Launch launch(LaunchWriter& writer, const Problem& problem, const std::vector<Layer>& chain,
                     const Tile& tile, const std::string& source) {
  const Layer& last = chain.back();
  const bool has_norm = last.norm != nullptr;
  const std::size_t element = size_of(problem.precision.storage);
  const std::size_t tiles = handover::tiles(chain, tile.columns);
  const std::size_t last_tiles = divide_up(last.columns, tile.columns);
  const std::size_t mark_bytes = (has_norm ? tiles : tiles - last_tiles) * sizeof(cl_ulong);
  const std::size_t statistic_bytes = has_norm ? last_tiles * tile.column_warps * sizeof(cl_float2) : 0;
  writer.define("GROUP", tile.group).define("TILE_ROWS", tile.rows);
  writer.define("FIRST_MARK", handover::results_width(chain));
  writer.define("FIRST_STATISTIC", handover::results_width(chain) + mark_bytes / element);
  handover::write(writer, problem, chain, tile.columns, mark_bytes + statistic_bytes);
  if (mark_bytes != 0) writer.argument({Argument::Type::stamp});
  write_norm(writer, problem, last);
  return writer.build("tiled_layers", source, {tile.group, tile.rows, tiles});
}

}  // namespace lamina::detail::tiled_layers
