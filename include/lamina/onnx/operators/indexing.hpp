// Operators that take parts of tensors, or put parts together.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/tensor/gather.hpp>

namespace lamina::detail::onnx {

inline Tensors lower_concat(Call& call) {
  return {concat(call.inputs(), call[0].axis(call.integer("axis")))};
}

inline Tensors lower_split(Call& call) {
  const Tensor& x = call[0];
  const std::size_t axis = x.axis(call.integer("axis", 0));
  const std::size_t length = x.shape[axis];
  const std::size_t outputs = call.output_count();
  const Integers sizes = call.integers("split", 1);
  const auto stated =
      call.integer("num_outputs", static_cast<std::int64_t>(sizes.empty() ? outputs : sizes.size()));
  if (stated != static_cast<std::int64_t>(outputs) || (!sizes.empty() && sizes.size() != outputs)) {
    throw ModelError(cat("it has ", outputs, " outputs for ", stated, " parts"));
  }
  const Tensor source = outputs == 1 ? x : free_axis(x, axis, "splits");
  Tensors parts;
  std::size_t first = 0;
  for (std::size_t i = 0; i < outputs; ++i) {
    const std::size_t size = sizes.empty() ? smaller(divide_up(length, outputs), length - first)
                                           : checked_shape(Integers{sizes[i]}).front();
    parts.push_back(slice(source, axis, first, size));
    first += size;
  }
  if (first != length) throw ModelError(cat("its parts add up to ", first, " on an axis of ", length));
  return parts;
}

/// As Python's x[start:end:step] on one axis.
inline Tensor strided_slice(const Tensor& x, std::size_t axis, std::int64_t start, std::int64_t end,
                            std::int64_t step) {
  if (step == 0) throw ModelError("it has a step of 0");
  const std::int64_t length = x.lengths()[axis];
  const std::int64_t last = step > 0 ? length : length - 1;
  start = clamped_index(start, length, 0, last);
  end = clamped_index(end, length, step > 0 ? 0 : -1, last);
  if (start == 0 && end == length && step == 1) return x;

  const Tensor source = free_axis(x, axis, "slices");
  const std::int64_t distance = step > 0 ? end - start : start - end;
  const std::int64_t count = distance <= 0 ? 0 : 1 + std::abs((distance - 1) / step);
  x.workspace->spend(static_cast<std::uint64_t>(count));
  Indices places;
  for (std::int64_t i = 0; i < count; ++i) places.push_back(static_cast<std::size_t>(start + i * step));
  return pick(source, axis, places);
}

inline Tensors lower_slice(Call& call) {
  Tensor x = call[0];
  const Integers starts = call.integers("starts", 1);
  const Integers ends = call.has(2) ? known_integers(call.shape_input(2)) : call.integers("ends");
  const Integers axes = call.integers("axes", 3);
  const Integers steps = call.has(4) ? known_integers(call[4]) : Integers(starts.size(), 1);
  if (ends.size() != starts.size() || steps.size() != starts.size() ||
      (!axes.empty() && axes.size() != starts.size())) {
    throw ModelError("its starts, ends, axes and steps differ in number");
  }
  const Integers ends_at_one = call.has(2) ? call.shape_input(2).at_one_row.to_vector<std::int64_t>() : ends;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::size_t axis = x.axis(axes.empty() ? static_cast<std::int64_t>(i) : axes[i]);
    if (!ends_at_one.empty() && ends_at_one[i] != ends[i] && x.batch_axis != axis) {
      refuse_mixing("its slice ends at the size of the batch");
    }
    x = strided_slice(x, axis, starts[i], ends[i], steps[i]);
  }
  return {x};
}

inline Tensors lower_one_hot(Call& call) {
  const Tensor indices = cast(call[0], ElementType::int64);
  const Shape depth = checked_shape(Integers{convert_element<std::int64_t>(known_scalar(call[1]))});
  const std::size_t axis = from_either_end(call.integer("axis", -1), indices.rank() + 1, "axis");
  const Tensor places = numbers_below(call.workspace(), depth[0]);
  const Tensor place = call.opset() < 11
                           ? indices
                           : where(is_negative(indices), indices + static_cast<double>(depth[0]), indices);
  const Tensor hot =
      map(Function::equal, {unsqueeze(place, axis), pad_rank(places, indices.rank() + 1 - axis)});
  const Tensor values = reshape(call[2], {2});
  return {where(hot, slice(values, 0, 1, 1), slice(values, 0, 0, 1))};
}

/// Where the element at `place`, which may lie before or after an axis, comes from. `length` stands for the
/// fill.
inline std::int64_t padded_place(std::string_view mode, std::int64_t place, std::int64_t length) {
  if (place >= 0 && place < length) return place;
  if (mode == "constant" || length == 0) return length;
  if (mode == "edge" || length == 1) return place < 0 ? 0 : length - 1;
  const std::int64_t period = mode == "wrap" ? length : 2 * (length - 1);
  const std::int64_t phase = (place % period + period) % period;
  return phase < length ? phase : period - phase;
}

/// A negative amount cuts, before the rest is padded.
inline Tensor pad_axis(const Tensor& source, std::size_t axis, std::int64_t before, std::int64_t after,
                       std::string_view mode, const Tensor& fill) {
  if (before == 0 && after == 0) return source;
  const Tensor x =
      strided_slice(free_axis(source, axis, "pads"), axis, before < 0 ? -(std::max)(before, -INT64_MAX) : 0,
                    after < 0 ? after : INT64_MAX, 1);
  before = (std::max<std::int64_t>)(before, 0);
  const std::size_t count =
      x.shape[axis] + checked_length(before) + checked_length((std::max<std::int64_t>)(after, 0));
  x.workspace->spend(count);
  Indices places(count);
  for (std::int64_t place = -before; std::size_t & from : places)
    from = static_cast<std::size_t>(padded_place(mode, place++, static_cast<std::int64_t>(x.shape[axis])));
  return pick_or(x, axis, places, fill);
}

inline Tensors lower_pad(Call& call) {
  const std::string_view mode = call.text("mode", "constant");
  if (!is_among(mode, {"constant", "edge", "reflect", "wrap"}))
    throw Unsupported(cat("its mode ", in_quotes(mode), " is unknown"));
  const Integers pads = call.integers("pads", 1);
  Tensor x = call[0];
  const Tensor fill = call.has(2) ? call[2] : scalar_like(x, call.real("value", 0));
  const Integers axes = known_integers(call.has(3) ? call[3] : numbers_below(call.workspace(), x.rank()));
  if (pads.size() != 2 * axes.size())
    throw ModelError(cat("it has ", pads.size(), " pads for ", axes.size(), " axes"));
  if (fill.batch_axis && !call.workspace().single_example()) refuse_mixing("it pads with one row's value");
  for (std::size_t i = 0; i < axes.size(); ++i)
    x = pad_axis(x, x.axis(axes[i]), pads[i], pads[axes.size() + i], mode, fill);
  return {x};
}

/// For the last two axes of `x`: how far each element lies to the right of the diagonal.
inline Tensor diagonal_offsets(const Tensor& x) {
  for (const std::size_t axis : {x.axis(-2), x.axis(-1)}) free_axis(x, axis, "draws a diagonal across");
  return numbers_below(*x.workspace, x.shape[x.axis(-1)]) -
         unsqueeze(numbers_below(*x.workspace, x.shape[x.axis(-2)]), 1);
}

inline Tensors lower_trilu(Call& call) {
  const Tensor offsets = diagonal_offsets(call[0]);
  const Tensor edge = scalar_like(offsets, call.has(1) ? known_scalar(call[1]) : 0);
  const Tensor kept =
      map(Function::less_equal, call.flag("upper", true) ? Tensors{edge, offsets} : Tensors{offsets, edge});
  return {where(kept, call[0], scalar_like(call[0], 0))};
}

/// The places of a constant's elements that are not zero.
inline Indices non_zero_places(const Tensor& mask) {
  if (!mask.is_constant() || (mask.batch_axis && !mask.workspace->single_example()))
    throw Unsupported(
        "the size of its result depends on the data; keep all elements, and mask them with Where");
  mask.workspace->spend(mask.size() * (mask.rank() + 1));
  Indices places;
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask.numbers[i] != 0) places.push_back(i);
  }
  return places;
}

inline Tensors lower_non_zero(Call& call) {
  const Tensor& x = call[0];
  const Indices places = non_zero_places(x);
  Integers coordinates;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    for (const std::size_t place : places)
      coordinates.push_back(static_cast<std::int64_t>(place / product(x.shape, axis + 1) % x.shape[axis]));
  }
  return {constant(call.workspace(), std::move(coordinates), {x.rank(), places.size()})};
}

inline Tensors lower_compress(Call& call) {
  const Indices places = non_zero_places(call[1]);
  const Tensor x = call.has("axis") ? call[0] : reshape(call[0], {-1});
  const std::size_t axis = x.axis(call.integer("axis", 0));
  return {gather(x, axis, constant(call.workspace(), places).with_type(ElementType::int64))};
}

inline constexpr auto indexing_operators = std::to_array<Operator>({
    {"Compress", lower_compress},
    {"Concat", lower_concat},
    {"NonZero", lower_non_zero},
    {"OneHot", lower_one_hot},
    {"Pad", lower_pad},
    {"Slice", lower_slice},
    {"Split", lower_split},
    {"Trilu", lower_trilu},
});

}  // namespace lamina::detail::onnx
