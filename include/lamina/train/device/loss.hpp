// The host's side of kernels/train/loss.cl and measure.cl.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include <lamina/train/device/pass.hpp>

namespace lamina::detail {

/// Measures losses into numbered accounts, which stay on the device until they are collected.
class LossMeter {
 public:
  LossMeter(const PassSetting& setting, Pass& pass, const ZeroedBuffer& faults, std::size_t rows)
      : device_(&setting.device),
        pass_(&pass),
        shape_(setting.shape),
        loss_(*device_, loss_launch(*device_, shape_)),
        group_(loss_.largest_group()),
        team_(shape_.output_width <= 16 ? 1 : smaller(32, group_)),
        account_size_(larger(groups(rows), pass.fused_groups())),
        accounts_(larger(2, smaller(128, (std::size_t{1} << 16U) / account_size_))),
        losses_(*device_, shape_.type, accounts_ * account_size_) {
    const StepGraph& step = setting.step;
    const std::vector<std::size_t>& strides = setting.layout.strides();
    loss_.supply("faults").set(faults.buffer(), to_uint(shape_.output_width), to_uint(team_),
                               pass.value(step.prediction).buffer(), to_uint(strides[step.prediction]),
                               pass.value(step.seed).buffer(), to_uint(strides[step.seed]));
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
    set_loss_arguments(*fused, rows, batch_rows, account);
    pass_->forward_fused(rows);
  }

  /// Waits for the totals of the first `count` accounts.
  [[nodiscard]] std::vector<double> totals(std::size_t count) const {
    std::vector<double> shares(count * account_size_);
    const std::vector<std::byte> bytes = losses_.read(*device_, shares.size() * size_of(shape_.type));
    read_elements({bytes.data(), shares.size(), shape_.type}, shares.data());
    std::vector<double> result(count);
    for (std::size_t i = 0; i < shares.size(); ++i) result[i / account_size_] += shares[i];
    return result;
  }

  void clear() const { losses_.clear(*device_); }

  /// The loss that a total over `rows` rows stands for.
  [[nodiscard]] double mean(double total, std::size_t rows) const {
    return total / static_cast<double>(rows * (shape_.loss == Loss::cross_entropy ? 1 : shape_.output_width));
  }

 private:
  static Launch loss_launch(const Device& device, const DataShape& shape) {
    const std::string text =
        define("CROSS_ENTROPY", shape.loss == Loss::cross_entropy) + include("train/measure.cl");
    return helper_launch(device.facts, shape.type, "measure_loss", text, loss_arguments());
  }

  void enqueue_apart(const DataRows& rows, std::size_t batch_rows, std::size_t account) {
    pass_->forward(rows);
    set_loss_arguments(loss_, rows, batch_rows, account);
    loss_.set_rows(rows.count, {});
    loss_.enqueue_grid(device_->queue, {groups(rows.count), group_});
  }

  void set_loss_arguments(BoundLaunch& launch, const DataRows& rows, std::size_t batch_rows,
                          std::size_t account) const {
    const Dataset& data = *rows.data;
    ArgumentCursor cursor = launch.supply("has_labels");
    cursor.set(to_flag(data.has_labels), data.targets.buffer(), cl_ulong{rows.first * data.target_width});
    set_reals(cursor, std::array{mean(1, batch_rows)}, shape_.type);
    cursor.set(losses_.buffer(), to_uint(account * account_size_));
  }

  [[nodiscard]] std::size_t groups(std::size_t rows) const { return divide_up(rows * team_, group_); }

  Device* device_;
  Pass* pass_;
  DataShape shape_;
  BoundLaunch loss_;
  std::size_t group_;
  std::size_t team_;
  std::size_t account_size_;
  std::size_t accounts_;
  ZeroedBuffer losses_;
};

}  // namespace lamina::detail
