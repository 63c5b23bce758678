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
  LossMeter(const PassSetting& setting, Pass& pass, const Store& faults, std::size_t rows)
      : device_(&setting.device),
        pass_(&pass),
        shape_(setting.shape),
        loss_(*device_, shape_.type, "measure_loss", source(*device_, shape_.loss)),
        turn_(pass.turn()),
        team_(shape_.output_width <= 16 ? 1 : smaller(32, loss_.group)),
        account_size_(larger(groups(rows), turn_ == nullptr ? 0 : *turn_->fixed_rows)),
        accounts_(larger(2, smaller(128, (std::size_t{1} << 16U) / account_size_))),
        losses_(*device_, shape_.type, accounts_ * account_size_) {
    const StepGraph& step = setting.step;
    const std::vector<std::size_t>& strides = setting.layout.strides();
    loss_.kernel.set_from(faults_index + 1, to_uint(shape_.output_width), to_uint(team_),
                          pass.value(step.prediction).buffer(), to_uint(strides[step.prediction]),
                          pass.value(step.seed).buffer(), to_uint(strides[step.seed]));
    loss_.kernel.set(faults_index, faults.buffer());
    if (turn_ != nullptr) turn_->kernel.set(faults_index, faults.buffer());
  }

  [[nodiscard]] std::size_t accounts() const { return accounts_; }
  [[nodiscard]] std::size_t bytes() const { return losses_.bytes(); }

  /// Runs the forward pass and the loss on `rows`.
  void measure(const DataRows& rows, std::size_t account) { enqueue_apart(rows, rows.count, account); }

  /// As `measure`, for `Pass::backward` to follow. The gradient is that of the mean over `batch_rows`.
  void start_step(const DataRows& rows, std::size_t batch_rows, std::size_t account) {
    if (turn_ == nullptr) return enqueue_apart(rows, batch_rows, account);
    set_loss_arguments(turn_->kernel, rows, batch_rows, account);
    pass_->forward_and_turn(rows);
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
  /// The last of LOSS_PARAMETERS.
  static constexpr cl_uint faults_index = 7;

  static std::string source(const Device& device, Loss loss) {
    const bool teams = HelperKernel::largest_group(device) > 1;
    return cat(include("common/team.cl"), loss_source(loss, "global", teams), include("train/measure.cl"));
  }

  void enqueue_apart(const DataRows& rows, std::size_t batch_rows, std::size_t account) {
    pass_->forward(rows);
    set_loss_arguments(loss_.kernel, rows, batch_rows, account);
    device_->queue.launch(loss_.kernel, {groups(rows.count), loss_.group});
  }

  void set_loss_arguments(Kernel& kernel, const DataRows& rows, std::size_t batch_rows,
                          std::size_t account) const {
    const Dataset& data = *rows.data;
    kernel.set_from(0, to_uint(rows.count), to_flag(data.has_labels), data.targets.buffer(),
                    cl_ulong{rows.first * data.target_width});
    set_reals(kernel, 4, std::array{mean(1, batch_rows)}, shape_.type);
    kernel.set_from(5, losses_.buffer(), to_uint(account * account_size_));
  }

  [[nodiscard]] std::size_t groups(std::size_t rows) const { return divide_up(rows * team_, loss_.group); }

  Device* device_;
  Pass* pass_;
  DataShape shape_;
  HelperKernel loss_;
  Call* turn_;
  std::size_t team_;
  std::size_t account_size_;
  std::size_t accounts_;
  Store losses_;
};

}  // namespace lamina::detail
