// The host's side of kernels/nvidia/slabs.cl, for the strategies that give large tiles to the tensor cores.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lamina/strategies/nvidia/tiled_layers.hpp>
#include <lamina/strategies/stage_cost.hpp>

namespace lamina::detail::slabs {

struct Tile {
  std::size_t rows;
  std::size_t columns;
  std::size_t stages;
  std::size_t group;
  /// Blocks of rows for each warp.
  std::size_t warp_rows = 1;

  [[nodiscard]] std::string name() const { return cat(rows, 'x', columns, 'x', stages, '/', group); }
  [[nodiscard]] std::size_t row_warps() const { return rows / (16 * warp_rows); }
};

/// Four layers hide the host's time for a launch, and more would be slow to compile. On many rows one layer
/// hides it, and a chain would only take more workspace.
inline std::size_t most_layers(const Problem& problem) { return problem.rows > 16384 ? 1 : 4; }

/// With the slices before the layers, and the norm after them.
inline std::size_t most_stages(const Problem& problem) { return most_layers(problem) + 2; }

inline std::size_t slab_count(const Problem& problem, const Layer& layer) {
  return divide_up(layer.depth * size_of(problem.precision.storage), 128);
}

/// The width of a layer's tiles, as TILE_BLOCKS in kernels/nvidia/tile.cl has it.
inline std::size_t tile_blocks(const Layer& layer, const Tile& tile, bool warp_groups) {
  return warp_groups ? divide_up(tensor_cores::blocks(layer.columns), divide_up(layer.columns, tile.columns))
                     : tile.columns / 16;
}

/// The tiles of a norm's rows wait for each other, and so run at the same time.
inline double tiles_per_unit(const Problem& problem, const Layer& layer, const Tile& tile) {
  const std::size_t row_tiles = divide_up(problem.rows, tile.rows);
  const std::size_t column_tiles = divide_up(layer.columns, tile.columns);
  if (layer.norm == nullptr) return cost::groups_per_unit(problem, row_tiles * column_tiles);
  return cost::of(divide_up(row_tiles, problem.device.compute_units / column_tiles));
}

/// Whether the tiles that wait for each other leave most of the device to others.
inline bool can_exchange(const Problem& problem, const Layer& layer, const Tile& tile) {
  return layer.norm == nullptr || 4 * divide_up(layer.columns, tile.columns) <= problem.device.compute_units;
}

/// Microseconds for a layer's tiles, if memory keeps up. `block_time` is that of one product of two blocks.
inline double busy_time(const Problem& problem, const Layer& layer, const Tile& tile, double block_time) {
  const std::size_t count = slab_count(problem, layer);
  const std::size_t depth = count * 128 / size_of(problem.precision.storage);
  const std::size_t blocks = tile.rows * tile.columns / 256;
  const double groups = tiles_per_unit(problem, layer, tile);
  const double each = cost::longer(block_time * cost::of(blocks * depth / 16),
                                   cost::cached_reads(problem, (tile.rows + tile.columns) * depth));
  // With fewer than eight warps, nothing hides a warp's waiting.
  const double starved = cost::longer(1, 1.25 - groups * cost::of(tile.group) / 1024);
  const double storing = tensor_cores::epilogue_time(problem, blocks);
  const double epilogue =
      storing + cost::instructions(problem, layer) * cost::products(problem, 256 * blocks);
  // The sums of the widest tiles leave a norm no registers.
  const double norm =
      layer.norm != nullptr ? (tile.columns > 192 ? 6 : 2) * storing + 4 * problem.rates().round_trip : 0;
  const double busy = groups * (each + epilogue + norm) * starved;
  const double waiting = cost::of(count) * problem.rates().round_trip / cost::of(tile.stages - 2);
  return cost::longer(busy, waiting);
}

/// What a layer pays for input rows that do not start on 16 bytes.
struct Unaligned {
  /// Whether a launch first copies them to aligned ones.
  bool pads = false;
  double time = 0;
};

/// Asynchronous copies can also take 8 or 4 bytes, but are slow at it.
inline Unaligned unaligned_rows(const Problem& problem, const Layer& layer, const Tile& tile) {
  constexpr double short_copy = 85e-6;
  const std::size_t bytes = input_alignment(problem, layer) * size_of(problem.precision.storage);
  if (bytes % 16 == 0) return {};
  const std::size_t copies = slab_count(problem, layer) * tile.rows * (bytes % 8 == 0 ? 16 : 32);
  const double direct = tiles_per_unit(problem, layer, tile) * cost::of(copies) * short_copy;
  const double padding = problem.rates().launch + cost::traffic(problem, 2 * problem.rows * layer.depth);
  return bytes % 4 == 0 && direct < padding ? Unaligned{false, direct} : Unaligned{true, padding};
}

inline std::optional<double> estimate(const Problem& problem, const std::vector<Layer>& chain,
                                      const Tile& tile, bool warp_groups, double block_time) {
  if (chain.size() > most_layers(problem) || !tiled_layers::can_share_launch(problem, chain) ||
      !can_exchange(problem, chain.back(), tile))
    return std::nullopt;
  const Unaligned unaligned = unaligned_rows(problem, chain.front(), tile);
  // The slices' own stage does the same as padding would.
  if (unaligned.pads && !chain.front().slices.empty()) return std::nullopt;
  // The first handover costs the most.
  double time = unaligned.time + problem.rates().launch +
                cost::of(chain.size() > 1 ? chain.size() + 1 : 0) * problem.rates().round_trip;
  for (const Layer& layer : chain) {
    Tile fitted = tile;
    fitted.columns = 16 * tile_blocks(layer, tile, warp_groups);
    // Work-groups that wait hold places on the compute units.
    const bool is_crowded = divide_up(problem.rows, tile.rows) * handover::tiles(chain, tile.columns) >
                            problem.device.compute_units;
    time += cost::longer(
        (is_crowded && chain.size() > 1 ? 1.15 : 1) * busy_time(problem, layer, fitted, block_time),
        cost::tiled_traffic(problem, layer));
  }
  return unaligned.pads ? cost::longer(time, 2 * problem.rates().host_launch) : time;
}

inline Launch pad_rows_launch(const Problem& problem, const Layer& layer, const ChainInput& padded) {
  constexpr std::size_t group = 256;
  LaunchWriter writer{problem};
  writer.define("GROUP", group).define("COLUMNS", layer.depth).define("Y_STRIDE", padded.stride);
  write_input_rows(writer.define("X_STRIDE", problem.stride(layer.input)), problem, layer);
  writer.rows().tensor(layer.input).argument(padded.rows);
  return writer.build("pad_rows", include("nvidia/pad_rows.cl"),
                      {.group_size = group, .tile_units = group, .row_units = padded.stride / 4});
}

/// Completes `writer`, which has the constants of `source`, for the `chain` from stage `first` on.
inline std::vector<Launch> launches(LaunchWriter& writer, const Problem& problem, std::size_t first,
                                    std::vector<Layer> chain, const Tile& tile, bool warp_groups,
                                    const std::string& source) {
  std::vector<Launch> result;
  ChainInput input = stored_input(problem, chain);
  if (unaligned_rows(problem, chain.front(), tile).pads) {
    const std::size_t stride = round_up(chain.front().depth, 8);
    input = {{Argument::Type::scratch, handover::between_id + 1, stride * size_of(problem.precision.storage)},
             stride};
    result.push_back(pad_rows_launch(problem, chain.front(), input));
    chain.front().windows = 1;
  }
  writer.define("STAGES", tile.stages).define("ROW_WARPS", tile.row_warps());
  write_chain(writer, problem, first, chain, input,
              tensor_cores::weights(problem, chain, {FragmentOrder::Operand::right, warp_groups}));
  result.push_back(tiled_layers::launch(
      writer, problem, chain, {tile.rows, tile.columns, tile.group, tile.group / 32 / tile.row_warps()},
      source));
  return result;
}

}  // namespace lamina::detail::slabs
