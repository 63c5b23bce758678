#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

#include <lamina/array/any_array.hpp>
#include <lamina/array/term.hpp>
#include <lamina/model/function_table.hpp>

namespace lamina {
namespace detail {

template <class T>
concept ArrayElement = Element<T> && !std::same_as<T, bool>;

}  // namespace detail

template <detail::ArrayElement T>
class Array;

/// Element-wise work that has not run yet; assigning it to an Array runs it as one kernel. It keeps its
/// operands alive, and reads their elements each time it runs. Hold one as `auto`: N is no promise.
template <class T, std::size_t N>
class [[nodiscard]] Expression {
 public:
  using value_type = T;

  [[nodiscard]] Shape shape() const { return domain.shape; }

  /// Runs it into a new array, and copies that to the host.
  [[nodiscard]] std::vector<T> to_vector() const { return Array<T>(*this).to_vector(); }

  // The rest is for the library; like all of `detail`, it may change in any release.
  static constexpr std::size_t length = N;

  void run_into(const detail::ArrayRef& result, detail::Order order) const {
    detail::run_expression(result, terms, shape(), order);
  }
  [[nodiscard]] const std::shared_ptr<detail::Device>& device() const { return *domain.device; }

  std::array<detail::Term, N> terms;
  detail::Domain domain;
};

/// A row reduction that has not run yet, with one T for each row; assigning it to an Array runs it. As an
/// operand of an expression it runs at once, into an array of its own. Hold one as `auto`.
template <class T, class Source>
class [[nodiscard]] RowReduction {
 public:
  using value_type = T;

  [[nodiscard]] Shape shape() const { return {source.shape().rows, 1}; }

  /// Runs it into a new array, and copies that to the host.
  [[nodiscard]] std::vector<T> to_vector() const { return Array<T>(*this).to_vector(); }

  // The rest is for the library; like all of `detail`, it may change in any release.
  void run_into(const detail::ArrayRef& result, detail::Order order) const {
    detail::run_reduction(result, source.terms, source.shape(), reduction,
                          detail::element_type_of<typename Source::value_type>(), order);
  }
  [[nodiscard]] const std::shared_ptr<detail::Device>& device() const { return source.device(); }

  Source source;
  Reduction reduction;
};

namespace detail {

template <class X>
concept Pending = requires(const X& x, const ArrayRef& result) { x.run_into(result, Order{}); };

template <class X>
concept OnDevice = Pending<X> || std::same_as<X, Array<typename X::value_type>>;

/// A forwarded Array that is not const. It may be a temporary, since that may be a view.
template <class X>
concept WritableArray =
    std::same_as<std::remove_reference_t<X>, Array<typename std::remove_reference_t<X>::value_type>>;

template <class X>
concept Operand = Element<X> || OnDevice<X>;

/// The operands of one function: scalars may be among them, but not alone.
template <class... X>
concept Operands = (Operand<X> && ...) && (OnDevice<X> || ...);

/// The C++ type of an ElementType that an expression can have.
template <ElementType type>
using ResultType =
    std::conditional_t<is_real(type),
                       std::conditional_t<type == ElementType::float16, half,
                                          std::conditional_t<type == ElementType::float32, float, double>>,
                       std::conditional_t<type == ElementType::uint64, std::uint64_t, std::int64_t>>;

/// The widest real among the arrays, or else among the scalars, or else a 64-bit integer.
template <class... X>
constexpr ElementType common_type_of() {
  ElementType arrays = ElementType::int64;
  ElementType scalars = ElementType::int64;
  const auto widen = [&]<class Y>(const Y*) {
    if constexpr (Real<Y>) {
      scalars = element_type_of<Y>() > scalars ? element_type_of<Y>() : scalars;
    } else if constexpr (!Element<Y>) {
      constexpr ElementType type = element_type_of<typename Y::value_type>();
      arrays = type > arrays ? type : arrays;
    }
  };
  (widen(static_cast<const X*>(nullptr)), ...);
  return is_real(arrays) || !is_real(scalars) ? arrays : scalars;
}

/// `x` as an expression. A scalar takes the type `computed`, in which it will be used.
template <ElementType computed = ElementType::float32, Operand X>
decltype(auto) as_expression(const X& x) {
  if constexpr (Element<X>) {
    Term term{Term::Role::scalar, computed};
    const auto value = convert_element<ResultType<computed>>(x);
    std::memcpy(term.scalar.data(), &value, sizeof value);
    return Expression<X, 1>{{term}, {}};
  } else if constexpr (!Pending<X>) {
    const ArrayRef& array = ref_of(x);
    const Domain domain{&array.shared_device(), array.shape()};
    return Expression<typename X::value_type, 1>{{Term{.type = array.view.type, .array = array}}, domain};
  } else if constexpr (requires { x.terms; }) {
    return (x);
  } else {
    return as_expression(Array<typename X::value_type>(x));
  }
}

/// The expression that applies `last` to `parts`.
template <class T, class... Parts>
auto joined(const Term& last, const Parts&... parts) {
  Expression<T, (Parts::length + ... + 1)> whole;
  std::size_t next = 0;
  const auto append = [&](const auto& part) {
    whole.domain = common_domain(whole.domain, part.domain);
    for (const Term& term : part.terms) whole.terms[next++] = term;
  };
  (append(parts), ...);
  whole.terms.back() = last;
  return whole;
}

template <Function function, ElementType type = ElementType::boolean, class... X>
auto call(const X&... operands) {
  constexpr ElementType common = type == ElementType::boolean ? common_type_of<X...>() : type;
  constexpr const FunctionEntry& entry = entry_of(function);
  static_assert(is_real(common) || !entry.on_integers.opencl.empty(),
                "this function needs reals; convert with lamina::cast<float> or lamina::cast<double>");
  static_assert(!is_real(common) || !entry.on_reals.opencl.empty(),
                "this function needs integers or truth values; compare the reals with something first");
  constexpr bool gives_truth = entry.result == ResultKind::integer || entry.on_reals.opencl.empty();
  return joined<std::conditional_t<gives_truth, std::uint8_t, ResultType<common>>>(
      {Term::Role::function, computed_as(common), function}, as_expression<computed_as(common)>(operands)...);
}

}  // namespace detail
}  // namespace lamina
