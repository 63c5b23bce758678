// The kernels and the workspace of a step, and the order of its launches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/train/batching.hpp>
#include <lamina/train/device/fused_step.hpp>
#include <lamina/train/device/sum_choice.hpp>
#include <lamina/train/device/table_sums.hpp>
#include <lamina/train/device/update.hpp>

namespace lamina::detail {

/// Whether `name` is that of a kernel which a Network does not have.
inline bool is_training_kernel(std::string_view name) {
  return std::any_of(row_sums::shapes.begin(), row_sums::shapes.end(),
                     [&](const auto& shape) { return shape.name() == name; }) ||
         std::any_of(fused_step::shapes.begin(), fused_step::shapes.end(),
                     [&](const auto& shape) { return fused_step::name_of(shape) == name; });
}

class StepRunner {
 public:
  StepRunner(const PassSetting& setting, const RowSupply& supply)
      : step_(StepGraphBuilder{setting.objective, supply.has_labels}.build()),
        batching_(setting, step_, supply),
        pass_(setting, step_, batching_.chunk) {
    const row_sums::Choice choice = row_sums::working_choice(
        setting.device, pass_.problem(), gradient_sizes(), setting.options.strategy, report_.notes);
    if (!setting.device.portable) try_to_fuse(setting, *choice.shape, supply.has_labels);
    if (!fused_) sums_ = std::make_unique<RowSums>(setting, step_, pass_, choice);
    for (const TableGradient& each : step_.table_gradients)
      tables_.try_emplace(each.table, setting, step_, pass_, *sums_, each.table);
    update_ = std::make_unique<OptimizerStep>(setting, pass_, *sums_, batching_.chunk < batching_.batch);
    if (!fused_) report_.steps.push_back(sums_->describe());
    for (const auto& [table, sums] : tables_) report_.steps.push_back(sums.describe());
    report_.steps.push_back(update_->describe());
    pass_.follow_weights();
  }

  StepRunner(const StepRunner&) = delete;
  StepRunner& operator=(const StepRunner&) = delete;

  [[nodiscard]] const Batching& batching() const { return batching_; }
  [[nodiscard]] const LossAccounts& losses() const { return sums_->losses(); }

  /// Enqueues `chunk`, which starts at row `first` of a batch of `batch_rows`. The last one moves the
  /// weights.
  void learn(const Optimizer& optimizer, const DataRows& chunk, std::size_t first, std::size_t batch_rows,
             std::size_t account) {
    if (fused_) {
      fused_->enqueue(chunk, batch_rows, account);
    } else {
      pass_.run(chunk);
      sums_->enqueue(chunk, batch_rows, account);
    }
    for (auto& [table, sums] : tables_) sums.enqueue(chunk.count, batch_rows);
    update_->enqueue(optimizer, {first == 0, first + chunk.count == batch_rows});
  }

  /// Only the loss. `trained_on` is the data that the steps were made for.
  void measure(const DataRows& chunk, const Dataset& trained_on, std::size_t account) {
    pass_.predict(chunk, trained_on);
    sums_->enqueue_losses(chunk, account);
  }

  [[nodiscard]] const PlanReport& report() const { return report_; }

  void add_to(TrainerMemory& memory) const {
    pass_.add_to(memory);
    memory.weights += update_->bytes();
    for (const auto& [table, sums] : tables_) memory.weights += sums.bytes();
    memory.workspace += sums_->bytes();
  }

 private:
  void try_to_fuse(const PassSetting& setting, const row_sums::Shape& shape, bool has_labels) {
    const fused_step::Layout layout{pass_.problem(), step_, setting.objective.shape,
                                    setting.options.strategy};
    const std::optional<std::size_t> launches_before = pass_.launches_before(layout.first_stage());
    if (!layout.fits() || !launches_before) return;
    const std::string name = layout.name();
    sums_ = std::make_unique<RowSums>(setting, step_, pass_, row_sums::Choice{&shape, layout.groups(), 0},
                                      layout.groups());
    try {
      auto fused = std::make_unique<FusedStep>(
          setting, pass_, *sums_, layout.launch(step_, setting.objective.shape, has_labels, sums_->offsets()),
          *launches_before);
      if (!fused->passes_self_check(has_labels))
        return report_.notes.push_back(name + " disagreed with the separate kernels");
      fused_ = std::move(fused);
      std::size_t kept = 0;
      for (std::size_t launches = 0; launches < *launches_before;) launches += report_.steps[kept++].launches;
      report_.steps.resize(kept);
      report_.steps.push_back({"both passes, the losses and the gradients", name, true});
    } catch (const BuildError& error) {
      report_.notes.push_back(cat(name, " did not build: ", error.what()));
    } catch (const DeviceError& error) {
      report_.notes.push_back(cat(name, " failed in its trial: ", error.what()));
    }
  }

  [[nodiscard]] std::vector<row_sums::Size> gradient_sizes() const {
    std::vector<row_sums::Size> sizes;
    sizes.reserve(step_.weight_gradients.size());
    for (const WeightGradient& sum : step_.weight_gradients)
      sizes.push_back({sum.weights ? pass_.ports()[sum.input].width : 0, pass_.ports()[sum.gradient].width});
    return sizes;
  }

  StepGraph step_;
  Batching batching_;
  Pass pass_;
  PlanReport report_ = pass_.report();
  std::unique_ptr<RowSums> sums_;
  std::unique_ptr<FusedStep> fused_;
  std::unique_ptr<OptimizerStep> update_;
  std::map<std::size_t, TableSums> tables_;
};

}  // namespace lamina::detail
