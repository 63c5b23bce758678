// The host's side of CHAIN_PARAMETERS in kernels/nvidia/chain_parameters.cl.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <lamina/strategies/input_slices.hpp>

namespace lamina::detail {

/// Where a chain's first layer reads its rows.
struct ChainInput {
  Argument rows;
  std::size_t stride;
};

/// Each buffer costs the driver about a twentieth of a launch, so a short kernel is better off with its
/// weights in the buffer of its constants. That does not suit a kernel that hands their address to inline
/// PTX: the compiler then stops loading constants ahead of stores.
enum class WeightsPlace : std::uint8_t { apart, with_constants };

inline ChainInput stored_input(const Problem& problem, const std::vector<Layer>& chain) {
  return {{Argument::Type::tensor, input_tensor(chain.front())}, problem.stride(chain.front().input)};
}

/// Defines the sizes of `chain`, whose input rows are `x_stride` apart, and FOR_EACH_LAYER.
inline void define_chain(LaunchWriter& writer, const Problem& problem, const std::vector<Layer>& chain,
                         std::size_t x_stride, const Argument& weights) {
  constexpr std::size_t unit_bytes = 16;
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

/// `chain` starts at stage `first`.
inline void write_chain(LaunchWriter& writer, const Problem& problem, std::size_t first,
                        const std::vector<Layer>& chain, const ChainInput& input, const Argument& weights,
                        WeightsPlace place = WeightsPlace::apart) {
  define_chain(writer, problem, chain, input.stride, weights);
  // One layer's weights may serve stages with other constants, and would then be on the device twice.
  const bool apart = place == WeightsPlace::apart || chain.size() == 1;
  writer.rows().argument(input.rows);
  if (apart) writer.argument(weights);
  write_input_slices(writer, problem, chain.front());
  const std::size_t skipped = chain.front().stages_before();
  writer.tensor(chain.back().result).epilogue(first + skipped, stages_of(chain) - skipped);
  writer.define("WEIGHTS_APART", apart).define("FIRST_WEIGHT", apart ? 0 : writer.append_to_reals(weights));
}

}  // namespace lamina::detail
