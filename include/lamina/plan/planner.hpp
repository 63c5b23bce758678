#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/plan/self_check.hpp>

namespace lamina::detail {

/// Finds steps that work on the device. What fails to build or to launch, or (for a vendor kernel) disagrees
/// with the portable kernels, gives way to the next best choice.
class Planner {
 public:
  Planner(Device& device, const Problem& problem) : device_(&device), problem_(problem) {}

  /// Why better choices were passed over.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  /// A plan that has run once: drivers put off allocating and compiling until then, and so also failing.
  /// `preferences` learns what the device refused to launch.
  BoundPlan launched_plan(Preferences& preferences, WeightStore& weights) {
    for (;;) {
      BoundPlan plan{*device_, problem_, checked_steps(preferences), weights};
      // Twice, since resources may be short for a moment only.
      if (can_launch(plan) || can_launch(plan)) return plan;
      const std::string refused = plan.latest_choice().name();
      notes_.push_back(cat(refused, " needs more of the device's resources than it has"));
      preferences.rejected.insert(refused);
    }
  }

  std::vector<Step> checked_steps(Preferences preferences) {
    std::vector<Step> steps = built_steps(preferences);
    if (!has_vendor_kernel(steps) || passes_self_check(steps, preferences)) return steps;
    notes_.emplace_back("the vendor kernels disagreed with the portable ones, so the portable ones run");
    preferences.vendor = false;
    return built_steps(preferences);
  }

  std::vector<Step> built_steps(Preferences preferences) {
    for (;;) {
      std::vector<Step> steps;
      for (Choice& choice : choose(problem_, preferences)) {
        std::vector<Launch> launches = choice.strategy->launches(problem_, choice.first, choice.offer);
        steps.push_back({std::move(choice), std::move(launches)});
      }
      if (steps.empty() && first_failure_) std::rethrow_exception(first_failure_);
      if (steps.empty())
        throw DeviceError(
            cat("no kernel fits the limits of \"", device_->facts.name, "\"; choose another device"));
      const std::size_t rejected = preferences.rejected.size();
      for (Step& step : steps) {
        if (preferences.rejects(step.choice) || builds(step)) continue;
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
  bool builds(Step& step) try {
    for (Launch& launch : step.launches) {
      const std::string_view lack = lack_for(launch, step.choice.strategy->vendor);
      if (lack.empty()) continue;
      notes_.push_back(cat(step.choice.name(), " needs ", lack, " than the device allows it"));
      return false;
    }
    return true;
  } catch (const BuildError& error) {
    notes_.push_back(cat(step.choice.name(), " did not build: ", error.what()));
    if (!first_failure_) first_failure_ = std::current_exception();
    return false;
  }

  /// What `launch` needs beyond the device's limits; empty if it fits.
  std::string_view lack_for(Launch& launch, bool vendor) {
    if (launch.parameter_bytes() > device_->facts.parameter_bytes) return "more parameters";
    const Kernel kernel{program_for(launch), launch.kernel};
    // NVIDIA reports 256 for every kernel; its own are built for their size, and checked by running them.
    if (vendor || launch.geometry.group_size <= kernel.largest_group(device_->facts.id)) return "";
    return "a larger work-group";
  }

  /// Build options only ever turn on what a kernel can do without, and a driver may list what it cannot
  /// build.
  cl_program program_for(Launch& launch) try {
    return device_->programs.get(launch.source);
  } catch (const BuildError&) {
    if (std::exchange(launch.source.options, {}).empty()) throw;
    return device_->programs.get(launch.source);
  }

  bool can_launch(BoundPlan& plan) try {
    Trial{*device_, problem_, 1}.repeat(plan, 1);
    return true;
  } catch (const DeviceError& error) {
    if (error.code() != CL_OUT_OF_RESOURCES && error.code() != CL_INVALID_WORK_GROUP_SIZE) throw;
    if (!first_failure_) first_failure_ = std::current_exception();
    return false;
  }

  bool passes_self_check(const std::vector<Step>& steps, const Preferences& preferences) try {
    const std::string question = self_check_question(steps);
    if (device_->findings.recall(question)) return true;
    if (!plans_agree(*device_, problem_, steps, built_steps({.rejected = preferences.rejected})))
      return false;
    // Only a pass is kept: a failure may be that of these weights, or of this moment.
    device_->findings.record(question, "passed");
    return true;
  } catch (const DeviceError& error) {
    notes_.emplace_back(error.what());
    return false;
  }

  Device* device_;
  Problem problem_;
  std::vector<std::string> notes_;
  /// What to throw if nothing is left to try.
  std::exception_ptr first_failure_;
};

}  // namespace lamina::detail
