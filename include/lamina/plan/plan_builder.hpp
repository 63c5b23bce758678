#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/execute/limits.hpp>
#include <lamina/plan/parallel_build.hpp>
#include <lamina/plan/self_check.hpp>

namespace lamina::detail {

/// Finds steps that work on the device. What fails to build or to launch, or (for a vendor kernel) disagrees
/// with the portable kernels, gives way to the next best choice.
class PlanBuilder {
 public:
  using LaunchesOf = std::function<std::vector<Launch>(const Choice&)>;

  PlanBuilder(Device& device, const Problem& problem) : device_(&device), problem_(problem) {}

  /// Why better choices were passed over.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  /// `preferences` learns what was passed over, and with that leads straight to the same plan. One that
  /// `has_run` before, for other weights, is not tried out again.
  Executable working_plan(Preferences& preferences, WeightStore& weights, bool has_run = false) {
    if (!has_run && device_->facts.capabilities.parallel_builds) build_ahead(preferences);
    for (;;) {
      const std::vector<Step> steps = built_steps(preferences);
      Executable plan{*device_, problem_, steps, weights};
      if (const Choice* refused = has_run ? nullptr : refused_choice(plan)) {
        notes_.push_back(cat(refused->name(), " needs more of the device's resources than it has"));
        preferences.rejected.insert(refused->name());
      } else if (has_vendor_kernel(steps) && !plan_passes_self_check(steps, plan, weights)) {
        notes_.emplace_back("the vendor kernels disagreed with the portable ones, so the portable ones run");
        preferences.vendor = false;
        has_run = false;
      } else {
        return plan;
      }
    }
  }

  /// `write` makes the launches of each choice, if they are not the strategy's own.
  std::vector<Step> built_steps(Preferences& preferences, const LaunchesOf& write = {}) {
    for (;;) {
      std::vector<Step> steps = chosen_steps(preferences, write);
      if (steps.empty()) give_up(*device_, first_failure_);
      const std::size_t rejected = preferences.rejected.size();
      for (const Step& step : steps) {
        if (preferences.rejects(step.choice) || builds(step)) continue;
        // A driver that lacks a vendor kernel's instructions lacks them for every shape.
        const Strategy& strategy = *step.choice.strategy;
        preferences.rejected.insert(strategy.vendor ? std::string(strategy.name) : step.choice.name());
      }
      if (preferences.rejected.size() == rejected) return steps;
    }
  }

  /// What portable kernels give for the inputs of `test_run`. Their weights are on the device only meanwhile.
  PortValues portable_results(TestRun& test_run) {
    WeightStore weights{problem_.graph()};
    Executable plan = portable_plan(weights);
    return test_run.run(plan);
  }

  /// Whether `candidate` gives the portable kernels' answers on this device, or has done so before.
  bool passes_self_check(const Candidate& candidate, WeightStore& weights) {
    const std::string key = self_check_key(candidate.sources);
    if (device_->results.recall(key)) return true;
    Executable portable = portable_plan(weights);
    if (!agrees_with(*device_, problem_, candidate, portable)) return false;
    // Only a pass is kept: a failure may be that of these weights, or of this moment.
    device_->results.record(key, "passed");
    return true;
  }

 private:
  [[nodiscard]] std::vector<Step> chosen_steps(const Preferences& preferences,
                                               const LaunchesOf& write = {}) const {
    std::vector<Step> steps;
    for (Choice& choice : choose(problem_, preferences)) {
      std::vector<Launch> launches =
          write ? write(choice) : choice.strategy->launches(problem_, choice.first, choice.offer);
      steps.push_back({std::move(choice), std::move(launches)});
    }
    return steps;
  }

  /// Builds at once all that `working_plan` needs if nothing fails: the plan, and the one that checks it.
  void build_ahead(const Preferences& preferences) {
    std::vector<Step> steps = chosen_steps(preferences);
    if (has_vendor_kernel(steps) && !device_->results.recall(self_check_key(sources_of(steps)))) {
      for (Step& step : chosen_steps({})) steps.push_back(std::move(step));
    }
    build_in_parallel(*device_, steps);
  }

  Executable portable_plan(WeightStore& weights) {
    Preferences portable;
    return PlanBuilder{*device_, problem_}.working_plan(portable, weights);
  }

  bool builds(const Step& step) try {
    return std::all_of(step.launches.begin(), step.launches.end(), [&](const Launch& launch) {
      const std::string_view lack = lack_for(*device_, launch, step.choice.strategy->vendor);
      if (!lack.empty())
        notes_.push_back(cat(step.choice.name(), " needs ", lack, " than the device allows it"));
      return lack.empty();
    });
  } catch (const BuildError& error) {
    notes_.push_back(cat(step.choice.name(), " did not build: ", error.what()));
    if (!first_failure_) first_failure_ = std::current_exception();
    return false;
  }

  /// Runs `plan` once: drivers put off allocating and compiling until then, and so also failing.
  const Choice* refused_choice(Executable& plan) {
    TestRun test_run{*device_, problem_, 1};
    try {
      test_run.repeat(plan, 1);
      return nullptr;
    } catch (const MemoryError&) {
      throw;
    } catch (const DeviceError&) {
      return refused_one_by_one(test_run, plan);
    }
  }

  /// None is refused if resources were short for a moment only.
  const Choice* refused_one_by_one(TestRun& test_run, Executable& plan) {
    for (std::size_t launch = 0; launch < plan.launch_steps().size(); ++launch) {
      const Choice& choice = plan.choices()[plan.launch_steps()[launch]];
      try {
        test_run.run_launch(plan, launch);
      } catch (const DeviceError& error) {
        const bool too_large =
            error.code() == CL_OUT_OF_RESOURCES || error.code() == CL_INVALID_WORK_GROUP_SIZE;
        if (!too_large && !choice.strategy->vendor) throw;
        if (!first_failure_) first_failure_ = std::current_exception();
        return &choice;
      }
    }
    return nullptr;
  }

  bool plan_passes_self_check(const std::vector<Step>& steps, Executable& plan, WeightStore& weights) try {
    const auto run = [&plan](TestRun& test_run) { return test_run.run(plan); };
    return passes_self_check({sources_of(steps), plan.most_rows(), run}, weights);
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
