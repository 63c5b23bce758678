// Estimates, in microseconds, by which a plan is chosen: work, priced at the rates of the device's profile.
// Tuning replaces them by timing.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lamina/strategies/layer.hpp>

namespace lamina::detail::cost {

/// A kernel that is shaped for a GPU is this much slower on a CPU, and the reverse.
inline constexpr double wrong_device = 1000;

constexpr double of(std::size_t count) { return static_cast<double>(count); }
constexpr double longer(double a, double b) { return a < b ? b : a; }

/// How many of `groups` the busiest compute unit gets.
inline double groups_per_unit(const Problem& problem, std::size_t groups) {
  return of(divide_up(groups, problem.device.compute_units));
}

/// Starting `groups` work-groups, which bounds a kernel whose groups do little.
inline double dispatch(const Problem& problem, std::size_t groups) {
  return groups_per_unit(problem, groups) * 0.08;
}

/// Multiply-adds on one compute unit at its peak.
inline double products(const Problem& problem, std::size_t count) {
  const bool is_double = problem.precision.storage == ElementType::float64;
  return of(count) / (is_double ? problem.rates().double_products : problem.rates().float_products);
}

/// The same, with operands that pass through local memory.
inline double staged_products(const Problem& problem, std::size_t count) {
  return problem.rates().local_slowness * products(problem, count);
}

/// Stored elements that one compute unit reads from the shared cache.
inline double cached_reads(const Problem& problem, std::size_t elements) {
  return of(elements * size_of(problem.precision.storage)) / problem.rates().cache_bytes;
}

/// Stored elements that the whole device moves to or from memory.
inline double traffic(const Problem& problem, std::size_t elements) {
  return of(elements * size_of(problem.precision.storage)) /
         (problem.rates().memory_bytes * of(problem.device.compute_units));
}

/// Those of a row that the expression of a stage reads, at most.
inline std::size_t read_columns(const Problem& problem, const Stage& stage) {
  std::size_t columns = 0;
  for (const ValueId value : stage.reads)
    columns += smaller(problem.graph()[value].width, problem.graph()[stage.result].width);
  return columns;
}

/// The least that a layer moves: its weights, input and result, and what its epilogue reads, once each.
inline double layer_traffic(const Problem& problem, const Layer& layer) {
  const std::size_t columns =
      layer.input_width() + layer.width() + read_columns(problem, problem.schedule.stages[layer.stage]);
  return traffic(problem, layer.groups * layer.depth * layer.columns + problem.rows * columns);
}

/// Kernels that work in tiles keep fewer loads in flight than memory needs for its full speed.
inline constexpr double tiled_slowness = 1.4;

inline double tiled_traffic(const Problem& problem, std::size_t elements) {
  return tiled_slowness * traffic(problem, elements);
}
inline double tiled_traffic(const Problem& problem, const Layer& layer) {
  return tiled_slowness * layer_traffic(problem, layer);
}

/// A step's share of a pass. On a GPU, a short one waits for the host.
inline double queued(const Problem& problem, double time) {
  return problem.device.is_cpu() ? time : longer(time, problem.rates().host_launch) + time / 16;
}

/// What one launch for a whole graph saves where the host can poll for its row: the copies in and out.
inline double saved_by_polling(const Problem& problem) {
  return problem.rows == 1 && problem.device.capabilities.host_visible_memory ? 8 : 0;
}

/// The most rows to give one launch of a step whose estimate is `time`. An estimate may be several times too
/// low, and the display waits meanwhile, so this stays far below a watchdog's limit.
inline std::size_t timely_rows(const Problem& problem, double time) {
  constexpr double longest = 100e3;
  if (!problem.device.capabilities.has_watchdog) return SIZE_MAX;
  return larger(1, static_cast<std::size_t>(of(problem.rows) * longest / longer(time, longest / 1024)));
}

inline double shaped_for_gpu(const Problem& problem, double time) {
  return problem.device.is_cpu() ? time * wrong_device : time;
}

inline double shaped_for_cpu(const Problem& problem, double time) {
  return problem.device.is_cpu() ? time : time * wrong_device;
}

}  // namespace lamina::detail::cost
