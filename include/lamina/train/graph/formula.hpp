// Arithmetic on the values of a graph, which adds a node for each operator.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail::symbolic {

/// A value of a graph, or a number that becomes a constant where it meets one.
class Formula {
 public:
  Formula(Graph& graph, ValueId value) : graph_(&graph), value_(value) {}
  Formula(double number) : number_(number) {}  // NOLINT(google-explicit-constructor): so that 1 - f reads

  [[nodiscard]] ValueId value() const { return value_; }
  [[nodiscard]] bool is_constant() const {
    return graph_ == nullptr || (*graph_)[value_].operation == Operation::constant;
  }

  /// At least one of `operands` is no plain number.
  friend Formula apply(Function function, std::initializer_list<Formula> operands);

 private:
  Graph* graph_ = nullptr;
  ValueId value_ = 0;
  double number_ = 0;
};

inline Formula apply(Function function, std::initializer_list<Formula> operands) {
  Graph* graph =
      std::find_if(operands.begin(), operands.end(), [](Formula x) { return x.graph_ != nullptr; })->graph_;
  std::vector<ValueId> values;
  for (const Formula& x : operands)
    values.push_back(x.graph_ != nullptr ? x.value_ : graph->constant({x.number_}));
  return {*graph, graph->map(function, std::move(values))};
}

inline Formula operator-(Formula x) { return apply(Function::negate, {x}); }
inline Formula operator+(Formula x, Formula y) { return apply(Function::add, {x, y}); }
inline Formula operator-(Formula x, Formula y) { return apply(Function::subtract, {x, y}); }
inline Formula operator*(Formula x, Formula y) { return apply(Function::multiply, {x, y}); }
inline Formula operator/(Formula x, Formula y) { return apply(Function::divide, {x, y}); }
inline Formula operator<(Formula x, Formula y) { return apply(Function::less, {x, y}); }
inline Formula operator<=(Formula x, Formula y) { return apply(Function::less_equal, {x, y}); }

inline Formula is_zero(Formula x) { return apply(Function::equal, {x, 0}); }
inline Formula both(Formula x, Formula y) { return apply(Function::logical_and, {x, y}); }
inline Formula choose(Formula condition, Formula yes, Formula no) {
  return apply(Function::where, {condition, yes, no});
}

}  // namespace lamina::detail::symbolic
