// The kernels and the workspace of a step, and the order of its launches.
#pragma once

#include <cstddef>

#include <lamina/train/batching.hpp>
#include <lamina/train/device/loss.hpp>
#include <lamina/train/device/update.hpp>

namespace lamina::detail {

class StepRunner {
 public:
  StepRunner(const PassSetting& setting, const Batching& batching)
      : pass_(setting, batching.chunk),
        meter_(setting, pass_, batching.chunk),
        update_(setting, pass_, batching.chunk < batching.batch) {}

  StepRunner(const StepRunner&) = delete;
  StepRunner& operator=(const StepRunner&) = delete;

  [[nodiscard]] LossMeter& meter() { return meter_; }

  /// Enqueues `chunk`, which starts at row `first` of a batch of `batch_rows`. The last one moves the
  /// weights.
  void learn(const Optimizer& optimizer, const DataRows& chunk, std::size_t first, std::size_t batch_rows,
             std::size_t account) {
    meter_.start_step(chunk, batch_rows, account);
    pass_.backward(chunk);
    update_.enqueue(optimizer, {first == 0, first + chunk.count == batch_rows});
  }

  void add_to(TrainerMemory& memory) const {
    memory.weights += update_.bytes() + pass_.packed_bytes();
    memory.workspace += pass_.bytes() + meter_.bytes();
  }

 private:
  Pass pass_;
  LossMeter meter_;
  OptimizerStep update_;
};

}  // namespace lamina::detail
