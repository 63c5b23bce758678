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
  /// in chunks. 0 stands for a quarter of the device's memory, and 2 GiB at most.
  std::size_t workspace_limit = 0;
  /// Above 0: the time to spend tuning for `rows`, unless the cache already has the result.
  double tune_seconds = 0;
  /// For tests and benchmarks: a strategy, or "strategy:shape", to use wherever it applies. The names are
  /// those of `Network::plan`, and may change in any release.
  std::string strategy = {};
};

}  // namespace lamina
