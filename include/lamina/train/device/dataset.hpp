// Rows to learn from, as the device keeps them.
#pragma once

#include <cstddef>
#include <vector>

#include <lamina/train/device/buffers.hpp>
#include <lamina/train/options.hpp>

namespace lamina::detail {

/// The stride for rows of `width` elements that kernels read 16 bytes at a time, and at least in fours.
constexpr std::size_t padded_width(std::size_t width, ElementType type) {
  return round_up(width, width <= 12 && size_of(type) >= 4 ? 4 : width < 256 ? 8 : 16);
}

/// A term of the loss, on `width` columns. Those of all terms lie side by side in a row of targets.
struct LossPart : LossTerm {
  std::size_t first = 0;
  std::size_t width = 0;

  /// The loss that a total over `rows` rows stands for.
  [[nodiscard]] double mean(double total, std::size_t rows) const {
    return total / static_cast<double>(rows * (loss == Loss::cross_entropy ? 1 : width));
  }
};

/// What a model and a loss ask of the data.
struct DataShape {
  ElementType input_type = ElementType::float32;
  /// Of the targets, the losses and the weights.
  ElementType type = ElementType::float32;
  std::size_t input_width = 0;
  std::vector<LossPart> losses;

  [[nodiscard]] std::size_t output_width() const { return losses.back().first + losses.back().width; }

  /// Whether a class number stands for the part's targets, in data that has those.
  [[nodiscard]] bool takes_label(const LossPart& part) const {
    return losses.size() == 1 || part.loss == Loss::cross_entropy;
  }

  /// Where the targets of a part start in a row; for the one after the last, the row's width.
  [[nodiscard]] std::size_t first_target(std::size_t part, bool has_labels) const {
    std::size_t first = 0;
    for (std::size_t i = 0; i < part; ++i)
      first += has_labels && takes_label(losses[i]) ? 1 : losses[i].width;
    return first;
  }
  [[nodiscard]] std::size_t target_width(bool has_labels) const {
    return first_target(losses.size(), has_labels);
  }

  /// For a regression, only integers can be class numbers: one real for each row is more likely a mistake.
  [[nodiscard]] bool may_have_labels(ElementType targets) const {
    const bool is_regression = losses.size() == 1 && losses.front().loss != Loss::cross_entropy;
    return target_width(true) < output_width() && !(is_regression && is_real(targets));
  }

  [[nodiscard]] std::size_t stride() const { return padded_width(input_width, input_type); }
};

struct Dataset {
  ZeroedBuffer inputs;
  ZeroedBuffer targets;
  std::size_t rows = 0;
  /// Whether class numbers stand for rows of targets.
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
