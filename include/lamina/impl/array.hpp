#pragma once

#include <span>

#include <lamina/array/map.hpp>
#include <lamina/array/reduce.hpp>
#include <lamina/impl/array_memory.hpp>
#include <lamina/impl/array_transfer.hpp>

namespace lamina::detail {

LAMINA_API void run_expression(const ArrayRef& result, std::span<const Term> terms, Shape shape,
                               Order order) {
  result.device().require_own(order.after);
  map_into(result, {terms, shape}, order);
}

LAMINA_API void run_reduction(const ArrayRef& result, std::span<const Term> terms, Shape shape,
                              Reduction reduction, ElementType source, Order order) {
  result.device().require_own(order.after);
  reduce_into(result, {terms, shape}, reduction, source, order);
}

}  // namespace lamina::detail
