// Operators that make constants, read shapes or change them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/tensor/elementwise.hpp>

namespace lamina::detail::onnx {

inline Tensors lower_constant(Call& call) {
  Workspace& workspace = call.workspace();
  if (call.has("value_float")) return {constant(workspace, {call.real("value_float", 0)}, {})};
  if (call.has("value_floats")) return {constant(workspace, call.reals("value_floats"))};
  if (call.has("value_int")) return {constant(workspace, Integers{call.integer("value_int")}, {})};
  if (call.has("value_ints")) return {constant(workspace, call.integers("value_ints"))};
  if (call.has("value_strings")) return {text_constant(workspace, call.texts("value_strings"))};
  if (call.has("value_string"))
    return {squeeze(text_constant(workspace, {call.text("value_string", "")}), 0)};
  if (call.has("sparse_value")) throw Unsupported("its value is sparse; store it as an ordinary tensor");
  return {call.tensor("value")};
}

/// A constant that `measure` makes of the lengths of `x`, and that notes whether it depends on the batch.
template <class Measure>
Tensor measurement(const Tensor& x, const Measure& measure) {
  Tensor result = constant(*x.workspace, measure(x.lengths()));
  const Numbers at_one = measure(x.lengths(1));
  if (x.workspace->batch == symbolic_batch && !identical(at_one, result.numbers)) result.at_one_row = at_one;
  return result;
}

inline Tensors lower_shape(Call& call) {
  const auto rank = static_cast<std::int64_t>(call[0].rank());
  const std::int64_t start = clamped_index(call.integer("start", 0), rank, 0, rank);
  const std::int64_t end = clamped_index(call.integer("end", rank), rank, start, rank);
  return {measurement(call[0],
                      [&](const Integers& all) { return Integers(all.begin() + start, all.begin() + end); })};
}

inline Tensors lower_size(Call& call) {
  const auto size = [](const Integers& lengths) {
    return Integers{std::accumulate(lengths.begin(), lengths.end(), std::int64_t{1}, std::multiplies{})};
  };
  return {squeeze(measurement(call[0], size), 0)};
}

/// The layout that the elements of `lengths` spell, in which a multiple of the batch marks the batch axis.
inline Layout spelled_layout(const Tensor& lengths) {
  const Integers at_many = known_integers(lengths);
  if (!lengths.counts_rows()) return {checked_shape(at_many)};
  const Integers at_one = lengths.at_one_row.to_vector<std::int64_t>();
  std::optional<std::size_t> batch_axis;
  for (std::size_t axis = 0; axis < at_one.size(); ++axis) {
    if (at_one[axis] == at_many[axis]) continue;
    if (batch_axis) refuse_mixing("it makes a tensor whose size is not in proportion to the batch");
    batch_axis = axis;
  }
  return {checked_shape(at_one), batch_axis};
}

inline Tensors lower_constant_of_shape(Call& call) {
  const Tensor value = call.has("value") ? call.tensor("value") : constant(call.workspace(), {0.0});
  return {filled(value, spelled_layout(call.shape_input(0)))};
}

inline Tensors lower_expand(Call& call) {
  const Tensor zero = constant(call.workspace(), std::vector<std::uint8_t>{0});
  Tensors both{call[0], filled(zero, spelled_layout(call.shape_input(1)))};
  const Layout layout = broadcast(both);
  return {expand(both.front(), layout)};
}

inline Tensors lower_tile(Call& call) {
  Tensor x = call[0];
  const Layout repeats = spelled_layout(call.shape_input(1));
  if (repeats.rank() != x.rank())
    throw ModelError(cat("it has ", repeats.rank(), " counts for ", shape_text(x)));
  for (std::size_t axis = 0; axis < x.rank(); ++axis) x = tile(x, axis, repeats.shape[axis]);
  if (!repeats.batch_axis) return {x};
  if (x.batch_axis) refuse_mixing(cat("it repeats ", shape_text(x), " once for each row"));
  return {x.with_layout({x.shape, repeats.batch_axis})};
}

/// Counts from 0 to a multiple of the batch: see onnx/row_numbers.hpp.
inline Tensor range_over_batch(Call& call) {
  const Tensor& limit = call.shape_input(1);
  if (is_real(limit.type) || limit.size() != 1 || known_scalar(call[0]) != 0) refuse_batch_size();
  const std::int64_t each = limit.at_one_row.to_vector<std::int64_t>().front();
  const auto step = convert_element<std::int64_t>(known_scalar(call[2]));
  if (each <= 0 || step <= 0 || each % step != 0) refuse_batch_size();
  Tensor numbers = numbers_below(call.workspace(), checked_length(each / step)) * static_cast<double>(step);
  numbers.batch_axis = 0;
  numbers.row_steps = Integers(numbers.size(), each);
  return numbers.with_type(limit.type);
}

inline Tensors lower_range(Call& call) {
  if (call.shape_input(1).counts_rows()) return {range_over_batch(call)};
  const double start = known_scalar(call[0]);
  const double step = known_scalar(call[2]);
  const double count = std::ceil((known_scalar(call[1]) - start) / step);
  const Shape shape = checked_shape(Integers{convert_element<std::int64_t>(count < 0 ? 0 : count)});
  call.workspace().spend(shape[0]);
  std::vector<double> values(shape[0]);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<double>(i) * step;
  return {cast(constant(call.workspace(), std::move(values)), call[0].type)};
}

inline Tensors lower_reshape(Call& call) {
  const Integers own = call[0].lengths();
  Integers lengths = known_integers(call.shape_input(1));
  const bool zero_copies = !call.flag("allowzero");
  for (std::size_t axis = 0; axis < smaller(lengths.size(), own.size()); ++axis) {
    if (lengths[axis] == 0 && zero_copies) lengths[axis] = own[axis];
  }
  return {reshape(call[0], std::move(lengths))};
}

inline Tensors lower_flatten(Call& call) {
  const Tensor& x = call[0];
  const std::int64_t axis = call.integer("axis", 1);
  return {flatten(x, axis == static_cast<std::int64_t>(x.rank()) ? x.rank() : x.axis(axis))};
}

inline Tensors lower_squeeze(Call& call) {
  Tensor x = call[0];
  const Indices axes = sorted_axes(call.integers("axes", 1), x.rank());
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    if (axes.empty() ? x.lengths()[axis] == 1 : includes(axes, axis)) x = squeeze(x, axis);
  }
  return {x};
}

inline Tensors lower_unsqueeze(Call& call) {
  Tensor x = call[0];
  const Integers axes = call.integers("axes", 1);
  const Indices sorted = sorted_axes(axes, x.rank() + axes.size());
  if (sorted.size() != axes.size()) throw ModelError(cat("its axes ", shape_text(axes), " repeat"));
  for (const std::size_t axis : sorted) x = unsqueeze(x, axis);
  return {x};
}

inline Tensors lower_transpose(Call& call) {
  const Tensor& x = call[0];
  const Integers axes = call.integers("perm");
  if (!axes.empty() && (axes.size() != x.rank() || sorted_axes(axes, x.rank()).size() != x.rank())) {
    throw ModelError(cat(shape_text(axes), " is no order of the axes of ", shape_text(x)));
  }
  Indices order(x.rank());
  for (std::size_t i = 0; i < x.rank(); ++i) order[i] = axes.empty() ? x.rank() - 1 - i : x.axis(axes[i]);
  return {transpose(x, order)};
}

inline Tensors lower_dropout(Call& call) {
  const bool training = call.has(2) && known_scalar(call[2]) != 0;
  if (training && (!call.has(1) || known_scalar(call[1]) != 0)) {
    throw Unsupported("it is random, in training mode; export the model in evaluation mode");
  }
  if (!call.wants(1)) return {call[0]};
  const ElementType mask_type = call.opset() < 10 ? call[0].type : ElementType::boolean;
  return {call[0], filled(cast(scalar_like(call[0], 1), mask_type), call[0])};
}

inline constexpr auto shaping_operators = std::to_array<Operator>({
    {"Constant", lower_constant},
    {"ConstantOfShape", lower_constant_of_shape},
    {"Dropout", lower_dropout},
    {"Expand", lower_expand},
    {"Flatten", lower_flatten},
    {"Identity", [](Call& call) { return Tensors{call[0]}; }},
    {"Range", lower_range},
    {"Reshape", lower_reshape},
    {"Shape", lower_shape},
    {"Size", lower_size},
    {"Squeeze", lower_squeeze},
    {"Tile", lower_tile},
    {"Transpose", lower_transpose},
    {"Unsqueeze", lower_unsqueeze},
});

}  // namespace lamina::detail::onnx
