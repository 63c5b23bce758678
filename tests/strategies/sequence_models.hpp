// Networks along one axis, spelled with selections as the ONNX reader spells them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "support/networks.hpp"

namespace lamina::test {

/// The last value of a model, as [token][channel]. Its input has the channels first.
class Sequence {
 public:
  Sequence(std::size_t tokens, std::size_t channels)
      : model_(tokens * channels), x_(model_.last()), tokens_(tokens), channels_(channels) {
    x_ = select(x_.width(), [&](std::size_t i) { return i % channels * tokens + i / channels; });
  }

  [[nodiscard]] std::size_t tokens() const { return tokens_; }
  [[nodiscard]] std::size_t channels() const { return channels_; }

  /// With another constant in each channel.
  Sequence& pad(std::size_t before, std::size_t after) {
    const std::size_t width = x_.width();
    x_ = model_.concat({x_, model_.constant(random_values(channels_, ++seed_))});
    tokens_ += before + after;
    x_ = select(tokens_ * channels_, [&](std::size_t i) {
      return i < before * channels_ || i - before * channels_ >= width ? width + i % channels_
                                                                       : i - before * channels_;
    });
    return *this;
  }

  Sequence& convolve(std::size_t columns, std::size_t taps, std::size_t stride = 1,
                     std::size_t dilation = 1) {
    const std::size_t positions = (tokens_ - (taps - 1) * dilation - 1) / stride + 1;
    const Product shape{taps * channels_, columns, positions, (dilation == 1 ? stride : taps) * channels_};
    x_ = select(shape.input_width(), [&](std::size_t i) {
      const std::size_t token = i / shape.depth * stride + i / channels_ % taps * dilation;
      return dilation == 1 ? i : token * channels_ + i % channels_;
    });
    x_ = random_product(model_, x_, shape, Activation::tanh, ++seed_);
    tokens_ = positions;
    channels_ = columns;
    return *this;
  }

  /// A norm and a padded convolution, with a skip around them.
  Sequence& residual(std::size_t dilation) {
    const Value skip = x_;
    if (channels_ >= 8) x_ = model_.normalize(x_, channels_);
    pad(2 * dilation, 0).convolve(channels_, 3, 1, dilation);
    x_ = model_.apply(Function::add, {x_, skip});
    return *this;
  }

  /// It works with the channels first.
  Sequence& pool(Reduction reduction, std::size_t span, std::size_t stride) {
    tokens_ = (tokens_ - span) / stride + 1;
    x_ = select(channels_ * tokens_ * span, [&](std::size_t i) {
      return (i / span % tokens_ * stride + i % span) * channels_ + i / span / tokens_;
    });
    x_ = model_.apply(Function::tanh, {model_.reduce(reduction, x_, span)});
    x_ = select(x_.width(), [&](std::size_t i) { return i % channels_ * tokens_ + i / channels_; });
    return *this;
  }

  Model with_channels_first() {
    return model_.output(
        "output", select(x_.width(), [&](std::size_t i) { return i % tokens_ * channels_ + i / tokens_; }));
  }

  Model with_head(std::size_t outputs) {
    return model_.output("output", random_dense(model_, x_, outputs, Activation::identity, ++seed_));
  }

 private:
  template <class Source>
  Value select(std::size_t width, const Source& source) {
    std::vector<std::uint32_t> columns(width);
    for (std::size_t i = 0; i < width; ++i) columns[i] = static_cast<std::uint32_t>(source(i));
    return model_.select(x_, columns);
  }

  Model model_;
  Value x_;
  std::size_t tokens_;
  std::size_t channels_;
  unsigned seed_ = 0;
};

/// Padding, a stride, a dilation, a skip and both kinds of pooling. Two rows fit a tile of 32.
inline Model every_kind_of_window(std::size_t channels) {
  Sequence x{13, 3};
  x.pad(1, 2).convolve(channels, 3).pool(Reduction::maximum, 2, 1).convolve(channels, 3, 2).residual(2);
  return x.pool(Reduction::mean, x.tokens(), 1).with_head(3);
}

/// The same for a seed on every platform. It has at most 32 tokens.
inline Model random_sequence_model(unsigned seed) {
  std::mt19937 random{seed};
  const auto up_to = [&](std::size_t most) { return 1 + random() % most; };
  const auto any_channels = [&] { return up_to(2) == 1 ? 4 * up_to(4) : up_to(18); };
  const std::size_t tokens = 8 + up_to(12);
  Sequence x{tokens, any_channels()};
  x.convolve(any_channels(), 2);
  for (std::size_t count = up_to(3); count > 0 && x.tokens() >= 5; --count) {
    const std::size_t kind = up_to(5);
    const std::size_t span = up_to(3);
    const std::size_t stride = up_to(2);
    const std::size_t dilation = up_to(2);
    if (kind == 1) x.residual(dilation);
    if (kind == 2) x.pool(static_cast<Reduction>(up_to(4) - 1), span + 1, stride);
    if (kind == 3) x.pad(span - 1, stride);
    if (kind >= 3) x.convolve(any_channels(), span, stride, dilation);
  }
  return up_to(2) == 1 ? x.with_head(4) : x.with_channels_first();
}

}  // namespace lamina::test
