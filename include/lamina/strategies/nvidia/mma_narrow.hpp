// Runs of narrow layers in the registers of NVIDIA's tensor cores: kernels/nvidia/narrow.cl.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <lamina/strategies/nvidia/warp_groups.hpp>
#include <lamina/strategies/offers.hpp>
#include <lamina/strategies/stage_cost.hpp>

namespace lamina::detail::mma_narrow_strategy {

struct Shape {
  std::size_t group;
  /// Blocks of rows for each warp.
  std::size_t warp_rows;
  /// The most work-groups for each compute unit; each loops over its share of the rows.
  std::size_t unit_groups;
  bool warp_groups;
  /// The share of a warp's peak that it reaches, in half and in float.
  double half_efficiency;
  double float_efficiency;

  [[nodiscard]] std::string name() const {
    return cat(warp_groups ? "hopper" : "", 16 * warp_rows, '/', group);
  }
};

inline constexpr auto shapes = std::to_array<Shape>({
    {128, 2, 4, false, 0.62, 0.44},
    {256, 1, 1, false, 0.55, 0.3},
    {256, 1, 1, true, 0.76, 0.66},
    {384, 1, 1, true, 0.8, 0.86},
    {512, 1, 1, true, 0.96, 0.8},
});

inline constexpr std::size_t most_layers = 16;

/// The largest `side`, &Layer::depth or &Layer::columns, in `chain`.
inline std::size_t widest(const std::vector<Layer>& chain, std::size_t Layer::*side) {
  std::size_t width = 0;
  for (const Layer& layer : chain) width = larger(width, layer.*side);
  return width;
}

inline bool fits(const Problem& problem, const std::vector<Layer>& chain, const Shape& shape) {
  using tensor_cores::blocks;
  if (shape.warp_groups && !warp_groups::apply_to(problem)) return false;
  // Warp groups hold both parts of every split number at once.
  const std::size_t bytes =
      tensor_cores::block_bytes(problem) * (shape.warp_groups && tensor_cores::is_split(problem) ? 2 : 1);
  std::size_t registers = 0;
  for (const Layer& layer : chain) {
    registers =
        larger(registers, shape.warp_rows * (blocks(layer.depth) * bytes / 128 + 8 * blocks(layer.columns)));
  }
  const std::size_t input_blocks = shape.warp_rows * blocks(chain.front().depth);
  const bool stages_inputs =
      input_alignment(problem, chain.front()) % (tensor_cores::is_half(problem) ? 2 : 4) != 0;
  const std::size_t next_inputs = stages_inputs ? 0 : input_blocks * tensor_cores::block_bytes(problem) / 128;
  const auto calls = [&](const Layer& layer) { return cost::calls_out_of_line(problem, layer); };
  const std::size_t other_registers = std::any_of(chain.begin(), chain.end(), calls) ? 80 : 48;
  const std::size_t result_stride = problem.stride(chain.back().result);
  const std::size_t result_blocks =
      result_stride % 4 == 0 || result_stride <= 8 ? 0 : blocks(chain.back().columns) | 1U;
  const std::size_t staged_blocks = shape.group / 32 * ((stages_inputs ? input_blocks : 0) + result_blocks);
  const std::size_t local_bytes =
      tensor_cores::weight_blocks(chain) * bytes + staged_blocks * tensor_cores::block_bytes(problem);
  return registers + next_inputs + other_registers <= smaller(255, 65536 / shape.group) &&
         widest(chain, &Layer::columns) <= 256 && local_bytes <= tensor_cores::local_bytes(problem);
}

inline std::optional<double> estimate(const Problem& problem, const std::vector<Layer>& chain,
                                      const Shape& shape) {
  if (!fits(problem, chain, shape)) return std::nullopt;
  const std::size_t weights = tensor_cores::weight_blocks(chain);
  const std::size_t row_blocks = shape.group / 32 * shape.warp_rows;
  const double tiles = cost::groups_per_unit(problem, divide_up(problem.rows, 16 * row_blocks));
  const double efficiency = tensor_cores::is_half(problem) ? shape.half_efficiency : shape.float_efficiency;
  const double starved = cost::longer(1, 2 - tiles * cost::of(shape.group) / 256);
  double functions = 0;
  for (const Layer& layer : chain)
    functions +=
        cost::instructions(problem, layer) * cost::products(problem, 16 * row_blocks * layer.columns);
  // Where a warp waits for its products, only other warps can compute functions.
  const double busy = tiles * starved *
                      (tensor_cores::product_time(problem, row_blocks * weights) * 0.8 / efficiency +
                       functions * (1 + 128 / cost::of(shape.group * shape.unit_groups)));
  const double traffic = cost::traffic(problem, problem.rows * (chain.front().depth + chain.back().columns));
  return problem.rates().launch + 3 * problem.rates().round_trip +
         cost::cached_reads(problem, weights * 256) + (2 * cost::longer(busy, traffic) + busy + traffic) / 3;
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  if (!tensor_cores::apply_to(problem)) return {};
  return chain_offers(problem, first, 1, most_layers, shapes, estimate, Extras::norms);
}

/// For kernels/nvidia/norms.cl.
inline std::string norms_function(const std::vector<Layer>& chain) {
  std::string text = "INLINE Norm norm_after(int layer) {\n";
  for (std::size_t i = 0, stage = 0; i < chain.size(); stage += chain[i++].norm == nullptr ? 1U : 2U) {
    const Node* norm = chain[i].norm;
    text += cat(i + 1 < chain.size() ? cat("  if (layer == ", i, ") ") : "  ", "return (Norm){", stage, ", ",
                norm == nullptr
                    ? "NO_NORM, 0"
                    : cat(run_rule_name(*norm), ", ", real_literal(norm->epsilon, ElementType::float32)),
                "};\n");
  }
  return text + "}\n";
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const std::vector<Layer> chain = chain_at(problem.schedule, first, offer.stages, Extras::norms);
  LaunchWriter writer = tensor_cores::writer_for(problem, shape.warp_groups);
  writer.generate("generated/norms.cl", norms_function(chain));
  writer.define("GROUP", shape.group).define("WARP_ROWS", shape.warp_rows);
  writer.define("MOST_INPUTS", tensor_cores::blocks(widest(chain, &Layer::depth)));
  writer.define("MOST_OUTPUTS", tensor_cores::blocks(widest(chain, &Layer::columns)));
  // Every register is in use, and with one buffer the assembler makes a loop that is a tenth slower.
  tensor_cores::write_lane_chain(writer, problem, first, chain, WeightsPlace::apart, shape.warp_groups);
  if (shape.warp_groups) {
    std::set<std::size_t> widths;
    for (const Layer& layer : chain) widths.insert(tensor_cores::blocks(layer.columns));
    warp_groups::write(writer, problem, widths);
  }
  return {writer.build("mma_narrow",
                       include(shape.warp_groups ? "nvidia/narrow_warp_groups.cl" : "nvidia/narrow_warps.cl"),
                       {.group_size = shape.group,
                        .tile_units = shape.group / 2 * shape.warp_rows,
                        .most_groups = shape.unit_groups * problem.device.compute_units})};
}

inline constexpr Strategy strategy{"mma_narrow", true, offers, launches};

}  // namespace lamina::detail::mma_narrow_strategy
