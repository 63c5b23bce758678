#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include <lamina/onnx/operators/normalization.hpp>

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
  call.workspace().spend(x.shape[axis]);
  Indices backwards = counting(0, x.shape[axis]);
  std::reverse(backwards.begin(), backwards.end());
  const Tensor from_end = reduce(Reduction::argmax, pick(x, axis, backwards), {axis});
  return {drop_unless_kept(call, -from_end + static_cast<double>(x.shape[axis] - 1), {axis})};
}

/// tf2onnx writes a mean or a maximum over the trailing axes as pooling.
template <Reduction reduction>
Tensors lower_global_pool(Call& call) {
  return {reduce(reduction, call[0], counting(call[0].axis(1) + 1, call[0].rank()))};
}

inline constexpr auto reduction_operators = std::to_array<Operator>({
    {"ArgMax", lower_arg_extreme<false>},
    {"ArgMin", lower_arg_extreme<true>},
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
});

}  // namespace lamina::detail::onnx
