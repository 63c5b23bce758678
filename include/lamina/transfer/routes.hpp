// Choosing and checking a PolledRoute.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <lamina/plan/plan_cache.hpp>
#include <lamina/transfer/polled.hpp>

namespace lamina::detail::row {

/// The shape of a choice that runs the whole network in one launch.
inline std::optional<Shape> shape_of(const Choice& choice) {
  if (choice.strategy->name == one_group_strategy::strategy.name)
    return one_group_strategy::shapes[choice.offer.variant];
  if (choice.strategy->name == multi_group_strategy::strategy.name)
    return multi_group_strategy::shapes[choice.offer.variant];
  return std::nullopt;
}

/// Whether all work-groups can run at once, each with its weights on its compute unit.
inline bool can_stay(const Layout& layout) {
  constexpr std::size_t unit_cache_bytes = std::size_t{128} << 10U;
  if (layout.shape().for_cpu()) return false;
  if (!layout.shape().spread) return layout.weight_bytes() <= unit_cache_bytes;
  return groups_of(tasks_of(layout)) < layout.problem().device.compute_units;  // One is left for the relay.
}

/// The shape of `planned` if it can stay, or else the fastest that can.
inline std::optional<Shape> resident_shape(const Problem& problem, const Choice& planned) {
  std::optional<Shape> best = shape_of(planned);
  if (best && can_stay({problem, *best})) return best;
  best.reset();
  double least = 0;
  for (const Choice& choice : choices_at(problem, 0, true)) {
    const std::optional<Shape> shape = shape_of(choice);
    if (!shape || !can_stay({problem, *shape}) || (best && least <= choice.offer.microseconds)) continue;
    best = shape;
    least = choice.offer.microseconds;
  }
  return best;
}

/// Whether `route` answers a made-up row as the portable kernels do.
inline bool answers_rightly(Device& device, const Problem& problem, PolledRoute& route) {
  TestRun test_run{device, problem, 1};
  const PortValues expected = PlanBuilder{device, problem}.portable_results(test_run);
  PortValues inputs = test_run.inputs();
  PortValues got;
  std::vector<HostTensor> tensors;
  for (std::vector<double>& input : inputs)
    tensors.push_back({.elements = writable_elements_of(input), .is_input = true});
  got.reserve(expected.size());
  for (const std::vector<double>& output : expected)
    tensors.push_back({.elements = writable_elements_of(got.emplace_back(output.size()))});
  const bool answered = route.run(tensors);
  route.leave();
  return answered && agree(problem.graph(), got, expected, problem.precision);
}

/// Throws a DeviceError if the route cannot be built, or fails its self-check.
inline std::unique_ptr<PolledRoute> checked_route(Device& device, const Layout& layout, WeightStore& weights,
                                                  std::chrono::nanoseconds idle) {
  const HostedLaunch launch = hosted_launch(layout, idle.count() > 0);
  auto route = std::make_unique<PolledRoute>(device, layout, launch, weights, idle);
  route->warm_up();
  const std::string key = cat("self-check ", stable_hash(launch.source.text));
  if (device.results.recall(key)) return route;
  if (!answers_rightly(device, layout.problem(), *route))
    throw DeviceError("its kernel did not give the portable kernels' answer");
  device.results.record(key, "passed");
  return route;
}

}  // namespace lamina::detail::row
