#pragma once

#include <bit>
#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <lamina/network_options.hpp>
#include <lamina/plan/prepared_model.hpp>
#include <lamina/plan/tuning.hpp>

namespace lamina::detail {

/// A model's plans, one for each class of batch sizes, made when first needed.
class PlanCache {
 public:
  PlanCache(Device& device, std::shared_ptr<PreparedModel> model, Precision precision, std::string forced,
            std::size_t usual_rows = 1)
      : device_(&device),
        model_(std::move(model)),
        precision_(precision),
        forced_(std::move(forced)),
        usual_rows_(smaller(larger(usual_rows, 1), size_class(usual_rows))) {
    require_known_strategy(forced_);
  }

  [[nodiscard]] const std::shared_ptr<PreparedModel>& model() const { return model_; }
  [[nodiscard]] const Graph& graph() const { return model_->schedule.graph; }
  [[nodiscard]] Precision precision() const { return precision_; }

  /// The plan of the usual batch's class is made for that very size, whose tiles may fill the device better.
  [[nodiscard]] Problem problem(std::size_t rows) const {
    const bool is_usual = size_class(rows) == size_class(usual_rows_);
    return {model_->schedule, device_->facts, precision_, is_usual ? usual_rows_ : size_class(rows)};
  }

  Executable& plan(std::size_t rows) { return entry(rows).plan; }

  PlanReport report(std::size_t rows) {
    const Entry& found = entry(rows);
    return {describe_plan(model_->schedule, found.plan), found.notes};
  }

  /// The same plans, bound to `model`: with kernels of their own, but no new program unless the structure
  /// differs.
  [[nodiscard]] PlanCache for_model(std::shared_ptr<PreparedModel> model) const {
    PlanCache cache{*device_, std::move(model), precision_, forced_, usual_rows_};
    for (const auto& [rows, old] : entries_)
      cache.add(rows, old.preferences, /*has_run=*/true).notes = old.notes;
    return cache;
  }

  /// Gives every plan the weights of `model`, which is from `with_weights_of`, and commits `update`.
  void take_weights(std::shared_ptr<PreparedModel> model, WeightUpdate& update) {
    for (auto& [rows, entry] : entries_) entry.plan.prepare(update);
    update.commit();
    model_ = std::move(model);
  }

  [[nodiscard]] bool is_tuned(std::size_t rows) const {
    return !tuned_choices(*device_, problem(rows), !device_->portable).empty();
  }

  TuningReport tune(std::size_t rows, std::size_t timed_rows, std::chrono::duration<double> limit) {
    const Preferences allowed{.vendor = !device_->portable, .rejected = entry(rows).preferences.rejected};
    const TuningReport result = Tuner{*device_, problem(rows), allowed, timed_rows}.run(limit);
    // First, since the new plan and its self-check may each need room for all the weights.
    entries_.erase(problem(rows).rows);
    entry(rows);
    return result;
  }

 private:
  struct Entry {
    Executable plan;
    /// Those that lead straight to it.
    Preferences preferences;
    std::vector<std::string> notes;
  };

  Entry& entry(std::size_t rows) {
    const Problem wanted = problem(rows);
    if (const auto found = entries_.find(wanted.rows); found != entries_.end()) return found->second;
    Preferences preferences{.vendor = !device_->portable, .forced = forced_};
    if (forced_.empty()) preferences.pinned = tuned_choices(*device_, wanted, preferences.vendor);
    return add(wanted.rows, std::move(preferences), /*has_run=*/false);
  }

  Entry& add(std::size_t rows, Preferences preferences, bool has_run) {
    PlanBuilder builder{*device_, problem(rows)};
    Executable plan = builder.working_plan(preferences, model_->weights, has_run);
    return entries_.emplace(rows, Entry{std::move(plan), std::move(preferences), builder.notes()})
        .first->second;
  }

  Device* device_;
  std::shared_ptr<PreparedModel> model_;
  Precision precision_;
  std::string forced_;
  std::size_t usual_rows_;
  std::map<std::size_t, Entry> entries_;
};

}  // namespace lamina::detail
