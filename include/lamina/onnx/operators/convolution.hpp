// Windows that slide along an axis: convolution and pooling.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/tensor/product.hpp>

namespace lamina::detail::onnx {

/// How the windows lie along one axis.
struct Windows {
  std::size_t length;
  std::size_t taps;
  std::size_t stride;
  std::size_t dilation;
  /// The padding.
  std::size_t before;
  std::size_t after;
  std::size_t count = 0;
  /// For ConvTranspose, whose windows lie in its result.
  bool is_transposed = false;

  [[nodiscard]] std::size_t reach() const { return (taps - 1) * dilation + 1; }
  [[nodiscard]] bool change_nothing() const {
    return taps == 1 && stride == 1 && before == 0 && count == length;
  }

  /// The place on the axis that a tap reads, or `length` for none.
  [[nodiscard]] std::size_t place(std::size_t window, std::size_t tap) const {
    const std::size_t ahead = is_transposed ? window + before : window * stride + tap * dilation;
    const std::size_t back = is_transposed ? tap * dilation : before;
    const std::size_t spacing = is_transposed ? stride : 1;
    return ahead >= back && (ahead - back) % spacing == 0 ? smaller((ahead - back) / spacing, length)
                                                          : length;
  }

  /// As [window][tap].
  [[nodiscard]] Indices places(Workspace& workspace) const {
    workspace.spend(product(checked_shape(Shape{count, taps})));
    Indices all(count * taps);
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = place(i / taps, i % taps);
    return all;
  }
};

/// An attribute with `count` numbers, each at least `least`, which is also the default.
inline Shape window_attribute(Call& call, std::string_view name, std::size_t count, std::size_t least) {
  Shape values;
  for (const std::int64_t value : call.integers(name)) values.push_back(checked_length(value));
  if (values.empty()) values.assign(count, least);
  if (values.size() == count && *std::min_element(values.begin(), values.end()) >= least) return values;
  throw ModelError(
      cat("its ", name, " are ", shape_text(values), " and should be ", count, " numbers from ", least));
}

inline void pad_automatically(Windows& windows, std::string_view mode) {
  if (mode == "NOTSET" || mode == "VALID" || mode.empty()) return;
  if (windows.is_transposed || (mode != "SAME_UPPER" && mode != "SAME_LOWER"))
    throw Unsupported(cat("its auto_pad ", in_quotes(mode), " is not supported; give its pads"));
  const std::size_t covered =
      (divide_up(windows.length, windows.stride) - 1) * windows.stride + windows.reach();
  const std::size_t total = larger(covered, windows.length) - windows.length;
  windows.before = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
  windows.after = total - windows.before;
}

/// With `rounds_up`, a last window may reach past the padding, if it starts before that.
inline std::size_t count_of(const Windows& windows, bool rounds_up, std::size_t extra) {
  const std::size_t padding = windows.before + windows.after;
  if (windows.is_transposed) {
    const std::size_t whole = (windows.length - 1) * windows.stride + windows.reach() + extra;
    return larger(whole, padding) - padding;
  }
  const std::size_t room = windows.length + padding + (rounds_up ? windows.stride - 1 : 0);
  if (room < windows.reach()) return 0;
  const std::size_t last = (room - windows.reach()) / windows.stride;
  return rounds_up && last * windows.stride >= windows.length + windows.before ? last : last + 1;
}

/// For each axis of `x` from 2 on.
inline std::vector<Windows> windows_of(Call& call, const Tensor& x, const Shape& taps,
                                       bool is_transposed = false) {
  const std::size_t axes = taps.size();
  if (axes == 0 || x.rank() != axes + 2 || x.size() == 0 || includes(taps, 0))
    throw ModelError(cat("a kernel of ", shape_text(taps), " does not fit ", shape_text(x)));
  const Shape strides = window_attribute(call, "strides", axes, 1);
  const Shape dilations = window_attribute(call, "dilations", axes, 1);
  const Shape pads = window_attribute(call, "pads", 2 * axes, 0);
  const Shape extras = window_attribute(call, "output_padding", axes, 0);
  std::vector<Windows> all;
  for (std::size_t i = 0; i < axes; ++i) {
    Windows windows{x.shape[i + 2], taps[i],        strides[i], dilations[i],
                    pads[i],        pads[axes + i], 0,          is_transposed};
    pad_automatically(windows, call.text("auto_pad", "NOTSET"));
    windows.count = count_of(windows, call.flag("ceil_mode"), extras[i]);
    if (!windows.change_nothing()) free_axis(x, i + 2, "slides along");
    if (windows.count == 0) {
      throw ModelError(cat("a window of ", windows.reach(), " does not fit axis ", i + 2, " of ",
                           shape_text(x), "; give a longer input"));
    }
    all.push_back(windows);
  }
  return all;
}

/// The kernel's lengths. Only one may be above 1.
inline Shape kernel_of(Call& call, const Tensor& weights) {
  call.has("kernel_shape");  // It repeats the weights' shape.
  if (weights.rank() < 3) throw ModelError(cat("its weights have shape ", shape_text(weights)));
  Shape taps(weights.shape.begin() + 2, weights.shape.end());
  if (std::count_if(taps.begin(), taps.end(), [](std::size_t length) { return length > 1; }) > 1) {
    throw Unsupported(cat("it is an image convolution, with a kernel of ", shape_text(taps),
                          "; lamina runs convolutions along one axis, and 1 x 1 kernels"));
  }
  if (weights.has_rows()) throw Unsupported("its weights are not constant; export them as initializers");
  return taps;
}

/// What one dense node reads, as [examples, groups, channels, places before, taps, places after].
struct Unfolded {
  Tensor x;
  /// Whether its windows overlap as they lie, with one tap each, and are not written out.
  bool overlaps;
};

/// `along` is the axis of `all` that has the taps.
inline Unfolded unfold(Tensor x, const std::vector<Windows>& all, std::size_t along, std::size_t groups) {
  Windows line = all[along];
  std::size_t lines = x.shape[0];
  for (std::size_t i = 0; i < all.size(); ++i) lines *= i == along ? 1 : all[i].count;
  const bool overlaps = lines == 1 && line.dilation == 1 && line.stride < line.taps && !line.is_transposed;
  if (overlaps) line = {line.length, 1, 1, 1, line.before, 0, (line.count - 1) * line.stride + line.taps};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Windows& windows = i == along ? line : all[i];
    if (!windows.change_nothing()) x = pick_or(x, i + 2, windows.places(*x.workspace), scalar_like(x, 0));
  }
  return {x.viewed_as({x.shape[0], groups, x.shape[1] / groups, product(x.shape, 2, along + 3) / line.taps,
                       line.taps, product(x.shape, along + 3)}),
          overlaps};
}

/// The channels go last, where each window is one run of consecutive numbers.
inline Tensor convolve(Call& call, const Tensor& source, const Tensor& weights, const Numbers& bias,
                       bool is_transposed = false) {
  const Shape taps = kernel_of(call, weights);
  const std::vector<Windows> all = windows_of(call, source, taps, is_transposed);
  const Tensor x = free_axis(source, 1, "sums over");
  const std::size_t groups = checked_length(call.integer("group", 1));
  if (groups == 0 || weights.shape[0] % groups != 0 ||
      x.shape[1] != (is_transposed ? weights.shape[0] : groups * weights.shape[1])) {
    throw ModelError(
        cat("weights of shape ", shape_text(weights), " in ", groups, " groups do not fit ", shape_text(x)));
  }
  const auto along = static_cast<std::size_t>(std::max_element(taps.begin(), taps.end()) - taps.begin());
  const Tensor stack =
      transpose(weights.viewed_as({groups, weights.shape[0] / groups, weights.shape[1], taps[along]}),
                is_transposed ? Indices{0, 2, 3, 1} : Indices{0, 1, 3, 2});
  const std::size_t channels = stack.shape[3];
  Layout result = x;
  result.shape[1] = groups * stack.shape[1];
  for (std::size_t i = 0; i < all.size(); ++i) result.shape[i + 2] = all[i].count;
  const std::size_t places = product(checked_shape(result.shape), 2);

  const auto [windows, overlaps] = unfold(x, all, along, groups);
  const Product shape{.depth = taps[along] * channels,
                      .columns = stack.shape[1],
                      .positions = x.shape[0] * places,
                      .step = (overlaps ? all[along].stride : taps[along]) * channels,
                      .groups = groups,
                      .group_step = windows.size() / groups};
  const Tensor sums =
      apply_product(transpose(windows, {1, 0, 3, 5, 4, 2}), {{groups, x.shape[0], places, shape.columns}},
                    shape, stack.numbers, bias);
  return transpose(sums, {1, 0, 3, 2}).with_layout(result);
}

template <bool is_transposed>
Tensors lower_conv(Call& call) {
  kernel_of(call, call[1]);
  if (call.has(2) && call[2].has_rows())
    throw Unsupported("its bias is not constant; export it as an initializer");
  return {convolve(call, call[0], call[1], call.has(2) ? call[2].numbers : Numbers{}, is_transposed)};
}

/// For each window, the taps that a mean divides by.
inline Tensor counted_taps(const Tensor& x, const Windows& windows, bool with_padding) {
  std::vector<double> counts(windows.count);
  for (std::size_t i = 0; i < windows.count * windows.taps; ++i) {
    const std::size_t window = i / windows.taps;
    const std::size_t padded = window * windows.stride + i % windows.taps * windows.dilation;
    const bool counts_tap = with_padding ? padded < windows.before + windows.length + windows.after
                                         : windows.place(window, i % windows.taps) != windows.length;
    counts[window] += counts_tap ? 1 : 0;
  }
  return constant(*x.workspace, std::move(counts)).with_type(x.type);
}

/// One axis after the other.
template <Reduction reduction>
Tensors lower_pool(Call& call) {
  if (call.wants(1)) throw Unsupported("it gives the places of its maxima; export it without them");
  call.has("storage_order");  // It orders only those places.
  const bool with_padding = call.flag("count_include_pad");
  Tensor x = call[0];
  const Tensor fill =
      scalar_like(x, reduction == Reduction::sum ? 0 : -std::numeric_limits<double>::infinity());
  for (std::size_t axis = 1;
       const Windows& windows : windows_of(call, x, checked_shape(call.integers("kernel_shape")))) {
    ++axis;
    if (windows.change_nothing()) continue;
    const Tensor taps = pick_or(x, axis, windows.places(call.workspace()), fill);
    const Layout runs = splice(taps, axis, axis + 1, {{windows.count, windows.taps}});
    x = squeeze(reduce(reduction, taps.with_layout(runs), {axis + 1}), axis + 1);
    if (reduction == Reduction::sum)
      x = x / pad_rank(counted_taps(x, windows, with_padding), x.rank() - axis);
  }
  return {x};
}

inline constexpr auto convolution_operators = std::to_array<Operator>({
    {"AveragePool", lower_pool<Reduction::sum>},
    {"Conv", lower_conv<false>},
    {"ConvTranspose", lower_conv<true>},
    {"MaxPool", lower_pool<Reduction::maximum>},
});

}  // namespace lamina::detail::onnx
