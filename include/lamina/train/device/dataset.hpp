// Rows to learn from, as the device keeps them.
#pragma once

#include <cstddef>

#include <lamina/train/device/buffers.hpp>
#include <lamina/train/options.hpp>

namespace lamina::detail {

/// The stride for rows of `width` reals that kernels read 16 bytes at a time.
constexpr std::size_t padded_width(std::size_t width) {
  return width <= 12 ? round_up(width, 4) : round_up(width, 8);
}

/// What a model and a loss ask of the data.
struct DataShape {
  ElementType type = ElementType::float32;
  Loss loss = Loss::mean_squared_error;
  std::size_t input_width = 0;
  std::size_t output_width = 0;

  /// Each row of inputs is followed by a 1, which gives the first biases their gradient.
  [[nodiscard]] std::size_t stride() const { return padded_width(input_width + 1); }
};

struct Dataset {
  ZeroedBuffer inputs;
  ZeroedBuffer targets;
  std::size_t rows = 0;
  /// Whether a target is one class number, rather than a row.
  bool has_labels = false;
  std::size_t target_width = 0;

  [[nodiscard]] std::size_t bytes() const { return inputs.bytes() + targets.bytes(); }
};

/// Some consecutive rows of a Dataset.
struct DataRows {
  const Dataset* data;
  std::size_t first;
  std::size_t count;
};

}  // namespace lamina::detail
