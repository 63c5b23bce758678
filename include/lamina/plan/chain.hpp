// What the kernels that run several dense layers in one launch share.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/plan/launch_writer.hpp>

namespace lamina::detail {

/// Adds what a kernel for a whole `chain` starts with: its input, weights, result and epilogues, and
/// FOR_EACH_LAYER. `packed_size` gives each layer's share of the weights, in the kernel's own unit.
inline LaunchWriter& write_chain(LaunchWriter& writer, const Problem& problem, std::size_t first,
                                 const std::vector<Layer>& chain, Argument weights,
                                 const std::function<std::size_t(const Layer&)>& packed_size) {
  std::string calls;
  std::size_t offset = 0;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    calls += cat(" LAYER(", i, ", ", chain[i].depth, ", ", chain[i].columns, ", ", offset, ')');
    offset += packed_size(chain[i]);
  }
  writer.define("FOR_EACH_LAYER(LAYER)", calls).define("LAYERS", chain.size()).define("ALL_WEIGHTS", offset);
  writer.define("DEPTH", chain.front().depth).define("X_STRIDE", problem.stride(chain.front().input));
  writer.define("COLUMNS", chain.back().columns).define("Y_STRIDE", problem.stride(chain.back().result));
  writer.rows().tensor(chain.front().input).argument(std::move(weights)).tensor(chain.back().result);
  return writer.epilogue(first, chain.size());
}

/// The largest `side`, &Layer::depth or &Layer::columns, in `chain`.
inline std::size_t widest(const std::vector<Layer>& chain, std::size_t Layer::*side) {
  std::size_t width = 0;
  for (const Layer& layer : chain) width = larger(width, layer.*side);
  return width;
}

}  // namespace lamina::detail
