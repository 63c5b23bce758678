// An expression as data: its terms in postfix order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <lamina/array/ref.hpp>
#include <lamina/device/wait_list.hpp>
#include <lamina/model/function.hpp>

namespace lamina::detail {

/// The type that arithmetic on `type` happens in.
constexpr ElementType computed_as(ElementType type) {
  if (type == ElementType::float64 || type == ElementType::uint64) return type;
  return is_real(type) ? ElementType::float32 : ElementType::int64;
}

struct Term {
  enum class Role : std::uint8_t { array, scalar, function, conversion };

  Role role = Role::array;
  /// Of the array or the scalar, of the function's operands, or to convert to.
  ElementType type = ElementType::float32;
  Function function = Function::identity;
  std::array<std::byte, 8> scalar = {};
  ArrayRef array = {};
};

/// The shape and the context of an expression. A scalar has neither.
struct Domain {
  const std::shared_ptr<Device>* device = nullptr;
  Shape shape = {1, 1};
};

/// One row serves every row, and one column every column.
constexpr bool serves(Shape part, Shape whole) {
  return (part.rows == whole.rows || part.rows == 1) && (part.width == whole.width || part.width == 1);
}

inline Domain common_domain(const Domain& a, const Domain& b) {
  if (a.device == nullptr) return b;
  if (b.device == nullptr) return a;
  require_same_context(**a.device, **b.device, "an array of an expression");
  if (serves(b.shape, a.shape)) return a;
  if (serves(a.shape, b.shape)) return b;
  throw ArgumentError(cat("an expression joins arrays of ", describe(a.shape), " and ", describe(b.shape),
                          "; give them one shape, or make one a single row or column of the other's"));
}

/// Enqueues the expression of `terms`, which has `shape`, or the reduction of each of its rows.
LAMINA_API void run_expression(const ArrayRef& result, std::span<const Term> terms, Shape shape, Order order);
LAMINA_API void run_reduction(const ArrayRef& result, std::span<const Term> terms, Shape shape,
                              Reduction reduction, ElementType source, Order order);

}  // namespace lamina::detail
