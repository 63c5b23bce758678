// What the kernels that run several dense layers in one launch share.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <lamina/strategies/launch_writer.hpp>

namespace lamina::detail {

/// A layer's share of a chain's weights, in the kernel's own unit.
using PackedSize = std::function<std::size_t(const Layer&)>;

/// Defines the sizes of `chain`, whose input rows are `x_stride` apart, and FOR_EACH_LAYER.
inline void define_chain(LaunchWriter& writer, const Problem& problem, const std::vector<Layer>& chain,
                         std::size_t x_stride, const PackedSize& packed_size) {
  std::string calls;
  std::size_t offset = 0;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    calls += cat(" LAYER(", i, ", ", chain[i].depth, ", ", chain[i].columns, ", ", offset, ')');
    offset += packed_size(chain[i]);
  }
  writer.define("FOR_EACH_LAYER(LAYER)", calls).define("LAYERS", chain.size()).define("ALL_WEIGHTS", offset);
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
