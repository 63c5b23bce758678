// A small network in one portable launch, with a work-group for each row.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/strategies/one_launch/polled.hpp>
#include <lamina/strategies/one_launch/tensor_launch.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::one_group_strategy {

inline constexpr auto shapes = std::to_array<one_launch::Shape>({{256, 16, false}, {1, 4, false}});

/// Beyond this, kernels that share the weights among rows are faster for all but the smallest networks.
inline std::size_t most_rows(const DeviceProfile& device, const one_launch::Shape& shape) {
  if (!device.is_cpu()) return device.compute_units;
  return shape.for_cpu() ? 16 : 1;
}

inline double estimate(const one_launch::RowLayout& layout) {
  const Problem& problem = layout.problem();
  std::size_t weights = 0;
  for (const auto& [stage, dense] : layout.dense()) weights += dense.layer.depth * dense.layer.width();
  const double rows = cost::groups_per_unit(problem, problem.rows);
  const double start = problem.rates().launch + rows * layout.matmul_time();
  if (layout.shape().for_cpu()) {
    // Each row reads all weights. A lone core that is already awake does better than its share suggests.
    const double slowness = problem.rows == 1 ? 12 : 24;
    return cost::shaped_for_cpu(problem, start + slowness * rows * cost::products(problem, weights));
  }
  const double waiting = cost::of(problem.schedule.stages.size() + 1) * problem.rates().round_trip;
  return cost::shaped_for_gpu(problem, start + waiting + rows * cost::cached_reads(problem, weights));
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  if (first != 0) return result;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (problem.rows > most_rows(problem.device, shapes[i])) continue;
    const one_launch::RowLayout layout{problem, shapes[i]};
    if (layout.fits())
      result.push_back({shapes[i].name(), i, estimate(layout), problem.schedule.stages.size(),
                        cost::saved_by_polling(problem)});
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t /*first*/, const Offer& offer) {
  return {one_launch::one_group_launch({problem, shapes[offer.variant]})};
}

inline std::optional<PolledLaunch> polled_launch(const Problem& problem, const Offer& offer, bool resident) {
  return one_launch::polled_launch_if_possible({problem, shapes[offer.variant]}, resident);
}

inline constexpr Strategy strategy{"one_group", false, nullptr, launches, offers, polled_launch};

}  // namespace lamina::detail::one_group_strategy
