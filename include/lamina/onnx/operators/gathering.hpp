// The operators that read or write at indices.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/row_numbers.hpp>
#include <lamina/onnx/tensor/gather.hpp>

namespace lamina::detail::onnx {

inline Tensors lower_gather(Call& call) {
  const std::size_t axis = call[0].axis(call.integer("axis", 0));
  const Tensor places = places_in_own_row(call[0], axis, call.index_input(1));
  return {gather(own_row(call[0], axis, axis + 1), axis, places)};
}

/// `x`, which must have `layout`, or be a constant that spells it out for a fixed batch.
inline Tensor fitted(Tensor x, const Layout& layout) {
  if (!x.workspace->single_example() && x.rank() == layout.rank()) {
    if (layout.batch_axis && !x.batch_axis) x = one_example_of(x, *layout.batch_axis);
    if (x.batch_axis != layout.batch_axis || (x.batch_axis && x.batch_passes != layout.batch_passes))
      refuse_mixing(cat("it combines ", shape_text(layout), " with ", shape_text(x)));
  }
  if (x.shape == layout.shape) return x;
  throw ModelError(cat("an input has shape ", shape_text(x), " and should have ", shape_text(layout)));
}

/// Gives the data and the indices of GatherElements or ScatterElements one batch axis.
inline void share_rows(Tensor& x, Tensor& indices) {
  if (x.workspace->single_example() || (!x.batch_axis && !indices.batch_axis)) return;
  if (!x.batch_axis) x = one_example_of(x, *indices.batch_axis);
  if (!indices.batch_axis) indices = one_example_of(indices, *x.batch_axis);
  if (x.batch_axis != indices.batch_axis || x.batch_passes != indices.batch_passes ||
      x.shape[*x.batch_axis] != indices.shape[*x.batch_axis])
    refuse_mixing(cat("it indexes ", shape_text(x), " with ", shape_text(indices)));
}

/// The corner of `x` that `indices` cover on the axes other than `axis`.
inline Tensor covered_by(const Tensor& indices, Tensor x, std::size_t axis) {
  for (const std::size_t other : other_axes(x.rank(), {axis})) x = slice(x, other, 0, indices.shape[other]);
  return x;
}

inline std::size_t element_axis(Call& call) {
  if (call[1].rank() == call[0].rank()) return call[0].axis(call.integer("axis", 0));
  throw ModelError(cat("it indexes ", shape_text(call[0]), " with ", shape_text(call[1])));
}

inline Tensors lower_gather_elements(Call& call) {
  const std::size_t axis = element_axis(call);
  Tensor x = free_axis(call[0], axis, "picks from");
  Tensor indices = call[1];
  if (x.batch_axis || indices.batch_axis != axis) share_rows(x, indices);
  return {gather_elements(covered_by(indices, x, axis), axis, indices)};
}

/// Indices into several axes of `x` from `first` on, listed along their last axis, as indices into those
/// axes merged.
inline Tensor merged_places(const Tensor& x, std::size_t first, const Tensor& indices) {
  const std::size_t count = indices.shape[indices.axis(-1)];
  if (count == 0 || first + count > x.rank())
    throw ModelError(cat("it indexes ", shape_text(x), " with ", shape_text(indices)));
  const auto along = [&](std::size_t i) { return places_in_own_row(x, first + i, coordinate(indices, i)); };
  if (count == 1) return along(0);
  Tensor places = checked_places(along(0), x.shape[first]);
  for (std::size_t i = 1; i < count; ++i)
    places = places * static_cast<double>(x.shape[first + i]) + checked_places(along(i), x.shape[first + i]);
  return places;
}

inline Tensors lower_gather_nd(Call& call) {
  const std::size_t shared = checked_length(call.integer("batch_dims", 0));
  const Tensor& source = call[0];
  Tensor places = merged_places(source, shared, call.index_input(1));
  const std::size_t end = shared + call.index_input(1).shape.back();
  const std::size_t entries = product(source.shape, shared, end);
  const Tensor x = own_row(source, shared, end);
  if (shared == 0) return {gather(x.with_layout(splice(x, 0, end, {{entries}})), 0, places)};
  if (shared > places.rank()) throw ModelError(cat("its indices have fewer than ", shared + 1, " axes"));

  const bool shares_batch = x.batch_axis && *x.batch_axis < shared;
  if (shares_batch && !places.batch_axis && !call.workspace().single_example())
    places = one_example_of(places, *x.batch_axis);
  fitted(places, splice(splice(x, shared, x.rank(), {}), shared, shared, splice(places, 0, shared, {})));
  if (places.batch_axis != x.batch_axis || !shares_batch) places = beside(x, places);
  const std::size_t runs = product(x.shape, 0, shared);
  const Tensor found = gather_entries(x.viewed_as({runs, entries, product(x.shape, end)}),
                                      places.viewed_as({runs, product(places.shape, shared)}));
  return {found.with_layout(splice(x, 0, end, places))};
}

inline std::optional<Function> scatter_reduction(Call& call) {
  const std::string_view name = call.text("reduction", "none");
  if (name == "none") return std::nullopt;
  if (name == "add") return Function::add;
  if (name == "mul") return Function::multiply;
  if (name == "min") return Function::minimum;
  if (name == "max") return Function::maximum;
  throw Unsupported(cat("its reduction ", in_quotes(name), " is unknown"));
}

inline Tensors lower_scatter_elements(Call& call) {
  const std::optional<Function> combine = scatter_reduction(call);
  const std::size_t axis = element_axis(call);
  Tensor data = free_axis(call[0], axis, "writes across");
  Tensor indices = free_axis(call[1], axis, "writes across");
  Tensor updates = free_axis(call[2], axis, "writes across");
  if (updates.rank() != indices.rank()) fitted(updates, indices);
  share_rows(updates, indices);
  share_rows(data, indices);
  require_indices(indices);

  const auto as_runs = [&](const Tensor& x) {
    const Tensor moved = transpose(x, axis, x.rank() - 1);
    return moved.viewed_as({product(moved.shape, 0, x.rank() - 1), x.shape[axis], 1});
  };
  const Tensor corner = covered_by(indices, data, axis);
  const Tensor written = scatter_entries(as_runs(corner), squeeze(as_runs(indices), 2),
                                         as_runs(fitted(updates, indices)), combine);
  const Tensor result =
      transpose(written.with_layout(transpose(corner, axis, data.rank() - 1)), axis, data.rank() - 1);
  if (corner.shape == data.shape) return {result};
  const Tensor places =
      covered_by(indices, numbers_below(call.workspace(), data.size()).with_layout(data), axis);
  return {scatter_entries(data.viewed_as({1, data.size(), 1}), places.viewed_as({1, places.size()}),
                          result.viewed_as({1, places.size(), 1}), std::nullopt)
              .with_layout(data)};
}

/// Constant data for a fixed batch has no batch axis of its own. The indices or the updates show it.
inline Tensor scatter_target(const Tensor& data, const Tensor& indices, const Tensor& updates) {
  if (data.batch_axis || data.workspace->single_example()) return data;
  const std::size_t count = indices.shape[indices.axis(-1)];
  for (std::size_t axis = 0; axis < smaller(count, data.rank()); ++axis) {
    if (!coordinate(indices, axis).row_steps.empty()) return one_example_of(data, axis);
  }
  if (!updates.batch_axis && !indices.batch_axis) return data;
  const std::size_t from_end = updates.rank() - updates.batch_axis.value_or(0);
  if (indices.batch_axis || from_end + count > data.rank())
    refuse_mixing("it writes all rows into one tensor");
  return one_example_of(data, data.rank() - from_end);
}

inline Tensors lower_scatter_nd(Call& call) {
  const std::optional<Function> combine = scatter_reduction(call);
  const Tensor data = scatter_target(call[0], call.index_input(1), call[2]);
  const Tensor merged = merged_places(data, 0, call.index_input(1));
  const std::size_t count = call.index_input(1).shape.back();
  const Tensor x = own_row(data, 0, count);
  const Tensor places = beside(x, merged);
  require_indices(places);
  const Tensor updates = fitted(call[2], splice(x, 0, count, places));
  const std::size_t width = product(x.shape, count);
  return {scatter_entries(x.viewed_as({1, product(x.shape, 0, count), width}),
                          places.viewed_as({1, places.size()}), updates.viewed_as({1, places.size(), width}),
                          combine)
              .with_layout(data)};
}

inline constexpr auto gathering_operators = std::to_array<Operator>({
    {"Gather", lower_gather},
    {"GatherElements", lower_gather_elements},
    {"GatherND", lower_gather_nd},
    {"Scatter", lower_scatter_elements},
    {"ScatterElements", lower_scatter_elements},
    {"ScatterND", lower_scatter_nd},
});

}  // namespace lamina::detail::onnx
