// What the strategies for NVIDIA's tensor cores share: the host's side of kernels/nvidia/blocks.cl.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/nvidia/block_packing.hpp>
#include <lamina/strategies/nvidia/chain_arguments.hpp>
#include <lamina/strategies/packing.hpp>

namespace lamina::detail::tensor_cores {

inline bool apply_to(const Problem& problem) {
  return problem.device.nvidia_capability >= 80 && problem.precision.storage != ElementType::float64;
}

/// What a work-group can really have; OpenCL reports 48 KiB on all of these devices.
inline std::size_t local_bytes(const Problem& problem) {
  const unsigned capability = problem.device.nvidia_capability;
  const std::size_t kibibytes = capability == 90 || capability == 100 ? 226 : capability == 80 ? 162 : 98;
  return kibibytes << 10U;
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
  return cost::of(count) * instructions * 0.85e-3;
}

/// Microseconds to finish `count` blocks of sums on one compute unit.
inline double finish_time(const Problem& problem, std::size_t count) {
  return cost::products(problem, count * 256 * (is_split(problem) ? 24 : 12));
}

inline ChainWeights weights(const Problem& problem, const std::vector<Layer>& chain, BlockLayout layout) {
  const auto pack = [precision = problem.precision, layout](const Layer& layer) {
    return pack_blocks(layer, precision, layout);
  };
  const auto size = [element = size_of(problem.precision.storage), layout](const Layer& layer) {
    return blocks(layer.columns) * padded_depth(layer, layout, element) * element;
  };
  return {packed_weights(cat("blocks", layout.lane_order, layout.for_warp_groups), chain, pack), size};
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
              weights(problem, chain, {.lane_order = true, .for_warp_groups = warp_groups}), place);
}

/// `source` is what the kernel needs beyond warps.cl, blocks.cl, lane_order.cl and results.cl.
inline Launch finish(LaunchWriter& writer, const char* kernel, const std::string& source, Geometry geometry) {
  return writer.finish(kernel,
                       {kernels::nvidia_warps, kernels::nvidia_blocks, kernels::nvidia_lane_order,
                        kernels::nvidia_results, source.c_str()},
                       geometry);
}

}  // namespace lamina::detail::tensor_cores
