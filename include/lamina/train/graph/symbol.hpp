// Arithmetic on the values of a graph, which adds a node for each operator.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail::symbolic {

/// A value of a graph, or a number that becomes a constant where it meets one.
class Symbol {
 public:
  Symbol(Graph& graph, ValueId value) : graph_(&graph), value_(value) {}
  Symbol(double number) : number_(number) {}  // NOLINT(google-explicit-constructor): so that 1 - f reads

  [[nodiscard]] ValueId value() const { return value_; }
  [[nodiscard]] bool is_constant() const {
    return graph_ == nullptr || (*graph_)[value_].operation == Operation::constant;
  }

  /// At least one of `operands` is no plain number.
  friend Symbol apply(Function function, std::initializer_list<Symbol> operands);

 private:
  Graph* graph_ = nullptr;
  ValueId value_ = 0;
  double number_ = 0;
};

inline Symbol apply(Function function, std::initializer_list<Symbol> operands) {
  Graph* graph =
      std::find_if(operands.begin(), operands.end(), [](Symbol x) { return x.graph_ != nullptr; })->graph_;
  std::vector<ValueId> values;
  for (const Symbol& x : operands)
    values.push_back(x.graph_ != nullptr ? x.value_ : graph->constant({x.number_}));
  return {*graph, graph->map(function, std::move(values))};
}

inline Symbol operator-(Symbol x) { return apply(Function::negate, {x}); }
inline Symbol operator+(Symbol x, Symbol y) { return apply(Function::add, {x, y}); }
inline Symbol operator-(Symbol x, Symbol y) { return apply(Function::subtract, {x, y}); }
inline Symbol operator*(Symbol x, Symbol y) { return apply(Function::multiply, {x, y}); }
inline Symbol operator/(Symbol x, Symbol y) { return apply(Function::divide, {x, y}); }
inline Symbol operator<(Symbol x, Symbol y) { return apply(Function::less, {x, y}); }
inline Symbol operator<=(Symbol x, Symbol y) { return apply(Function::less_equal, {x, y}); }

inline Symbol is_zero(Symbol x) { return apply(Function::equal, {x, 0}); }
inline Symbol both(Symbol x, Symbol y) { return apply(Function::logical_and, {x, y}); }
inline Symbol choose(Symbol condition, Symbol yes, Symbol no) {
  return apply(Function::where, {condition, yes, no});
}

}  // namespace lamina::detail::symbolic
