// Reductions of each row of an array or an expression. An expression is computed on the way, and not stored.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <lamina/array/array.hpp>

namespace lamina {
namespace detail {

template <class T>
using SumOf = std::conditional_t<std::unsigned_integral<T>, std::uint64_t,
                                 ResultType<computed_as(element_type_of<T>())>>;

template <class T>
using MeanOf = std::conditional_t<Real<T>, SumOf<T>, double>;

template <class T, class X>
auto reduced(Reduction reduction, const X& x) {
  return RowReduction<T, std::remove_cvref_t<decltype(as_expression(x))>>{as_expression(x), reduction};
}

}  // namespace detail

/// Integers add exactly, in 64 bits. Reals add with compensation, and half gives float.
template <detail::OnDevice X>
auto row_sum(const X& x) {
  return detail::reduced<detail::SumOf<typename X::value_type>>(Reduction::sum, x);
}

/// The sum over the width. Integers give double; assigned to an Array<float>, they need no double precision.
template <detail::OnDevice X>
auto row_mean(const X& x) {
  return detail::reduced<detail::MeanOf<typename X::value_type>>(Reduction::mean, x);
}

/// The least element, or NaN if the row has one.
template <detail::OnDevice X>
auto row_min(const X& x) {
  return detail::reduced<typename X::value_type>(Reduction::minimum, x);
}

/// The greatest element, or NaN if the row has one.
template <detail::OnDevice X>
auto row_max(const X& x) {
  return detail::reduced<typename X::value_type>(Reduction::maximum, x);
}

/// The column of the first NaN, or else of the first greatest element, as an int64.
template <detail::OnDevice X>
auto row_argmax(const X& x) {
  return detail::reduced<std::int64_t>(Reduction::argmax, x);
}

}  // namespace lamina
