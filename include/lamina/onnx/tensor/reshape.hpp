// Changes of shape that leave every element in its place, and follow the batch axis.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <lamina/onnx/tensor/tensor.hpp>

namespace lamina::detail::onnx {

/// `layout` with the axes from `first` up to `last` replaced by those of `middle`.
inline Layout splice(const Layout& layout, std::size_t first, std::size_t last, const Layout& middle) {
  Layout result{.batch_passes = (middle.batch_axis ? middle : layout).batch_passes};
  for (std::size_t axis = 0; axis <= layout.rank(); ++axis) {
    if (axis == first) {
      if (middle.batch_axis) result.batch_axis = first + *middle.batch_axis;
      result.shape.insert(result.shape.end(), middle.shape.begin(), middle.shape.end());
    }
    if (axis == layout.rank() || (axis >= first && axis < last)) continue;
    if (layout.batch_axis == axis) result.batch_axis = result.rank();
    result.shape.push_back(layout.shape[axis]);
  }
  if (!result.batch_axis) result.batch_passes = 1;
  result.shape = checked_shape(result.shape);
  return result;
}

/// Inserts `count` axes of length 1 in front of `axis`.
inline Tensor unsqueeze(const Tensor& x, std::size_t axis, std::size_t count = 1) {
  return x.with_layout(splice(x, axis, axis, {Shape(count, 1)}));
}

inline Tensor squeeze(const Tensor& x, std::size_t axis) {
  if (x.shape[axis] != 1) throw ModelError(cat("axis ", axis, " of ", shape_text(x), " is not of length 1"));
  return x.with_layout(splice(free_axis(x, axis, "removes"), axis, axis + 1, {}));
}

/// Appends axes of length 1 until `x` has `rank`, so that it broadcasts along the leading axes.
inline Tensor pad_rank(const Tensor& x, std::size_t rank) {
  return unsqueeze(x, x.rank(), rank - smaller(rank, x.rank()));
}

/// Replaces a -1 among `lengths`. Returns whether they then multiply to `total`.
inline bool infer_length(Integers& lengths, std::int64_t total) {
  std::int64_t* unknown = nullptr;
  std::int64_t rest = total;
  bool has_zero = false;
  for (std::int64_t& length : lengths) {
    if (length == -1 && unknown == nullptr) {
      unknown = &length;
    } else if (length < 0 || (length > 0 && rest % length != 0)) {
      return false;
    } else {
      has_zero = has_zero || length == 0;
      if (length > 0) rest /= length;
    }
  }
  if (has_zero) return total == 0 && unknown == nullptr;
  if (unknown != nullptr) *unknown = rest;
  return unknown != nullptr || rest == 1;
}

/// The batch axis and its passes, if each example of `x` has places of its own on one axis of `lengths`.
inline Layout batch_after_reshape(const Tensor& x, const Integers& lengths) {
  const auto batch = static_cast<std::int64_t>(x.workspace->batch);
  const auto outer = static_cast<std::int64_t>(product(x.shape, 0, *x.batch_axis) * x.batch_passes);
  // Among several axes of length 1, nothing tells the batch from the others; only the usual place is trusted.
  if (batch == 1) {
    const bool stays_first = x.batch_axis == 0 && lengths.size() > 1 && lengths.front() == 1;
    return {{}, stays_first ? x.batch_axis : std::nullopt};
  }
  std::int64_t before = 1;
  for (std::size_t axis = 0; axis < lengths.size() && x.size() != 0 && outer % before == 0; ++axis) {
    if (lengths[axis] % (outer / before * batch) == 0)
      return {{}, axis, static_cast<std::size_t>(outer / before)};
    before *= lengths[axis];
  }
  return {};
}

/// `lengths` are as the file sees them, for the whole batch; one may be -1.
inline Tensor reshape(const Tensor& x, Integers lengths) {
  const auto batch = static_cast<std::int64_t>(x.batch_axis ? x.workspace->batch : 1);
  const bool fits = infer_length(lengths, static_cast<std::int64_t>(x.size()) * batch);
  Layout layout = fits && x.batch_axis ? batch_after_reshape(x, lengths) : Layout{};
  if (batch != 1 && !layout.batch_axis) {
    refuse_mixing(cat("it reshapes ", shape_text(x), " so that an example's values do not stay together"));
  }
  if (!fits) throw ModelError(cat(shape_text(x), " cannot be reshaped to ", shape_text(lengths)));
  if (layout.batch_axis) lengths[*layout.batch_axis] /= batch;
  layout.shape = checked_shape(lengths);
  return x.with_layout(layout);
}

/// A matrix of the axes before `axis` by the rest.
inline Tensor flatten(const Tensor& x, std::size_t axis) {
  Integers lengths{1, 1};
  for (std::size_t i = 0; const std::int64_t length : x.lengths()) lengths[i++ < axis ? 0 : 1] *= length;
  const bool loses_batch = x.workspace->single_example() && x.batch_axis >= axis;
  return reshape(loses_batch ? x.with_layout({x.shape}) : x, std::move(lengths));
}

}  // namespace lamina::detail::onnx
