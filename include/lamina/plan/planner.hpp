#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include <lamina/base/hash.hpp>
#include <lamina/plan/trial.hpp>

namespace lamina::detail {

/// Finds steps that work on the device. What fails to build, does not fit, or (for a vendor kernel) disagrees
/// with the portable kernels gives way to the next best choice.
class Planner {
 public:
  Planner(Device& device, const Problem& problem) : device_(&device), problem_(problem) {}

  /// Why better choices were passed over.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  std::vector<Step> checked_steps(Preferences preferences) {
    std::vector<Step> steps = built_steps(preferences);
    if (passes_self_check(steps)) return steps;
    notes_.emplace_back("the vendor kernels disagreed with the portable ones, so the portable ones run");
    preferences.vendor = false;
    return built_steps(preferences);
  }

  std::vector<Step> built_steps(Preferences preferences) {
    std::exception_ptr first_failure;
    for (;;) {
      std::vector<Step> steps;
      for (Choice& choice : choose(problem_, preferences)) {
        std::vector<Launch> launches = choice.strategy->launches(problem_, choice.first, choice.offer);
        steps.push_back({std::move(choice), std::move(launches)});
      }
      if (steps.empty() && first_failure) std::rethrow_exception(first_failure);
      if (steps.empty())
        throw DeviceError(
            cat("no kernel fits the limits of \"", device_->facts.name, "\"; choose another device"));
      const std::size_t rejected = preferences.rejected.size();
      for (const Step& step : steps) {
        if (preferences.rejects(step.choice) || builds(step, first_failure)) continue;
        // A driver that lacks a vendor kernel's instructions lacks them for every shape.
        const Strategy& strategy = *step.choice.strategy;
        preferences.rejected.insert(strategy.vendor ? std::string(strategy.name) : step.choice.name());
      }
      if (preferences.rejected.size() == rejected) return steps;
    }
  }

  /// What portable kernels give for the inputs of `trial`. Their weights are on the device only meanwhile.
  Trial::Results portable_results(Trial& trial) {
    WeightStore weights;
    BoundPlan plan{*device_, problem_, built_steps({}), weights};
    return trial.run(plan);
  }

 private:
  bool builds(const Step& step, std::exception_ptr& first_failure) try {
    const auto fits = [&](const Launch& launch) {
      const Kernel kernel{device_->programs.get(launch.source), launch.kernel};
      // NVIDIA reports 256 for every kernel; its own are built for their size, and checked by running them.
      return step.choice.strategy->vendor ||
             launch.geometry.group_size <= kernel.largest_group(device_->facts.id);
    };
    if (std::all_of(step.launches.begin(), step.launches.end(), fits)) return true;
    notes_.push_back(cat(step.choice.name(), " needs a larger work-group than the device allows it"));
    return false;
  } catch (const BuildError& error) {
    notes_.push_back(cat(step.choice.name(), " did not build: ", error.what()));
    if (!first_failure) first_failure = std::current_exception();
    return false;
  }

  bool agrees_with_portable(const std::vector<Step>& steps) {
    // Many rows reach past any kernel's first tile. Few are tried again, since one label may match by chance.
    constexpr std::size_t most_rows = 300;
    constexpr std::size_t least_rows = 16;
    WeightStore weights;
    BoundPlan plan{*device_, problem_, steps, weights};
    BoundPlan portable{*device_, problem_, built_steps({}), weights};
    const std::size_t rows =
        smaller(smaller(problem_.rows, most_rows), smaller(plan.most_rows(), portable.most_rows()));
    Trial trial{*device_, problem_, rows};
    for (std::size_t tried = 0; tried < least_rows; tried += rows) {
      const Trial::Results results = trial.run(plan);
      if (!agree(problem_.graph(), results, trial.run(portable), problem_.precision)) return false;
      trial.renew_inputs();
    }
    return true;
  }

  bool passes_self_check(const std::vector<Step>& steps) {
    std::string question = "self-check";
    bool has_vendor = false;
    for (const Step& step : steps) {
      has_vendor = has_vendor || step.choice.strategy->vendor;
      for (const Launch& launch : step.launches) question += cat(' ', stable_hash(launch.source.text));
    }
    if (!has_vendor || device_->findings.recall(question)) return true;

    try {
      if (!agrees_with_portable(steps)) return false;
    } catch (const DeviceError& error) {
      notes_.emplace_back(error.what());
      return false;
    }
    // Only a pass is kept: a failure may be that of these weights, or of this moment.
    device_->findings.record(question, "passed");
    return true;
  }

  Device* device_;
  Problem problem_;
  std::vector<std::string> notes_;
};

}  // namespace lamina::detail
