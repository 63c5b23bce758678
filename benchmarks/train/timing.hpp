#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <lamina/train.hpp>

#include "support/case.hpp"

namespace lamina::bench {

/// Whole epochs are timed, so shuffling and the reading of losses are part of a step's time.
inline void time_epochs(Case& running, AnyTrainer& trainer, std::size_t epoch_steps) {
  running.describe(trainer.plan());
  trainer.fit(1);
  const TrainerMemory memory = trainer.memory();
  running.report("data_mb", static_cast<double>(memory.data) / 1e6);
  running.report("weights_mb", static_cast<double>(memory.weights) / 1e6);
  running.report("workspace_mb", static_cast<double>(memory.workspace) / 1e6);
  if (Case::spell() == 0) return;

  std::size_t epochs = 1;
  const auto run = [&] { return seconds_of([&] { trainer.fit(epochs); }); };
  while (run() < Case::spell() / 8) epochs *= 2;
  std::vector<double> times{run(), run(), run()};
  std::sort(times.begin(), times.end());
  running.set_seconds(times[1] / static_cast<double>(epochs * epoch_steps));
}

}  // namespace lamina::bench
