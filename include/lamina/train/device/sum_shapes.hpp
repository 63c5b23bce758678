// The forms of kernels/train/row_sums.cl, and how long each takes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/strategies/nvidia/warp_groups.hpp>
#include <lamina/train/device/helper_kernel.hpp>

namespace lamina::detail::row_sums {

struct Shape {
  bool tensor_cores;
  /// Lines, and columns.
  std::size_t tile;
  /// The part of that which a warp, or without tensor cores a work-item, sums at a time. A CPU's has two
  /// vectors of columns.
  std::size_t own_lines;
  std::size_t own_columns;
  std::size_t slab_rows;
  /// Slabs in local memory.
  std::size_t stages;
  /// Work-groups that a compute unit holds.
  std::size_t resident;
  /// The share of the peak that its inner loop reaches; with tensor cores, in half and in float. 0 where it
  /// is not offered.
  double efficiency;
  double float_efficiency = efficiency;

  /// Hopper's, whose products always take the whole tile.
  [[nodiscard]] bool has_warp_groups() const { return own_columns == tile; }
  [[nodiscard]] bool for_cpu() const { return own_columns == 0; }
  [[nodiscard]] std::size_t group() const {
    return for_cpu() ? 1 : tile / own_lines * (tile / own_columns) * (tensor_cores ? 32 : 1);
  }
  [[nodiscard]] std::string name() const {
    return cat(has_warp_groups() ? "wgmma_"
               : tensor_cores    ? "mma_"
                                 : "",
               "row_sums:", tile, 'x', slab_rows, '/', group());
  }
};

inline constexpr auto shapes = std::to_array<Shape>({
    {false, 64, 4, 0, 4, 0, 1, 0.7},
    {false, 128, 8, 8, 16, 2, 2, 0.66},
    {false, 64, 8, 8, 8, 2, 8, 0.6},
    {false, 32, 4, 4, 16, 2, 12, 0.35},
    {true, 128, 16, 128, 64, 4, 1, 0.45, 0},
    {true, 128, 16, 128, 32, 4, 1, 0, 0.5},
    {true, 128, 64, 64, 64, 3, 2, 0.45, 0},
    {true, 128, 64, 32, 32, 3, 1, 0, 0.34},
    {true, 64, 32, 32, 32, 3, 4, 0.3, 0.31},
    {true, 32, 16, 16, 32, 3, 8, 0.15, 0.2},
});

/// Of one gradient. Without lines, it is a bias alone.
struct Size {
  std::size_t lines;
  std::size_t columns;
};

struct Choice {
  const Shape* shape;
  /// Work-groups that share the rows of each tile.
  std::size_t parts;
  double microseconds;
};

inline double efficiency(const Problem& problem, const Shape& shape) {
  return tensor_cores::is_half(problem) ? shape.efficiency : shape.float_efficiency;
}

inline bool suits(const Problem& problem, const Shape& shape) {
  const std::size_t elements = shape.stages * shape.slab_rows * 2 * shape.tile;
  if (!shape.tensor_cores) {
    return problem.fits(shape.group(), elements * size_of(problem.precision.real())) &&
           2 * shape.own_lines * shape.own_columns < problem.device.capabilities.item_registers;
  }
  const std::size_t transposed = shape.has_warp_groups() ? 4 * shape.slab_rows * shape.tile : 0;
  return (shape.has_warp_groups() ? warp_groups::apply_to(problem) : tensor_cores::apply_to(problem)) &&
         efficiency(problem, shape) > 0 &&
         (elements + transposed) * size_of(problem.precision.storage) <= tensor_cores::local_bytes(problem);
}

/// The tiles of all gradients together.
struct Work {
  Work(const Shape& shape, const std::vector<Size>& sizes) {
    for (const auto [lines, columns] : sizes) {
      const std::size_t line_tiles = larger(1, divide_up(lines, shape.tile));
      const std::size_t column_tiles = divide_up(columns, shape.tile);
      tiles += line_tiles * column_tiles;
      sums += (lines + 1) * columns;
      products += round_up(larger(lines, 1), shape.has_warp_groups() ? shape.tile : shape.own_lines) *
                  round_up(columns, larger(shape.own_columns, 16));
      reads += lines * column_tiles + columns * line_tiles;
    }
  }

  std::size_t tiles = 0;
  std::size_t sums = 0;
  /// For each row.
  std::size_t products = 0;
  std::size_t reads = 0;
};

/// For `count` multiply-adds on one compute unit.
inline double product_time(const Problem& problem, const Shape& shape, std::size_t count) {
  const auto block_time = shape.has_warp_groups() ? warp_groups::product_time : tensor_cores::product_time;
  return (shape.tensor_cores ? block_time(problem, count) / 4096 : cost::products(problem, count)) /
         efficiency(problem, shape);
}

inline double estimate(const Problem& problem, const Shape& shape, const Work& work, std::size_t parts) {
  const std::size_t rows = round_up(divide_up(problem.rows, parts), shape.slab_rows);
  const double groups = cost::groups_per_unit(problem, work.tiles * parts);
  const double each = cost::longer(product_time(problem, shape, rows * work.products),
                                   cost::cached_reads(problem, rows * work.reads)) /
                      cost::of(larger(work.tiles, 1));
  // The sums are written, and read again by the update.
  const double handing_on = cost::traffic(problem, 2 * parts * work.sums) *
                            cost::of(size_of(problem.precision.real())) /
                            cost::of(size_of(problem.precision.storage));
  if (shape.for_cpu()) return cost::shaped_for_cpu(problem, groups * each + handing_on);
  const double waves = cost::of(divide_up(work.tiles * parts, shape.resident * problem.device.compute_units));
  const double slab = problem.rates().round_trip / cost::of(shape.stages - 1);
  const double alone =
      cost::of(rows / shape.slab_rows) * slab + product_time(problem, shape, rows * shape.tile * shape.tile);
  // Work-groups that share a compute unit hide each other's waiting.
  const double starved = cost::longer(1, 1.5 - groups / cost::of(2 * shape.resident));
  return cost::shaped_for_gpu(problem, cost::longer(groups * each * starved, waves * alone) + handing_on);
}

/// Each shape that suits the device with its best number of parts, fastest first.
inline std::vector<Choice> choices(const Problem& problem, const std::vector<Size>& sizes, bool vendor) {
  std::vector<Choice> all;
  for (const Shape& shape : shapes) {
    if ((shape.tensor_cores && !vendor) || !suits(problem, shape)) continue;
    const Work work{shape, sizes};
    const std::size_t room = 2 * shape.resident * problem.device.compute_units / larger(work.tiles, 1);
    Choice& best = all.emplace_back(Choice{&shape, 1, estimate(problem, shape, work, 1)});
    for (std::size_t parts = 2; parts <= smaller(room, problem.rows / shape.slab_rows); ++parts) {
      if (const double time = estimate(problem, shape, work, parts); time < best.microseconds)
        best = {&shape, parts, time};
    }
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Choice& a, const Choice& b) { return a.microseconds < b.microseconds; });
  return all;
}

inline std::string_view file_of(const Shape& shape) {
  if (!shape.tensor_cores) return shape.for_cpu() ? "train/tile_cpu.cl" : "train/tile_gpu.cl";
  return shape.has_warp_groups() ? "train/tile_hopper.cl" : "train/tile_nvidia.cl";
}

inline Launch launch(const Problem& problem, const Shape& shape) {
  LaunchWriter writer =
      shape.tensor_cores ? tensor_cores::writer_for(problem, shape.has_warp_groups()) : LaunchWriter{problem};
  writer.define("GROUP", shape.group()).define("TILE_LINES", shape.tile).define("TILE_COLUMNS", shape.tile);
  writer.define("SLAB_ROWS", shape.slab_rows);
  if (shape.tensor_cores) {
    writer.define("STAGES", shape.stages);
    writer.define("WARP_LINES", shape.own_lines / 16).define("WARP_COLUMNS", shape.own_columns / 16);
  } else {
    writer.define("ITEM_FOURS", shape.own_lines / 4)
        .define("LANES", vector_lanes(problem.device, problem.precision));
  }
  if (shape.has_warp_groups()) warp_groups::write(writer, problem, {shape.tile / 16});
  for (Argument& argument :
       supplied_arguments({"rows", "data", "data_offset", "targets", "targets_offset", "target_stride",
                           "has_labels", "account", "stamp", "factor", "terms"}))
    writer.argument(std::move(argument));
  Launch result = writer.build("row_sums", include(file_of(shape)), {shape.group()});
  result.source.is_risky = shape.tensor_cores;
  return result;
}

}  // namespace lamina::detail::row_sums
