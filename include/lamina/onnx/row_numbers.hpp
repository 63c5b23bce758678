// Integers that count the rows, as Range over the batch gives them, and as exporters index the batch axis.
//
// Such a tensor is held as it is in the first row, with `row_steps` for what each later row adds. As an index
// it is accepted where that step is exactly one example's length, so that every row reaches only itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/tensor/elementwise.hpp>

namespace lamina::detail::onnx {

inline bool numbers_rows(const std::optional<Tensor>& input) { return input && !input->row_steps.empty(); }

inline Tensor in_first_row(Tensor x) {
  x.row_steps = {};
  return x;
}

/// What `x` gains with each row, as a constant of its layout.
inline Tensor steps_of(const Tensor& x) {
  x.workspace->spend(x.size());
  return constant(*x.workspace, x.row_steps.empty() ? Integers(x.size()) : x.row_steps)
      .with_layout(x)
      .with_type(x.type);
}

inline Tensor with_steps(Tensor x, const Tensor& steps) {
  Integers numbers = steps.numbers.to_vector<std::int64_t>();
  const bool any = std::any_of(numbers.begin(), numbers.end(), [](std::int64_t step) { return step != 0; });
  x.row_steps = any ? Numbers{std::move(numbers)} : Numbers{};
  return x;
}

/// Place `index` of the last axis of `indices`, without that axis.
inline Tensor coordinate(const Tensor& indices, std::size_t index) {
  const std::size_t last = indices.axis(-1);
  const auto part = [&](const Tensor& x) { return squeeze(slice(x, last, index, 1), last); };
  return with_steps(part(in_first_row(indices)), part(steps_of(indices)));
}

/// `x` without its batch axis, if that is one of the indexed ones from `first` up to `last`.
inline Tensor own_row(const Tensor& x, std::size_t first, std::size_t last) {
  return x.batch_axis && *x.batch_axis >= first && *x.batch_axis < last ? x.viewed_as(x.shape) : x;
}

/// `indices` into `axis` of `x`, as they are for one row alone.
inline Tensor places_in_own_row(const Tensor& x, std::size_t axis, const Tensor& indices) {
  if (x.batch_axis != axis || x.workspace->single_example()) {
    if (!indices.row_steps.empty()) refuse_row_number();
    return indices;
  }
  const auto length = static_cast<std::int64_t>(x.shape[axis]);
  Tensor places = in_first_row(indices);
  const Integers known = places.numbers.to_vector<std::int64_t>();
  if (x.batch_passes != 1 ||
      indices.row_steps.to_vector<std::int64_t>() != Integers(indices.size(), length) ||
      std::any_of(known.begin(), known.end(),
                  [&](std::int64_t place) { return place < 0 || place >= length; }))
    refuse_mixing(cat("it picks from the batch axis of ", shape_text(x)));
  if (places.is_constant()) return places;
  // A negative place would reach the row before. It is put out of range.
  return where(is_negative(places), places + static_cast<double>(-length), places);
}

/// A file with a fixed batch spells the numbers of its rows out. Nothing if the constant `x` holds none.
inline std::optional<Tensor> spelled_row_numbers(const Tensor& x) {
  const std::size_t batch = x.workspace->batch;
  if (x.has_rows() || is_real(x.type) || x.labels || x.size() == 0) return std::nullopt;
  for (std::size_t axis = 0; axis < x.rank() && batch > 1; ++axis) {
    if (x.shape[axis] % batch != 0) continue;
    const std::size_t each = x.shape[axis] / batch;
    const std::size_t rest = x.shape[axis] - each;
    const Tensor gains = slice(x, axis, each, rest) - slice(x, axis, 0, rest);
    const Tensor steps = slice(gains, axis, 0, each);
    const Tensor first = slice(x, axis, 0, each);
    const Tensor numbered = with_steps(first.with_layout({first.shape, axis}), steps);
    if (!numbered.row_steps.empty() && identical(tile(steps, axis, batch - 1).numbers, gains.numbers))
      return numbered;
  }
  return std::nullopt;
}

/// The inputs on which `op_type` gives the steps of its results, if those grow evenly too.
inline std::optional<Arguments> arguments_for_steps(std::string_view op_type, Arguments inputs) {
  const auto count = std::count_if(inputs.begin(), inputs.end(), numbers_rows);
  const auto varies = [](const std::optional<Tensor>& input) {
    return input && !numbers_rows(input) && !input->is_constant();
  };
  const bool adds = is_among(op_type, {"Add", "Concat", "Sub"});
  const bool moves = numbers_rows(inputs.front()) &&
                     is_among(op_type, {"Cast", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice",
                                        "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"});
  if (!adds &&
      (count != 1 || std::any_of(inputs.begin(), inputs.end(), varies) || (!moves && op_type != "Mul")))
    return std::nullopt;
  for (std::optional<Tensor>& input : inputs) {
    if (numbers_rows(input) && !input->grows_evenly()) return std::nullopt;
    if (numbers_rows(input) || (adds && input)) input = steps_of(*input);
  }
  return inputs;
}

}  // namespace lamina::detail::onnx
