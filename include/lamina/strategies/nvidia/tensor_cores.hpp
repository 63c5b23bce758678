// What the strategies for NVIDIA's tensor cores share: the host's side of kernels/nvidia/blocks.cl.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/nvidia/chain_arguments.hpp>
#include <lamina/strategies/packing.hpp>

namespace lamina::detail::tensor_cores {

constexpr std::size_t blocks(std::size_t extent) { return divide_up(extent, 16); }

inline bool apply_to(const Problem& problem) {
  return problem.device.capabilities.matrix_unit >= MatrixUnit::nvidia_mma &&
         problem.precision.storage != ElementType::float64;
}

inline std::size_t local_bytes(const Problem& problem) {
  return problem.device.capabilities.vendor_local_memory;
}

inline bool is_half(const Problem& problem) { return problem.precision.storage == ElementType::float16; }
inline bool is_split(const Problem& problem) { return !is_half(problem) && !problem.precision.fast; }
inline std::size_t block_bytes(const Problem& problem) { return 256 * size_of(problem.precision.storage); }
inline std::size_t weight_blocks(const Layer& layer) { return blocks(layer.depth) * blocks(layer.columns); }

inline std::size_t weight_blocks(const std::vector<Layer>& chain) {
  std::size_t total = 0;
  for (const Layer& layer : chain) total += weight_blocks(layer);
  return total;
}

/// Microseconds for `count` products of two blocks on one compute unit, at its peak.
inline double product_time(const Problem& problem, std::size_t count) {
  const double instructions = is_half(problem) ? 2 : is_split(problem) ? 8 : 4;
  return cost::of(count) * instructions * problem.rates().matrix_instruction;
}

/// Microseconds to finish `count` blocks of sums on one compute unit.
inline double epilogue_time(const Problem& problem, std::size_t count) {
  return cost::products(problem, count * 256 * (is_split(problem) ? 24 : 12));
}

/// Weights that go through slabs.cl are padded to whole slabs of 128 bytes.
inline Argument weights(const Problem& problem, const std::vector<Layer>& chain, FragmentOrder order) {
  order.tf32 = problem.precision.fast;
  const std::size_t depth_step =
      order.operand == FragmentOrder::Operand::right ? 128 / size_of(problem.precision.storage) : 16;
  return packed_weights(chain,
                        [&](const Layer& layer) { return layout_of(problem, layer, order, depth_step); });
}

inline LaunchWriter writer_for(const Problem& problem, bool warp_groups = false) {
  LaunchWriter writer{problem, /*nvidia_ptx=*/true};
  writer.define("TF32", problem.precision.fast).define("WARP_GROUPS", warp_groups);
  return writer;
}

/// Adds the constants and arguments of CHAIN_PARAMETERS, with the weights in lane order.
inline void write_lane_chain(LaunchWriter& writer, const Problem& problem, std::size_t first,
                             const std::vector<Layer>& chain, WeightsPlace place, bool warp_groups = false) {
  write_chain(writer, problem, first, chain, stored_input(problem, chain),
              weights(problem, chain, {FragmentOrder::Operand::right_lane, warp_groups}), place);
}

}  // namespace lamina::detail::tensor_cores
