// The host's side of kernels/train/loss.cl and measure.cl.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lamina/train/device/pass.hpp>

namespace lamina::detail {

/// Measures losses into numbered accounts, which stay on the device until they are collected.
class LossMeter {
 public:
  LossMeter(const PassSetting& setting, Pass& pass, std::size_t rows)
      : device_(&setting.device), pass_(&pass), shape_(setting.shape), shares_(pass.fused_groups()) {
    const ZeroedBuffer& faults = setting.weights.faults;
    for (const LossPart& part : shape_.losses) {
      measures_.push_back(measure_for(setting, part, faults));
      shares_ = larger(shares_, measures_.back().groups(rows));
    }
    accounts_ = larger(2, smaller(128, (std::size_t{1} << 16U) / account_size()));
    losses_ = {*device_, shape_.type, accounts_ * account_size()};
    if (BoundLaunch* fused = pass.fused_loss_layer()) fused->supply("faults").set(faults.buffer());
  }

  [[nodiscard]] std::size_t accounts() const { return accounts_; }
  [[nodiscard]] std::size_t bytes() const { return losses_.bytes(); }

  /// Runs the forward pass and the loss on `rows`.
  void measure(const DataRows& rows, std::size_t account) { enqueue_apart(rows, rows.count, account); }

  /// As `measure`, for `Pass::backward` to follow. The gradient is that of the mean over `batch_rows`.
  void start_step(const DataRows& rows, std::size_t batch_rows, std::size_t account) {
    BoundLaunch* fused = pass_->fused_loss_layer();
    if (fused == nullptr) return enqueue_apart(rows, batch_rows, account);
    set_loss_arguments(*fused, 0, rows, batch_rows, account);
    pass_->forward_fused(rows);
  }

  /// Waits for the first `count` accounts. Each has a total for every part of the loss.
  [[nodiscard]] std::vector<std::vector<double>> totals(std::size_t count) const {
    std::vector<double> shares(count * account_size());
    const std::vector<std::byte> bytes = losses_.read(*device_, shares.size() * size_of(shape_.type));
    read_elements({bytes.data(), shares.size(), shape_.type}, shares.data());
    std::vector result(count, std::vector<double>(measures_.size()));
    for (std::size_t i = 0; i < shares.size(); ++i)
      result[i / account_size()][i / shares_ % measures_.size()] += shares[i];
    return result;
  }

  void clear() const { losses_.clear(*device_); }

 private:
  /// The launch for one part of the loss.
  struct Measure {
    BoundLaunch launch;
    std::size_t group;
    std::size_t team;

    [[nodiscard]] std::size_t groups(std::size_t rows) const { return divide_up(rows * team, group); }
  };

  [[nodiscard]] std::size_t account_size() const { return measures_.size() * shares_; }

  Measure measure_for(const PassSetting& setting, const LossPart& part, const ZeroedBuffer& faults) {
    const std::string text = loss_constants(part, shape_.type) + include("train/measure.cl");
    BoundLaunch launch{*device_,
                       helper_launch(device_->facts, shape_.type, "measure_loss", text, loss_arguments())};
    const std::size_t group = launch.largest_group();
    const std::size_t team = part.width <= 16 ? 1 : smaller(32, group);
    const StepGraph& step = setting.step;
    const std::vector<std::size_t>& strides = setting.layout.strides();
    launch.supply("faults").set(faults.buffer(), to_uint(part.first), to_uint(part.width), to_uint(team),
                                pass_->value(step.prediction).buffer(), to_uint(strides[step.prediction]),
                                pass_->value(step.seed).buffer(), to_uint(strides[step.seed]));
    return {std::move(launch), group, team};
  }

  void enqueue_apart(const DataRows& rows, std::size_t batch_rows, std::size_t account) {
    pass_->forward(rows);
    for (std::size_t part = 0; Measure & each : measures_) {
      set_loss_arguments(each.launch, part++, rows, batch_rows, account);
      each.launch.set_rows(rows.count, {});
      each.launch.enqueue_grid(device_->queue, {each.groups(rows.count), each.group});
    }
  }

  void set_loss_arguments(BoundLaunch& launch, std::size_t index, const DataRows& rows,
                          std::size_t batch_rows, std::size_t account) const {
    const Dataset& data = *rows.data;
    const LossPart& part = shape_.losses[index];
    const std::size_t first = rows.first * data.target_width + shape_.first_target(index, data.has_labels);
    ArgumentCursor cursor = launch.supply("form");
    cursor.set(cl_uint2{{to_uint(data.target_width), to_flag(data.has_labels && shape_.takes_label(part))}},
               data.targets.buffer(), cl_ulong{first});
    set_reals(cursor, std::array{part.weight * part.mean(1, batch_rows)}, shape_.type);
    cursor.set(losses_.buffer(), to_uint(account * account_size() + index * shares_));
  }

  Device* device_;
  Pass* pass_;
  DataShape shape_;
  std::vector<Measure> measures_;
  /// The work-groups that add to each total.
  std::size_t shares_;
  std::size_t accounts_ = 0;
  ZeroedBuffer losses_;
};

}  // namespace lamina::detail
