// One row of large layers in one launch on NVIDIA's GPUs: kernels/nvidia/gemv_chain.cl.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/nvidia/chain_arguments.hpp>
#include <lamina/strategies/nvidia/handover.hpp>
#include <lamina/strategies/offers.hpp>
#include <lamina/strategies/packing.hpp>

namespace lamina::detail::gemv_chain_strategy {

struct Shape {
  std::size_t warps;
  std::size_t tile_width;
  /// Packets that a work-item asks for at once, for each column.
  std::size_t unroll;

  [[nodiscard]] std::string name() const { return cat(tile_width, '/', 32 * warps); }
};

inline constexpr auto shapes = std::to_array<Shape>({{4, 4, 4}});

/// Each column's weights are whole cache lines.
inline WeightLayout layout(const Problem& problem, const Layer& layer) {
  return layout_of(problem, layer, PanelOrder{}, 128 / size_of(problem.precision.storage));
}

inline std::size_t weight_bytes(const Problem& problem, const std::vector<Layer>& chain) {
  std::size_t bytes = 0;
  for (const Layer& layer : chain) bytes += layout(problem, layer).bytes();
  return bytes;
}

/// The thousandths of `chain`'s weights to keep in the shared cache. OpenCL does not tell its size; the
/// stages together fill a third of an H200's or an A100's.
inline std::size_t kept_thousandths(const Problem& problem, const std::vector<Layer>& chain) {
  const std::size_t room =
      (problem.device.compute_units << 17U) * chain.size() / problem.schedule.stages.size();
  return smaller(1000, 1000 * room / weight_bytes(problem, chain));
}

inline std::optional<double> estimate(const Problem& problem, const std::vector<Layer>& chain,
                                      const Shape& shape) {
  const ElementType type = problem.precision.storage;
  if (weight_bytes(problem, chain) > problem.device.largest_buffer) return std::nullopt;
  double time = problem.rates().launch;
  for (const Layer& layer : chain) {
    const std::size_t chunks = divide_up(layer.depth * size_of(type), 512 * shape.warps * shape.unroll);
    time += 4 * problem.rates().round_trip + cost::longer(cost::layer_traffic(problem, layer),
                                                          cost::of(chunks) * 2 * problem.rates().round_trip);
  }
  return time;
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  if (problem.rows > 1 || problem.device.capabilities.matrix_unit < MatrixUnit::nvidia_mma ||
      problem.precision.storage == ElementType::float64)
    return {};
  return chain_offers(problem, first, 2, handover::most_layers, shapes, estimate);
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const std::vector<Layer> chain = chain_at(problem.schedule, first, offer.stages);
  const std::size_t groups = handover::tiles(chain, shape.tile_width);

  LaunchWriter writer{problem, /*nvidia_ptx=*/true};
  writer.define("GROUP", 32 * shape.warps).define("UNROLL", shape.unroll).define("GROUPS", groups);
  writer.define("KEPT", kept_thousandths(problem, chain));
  write_chain(writer, problem, first, chain, stored_input(problem, chain),
              packed_weights(chain, [&](const Layer& layer) { return layout(problem, layer); }));
  handover::write(writer, problem, chain, shape.tile_width);
  writer.argument({.type = Argument::Type::state, .bytes = 128 * chain.size()});
  Launch launch = writer.build("gemv_chain", include("nvidia/gemv_chain.cl"), {32 * shape.warps, 1, groups});
  launch.most_rows = 1;
  return {launch};
}

inline constexpr Strategy strategy{"gemv_chain", true, offers, launches};

}  // namespace lamina::detail::gemv_chain_strategy
