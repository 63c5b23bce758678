// The text of a row reduction's program.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <lamina/array/tuning.hpp>

namespace lamina::detail {

/// A reduction of an expression of type `source` into an array of type `result`.
struct ReduceTypes {
  Reduction reduction;
  ElementType source;
  ElementType result;

  [[nodiscard]] bool adds() const { return reduction == Reduction::sum || reduction == Reduction::mean; }

  /// What a work-item accumulates in. See `most_item_packs` for why 32 bits hold sums of short integers.
  [[nodiscard]] ElementType lane() const {
    if (is_real(source)) return total();
    if (size_of(source) <= 2) return ElementType::int32;
    return adds() ? total() : source;
  }

  /// What work-items exchange.
  [[nodiscard]] ElementType total() const { return computed_as(source); }

  /// What is converted to the result.
  [[nodiscard]] ElementType outcome() const {
    if (reduction == Reduction::argmax) return ElementType::int64;
    return reduction == Reduction::mean && !is_real(source) && is_real(result) ? computed_as(result)
                                                                               : total();
  }
};

/// The value that every other beats or equals.
constexpr std::string_view worst_value(ElementType lane, bool greatest_wins) {
  if (is_real(lane)) return greatest_wins ? "-INFINITY" : "INFINITY";
  if (lane == ElementType::int32) return greatest_wins ? "INT_MIN" : "INT_MAX";
  if (lane == ElementType::int64) return greatest_wins ? "LONG_MIN" : "LONG_MAX";
  if (greatest_wins) return "0";
  return lane == ElementType::uint32 ? "UINT_MAX" : "ULONG_MAX";
}

inline std::string reduction_rule(const ReduceTypes& types) {
  if (types.adds()) {
    return cat(define("IS_REAL", is_real(types.source)), define("MEAN", types.reduction == Reduction::mean),
               include("array/sum.cl"));
  }
  const bool greatest = types.reduction != Reduction::minimum;
  return cat(define("GREATEST", greatest), define("INDEX", types.reduction == Reduction::argmax),
             define("NEUTRAL", worst_value(types.lane(), greatest)),
             define("LANE_INDEX", size_of(types.lane()) == 4 ? "int" : "long"), include("array/extreme.cl"));
}

inline std::string reduce_source(const Formula& formula, const ReduceTypes& types, Packing packing,
                                 const ArrayTuning& tuning) {
  const std::string to_result = cat("INLINE RESULT to_result(OUTCOME x) { return ",
                                    converted("x", types.outcome(), types.result, 1), "; }\n");
  return assemble(
      cat(packing.parameters(types.result), define("LANE", stored_name(types.lane())),
          define("TOTAL", stored_name(types.total())), define("OUTCOME", stored_name(types.outcome())),
          define("BATCH", tuning.reduce_batch), define("LARGEST_GROUP", tuning.largest_group),
          include("array/reduce.cl")),
      {{"generated/expression.cl", FormulaWriter{formula, packing}.text(types.lane(), types.result)},
       {"generated/reduction.cl", reduction_rule(types) + to_result}});
}

}  // namespace lamina::detail
