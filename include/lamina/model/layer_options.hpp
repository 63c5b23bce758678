#pragma once

#include <cstddef>
#include <optional>

namespace lamina {

/// Scaled dot-product attention. Queries, keys, values and the result are each [token][head][feature].
struct Attention {
  /// Of a query or a key, in one head.
  std::size_t features = 0;
  std::size_t heads = 1;
  /// The factor of the scores; by default one over the root of `features`.
  std::optional<double> scale = {};
};

struct ScanOptions {
  std::size_t steps = 1;
  /// From the last step to the first. Results stay in the order of the sequence.
  bool reversed = false;
};

}  // namespace lamina
