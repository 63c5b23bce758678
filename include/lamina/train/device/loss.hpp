// The host's side of kernels/train/loss.cl.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <lamina/train/device/pass.hpp>

namespace lamina::detail {

/// Measures losses into numbered accounts, which stay on the device until they are collected.
class LossMeter {
 public:
  LossMeter(const PassSetting& setting, const DataShape& shape, const Pass& pass, const Store& faults,
            std::size_t rows)
      : device_(&setting.device),
        shape_(shape),
        loss_(*device_, shape.type, "measure_loss",
              cat(define("CROSS_ENTROPY", shape.loss == Loss::cross_entropy), kernels::team,
                  kernels::train_faults, kernels::train_loss)),
        team_(shape.output_width <= 16 ? 1 : smaller(32, loss_.group)),
        account_size_(groups(rows)),
        accounts_(larger(2, smaller(128, (std::size_t{1} << 16U) / account_size_))),
        losses_(*device_, shape.type, accounts_ * account_size_) {
    const StepGraph& step = setting.step;
    const std::vector<std::size_t>& strides = setting.layout.strides();
    loss_.kernel.set(5, losses_.buffer());
    set_arguments(loss_.kernel, 7, to_uint(shape.output_width), to_uint(team_),
                  pass.value(step.prediction).buffer(), to_uint(strides[step.prediction]),
                  pass.value(step.seed).buffer(), to_uint(strides[step.seed]), faults.buffer());
  }

  [[nodiscard]] std::size_t accounts() const { return accounts_; }
  [[nodiscard]] std::size_t bytes() const { return losses_.bytes(); }

  /// Follows the forward pass on `rows`. The gradient is that of the mean over a batch of `batch_rows`.
  void enqueue(const DataRows& rows, std::size_t batch_rows, std::size_t account) {
    const Dataset& data = *rows.data;
    set_arguments(loss_.kernel, 0, to_uint(rows.count), cl_uint{data.has_labels}, data.targets.buffer(),
                  cl_ulong{rows.first * data.target_width});
    set_reals(loss_.kernel, 4, std::array{mean(1, batch_rows)}, shape_.type);
    loss_.kernel.set(6, to_uint(account * account_size_));
    device_->queue.launch(loss_.kernel, {groups(rows.count), loss_.group});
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
  [[nodiscard]] std::size_t groups(std::size_t rows) const { return divide_up(rows * team_, loss_.group); }

  Device* device_;
  DataShape shape_;
  HelperKernel loss_;
  std::size_t team_;
  std::size_t account_size_;
  std::size_t accounts_;
  Store losses_;
};

}  // namespace lamina::detail
