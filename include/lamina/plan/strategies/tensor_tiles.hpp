// One large layer on NVIDIA's tensor cores: kernels/nvidia/tiles.cl.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <lamina/plan/tensor_cores.hpp>

namespace lamina::detail::tensor_tiles_strategy {

struct Shape {
  std::size_t row_warps;
  std::size_t column_warps;
  /// Blocks for each warp.
  std::size_t warp_rows;
  std::size_t warp_columns;
  std::size_t stages;
  /// The share of the peak that its inner loop reaches, in half and in float.
  double half_efficiency;
  double float_efficiency;

  [[nodiscard]] constexpr std::size_t group() const { return 32 * row_warps * column_warps; }
  [[nodiscard]] constexpr std::size_t rows() const { return 16 * row_warps * warp_rows; }
  [[nodiscard]] constexpr std::size_t columns() const { return 16 * column_warps * warp_columns; }
  [[nodiscard]] constexpr std::size_t local_bytes() const { return stages * 128 * (rows() + columns()); }
};

inline constexpr auto shapes = std::to_array<Shape>({
    {2, 4, 4, 4, 4, 0.8, 0.7},
    {2, 2, 4, 4, 3, 0.8, 0.7},
    {2, 4, 4, 2, 3, 0.7, 0.65},
    {2, 4, 4, 2, 5, 0.7, 0.65},
    {4, 4, 2, 2, 4, 0.6, 0.55},
    {4, 3, 2, 3, 4, 0.65, 0.6},
    {2, 2, 4, 2, 4, 0.65, 0.6},
    {2, 4, 2, 2, 4, 0.55, 0.5},
    {2, 2, 2, 2, 4, 0.5, 0.5},
    {4, 1, 1, 1, 4, 0.2, 0.25},
});

/// Asynchronous copies need rows that start on four bytes.
inline bool needs_padding(const Problem& problem, const Layer& layer) {
  return problem.stride(layer.input) * size_of(problem.precision.storage) % 4 != 0;
}

inline double estimate(const Problem& problem, const Layer& layer, const Shape& shape) {
  const std::size_t slabs = divide_up(layer.depth * size_of(problem.precision.storage), 128);
  const std::size_t depth = slabs * 128 / size_of(problem.precision.storage);
  const std::size_t tile_blocks = shape.rows() * shape.columns() / 256;
  const double groups = cost::groups_per_unit(
      problem, divide_up(problem.rows, shape.rows()) * divide_up(layer.columns, shape.columns()));
  const double efficiency = tensor_cores::is_half(problem) ? shape.half_efficiency : shape.float_efficiency;
  const double arithmetic = tensor_cores::product_time(problem, tile_blocks * depth / 16) / efficiency;
  const double tile =
      cost::longer(arithmetic, cost::cached_reads(problem, (shape.rows() + shape.columns()) * depth));
  const double starved = cost::longer(1, 1.5 - groups * cost::of(shape.group()) / 512);
  const double busy = groups * (tile + tensor_cores::finish_time(problem, tile_blocks)) * starved;
  const double waiting = cost::of(slabs) * cost::round_trip / cost::of(shape.stages - 1);
  const double padding = needs_padding(problem, layer)
                             ? cost::launch + cost::traffic(problem, 2 * problem.rows * layer.depth)
                             : 0;
  return padding + cost::launch + 2 * cost::round_trip +
         cost::longer(cost::longer(busy, waiting), cost::layer_traffic(problem, layer));
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  if (!tensor_cores::apply_to(problem) || problem.schedule.head(first, Operation::dense) == nullptr)
    return result;
  const Layer layer = layer_at(problem, first);
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const Shape& shape = shapes[i];
    if (shape.local_bytes() > tensor_cores::local_bytes(problem)) continue;
    result.push_back({cat(shape.rows(), 'x', shape.columns(), 'x', shape.stages, '/', shape.group()), i,
                      estimate(problem, layer, shape)});
  }
  return result;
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

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const Layer layer = layer_at(problem, first);
  const std::size_t element = size_of(problem.precision.storage);
  std::vector<Launch> result;
  std::size_t stride = problem.stride(layer.input);
  Argument input{Argument::Type::tensor, layer.input};
  if (needs_padding(problem, layer)) {
    stride = round_up(stride, 8);
    input = {Argument::Type::scratch, 0, stride * element};
    result.push_back(pad_rows_launch(problem, layer, stride, input));
  }

  LaunchWriter writer = tensor_cores::writer_for(problem);
  writer.define("ROW_WARPS", shape.row_warps)
      .define("COLUMN_WARPS", shape.column_warps)
      .define("STAGES", shape.stages);
  writer.define("WARP_ROWS", shape.warp_rows).define("WARP_COLUMNS", shape.warp_columns);
  writer.define("DEPTH", layer.depth).define("X_STRIDE", stride);
  writer.define("COLUMNS", layer.columns).define("Y_STRIDE", problem.stride(layer.result));
  const std::size_t slab_blocks = 128 / (16 * element);
  writer.rows().argument(input).argument(
      tensor_cores::weights(problem, {layer}, tensor_cores::Order::plain, slab_blocks));
  writer.tensor(layer.result).epilogue(first);
  result.push_back(
      tensor_cores::finish(writer, "tensor_tiles", kernels::nvidia_tiles,
                           {shape.group(), shape.rows(), divide_up(layer.columns, shape.columns())}));
  return result;
}

inline constexpr Strategy strategy{"tensor_tiles", true, offers, launches};

}  // namespace lamina::detail::tensor_tiles_strategy
