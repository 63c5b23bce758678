// Operations over some axes of a row. The graph works on consecutive columns, so those axes are moved last.
#pragma once

#include <cstddef>
#include <functional>

#include <lamina/onnx/tensor/elementwise.hpp>

namespace lamina::detail::onnx {

/// `x` with some of its axes moved to the end.
struct Runs {
  Tensor moved;
  Indices order;
  std::size_t span;
};

inline Runs runs_along(const Tensor& x, const Indices& axes) {
  if (x.batch_axis && includes(axes, *x.batch_axis)) {
    refuse_mixing(cat("it works along the batch axis of ", shape_text(x)));
  }
  const Indices order = joined(other_axes(x.rank(), axes), axes);
  const Tensor moved = transpose(x, order);
  return {moved, order, product(moved.shape, x.rank() - axes.size())};
}

inline Layout reduced_layout(const Layout& whole, const Indices& axes) {
  Layout layout = whole;
  for (const std::size_t axis : axes) layout.shape[axis] = 1;
  return layout;
}

/// Combines the two halves of each run until one element is left. `axes` stay, with length 1.
inline Tensor reduce_pairwise(Function function, const Tensor& x, const Indices& axes) {
  const Runs runs = runs_along(x, axes);
  const Layout layout = reduced_layout(x, axes);
  if (runs.span == 0) throw Unsupported(cat("it reduces the empty tensor ", shape_text(x), "; remove it"));
  Tensor rest = runs.moved.with_layout({{layout.size(), runs.span}});
  while (rest.shape[1] > 1) {
    const std::size_t pairs = rest.shape[1] / 2;
    const Tensor combined = map(function, {slice(rest, 1, 0, pairs), slice(rest, 1, pairs, pairs)});
    rest = concat({combined, slice(rest, 1, 2 * pairs, rest.shape[1] % 2)}, 1);
    // A partial product may be far outside half's range where the whole is not.
    if (is_real(x.type) && !x.is_constant()) {
      for (const Tensor& partial : {combined, rest}) x.workspace->graph.mark_wide(*partial.value);
    }
  }
  return rest.with_layout(layout);
}

inline Tensor reduce_reals(Reduction reduction, const Tensor& x, const Indices& axes) {
  const Runs runs = runs_along(x, axes);
  return compute(
      {runs.moved}, reduced_layout(x, axes), reduction == Reduction::argmax ? ElementType::int64 : x.type,
      [&](Graph& graph, const Values& values) { return graph.reduce(reduction, values[0], runs.span); });
}

/// The graph reduces only reals, which would round large integers.
inline Tensor reduce_integers(Reduction reduction, const Tensor& x, const Indices& axes) {
  if (reduction == Reduction::minimum) return reduce_pairwise(Function::minimum, x, axes);
  if (reduction == Reduction::maximum) return reduce_pairwise(Function::maximum, x, axes);
  if (reduction == Reduction::argmax) {
    const Tensor is_largest = map(Function::equal, {x, reduce_pairwise(Function::maximum, x, axes)});
    return reduce_reals(reduction, cast(is_largest, ElementType::float16), axes);
  }
  Tensor sum = reduce_pairwise(Function::add, x, axes);
  const std::size_t count = x.size() / larger(sum.size(), 1);
  return reduction == Reduction::sum ? sum : sum / static_cast<double>(count);
}

/// `axes` stay, with length 1.
inline Tensor reduce(Reduction reduction, const Tensor& x, const Indices& axes) {
  return is_real(x.type) ? reduce_reals(reduction, x, axes) : reduce_integers(reduction, x, axes);
}

using Normalizer = std::function<ValueId(Graph& graph, ValueId x, std::size_t span)>;

/// Applies softmax or layer norm over `axes`.
inline Tensor normalize(const Tensor& x, const Indices& axes, const Normalizer& normalizer) {
  const Runs runs = runs_along(x, axes);
  const Tensor result = compute({runs.moved}, runs.moved, x.type, [&](Graph& graph, const Values& values) {
    return normalizer(graph, values[0], runs.span);
  });
  return transpose(result, inverse(runs.order));
}

}  // namespace lamina::detail::onnx
