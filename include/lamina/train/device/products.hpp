// The portable product kernels, on operands that change on the device and so cannot be packed by the host.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/strategies/portable/panels.hpp>
#include <lamina/strategies/portable/tiled.hpp>

namespace lamina::detail {

/// One of those kernels in one shape, fitted to a product.
struct ProductKernel {
  std::string strategy;
  std::string shape;
  const char* file;
  double microseconds;
  Geometry geometry;
  std::function<void(LaunchWriter&)> define_shape;
  std::size_t parts = 1;
  std::size_t lanes = 1;
  /// The columns of a panel, for the kernel that reads panels.
  std::size_t panel = 0;

  [[nodiscard]] Launch finish(LaunchWriter& writer) const {
    define_shape(writer);
    return writer.build("dense_" + strategy, include(file), geometry);
  }
};

/// Those that fit the device for `problem.rows` rows of `layer`: any that is `forced`, then by their speed.
inline std::vector<ProductKernel> product_kernels(const Problem& problem, const Layer& layer,
                                                  std::string_view forced) {
  std::vector<ProductKernel> all;
  for (const tiled_strategy::Shape& shape : tiled_strategy::shapes) {
    const std::optional<double> time = tiled_strategy::estimate(problem, layer, shape);
    if (!time) continue;
    const std::size_t parts = tiled_strategy::parts(problem, layer, shape);
    all.push_back({"tiled",
                   shape.name(),
                   "portable/tiled.cl",
                   *time,
                   {shape.group(), shape.rows, divide_up(layer.columns, shape.columns) * parts},
                   [&shape](LaunchWriter& writer) { shape.define_in(writer); },
                   parts});
  }
  for (const panels_strategy::Shape& shape : panels_strategy::shapes) {
    const panels_strategy::Fit fit = panels_strategy::fit(problem, layer, shape);
    all.push_back({"panels",
                   shape.name(),
                   "portable/panels.cl",
                   panels_strategy::estimate(problem, layer, shape),
                   {1, shape.block_rows, fit.column_blocks},
                   [&shape, fit](LaunchWriter& writer) { panels_strategy::define_shape(writer, shape, fit); },
                   1,
                   fit.lanes,
                   fit.panel()});
  }
  const auto rank = [forced](const ProductKernel& each) {
    return std::pair{forced != each.strategy && forced != cat(each.strategy, ':', each.shape),
                     each.microseconds};
  };
  std::stable_sort(all.begin(), all.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return all;
}

/// The dense layer of `stage`. Its weights are the argument of type `state`: panels if the kernel reads
/// those, and otherwise a parameter with lines `stride` apart, which the backward pass takes `transposed`.
inline std::vector<Launch> layer_launches(const Problem& problem, std::size_t stage,
                                          const ProductKernel& kernel, std::size_t stride, bool transposed) {
  LaunchWriter writer{problem};
  if (kernel.panel == 0) {
    writer.define("W_STRIDE", stride).define("W_TRANSPOSED", transposed);
  } else {
    writer.define("W_STRIDE", kernel.panel)
        .define("W_PANEL_STRIDE", kernel.panel * layer_at(problem, stage).depth);
  }
  write_product(writer, problem, stage, {Argument::Type::state}, kernel.parts, kernel.lanes);
  std::vector<Launch> launches{kernel.finish(writer)};
  if (kernel.parts > 1)
    launches.push_back(split_k_sum_launch(problem, stage, kernel.parts, kernel.geometry.group_size));
  return launches;
}

/// The places of PRODUCT_PARAMETERS in `outer_sum_launch`. An offset follows `input` and `result`.
struct OuterSumArgument {
  static constexpr cl_uint lines = 0;
  static constexpr cl_uint input = 1;
  static constexpr cl_uint gradient = 3;
  static constexpr cl_uint result = 4;
  static constexpr cl_uint batch_rows = 6;
};

/// The transpose of x times w: see kernels/train/outer_sum.cl. The parts are left for the update to add.
inline Launch outer_sum_launch(const Problem& problem, const ProductKernel& kernel, std::size_t columns,
                               std::size_t x_stride, std::size_t w_stride) {
  LaunchWriter writer{problem};
  writer.define("COLUMNS", columns).define("SPLIT_K", kernel.parts);
  writer.define("X_STRIDE", x_stride).define("X_TRANSPOSED", true).define("Y_STRIDE", columns);
  writer.define("W_STRIDE", w_stride).define("W_TRANSPOSED", false).define("W_PANEL_STRIDE", kernel.panel);
  return kernel.finish(writer.generate("generated/epilogue.cl", include("train/outer_sum.cl")));
}

}  // namespace lamina::detail
