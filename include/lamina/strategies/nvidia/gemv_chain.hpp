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
  std::size_t turns;
  bool waits = true;

  [[nodiscard]] std::string name() const {
    return cat(tile_width, '/', 32 * warps, waits ? "" : "/impatient");
  }
};

inline constexpr auto shapes = std::to_array<Shape>({{4, 4, 4}, {1, 16, 1, false}});

/// Elements from one column's weights to the next: whole cache lines.
inline std::size_t pitch(const Layer& layer, ElementType type) {
  return round_up(layer.depth, 128 / size_of(type));
}

inline std::size_t weight_bytes(const Layer& layer, ElementType type) {
  return layer.columns * pitch(layer, type) * size_of(type);
}

inline std::size_t weight_bytes(const std::vector<Layer>& chain, ElementType type) {
  std::size_t bytes = 0;
  for (const Layer& layer : chain) bytes += weight_bytes(layer, type);
  return bytes;
}

/// The thousandths of `chain`'s weights to keep in the shared cache. OpenCL does not tell its size; the
/// stages together fill a third of an H200's or an A100's.
inline std::size_t kept_thousandths(const Problem& problem, const std::vector<Layer>& chain) {
  const std::size_t room =
      (problem.device.compute_units << 17U) * chain.size() / problem.schedule.stages.size();
  return smaller(1000, 1000 * room / weight_bytes(chain, problem.precision.storage));
}

inline std::optional<double> estimate(const Problem& problem, const std::vector<Layer>& chain,
                                      const Shape& shape) {
  const ElementType type = problem.precision.storage;
  if (weight_bytes(chain, type) > problem.device.largest_buffer) return std::nullopt;
  double time = cost::launch;
  for (const Layer& layer : chain) {
    const std::size_t chunks = divide_up(layer.depth * size_of(type), 512 * shape.warps * shape.turns);
    time += 4 * cost::round_trip +
            cost::longer(cost::layer_traffic(problem, layer), cost::of(chunks) * 2 * cost::round_trip);
  }
  return shape.waits ? time : cost::only_if_forced;
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  if (problem.rows > 1 || problem.device.nvidia_capability < 80 ||
      problem.precision.storage == ElementType::float64)
    return {};
  return chain_offers(problem, first, 2, handover::most_layers, shapes, estimate);
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t first, const Offer& offer) {
  const Shape& shape = shapes[offer.variant];
  const std::vector<Layer> chain = chain_at(problem.schedule, first, offer.stages);
  const ElementType type = problem.precision.storage;
  const auto pack = [type](const Layer& layer) { return pack_rows(layer, type, pitch(layer, type)); };
  const std::size_t groups = handover::tiles(chain, shape.tile_width);

  LaunchWriter writer{problem, /*nvidia_ptx=*/true};
  writer.define("WARPS", shape.warps).define("TURNS", shape.turns).define("GROUPS", groups);
  writer.define("KEPT", kept_thousandths(problem, chain));
  write_chain(writer, problem, first, chain, stored_input(problem, chain),
              {packed_weights("lines", chain, pack),
               [type](const Layer& layer) { return weight_bytes(layer, type) / 16; }});
  handover::write(writer, problem, chain, shape.tile_width, shape.waits);
  writer.argument({.type = Argument::Type::state, .bytes = 128 * chain.size()});
  Launch launch = writer.finish("stream_row",
                                {kernels::nvidia_warps, kernels::nvidia_handover, kernels::nvidia_gemv_chain},
                                {32 * shape.warps, 1, groups});
  launch.most_rows = 1;
  return {launch};
}

inline constexpr Strategy strategy{"gemv_chain", true, offers, launches};

}  // namespace lamina::detail::gemv_chain_strategy
