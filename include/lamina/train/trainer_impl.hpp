#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <lamina/array.hpp>
#include <lamina/array/port_checks.hpp>
#include <lamina/base/random.hpp>
#include <lamina/execute/live_weights.hpp>
#include <lamina/model/half_range.hpp>
#include <lamina/train/array_runner.hpp>
#include <lamina/train/device/upload.hpp>
#include <lamina/train/epoch_runner.hpp>

namespace lamina::detail {

/// All of Trainer that does not depend on its element type.
class TrainerImpl {
 public:
  TrainerImpl(std::shared_ptr<Device> device, const Graph& graph, ElementType type, TrainerOptions options)
      : device_(std::move(device)),
        options_(completed(std::move(options))),
        objective_(graph, options_.losses, {type, options_.fast && type == ElementType::float32}),
        weights_(*device_, shape().type, objective_.parameters) {
    device_->require_type(type);
    if (type == ElementType::float16) require_half_range(graph);
    StepGraphBuilder{objective_, /*has_labels=*/false}.build();  // It refuses what has no gradient.
  }

  TrainerImpl(const TrainerImpl&) = delete;
  TrainerImpl& operator=(const TrainerImpl&) = delete;

  [[nodiscard]] const DataShape& shape() const { return objective_.shape; }

  void set_data(ConstElements x, ConstElements y) {
    require_idle("set_data");
    runner_ =
        std::make_unique<EpochRunner>(setting(), DataUploader{*device_, shape(), "training"}.upload(x, y));
  }

  void set_validation(ConstElements x, ConstElements y) {
    require_idle("set_validation");
    validation_ = DataUploader{*device_, shape(), "validation"}.upload(x, y);
  }

  void set_optimizer(const Optimizer& optimizer) {
    require_idle("set_optimizer");
    if (checked(optimizer).index() != options_.optimizer.index()) weights_.forget_steps();
    options_.optimizer = optimizer;
  }

  std::vector<Epoch> fit(std::size_t epochs, const FitCallbacks& callbacks) {
    require_idle("fit");
    if (!runner_) throw ArgumentError("the trainer has no rows to learn from; call set_data first");
    settle_steps();
    std::vector<Epoch> history;
    while (history.size() < epochs) {
      const std::size_t wanted =
          callbacks.on_epoch ? 1 : smaller(epochs - history.size(), runner_->steps().losses().count() / 2);
      const std::size_t finished = enqueue_epochs(wanted, callbacks);
      collect(finished, history);
      if (finished < wanted || (callbacks.on_epoch && !callbacks.on_epoch(history.back()))) break;
    }
    return history;
  }

  void step(const ArrayInput& x, const ArrayInput& y) {
    require_idle("step");
    require_arrays(*device_, std::array{x, y}, {});
    const bool has_labels = require_batch(shape(), x.array.view, y.array.view);
    const std::size_t rows = x.array.view.rows;
    if (!arrays_ || rows > arrays_->most_rows() || has_labels != arrays_->has_labels()) {
      settle_steps();
      const std::size_t room = !arrays_                      ? rows
                               : rows > arrays_->most_rows() ? std::bit_ceil(rows)
                                                             : arrays_->most_rows();
      arrays_.reset();
      arrays_ = std::make_unique<ArrayRunner>(setting(), room, has_labels);
    }
    has_unsettled_steps_ = true;
    arrays_->step(options_.optimizer, x.array.view, y.array.view);
    stepped_rows_ += rows;
  }

  double collect_loss() {
    settle_steps();
    if (stepped_rows_ == 0) throw ArgumentError("there is no loss to collect; call step first");
    return measured(std::exchange(stepped_totals_, {}), std::exchange(stepped_rows_, 0)).loss;
  }

  std::shared_ptr<const LiveWeights> live_weights() {
    if (live_) return live_;
    const Model model{objective_.parameters.with_numbers(objective_.parameters.first_numbers()),
                      shape().type};
    return live_ = std::make_shared<const LiveWeights>(
               LiveWeights{device_, model, weights_.current.shared(), weights_.current.bytes(),
                           objective_.parameters.contents(model.graph(), shape().type)});
  }

  [[nodiscard]] Model model() {
    settle_steps();
    const std::vector<std::byte> bytes = weights_.current.read(*device_, weights_.current.bytes());
    return {objective_.parameters.unpack({bytes.data(), objective_.parameters.size(), shape().type}),
            shape().type};
  }

  [[nodiscard]] PlanReport plan() const {
    if (runner_) return runner_->steps().report();
    return arrays_ ? arrays_->steps().report() : PlanReport{};
  }

  [[nodiscard]] TrainerMemory memory() const {
    TrainerMemory memory{validation_ ? validation_->bytes() : 0, weights_.bytes()};
    if (runner_) runner_->add_to(memory);
    if (arrays_) arrays_->add_to(memory);
    return memory;
  }

 private:
  static TrainerOptions completed(TrainerOptions options) {
    if (!is_training_kernel(options.strategy)) require_known_strategy(options.strategy);
    const bool is_adam = std::holds_alternative<Adam>(checked(options.optimizer));
    if (options.batch_rows == 0) options.batch_rows = is_adam ? 128 : full_batch;
    options.losses = loss_terms(options);
    return options;
  }

  /// The losses that `totals` over `rows` rows stand for.
  [[nodiscard]] Epoch measured(const std::vector<double>& totals, std::size_t rows) const {
    Epoch epoch{epochs_ + 1};
    for (const LossPart& part : shape().losses) {
      epoch.terms.push_back(part.mean(totals[epoch.terms.size()], rows));
      epoch.loss += part.weight * epoch.terms.back();
    }
    return epoch;
  }

  PassSetting setting() { return {*device_, objective_, weights_, options_}; }

  /// Waits for the calls of `step`, and takes over their losses.
  void settle_steps() {
    if (!has_unsettled_steps_) return;
    const bool has_fault = weights_.has_fault();
    const std::vector<double> totals = arrays_->take_totals();
    stepped_totals_.resize(totals.size());
    for (std::size_t i = 0; i < totals.size(); ++i) stepped_totals_[i] += totals[i];
    if (has_fault) {
      stepped_totals_.clear();
      stepped_rows_ = 0;
      weights_.return_to_kept();
    }
    has_unsettled_steps_ = false;
    if (!has_fault) return;
    throw DivergenceError(
        "the loss or a weight stopped being finite in a step, and the last good weights were kept; look for "
        "NaN and for class numbers out of range in the arrays, or lower the learning rate");
  }

  void require_idle(std::string_view call) const {
    if (in_epoch_)
      throw ArgumentError(cat(call, " was called within an epoch; call it from on_epoch, or after fit"));
  }

  /// Returns how many were finished. Epoch `i` has the accounts 2i for training and 2i + 1 for validation.
  std::size_t enqueue_epochs(std::size_t count, const FitCallbacks& callbacks) {
    const std::unique_ptr<bool, void (*)(bool*)> scope{&in_epoch_, [](bool* flag) { *flag = false; }};
    in_epoch_ = true;
    runner_->steps().losses().clear();
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t key = random_bits(~options_.seed, epochs_ + i);
      if (!runner_->train(options_.optimizer, key, 2 * i, callbacks.on_progress)) return i;
      if (validation_) runner_->validate(*validation_, 2 * i + 1);
    }
    return count;
  }

  /// Waits for `count` epochs.
  void collect(std::size_t count, std::vector<Epoch>& history) {
    if (count == 0) return;
    const std::vector<std::vector<double>> totals = runner_->steps().losses().totals(2 * count);
    const bool has_fault = weights_.has_fault();
    for (std::size_t i = 0; i < count; ++i) {
      Epoch epoch = measured(totals[2 * i], runner_->rows());
      if (validation_) epoch.validation_loss = measured(totals[2 * i + 1], validation_->rows).loss;
      if (!std::isfinite(epoch.loss)) diverge("the loss");
      if (!std::isfinite(epoch.validation_loss.value_or(0))) diverge("the validation loss");
      if (has_fault && i + 1 == count) diverge("a gradient or a weight");
      history.push_back(epoch);
      ++epochs_;
    }
  }

  [[noreturn]] void diverge(std::string_view what) {
    weights_.return_to_kept();
    throw DivergenceError(
        cat(what, " stopped being finite in epoch ", epochs_ + 1,
            ", and the last good weights were kept; lower the learning rate, or scale the data"));
  }

  std::shared_ptr<Device> device_;
  TrainerOptions options_;
  Objective objective_;
  Weights weights_;
  std::unique_ptr<EpochRunner> runner_;
  std::optional<Dataset> validation_;
  std::size_t epochs_ = 0;
  bool in_epoch_ = false;
  std::unique_ptr<ArrayRunner> arrays_;
  bool has_unsettled_steps_ = false;
  /// Of the steps since `collect_loss`.
  std::vector<double> stepped_totals_;
  std::size_t stepped_rows_ = 0;
  std::shared_ptr<const LiveWeights> live_;
};

}  // namespace lamina::detail
