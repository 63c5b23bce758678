#pragma once

#include <bit>
#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <lamina/model/half_range.hpp>
#include <lamina/model/model.hpp>
#include <lamina/model/simplify.hpp>
#include <lamina/plan/options.hpp>
#include <lamina/plan/tuning.hpp>

namespace lamina::detail {

/// A model as the device runs it. It never changes but for new layouts of its weights, so clones share it.
struct PreparedModel {
  PreparedModel(Model model, ElementType storage)
      : source(std::move(model)),
        schedule(detail::schedule(simplify(source.graph(), storage))),
        has_lookups(!lookups_of(schedule.graph).empty()) {
    if (storage == ElementType::float16) require_half_range(schedule.graph);
  }

  Model source;
  Schedule schedule;
  bool has_lookups;
  WeightStore weights;
};

/// A model's plans, one for each class of batch sizes, made when first needed.
class PlanBook {
 public:
  PlanBook(Device& device, std::shared_ptr<PreparedModel> model, Precision precision, std::string forced)
      : device_(&device),
        model_(std::move(model)),
        precision_(precision),
        preferences_{.vendor = !device.portable, .forced = std::move(forced)} {
    require_known_strategy(preferences_.forced);
  }

  [[nodiscard]] const std::shared_ptr<PreparedModel>& model() const { return model_; }
  [[nodiscard]] const Graph& graph() const { return model_->schedule.graph; }
  [[nodiscard]] Precision precision() const { return precision_; }

  /// Batch sizes up to the same power of two share a plan, as do all very large ones.
  [[nodiscard]] Problem problem(std::size_t rows) const {
    return {model_->schedule, device_->facts, precision_,
            std::bit_ceil(smaller(rows, std::size_t{1} << 20U))};
  }

  BoundPlan& plan(std::size_t rows) { return entry(rows).plan; }

  PlanReport report(std::size_t rows) {
    const Entry& found = entry(rows);
    return {describe_plan(model_->schedule, found.plan), found.notes};
  }

  /// The same plans, bound to `model`: with kernels of their own, but no new program unless the structure
  /// differs.
  [[nodiscard]] PlanBook for_model(std::shared_ptr<PreparedModel> model) const {
    PlanBook book{*device_, std::move(model), precision_, preferences_.forced};
    book.preferences_ = preferences_;
    for (const auto& [rows, unused] : entries_) book.entry(rows, /*has_run=*/true);
    return book;
  }

  [[nodiscard]] bool is_tuned(std::size_t rows) const {
    return !tuned_choices(*device_, problem(rows), preferences_.vendor).empty();
  }

  TuningReport tune(std::size_t rows, std::size_t timed_rows, std::chrono::duration<double> limit) {
    const TuningReport result = Tuner{*device_, problem(rows), preferences_.vendor, timed_rows}.run(limit);
    entries_.erase(problem(rows).rows);
    entry(rows);
    return result;
  }

 private:
  struct Entry {
    BoundPlan plan;
    std::vector<std::string> notes;
  };

  Entry& entry(std::size_t rows, bool has_run = false) {
    const Problem wanted = problem(rows);
    if (const auto found = entries_.find(wanted.rows); found != entries_.end()) return found->second;
    device_->residents.dismiss();
    if (preferences_.forced.empty())
      preferences_.pinned = tuned_choices(*device_, wanted, preferences_.vendor);
    Planner planner{*device_, wanted};
    BoundPlan plan = has_run
                         ? BoundPlan{*device_, wanted, planner.checked_steps(preferences_), model_->weights}
                         : planner.launched_plan(preferences_, model_->weights);
    return entries_.emplace(wanted.rows, Entry{std::move(plan), planner.notes()}).first->second;
  }

  Device* device_;
  std::shared_ptr<PreparedModel> model_;
  Precision precision_;
  Preferences preferences_;
  std::map<std::size_t, Entry> entries_;
};

}  // namespace lamina::detail
