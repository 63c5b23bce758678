// One row of a larger network in one launch, whose work-groups wait for each other.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include <lamina/strategies/one_launch/polled.hpp>
#include <lamina/strategies/one_launch/tensor_launch.hpp>
#include <lamina/strategies/strategy.hpp>

namespace lamina::detail::multi_group_strategy {

inline constexpr auto shapes =
    std::to_array<one_launch::Shape>({{512, 4, true}, {512, 8, true}, {512, 16, true}, {1, 4, true}});

inline bool suits(const DeviceProfile& device, const one_launch::Shape& shape) {
  return shape.for_cpu() ? device.is_cpu() && device.compute_units > 1 : device.capabilities.forward_progress;
}

inline double estimate(const one_launch::RowLayout& layout) {
  const Problem& problem = layout.problem();
  const std::vector<one_launch::Task> tasks = one_launch::tasks_of(layout);
  const double start = problem.rates().launch + layout.matmul_time();
  if (layout.shape().for_cpu()) {
    double time = start;
    for (const auto& [stage, dense] : layout.dense())
      time += 2 + 25 * cost::products(problem, dense.layer.depth * dense.slice_columns);
    return time;
  }
  const std::size_t held = layout.shape().group * layout.unroll() * 4;
  const double loading =
      cost::groups_per_unit(problem, one_launch::groups_of(tasks)) * cost::cached_reads(problem, held);
  return start + cost::of(2 * tasks.size() + 1) * problem.rates().round_trip + loading;
}

inline std::vector<Offer> offers(const Problem& problem, std::size_t first) {
  std::vector<Offer> result;
  if (first != 0 || problem.rows > 1) return result;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (!suits(problem.device, shapes[i])) continue;
    const one_launch::RowLayout layout{problem, shapes[i]};
    if (layout.fits() && !layout.dense().empty())
      result.push_back({shapes[i].name(), i, estimate(layout), problem.schedule.stages.size(),
                        cost::saved_by_polling(problem)});
  }
  return result;
}

inline std::vector<Launch> launches(const Problem& problem, std::size_t /*first*/, const Offer& offer) {
  return {one_launch::multi_group_launch({problem, shapes[offer.variant]})};
}

inline std::optional<PolledLaunch> polled_launch(const Problem& problem, const Offer& offer, bool resident) {
  return one_launch::polled_launch_if_possible({problem, shapes[offer.variant]}, resident);
}

inline constexpr Strategy strategy{"multi_group", true, nullptr, launches, offers, polled_launch};

}  // namespace lamina::detail::multi_group_strategy
