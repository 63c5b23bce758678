// Recognising an activation that an exporter wrote out as a formula.
//
// GELU alone has a dozen spellings, so a formula is matched by its values and not by its shape. That is sound
// for a short formula of analytic functions: it has no corner or step that could hide between the samples.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

struct Application {
  Function function;
  ValueId operand;
};

inline bool is_analytic(const Node& node) {
  using enum Function;
  constexpr std::array smooth{add, subtract, multiply, divide,  negate,  reciprocal,
                              exp, erf,      tanh,     sigmoid, softplus};
  return node.operation == Operation::map && node.kind == Kind::real &&
         std::find(smooth.begin(), smooth.end(), node.function) != smooth.end();
}

/// The last of `steps` when `variable` is `x`. They read only each other, `variable` and scalars.
inline double formula_at(const Graph& graph, const std::set<ValueId>& steps, ValueId variable, double x) {
  std::map<ValueId, double> known{{variable, x}};
  for (const ValueId step : steps) {
    std::array<double, 3> operands{};
    for (std::size_t i = 0; const ValueId operand : graph[step].operands) {
      operands[i++] = known.contains(operand) ? known[operand] : graph[operand].numbers[0];
    }
    known[step] = entry_of(graph[step].function).on_reals.host(operands[0], operands[1], operands[2]);
  }
  return known[*steps.rbegin()];
}

/// Where `function` is zero, the formula has to be zero too: a tiny addend may be what guards a logarithm.
inline bool formula_equals(const Graph& graph, const std::set<ValueId>& steps, ValueId variable,
                           Function function, double tolerance) {
  constexpr std::array samples{-2.7, -1e9, -1e3, -3.5, -1.7, -0.9, -0.3, 0.0, 0.2,
                               0.7,  1.3,  2.1,  3.1,  6.0,  30.0, 1e3,  1e9};
  return std::all_of(samples.begin(), samples.end(), [&](double x) {
    const double expected = entry_of(function).on_reals.host(x, 0, 0);
    const double error = std::abs(formula_at(graph, steps, variable, x) - expected);
    return error <= (expected == 0 ? 0 : tolerance * std::abs(x));
  });
}

/// Walks back from `result`. Where all paths meet in one value, tries the steps so far as its function.
inline std::optional<Application> match_gated_activation(const Graph& graph, ValueId result,
                                                         double tolerance) {
  constexpr std::size_t longest_formula = 12;
  if (!is_map(graph[result], Function::multiply) && !is_map(graph[result], Function::divide))
    return std::nullopt;
  std::set<ValueId> steps;
  std::set<ValueId> unknowns{result};
  while (steps.size() < longest_formula && !unknowns.empty() && is_analytic(graph[*unknowns.rbegin()])) {
    const ValueId step = *unknowns.rbegin();
    unknowns.erase(step);
    steps.insert(step);
    for (const ValueId operand : graph[step].operands) {
      if (!scalar_of(graph[operand])) unknowns.insert(operand);
    }
    if (unknowns.size() != 1) continue;
    const ValueId variable = *unknowns.begin();
    for (const Function function : {Function::silu, Function::gelu, Function::gelu_tanh, Function::mish}) {
      if (formula_equals(graph, steps, variable, function, tolerance)) return Application{function, variable};
    }
  }
  return std::nullopt;
}

/// PyTorch's softplus is where(threshold < x, x, softplus(x)). Returns the plain one if it is as good.
inline std::optional<ValueId> match_guarded_softplus(const Graph& graph, const Node& node, double tolerance) {
  if (!is_map(node, Function::where)) return std::nullopt;
  const Node& condition = graph[node.operands[0]];
  const ValueId x = node.operands[1];
  const Node& otherwise = graph[node.operands[2]];
  if (!is_map(condition, Function::less) || condition.operands[1] != x) return std::nullopt;
  if (!is_map(otherwise, Function::softplus) || otherwise.operands[0] != x) return std::nullopt;
  const double threshold = scalar_of(graph[condition.operands[0]]).value_or(0);
  if (std::exp(-threshold) <= tolerance * threshold) return node.operands[2];
  return std::nullopt;
}

}  // namespace lamina::detail
