// What the kernels that run several dense layers in one launch share.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/strategies/launch_writer.hpp>

namespace lamina::detail {

/// Defines the sizes of `chain`, whose input rows are `x_stride` apart, and FOR_EACH_LAYER. The kernel counts
/// `weights` in units of `unit_bytes`.
inline void define_chain(LaunchWriter& writer, const Problem& problem, const std::vector<Layer>& chain,
                         std::size_t x_stride, const Argument& weights, std::size_t unit_bytes) {
  std::string calls;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    calls += cat(" LAYER(", i, ", ", chain[i].depth, ", ", chain[i].columns, ", ",
                 weights.parameters[i].first_byte / unit_bytes, ')');
  }
  writer.define("FOR_EACH_LAYER(LAYER)", calls).define("LAYERS", chain.size());
  writer.define("ALL_WEIGHTS", bytes_of(weights.parameters) / unit_bytes);
  writer.define("DEPTH", chain.front().depth).define("X_STRIDE", x_stride);
  writer.define("COLUMNS", chain.back().columns).define("Y_STRIDE", problem.stride(chain.back().result));
}

/// The largest `side`, &Layer::depth or &Layer::columns, in `chain`.
inline std::size_t widest(const std::vector<Layer>& chain, std::size_t Layer::*side) {
  std::size_t width = 0;
  for (const Layer& layer : chain) width = larger(width, layer.*side);
  return width;
}

}  // namespace lamina::detail
