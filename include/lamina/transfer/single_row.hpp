// Making and checking the transfers for a single row. Each function returns null where its way does not
// apply, and throws a DeviceError to say why it failed where it should.
#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/transfer/polled.hpp>

namespace lamina::detail {

/// The polled form of the first of `choices` that has one, once it has passed the self-check.
inline std::unique_ptr<HostTransfer> first_polled(const TransferTarget& target,
                                                  const std::vector<Choice>& choices,
                                                  std::chrono::nanoseconds idle) {
  const Problem problem = target.plans.problem(1);
  WeightStore& weights = target.plans.model()->weights;
  for (const Choice& choice : choices) {
    if (choice.strategy->polled_launch == nullptr) continue;
    const std::optional<PolledLaunch> polled =
        choice.strategy->polled_launch(problem, choice.offer, idle.count() > 0);
    if (!polled) continue;
    auto transfer = std::make_unique<PolledTransfer>(target.device, *polled, weights, idle);
    transfer->warm_up();
    const auto run = [&](TestRun& test_run) {
      if (std::optional<PortValues> outputs = transfer->answer(test_run.inputs())) return *std::move(outputs);
      throw DeviceError("its kernel gave no answer in time");
    };
    if (PlanBuilder{target.device, problem}.passes_self_check({{polled->launch.source.text}, 1, run},
                                                              weights))
      return transfer;
    throw DeviceError("its kernel did not give the portable kernels' answer");
  }
  return nullptr;
}

/// The planned kernel if it can stay in the compute units, or else the fastest that can.
inline std::unique_ptr<HostTransfer> make_resident_transfer(const TransferTarget& target,
                                                            std::chrono::nanoseconds idle) {
  if (idle.count() == 0) return nullptr;
  if (target.device.portable) throw DeviceError("it needs a vendor kernel, and the Context is portable");
  if (!target.device.facts.capabilities.host_visible_memory)
    throw DeviceError("it needs an NVIDIA GPU from Volta on");
  std::vector<Choice> choices = choices_at(target.plans.problem(1), 0, /*vendor=*/true);
  std::stable_sort(choices.begin(), choices.end(), [](const Choice& a, const Choice& b) {
    return a.offer.microseconds < b.offer.microseconds;
  });
  choices.insert(choices.begin(), target.plans.plan(1).choices().front());
  if (std::unique_ptr<HostTransfer> transfer = first_polled(target, choices, idle)) return transfer;
  throw DeviceError("the network is too large to stay in the compute units");
}

inline std::unique_ptr<HostTransfer> make_polled_transfer(const TransferTarget& target,
                                                          std::chrono::nanoseconds /*idle*/) {
  if (target.device.portable || !target.device.facts.capabilities.host_visible_memory) return nullptr;
  return first_polled(target, {target.plans.plan(1).choices().front()}, {});
}

}  // namespace lamina::detail
