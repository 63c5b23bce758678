// Estimates, in microseconds, by which the planner chooses. Only their order matters. They assume a compute
// unit like an NVIDIA multiprocessor, and scale with the number that the device has; tuning replaces them by
// timing.
#pragma once

#include <cstddef>

#include <lamina/strategies/problem.hpp>

namespace lamina::detail::cost {

inline constexpr double launch = 3.5;
/// What a busy host takes to queue a launch on a GPU; an idle one takes half.
inline constexpr double host_launch = 9;
/// One dependent trip to global memory.
inline constexpr double round_trip = 0.45;
/// For one compute unit, in a microsecond: multiply-adds, bytes from the shared cache, and bytes from memory.
inline constexpr double unit_products = 225e3;
inline constexpr double unit_cache_bytes = 80e3;
inline constexpr double unit_memory_bytes = 32e3;
/// A kernel that is shaped for a GPU is this much slower on a CPU, and the reverse.
inline constexpr double wrong_device = 1000;
/// The estimate of a shape that exists so that tests can reach a rare path.
inline constexpr double only_if_forced = 1e15;

constexpr double of(std::size_t count) { return static_cast<double>(count); }
constexpr double longer(double a, double b) { return a < b ? b : a; }

/// How many of `groups` the busiest compute unit gets.
inline double groups_per_unit(const Problem& problem, std::size_t groups) {
  return of(divide_up(groups, problem.device.compute_units));
}

/// Multiply-adds on one compute unit at its peak.
inline double products(const Problem& problem, std::size_t count) {
  return of(count) / unit_products * (problem.precision.storage == ElementType::float64 ? 2 : 1);
}

/// Stored elements that one compute unit reads from the shared cache.
inline double cached_reads(const Problem& problem, std::size_t elements) {
  return of(elements * size_of(problem.precision.storage)) / unit_cache_bytes;
}

/// Stored elements that the whole device moves to or from memory.
inline double traffic(const Problem& problem, std::size_t elements) {
  return of(elements * size_of(problem.precision.storage)) /
         (unit_memory_bytes * of(problem.device.compute_units));
}

/// The least that a layer moves: its weights, input and result, once each.
inline double layer_traffic(const Problem& problem, const Layer& layer) {
  return traffic(problem, layer.depth * layer.columns + problem.rows * (layer.depth + layer.columns));
}

/// Kernels that work in tiles keep fewer loads in flight than memory needs for its full speed.
inline double tiled_traffic(const Problem& problem, const Layer& layer) {
  return 1.4 * layer_traffic(problem, layer);
}

/// A step's share of a pass. On a GPU, a short one waits for the host.
inline double queued(const Problem& problem, double time) {
  return problem.device.is_cpu() ? time : longer(time, host_launch) + time / 16;
}

/// What one launch for a whole graph saves where the host can poll for its row: the copies in and out.
inline double saved_by_polling(const Problem& problem) {
  return problem.rows == 1 && problem.device.nvidia_capability >= 70 ? 8 : 0;
}

inline double shaped_for_gpu(const Problem& problem, double time) {
  return problem.device.is_cpu() ? time * wrong_device : time;
}

inline double shaped_for_cpu(const Problem& problem, double time) {
  return problem.device.is_cpu() ? time : time * wrong_device;
}

}  // namespace lamina::detail::cost
