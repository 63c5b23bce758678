// Bringing several tensors to one layout: broadcasting and concatenation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include <lamina/onnx/tensor/rearrange.hpp>

namespace lamina::detail::onnx {

/// A file with a fixed batch may spell a constant out for every row, as with a first state of zeros.
inline Tensor one_example_of(const Tensor& x, std::size_t axis) {
  const std::size_t batch = x.workspace->batch;
  if (x.is_constant() && x.shape[axis] % batch == 0) {
    const Tensor first = slice(x, axis, 0, x.shape[axis] / batch);
    if (identical(tile(first, axis, batch).numbers, x.numbers)) return first.with_layout({first.shape, axis});
  }
  refuse_mixing(cat("its operand of shape ", shape_text(x), " differs from row to row"));
}

/// Finds the batch axis of tensors of one rank, and cuts each down to one example on it.
inline std::optional<std::size_t> share_batch_axis(Tensors& tensors) {
  const auto first =
      std::find_if(tensors.begin(), tensors.end(), [](const Tensor& x) { return x.batch_axis; });
  if (first == tensors.end()) return std::nullopt;
  const std::size_t axis = *first->batch_axis;
  for (Tensor& x : tensors) {
    if (!x.batch_axis && x.shape[axis] == 1) continue;
    if (!x.batch_axis && !x.workspace->single_example()) x = one_example_of(x, axis);
    if (x.batch_axis == axis && x.shape[axis] == first->shape[axis]) continue;
    if (x.workspace->single_example()) return std::nullopt;
    refuse_mixing(cat("it combines ", shape_text(*first), " with ", shape_text(x)));
  }
  return axis;
}

/// Gives `tensors` one rank, and returns the layout to which they all expand.
inline Layout broadcast(Tensors& tensors) {
  std::size_t rank = 0;
  for (const Tensor& x : tensors) rank = larger(rank, x.rank());
  for (Tensor& x : tensors) x = unsqueeze(x, 0, rank - x.rank());
  Layout layout{Shape(rank, 1), share_batch_axis(tensors)};
  for (const Tensor& x : tensors) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (layout.shape[axis] == 1) layout.shape[axis] = x.shape[axis];
      if (x.shape[axis] == 1 || x.shape[axis] == layout.shape[axis]) continue;
      throw ModelError(cat("the shapes ", shape_text(layout), " and ", shape_text(x), " do not broadcast"));
    }
  }
  layout.shape = checked_shape(layout.shape);
  return layout;
}

/// `joined` holds `parts` whole, one after the other. Takes a run from each in turn, for every outer index.
inline Tensor interleave(const Tensor& joined, const Tensors& parts, std::size_t axis) {
  const std::size_t outer = product(joined.shape, 0, axis);
  if (outer == 1) return joined;
  joined.workspace->spend(joined.size());
  Columns columns;
  for (std::size_t index = 0; index < outer; ++index) {
    for (std::size_t first = 0; const Tensor& part : parts) {
      const std::size_t run = part.size() / outer;
      for (std::size_t i = 0; i < run; ++i)
        columns.push_back(static_cast<std::uint32_t>(first + index * run + i));
      first += part.size();
    }
  }
  return select(joined, joined, std::move(columns));
}

inline Tensor concat(Tensors parts, std::size_t axis) {
  Tensor first = parts.front();
  std::erase_if(parts, [](const Tensor& part) { return part.size() == 0; });
  if (parts.empty()) return first;
  if (parts.size() == 1) return parts.front();
  const Labels labels = parts.front().labels;
  const bool shares_labels =
      std::all_of(parts.begin(), parts.end(), [&](const Tensor& part) { return part.labels == labels; });
  const auto refuse = [&](const Tensor& part) {
    throw ModelError(
        cat(shape_text(first), " and ", shape_text(part), " cannot be joined along axis ", axis));
  };
  for (Tensor& part : parts) {
    if (part.rank() != first.rank()) refuse(part);
    part = free_axis(part, axis, "joins tensors along");
    if (shares_labels) part.labels.reset();
  }
  const std::optional<std::size_t> batch_axis = share_batch_axis(parts);
  Shape shape = parts.front().shape;
  std::size_t length = 0;
  for (const Tensor& part : parts) {
    length += shape[axis] = part.shape[axis];
    if (part.shape != shape) refuse(part);
  }
  shape[axis] = length;
  const Tensor joined = compute(parts, {checked_shape(shape), batch_axis}, parts.front().type,
                                [](Graph& graph, const Values& values) { return graph.concat(values); });
  return interleave(joined, parts, axis).with_labels(labels);
}

}  // namespace lamina::detail::onnx
