// Everything on the device that depends on the training rows, and the order of an epoch's launches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include <lamina/train/device/shuffler.hpp>
#include <lamina/train/step_runner.hpp>

namespace lamina::detail {

class EpochRunner {
 public:
  EpochRunner(const PassSetting& setting, Dataset data)
      : device_(&setting.device),
        weights_(&setting.weights),
        data_(std::move(data)),
        steps_(setting, {data_.rows, data_.bytes() / data_.rows, data_.has_labels}),
        batching_(steps_.batching()) {
    if (batching_.window != 0) shuffler_.emplace(*device_, setting.objective.shape, data_, batching_.window);
  }

  EpochRunner(const EpochRunner&) = delete;
  EpochRunner& operator=(const EpochRunner&) = delete;

  [[nodiscard]] const StepRunner& steps() const { return steps_; }
  [[nodiscard]] std::size_t rows() const { return data_.rows; }

  /// Enqueues an epoch in the order that `key` stands for. If `on_progress` stops it, it is undone and the
  /// result is false.
  bool train(const Optimizer& optimizer, std::uint64_t key, std::size_t account,
             const std::function<bool(double)>& on_progress) {
    const std::size_t chunks =
        divide_up(data_.rows, batching_.batch) * divide_up(batching_.batch, batching_.chunk);
    const bool reports = on_progress && chunks > batching_.between_waits;
    if (reports) weights_->mark();
    if (shuffler_) shuffler_->start_order(key);
    for (std::size_t first = 0, done = 0; first < data_.rows; ++done) {
      if (reports && done > 0 && done % batching_.between_waits == 0 && !report(on_progress, first))
        return false;
      first += train_chunk(optimizer, first, account);
    }
    return true;
  }

  void validate(const Dataset& data, std::size_t account) {
    for (std::size_t first = 0; first < data.rows; first += batching_.chunk) {
      bound_queue();
      steps_.measure({&data, first, smaller(batching_.chunk, data.rows - first)}, data_, account);
    }
  }

  void add_to(TrainerMemory& memory) const {
    steps_.add_to(memory);
    memory.data += data_.bytes();
    memory.workspace += shuffler_ ? shuffler_->bytes() : 0;
  }

 private:
  /// Returns the number of rows in the chunk that starts at place `first` of the epoch.
  std::size_t train_chunk(const Optimizer& optimizer, std::size_t first, std::size_t account) {
    const std::size_t batch_first = first - first % batching_.batch;
    const std::size_t batch_end = smaller(batch_first + batching_.batch, data_.rows);
    const std::size_t count = smaller(batching_.chunk, batch_end - first);
    const DataRows rows = shuffler_ ? shuffler_->rows(first, count) : DataRows{&data_, first, count};
    bound_queue();
    steps_.learn(optimizer, rows, first - batch_first, batch_end - batch_first, account);
    return count;
  }

  /// A driver may queue without limit, and each command takes host memory.
  void bound_queue() {
    constexpr std::size_t most_chunks = 4096;
    if (++chunks_ % most_chunks == 0) device_->queue.finish();
  }

  bool report(const std::function<bool(double)>& on_progress, std::size_t rows_done) {
    device_->queue.finish();
    try {
      if (on_progress(static_cast<double>(rows_done) / static_cast<double>(data_.rows))) return true;
    } catch (...) {
      weights_->undo();
      throw;
    }
    weights_->undo();
    return false;
  }

  Device* device_;
  Weights* weights_;
  Dataset data_;
  StepRunner steps_;
  Batching batching_;
  std::optional<Shuffler> shuffler_;
  std::size_t chunks_ = 0;
};

}  // namespace lamina::detail
