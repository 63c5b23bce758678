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

/// Whether `x` is a constant that is the same all along `axis`.
inline bool is_uniform_along(const Tensor& x, std::size_t axis) {
  return x.is_constant() &&
         identical(tile(slice(x.viewed_as(x.shape), axis, 0, 1), axis, x.shape[axis]).numbers, x.numbers);
}

/// Finds the batch axis of tensors of one rank, and cuts each down to one example on it. The result has no
/// shape.
inline Layout share_batch_axis(Tensors& tensors) {
  const Tensor* first = nullptr;
  for (const Tensor& x : tensors) {
    if (x.batch_axis && (first == nullptr || x.batch_passes > first->batch_passes)) first = &x;
  }
  if (first == nullptr) return {};
  const std::size_t axis = *first->batch_axis;
  for (Tensor& x : tensors) {
    if (!x.batch_axis && x.shape[axis] == 1) continue;
    if (!x.batch_axis && !x.workspace->single_example()) x = one_example_of(x, axis);
    if (x.batch_axis == axis && x.shape[axis] == first->shape[axis] &&
        (x.batch_passes == first->batch_passes || is_uniform_along(x, axis)))
      continue;
    if (x.workspace->single_example()) return {};
    refuse_mixing(cat("it combines ", shape_text(*first), " with ", shape_text(x)));
  }
  return {{}, axis, first->batch_passes};
}

/// Gives `tensors` one rank, and returns the layout to which they all expand. It may be too large to make.
inline Layout common_layout(Tensors& tensors) {
  std::size_t rank = 0;
  for (const Tensor& x : tensors) rank = larger(rank, x.rank());
  for (Tensor& x : tensors) x = unsqueeze(x, 0, rank - x.rank());
  Layout layout = share_batch_axis(tensors);
  layout.shape.assign(rank, 1);
  for (const Tensor& x : tensors) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (layout.shape[axis] == 1) layout.shape[axis] = x.shape[axis];
      if (x.shape[axis] == 1 || x.shape[axis] == layout.shape[axis]) continue;
      throw ModelError(cat("the shapes ", shape_text(layout), " and ", shape_text(x), " do not broadcast"));
    }
  }
  return layout;
}

inline Layout broadcast(Tensors& tensors) {
  Layout layout = common_layout(tensors);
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
  Layout layout = share_batch_axis(parts);
  Shape shape = parts.front().shape;
  std::size_t length = 0;
  for (const Tensor& part : parts) {
    length += shape[axis] = part.shape[axis];
    if (part.shape != shape) refuse(part);
  }
  shape[axis] = length;
  layout.shape = checked_shape(shape);
  const Tensor joined = compute(parts, layout, parts.front().type,
                                [](Graph& graph, const Values& values) { return graph.concat(values); });
  return interleave(joined, parts, axis).with_labels(labels);
}

inline Tensor filled(const Tensor& scalar, const Layout& layout) {
  if (scalar.size() != 1)
    throw ModelError(cat("its value has shape ", shape_text(scalar), " and should be one number"));
  return expand(scalar.with_layout({Shape(layout.rank(), 1)}), layout);
}

/// As `pick`, where the place just past the end of `axis` holds the scalar `fill`.
inline Tensor pick_or(const Tensor& source, std::size_t axis, const Indices& places, const Tensor& fill) {
  if (!includes(places, source.shape[axis])) return pick(source, axis, places);
  const Tensor x = free_axis(source, axis, "pads");
  return pick(concat({x, filled(fill, splice(x, axis, axis + 1, {{1}}))}, axis), axis, places);
}

}  // namespace lamina::detail::onnx
