// Small batches on NVIDIA's tensor cores, several layers to a launch: kernels/nvidia/relay.cl.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <lamina/plan/nvidia/tensor_cores.hpp>

namespace lamina::detail::tensor_relay_strategy {

struct Shape {
  /// In blocks.
  std::size_t tile_rows;
  std::size_t tile_columns;
  std::size_t warps;
  /// Blocks of depth that a warp fetches at once.
  std::size_t ahead;
  /// Looks at a counter, about half a microsecond each, before a work-group stops waiting.
  std::size_t patience = 1U << 16U;
};

// The last never waits. It is there so that tests run the path that a timed-out wait takes.
inline constexpr auto shapes = std::to_array<Shape>(
    {{1, 1, 8, 4}, {1, 1, 16, 4}, {1, 2, 8, 4}, {2, 2, 8, 2}, {2, 4, 8, 1}, {1, 4, 4, 2, 0}});

inline constexpr std::size_t most_layers = 8;
inline constexpr std::size_t most_rows = 1024;

inline std::size_t column_tiles(const Layer& layer, const Shape& shape) {
  return divide_up(layer.columns, 16 * shape.tile_columns);
}

inline double estimate(const Problem& problem, const std::vector<Layer>& chain, const Shape& shape) {
  double time = cost::launch;
  for (const Layer& layer : chain) {
    const std::size_t depth = tensor_cores::blocks(layer.depth);
    const double groups = cost::groups_per_unit(
        problem, divide_up(problem.rows, 16 * shape.tile_rows) * column_tiles(layer, shape));
    const std::size_t lines = smaller(problem.rows, 16 * shape.tile_rows) + 16 * shape.tile_columns;
    const double tile =
        cost::longer(cost::cached_reads(problem, lines * depth * 16),
                     3 * tensor_cores::product_time(problem, shape.tile_rows * shape.tile_columns * depth));
    const double waiting = cost::of(divide_up(depth, shape.warps * shape.ahead)) * 2 * cost::round_trip;
    const double handover = chain.size() > 1 ? 2 * cost::round_trip : 0;
    time +=
        handover + cost::longer(groups * (1.5 * tile + 0.1) + waiting, cost::tiled_traffic(problem, layer));
  }
  return shape.patience == 0 ? time * cost::wrong_device : time;
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  if (!tensor_cores::apply_to(problem) || problem.rows > most_rows) return result;
  for (std::vector<Layer> chain = chain_at(problem.schedule, first, most_layers); !chain.empty();
       chain.pop_back()) {
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const Shape& shape = shapes[i];
      result.push_back({cat(16 * shape.tile_rows, 'x', 16 * shape.tile_columns, '/', 32 * shape.warps,
                            shape.patience == 0 ? "/impatient" : ""),
                        i, estimate(problem, chain, shape), chain.size()});
    }
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const std::vector<Layer> chain = chain_at(problem.schedule, first, offer.stages);
  std::size_t tiles = 0;
  std::size_t between = 0;
  for (const Layer& layer : chain) {
    tiles += column_tiles(layer, shape);
    if (&layer != &chain.back()) between += round_up(layer.columns, 16);
  }

  LaunchWriter writer = tensor_cores::writer_for(problem);
  writer.define("TILE_ROWS", shape.tile_rows)
      .define("TILE_COLUMNS", shape.tile_columns)
      .define("WARPS", shape.warps);
  writer.define("AHEAD", shape.ahead).define("PATIENCE", shape.patience).define("BETWEEN_STRIDE", between);
  tensor_cores::write_lane_chain(writer, problem, first, chain);
  writer.argument({Argument::Type::scratch, 0, between * size_of(problem.precision.storage)});
  writer.argument(
      {.type = Argument::Type::state, .bytes = sizeof(cl_uint) * (2 + most_rows / 16 * chain.size())});
  Launch launch = tensor_cores::finish(writer, "tensor_relay", kernels::nvidia_relay,
                                       {32 * shape.warps, 16 * shape.tile_rows, tiles});
  launch.most_rows = most_rows;
  return {launch};
}

inline constexpr Strategy strategy{"tensor_relay", true, offers, launches};

}  // namespace lamina::detail::tensor_relay_strategy
