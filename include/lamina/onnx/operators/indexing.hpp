// Operators that take parts of tensors, or put parts together.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/tensor/elementwise.hpp>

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

/// The entries of a constant, along its first axis, at indices that vary with the row.
inline Tensor look_up(const Tensor& table, const Tensor& indices) {
  const Layout layout = splice(table, 0, 1, indices);
  Tensor result = compute({indices}, layout, table.type, [&](Graph& graph, const Values& values) {
    return graph.lookup(values[0], table.numbers, product(table.shape, 1));
  });
  result.labels = table.labels;
  return result;
}

inline Tensor gather(const Tensor& source, std::size_t axis, const Tensor& indices) {
  const Tensor x = free_axis(source, axis, "picks from");
  if (is_real(indices.type)) throw ModelError("its indices are reals");
  if (x.has_rows() && indices.has_rows()) {
    throw Unsupported("both its data and its indices vary with the row; make one of them a constant");
  }
  if (indices.is_constant()) {
    Indices places;
    for (const std::int64_t index : known_integers(indices.with_layout({indices.shape}))) {
      places.push_back(from_either_end(index, x.shape[axis], "index"));
    }
    return pick(x, axis, places).with_layout(splice(x, axis, axis + 1, indices));
  }
  // A look-up wants the indexed axis first. Afterwards the axes that were in front of it go back there.
  Indices order = counting(0, x.rank());
  std::rotate(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(axis),
              order.begin() + static_cast<std::ptrdiff_t>(axis + 1));
  const Tensor found = look_up(transpose(x, order), indices);
  order = counting(0, found.rank());
  std::rotate(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(indices.rank()),
              order.begin() + static_cast<std::ptrdiff_t>(indices.rank() + axis));
  return transpose(found, order);
}

inline Tensors lower_gather(Call& call) {
  return {gather(call[0], call[0].axis(call.integer("axis", 0)), call[1])};
}

/// PyTorch writes x[:, [0, 2]] as this between two transpositions.
inline Tensors lower_gather_nd(Call& call) {
  const std::size_t last = call[1].axis(-1);
  if (call.flag("batch_dims") || call[1].lengths()[last] != 1) {
    throw Unsupported("it indexes several axes at once; index one at a time");
  }
  return {gather(call[0], call[0].axis(0), squeeze(call[1], last))};
}

inline Tensors lower_one_hot(Call& call) {
  const Tensor indices = cast(call[0], ElementType::int64);
  const Shape depth = checked_shape(Integers{convert_element<std::int64_t>(known_scalar(call[1]))});
  const std::size_t axis = from_either_end(call.integer("axis", -1), indices.rank() + 1, "axis");
  call.workspace().spend(depth[0]);
  const Tensor places = constant(call.workspace(), counting(0, depth[0])).with_type(ElementType::int64);
  const Tensor place = call.opset() < 11
                           ? indices
                           : where(is_negative(indices), indices + static_cast<double>(depth[0]), indices);
  const Tensor hot =
      map(Function::equal, {unsqueeze(place, axis), pad_rank(places, indices.rank() + 1 - axis)});
  const Tensor values = reshape(call[2], {2});
  return {where(hot, slice(values, 0, 1, 1), slice(values, 0, 0, 1))};
}

inline constexpr auto indexing_operators = std::to_array<Operator>({
    {"Concat", lower_concat},
    {"Gather", lower_gather},
    {"GatherND", lower_gather_nd},
    {"OneHot", lower_one_hot},
    {"Slice", lower_slice},
    {"Split", lower_split},
});

}  // namespace lamina::detail::onnx
