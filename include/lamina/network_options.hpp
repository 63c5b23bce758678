#pragma once

#include <cstddef>
#include <string>

namespace lamina {

struct NetworkOptions {
  /// The batch size to prepare for at once. Kernels for very different sizes are built when first needed.
  std::size_t rows = 1;
  /// For float: allows TF32 products and approximate functions, and so a relative error of up to 2e-3.
  bool fast = false;
  /// Bytes of device memory for inputs, outputs and the values between layers. A batch that needs more runs
  /// in chunks. 0 stands for a quarter of the device's memory, and 2 GiB at most. Checking and
  /// tuning kernels take memory of their own while they last.
  std::size_t workspace_limit = 0;
  /// Above 0: the time to spend tuning for `rows`, unless the cache already has the result.
  double tune_seconds = 0;
  /// Keeps a kernel on the GPU that answers single rows from `run` with no launch. It occupies compute units,
  /// and `run` spins. Where it is not possible, `run` works as usual and `Network::plan` says why.
  bool resident = false;
  /// The resident kernel leaves when no row has come for this long, 0.001 to 60, and the next row restarts
  /// it. On a GPU that drives a display, stay well below the watchdog's limit, which is two seconds on
  /// Windows.
  double idle_seconds = 0.1;
  /// For tests and benchmarks: a strategy, or "strategy:shape", to use wherever it applies. The names are
  /// those of `Network::plan`, and may change in any release.
  std::string strategy = {};
  /// Threads that copy a large batch to and from pinned memory, the caller's among them. The others start
  /// with the first such batch and sleep in between. 0 stands for half of the host's cores and 4 at most, or
  /// for 1 where the device is the CPU.
  std::size_t copy_threads = 0;
};

}  // namespace lamina
