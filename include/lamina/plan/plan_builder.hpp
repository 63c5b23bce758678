#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/execute/limits.hpp>
#include <lamina/plan/parallel_build.hpp>
#include <lamina/plan/self_check.hpp>

namespace lamina::detail {

/// Finds steps that work on the device. A shape that fails to build or to launch, or (for a vendor kernel)
/// disagrees with the portable kernels or is slower than they are, gives way to the next best choice.
class PlanBuilder {
 public:
  PlanBuilder(Device& device, const Problem& problem) : device_(&device), problem_(problem) {}

  /// Why better choices were passed over.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  /// `preferences` learns what was passed over, and with that leads straight to the same plan. One that
  /// `has_run` before, for other weights, is not tried out again.
  Executable working_plan(Preferences& preferences, WeightStore& weights, bool has_run = false) {
    if (!has_run && device_->facts.capabilities.parallel_builds) build_ahead(preferences);
    constexpr std::size_t most_lost_trials = 3;  // Each costs a build.
    const bool must_win =
        !device_->facts.has_tried_estimates && preferences.forced.empty() && preferences.pinned.empty();
    for (std::size_t lost_trials = 0;;) {
      const std::vector<Step> steps = built_steps(preferences);
      Executable plan{*device_, problem_, steps, weights};
      if (const Choice* refused = has_run ? nullptr : refused_choice(plan)) {
        notes_.push_back(cat(refused->name(), " needs more of the device's resources than it has"));
        preferences.rejected.insert(refused->name());
        continue;
      }
      const std::string fault = fault_in_trial(steps, plan, weights, must_win);
      if (fault.empty()) return plan;
      has_run = false;
      if (!reject_culprits(steps, fault, preferences, weights, must_win) ||
          ++lost_trials == most_lost_trials) {
        notes_.push_back(cat("only portable kernels run, since a plan with vendor kernels ", fault));
        preferences.vendor = false;
      }
    }
  }

  std::vector<Step> built_steps(Preferences& preferences) {
    for (;;) {
      std::vector<Step> steps = chosen_steps(preferences);
      if (steps.empty()) give_up(*device_, first_failure_);
      const std::size_t rejected = preferences.rejected.size();
      for (const Step& step : steps) {
        if (!preferences.rejects(step.choice) && !builds(step))
          preferences.rejected.insert(step.choice.name());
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
  [[nodiscard]] std::vector<Step> chosen_steps(const Preferences& preferences) const {
    std::vector<Step> steps;
    for (Choice& choice : choose(problem_, preferences)) {
      std::vector<Launch> launches = choice.launches(problem_);
      for (Launch& launch : launches) launch.source.is_risky = choice.is_vendor();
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
        if (!too_large && !choice.is_vendor()) throw;
        if (!first_failure_) first_failure_ = std::current_exception();
        return &choice;
      }
    }
    return nullptr;
  }

  /// Either answer is kept, so that later starts neither wait for it nor get another plan.
  bool beats_portable_plan(const std::vector<Step>& steps, Executable& plan, WeightStore& weights) {
    const std::string key =
        cat("race of ", size_class(problem_.rows), ' ', self_check_key(sources_of(steps)));
    if (!device_->results.recall(key)) {
      Executable portable = portable_plan(weights);
      device_->results.record(key, is_faster(*device_, problem_, plan, portable) ? "won" : "lost");
    }
    return device_->results.recall(key) == "won";
  }

  /// What speaks against the vendor kernels of a plan; empty if nothing does.
  std::string fault_in_trial(const std::vector<Step>& steps, Executable& plan, WeightStore& weights,
                             bool must_win) try {
    if (!has_vendor_kernel(steps)) return {};
    const auto run = [&plan](TestRun& test_run) { return test_run.run(plan); };
    if (!passes_self_check({sources_of(steps), plan.most_rows(), run}, weights))
      return "disagreed with the portable kernels";
    return must_win && !beats_portable_plan(steps, plan, weights) ? "was slower than the portable kernels"
                                                                  : "";
  } catch (const DeviceError& error) {
    return cat("failed in its trial: ", error.what());
  }

  /// The same of one choice among portable ones.
  std::string fault_alone(const Choice& choice, WeightStore& weights, bool must_win) {
    Preferences alone{.vendor = true, .pinned = {choice.id()}, .others_are_portable = true};
    const std::vector<Step> steps = PlanBuilder{*device_, problem_}.built_steps(alone);
    Executable plan{*device_, problem_, steps, weights};
    return fault_in_trial(steps, plan, weights, must_win);
  }

  /// Rejects the shapes that are to blame for the `fault` of `steps`, and returns whether it found any.
  bool reject_culprits(const std::vector<Step>& steps, const std::string& fault, Preferences& preferences,
                       WeightStore& weights, bool must_win) {
    std::map<std::string, const Choice*> suspects;
    for (const Step& step : steps) {
      if (step.choice.is_vendor()) suspects.emplace(step.choice.name(), &step.choice);
    }
    const std::size_t rejected = preferences.rejected.size();
    for (const auto& [name, choice] : suspects) {
      const std::string own = suspects.size() == 1 ? fault : fault_alone(*choice, weights, must_win);
      if (own.empty()) continue;
      notes_.push_back(cat(name, ' ', own));
      preferences.rejected.insert(name);
    }
    return preferences.rejected.size() > rejected;
  }

  Device* device_;
  Problem problem_;
  std::vector<std::string> notes_;
  /// What to throw if nothing is left to try.
  std::exception_ptr first_failure_;
};

}  // namespace lamina::detail
