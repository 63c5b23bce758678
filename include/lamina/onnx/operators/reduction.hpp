#pragma once

#include <array>
#include <cstddef>

#include <lamina/onnx/operators/normalization.hpp>
#include <lamina/onnx/tensor/gather.hpp>

namespace lamina::detail::onnx {

inline Tensor drop_unless_kept(Call& call, Tensor reduced, const Indices& axes) {
  if (call.flag("keepdims", true)) return reduced;
  for (std::size_t i = axes.size(); i-- > 0;) reduced = squeeze(reduced, axes[i]);
  return reduced;
}

template <Tensor (*reducer)(const Tensor& x, const Indices& axes)>
Tensors lower_reduce(Call& call) {
  const Tensor& x = call[0];
  Indices axes = sorted_axes(call.integers("axes", 1), x.rank());
  if (!call.flag("noop_with_empty_axes") && axes.empty()) axes = counting(0, x.rank());
  return {drop_unless_kept(call, reducer(x, axes), axes)};
}

template <Reduction reduction>
Tensor plain_reduction(const Tensor& x, const Indices& axes) {
  return reduce(reduction, x, axes);
}

inline Tensor sum_of_squares(const Tensor& x, const Indices& axes) {
  return reduce(Reduction::sum, x * x, axes);
}

inline Tensor product_along(const Tensor& x, const Indices& axes) {
  return reduce_pairwise(Function::multiply, x, axes);
}

inline Tensor log_of_sum(const Tensor& x, const Indices& axes) {
  return map(Function::log, {reduce(Reduction::sum, x, axes)});
}

/// Subtracts the largest element first, so that exp cannot overflow. An infinite one would give NaN.
inline Tensor log_sum_exp(const Tensor& x, const Indices& axes) {
  const Tensor largest = reduce(Reduction::maximum, x, axes);
  const Tensor infinite =
      map(Function::equal, map(Function::abs, {largest}), std::numeric_limits<double>::infinity());
  const Tensor shift = where(infinite, scalar_like(x, 0), largest);
  return log_of_sum(map(Function::exp, {x - shift}), axes) + shift;
}

/// Values in the opposite order. The lowest integer has no negative, but each has a complement.
inline Tensor order_reversed(const Tensor& x) {
  return is_real(x.type) ? -x : map(Function::add, -x.with_type(ElementType::int64), -1);
}

template <bool smallest>
Tensors lower_arg_extreme(Call& call) {
  const Tensor x = smallest ? order_reversed(call[0]) : call[0];
  const std::size_t axis = x.axis(call.integer("axis", 0));
  if (!call.flag("select_last_index"))
    return {drop_unless_kept(call, reduce(Reduction::argmax, x, {axis}), {axis})};
  const Tensor from_end = reduce(Reduction::argmax, reversed(x, axis), {axis});
  return {drop_unless_kept(call, -from_end + static_cast<double>(x.shape[axis] - 1), {axis})};
}

/// The places of the `count` largest along `axis`, in falling order. Of equals, the first comes first.
inline Tensor largest_places(const Tensor& x, std::size_t axis, std::size_t count) {
  if (count == 1) return reduce(Reduction::argmax, x, {axis});
  const Runs runs = runs_along(x, {axis});
  const Tensor ranks =
      compute({runs.moved}, runs.moved, ElementType::int64,
              [&](Graph& graph, const Values& values) { return graph.rank(values[0], runs.span); });
  const std::size_t last = x.rank();
  const Tensor hits =
      map(Function::equal, {unsqueeze(ranks, last - 1), unsqueeze(numbers_below(*x.workspace, count), 1)});
  const Tensor places = squeeze(reduce(Reduction::argmax, cast(hits, ElementType::float16), {last}), last);
  return transpose(places, inverse(runs.order));
}

inline Tensors lower_top_k(Call& call) {
  call.has("sorted");  // The result always is.
  const std::size_t count =
      checked_length(call.has(1) ? convert_element<std::int64_t>(known_scalar(call[1])) : call.integer("k"));
  const std::size_t axis = call[0].axis(call.integer("axis", -1));
  const Tensor x = free_axis(call[0], axis, "sorts along");
  if (count > x.shape[axis])
    throw ModelError(cat("axis ", axis, " of ", shape_text(x), " is shorter than ", count));
  const Tensor places = largest_places(call.flag("largest", true) ? x : order_reversed(x), axis, count);
  return {gather_elements(x, axis, places), places};
}

/// `x` moved `distance` places up `axis`, behind zeros.
inline Tensor shifted(const Tensor& x, std::size_t axis, std::size_t distance) {
  x.workspace->spend(x.shape[axis]);
  Indices places(x.shape[axis]);
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = i < distance ? places.size() : i - distance;
  return pick_or(x, axis, places, scalar_like(x, 0));
}

/// Each step doubles the length of the sums. A product with a triangle would spread NaN backwards.
inline Tensors lower_cumulative_sum(Call& call) {
  const std::size_t axis = call[0].axis(convert_element<std::int64_t>(known_scalar(call[1])));
  const bool from_end = call.flag("reverse");
  Tensor x = free_axis(call[0], axis, "sums along");
  if (from_end) x = reversed(x, axis);
  if (call.flag("exclusive")) x = shifted(x, axis, 1);
  for (std::size_t distance = 1; distance < x.shape[axis]; distance *= 2) {
    x = x + shifted(x, axis, distance);
    if (is_real(x.type) && !x.is_constant()) call.workspace().graph.mark_wide(*x.value);
  }
  return {from_end ? reversed(x, axis) : x};
}

/// tf2onnx writes a mean or a maximum over the trailing axes as pooling.
template <Reduction reduction>
Tensors lower_global_pool(Call& call) {
  return {reduce(reduction, call[0], counting(call[0].axis(1) + 1, call[0].rank()))};
}

inline constexpr auto reduction_operators = std::to_array<Operator>({
    {"ArgMax", lower_arg_extreme<false>},
    {"ArgMin", lower_arg_extreme<true>},
    {"CumSum", lower_cumulative_sum},
    {"GlobalAveragePool", lower_global_pool<Reduction::mean>},
    {"GlobalMaxPool", lower_global_pool<Reduction::maximum>},
    {"ReduceL1", lower_reduce<l1_norm>},
    {"ReduceL2", lower_reduce<l2_norm>},
    {"ReduceLogSum", lower_reduce<log_of_sum>},
    {"ReduceLogSumExp", lower_reduce<log_sum_exp>},
    {"ReduceMax", lower_reduce<plain_reduction<Reduction::maximum>>},
    {"ReduceMean", lower_reduce<plain_reduction<Reduction::mean>>},
    {"ReduceMin", lower_reduce<plain_reduction<Reduction::minimum>>},
    {"ReduceProd", lower_reduce<product_along>},
    {"ReduceSum", lower_reduce<plain_reduction<Reduction::sum>>},
    {"ReduceSumSquare", lower_reduce<sum_of_squares>},
    {"TopK", lower_top_k},
});

}  // namespace lamina::detail::onnx
