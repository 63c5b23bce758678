// Replacing estimates by measurements.
#pragma once

#include <chrono>
#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <lamina/choose/ranking.hpp>
#include <lamina/plan/describe.hpp>
#include <lamina/plan/plan_builder.hpp>

namespace lamina::detail {

/// Models of the same layers share what tuning found: their weights don't change the speed.
inline std::string tuning_key(const Problem& problem, bool vendor) {
  return cat("tuning ", name_of(problem.precision.storage), ' ', problem.precision.fast, vendor, ' ',
             size_class(problem.rows), ' ',
             describe_stages(problem.schedule, 0, problem.schedule.stages.size()));
}

/// The ids of the choices that tuning found; none if it has not run.
inline std::set<std::string> tuned_choices(Device& device, const Problem& problem, bool vendor) {
  const std::string lines = device.results.recall(tuning_key(problem, vendor)).value_or("");
  std::set<std::string> ids;
  for (std::size_t start = 0, end = 0; (end = lines.find('\n', start)) != std::string::npos;
       start = end + 1) {
    ids.insert(lines.substr(start, end - start));
  }
  return ids;
}

/// Tries one choice after another in the best plan so far, and keeps what is right and faster.
class Tuner {
 public:
  /// `rows` is how many to time, which memory may hold below the problem's.
  Tuner(Device& device, const Problem& problem, Preferences allowed, std::size_t rows)
      : device_(&device),
        problem_(problem),
        allowed_(std::move(allowed)),
        builder_(device, problem),
        test_run_(device, problem, rows),
        expected_(builder_.portable_results(test_run_)) {}

  /// The time limit is looked at between candidates.
  TuningReport run(std::chrono::duration<double> limit) && {
    const auto start = std::chrono::steady_clock::now();
    consider(tuned_choices(*device_, problem_, allowed_.vendor));
    if (best_.empty()) consider({}, /*portable=*/true);
    report_.microseconds_before = report_.microseconds_after;
    for (const auto& [promise, candidate] : ranked_choices(problem_, allowed_.vendor)) {
      if (std::chrono::steady_clock::now() - start >= limit) break;
      try {
        consider(best_with(candidate));
      } catch (const DeviceError&) {
        ++report_.rejected;  // It may need more memory or registers than the plan that already runs.
      }
    }
    std::string lines;
    for (const Choice& choice : best_) lines += choice.id() + '\n';
    device_->results.record(tuning_key(problem_, allowed_.vendor), lines);
    return report_;
  }

 private:
  [[nodiscard]] std::set<std::string> best_with(const Choice& candidate) const {
    std::set<std::string> ids{candidate.id()};
    for (const Choice& choice : best_) {
      const bool overlaps = choice.first < candidate.first + candidate.offer.stages &&
                            candidate.first < choice.first + choice.offer.stages;
      if (!overlaps) ids.insert(choice.id());
    }
    return ids;
  }

  void consider(std::set<std::string> pinned, bool portable = false) {
    Preferences preferences{
        .vendor = allowed_.vendor && !portable, .pinned = std::move(pinned), .rejected = allowed_.rejected};
    const std::vector<Step> steps = builder_.built_steps(preferences);
    std::string ids;
    for (const Step& step : steps) ids += step.choice.id();
    if (!seen_.insert(ids).second) return;
    ++report_.tried;
    WeightStore weights{problem_.graph()};
    Executable plan{*device_, problem_, steps, weights};
    if (!agree(problem_.graph(), test_run_.run(plan), expected_, problem_.precision,
               problem_.first_gradient)) {
      ++report_.rejected;
      return;
    }
    const double time = test_run_.time(plan);
    // A gain within the noise is not worth leaving the default for.
    if (!best_.empty() && time > 0.98 * report_.microseconds_after) return;
    best_ = plan.choices();
    report_.microseconds_after = time;
  }

  Device* device_;
  Problem problem_;
  Preferences allowed_;
  PlanBuilder builder_;
  TestRun test_run_;
  PortValues expected_;
  std::set<std::string> seen_;
  std::vector<Choice> best_;
  TuningReport report_;
};

}  // namespace lamina::detail
