// The function table's derivatives, as nodes of a graph. A backward pass is then made of the same operations
// as any model, so it is fused, run, saved and differentiated again like one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>

namespace lamina::detail {

/// Reads an expression of function_table.hpp by recursive descent, adding a node for each operator.
class SlopeReader {
 public:
  /// `operands` stand for x, y and z, and `result` for f.
  SlopeReader(Graph& graph, std::string_view text, std::vector<ValueId> operands, ValueId result)
      : graph_(&graph), rest_(text), operands_(std::move(operands)), result_(result) {}

  ValueId read() && {
    const ValueId value = choice();
    if (!rest_.empty()) refuse();
    return value;
  }

 private:
  using Spelling = std::pair<std::string_view, std::string_view>;

  /// The helpers of kernels/common/math.cl that are no function of the table.
  static constexpr auto helpers = std::to_array<Spelling>({
      {"expm1_below_zero", "elu(x, C(1.0))"},
      {"normal_cdf", "C(0.5) + C(0.5) * erf(x * C(0.7071067811865476))"},
      {"gelu_gate", "sigmoid(C(1.5957691216057308) * x * (C(1.0) + C(0.044715) * x * x))"},
      {"mish_gate", "tanh(softplus(x))"},
      {"fabs", "abs(x)"},
  });

  ValueId choice() {
    ValueId condition = comparison();
    while (take("&&")) condition = graph_->map(Function::logical_and, {condition, comparison()});
    if (!take("?")) return condition;
    const ValueId if_true = choice();
    expect(":");
    return graph_->map(Function::where, {condition, if_true, choice()});
  }

  ValueId comparison() {
    const ValueId left = sum();
    if (take("<=")) return graph_->map(Function::less_equal, {left, sum()});
    if (take(">=")) return graph_->map(Function::less_equal, {sum(), left});
    if (take("<")) return graph_->map(Function::less, {left, sum()});
    if (take(">")) return graph_->map(Function::less, {sum(), left});
    if (take("!=")) return graph_->map(Function::logical_not, {graph_->map(Function::equal, {left, sum()})});
    return left;
  }

  ValueId sum() {
    for (ValueId value = product();;) {
      const bool adds = take("+");
      if (!adds && !take("-")) return value;
      value = graph_->map(adds ? Function::add : Function::subtract, {value, product()});
    }
  }

  ValueId product() {
    for (ValueId value = factor();;) {
      const bool multiplies = take("*");
      if (!multiplies && !take("/")) return value;
      value = graph_->map(multiplies ? Function::multiply : Function::divide, {value, factor()});
    }
  }

  ValueId factor() {
    if (take("-")) return graph_->map(Function::negate, {factor()});
    if (take("(")) return closed(choice());
    if (take("C(")) return closed(graph_->constant({number()}));
    const bool wrapped = take("F(");
    const std::string_view name = word("abcdefghijklmnopqrstuvwxyz_0123456789");
    if (wrapped) expect(")");
    if (!take("(")) return variable(name);
    std::vector<ValueId> arguments{choice()};
    while (take(",")) arguments.push_back(choice());
    return closed(call(name, std::move(arguments)));
  }

  ValueId variable(std::string_view name) {
    if (name == "f") return result_;
    const std::size_t index = std::string_view{"xyz"}.find(name);
    if (name.size() != 1 || index >= operands_.size()) refuse();
    const ValueId operand = operands_[index];
    return (*graph_)[operand].kind == Kind::real ? operand : graph_->map(Function::to_real, {operand});
  }

  ValueId call(std::string_view name, std::vector<ValueId> arguments) {
    for (const FunctionEntry& entry : function_table) {
      if (entry.name == name) return graph_->map(entry.function, std::move(arguments));
    }
    for (const auto& [helper, text] : helpers) {
      if (helper == name) return SlopeReader{*graph_, text, std::move(arguments), result_}.read();
    }
    refuse();
  }

  /// By hand, because strtod follows the locale and not every library has from_chars for reals.
  double number() {
    const double sign = take("-") ? -1 : 1;
    std::uint64_t digits = 0;
    std::uint64_t divisor = 1;
    bool after_point = false;
    for (const char letter : word("0123456789.")) {
      if (after_point) divisor *= 10;
      if (letter != '.') digits = digits * 10 + static_cast<std::uint64_t>(letter - '0');
      after_point = after_point || letter == '.';
    }
    return sign * static_cast<double>(digits) / static_cast<double>(divisor);
  }

  std::string_view word(std::string_view letters) {
    const std::string_view found = rest_.substr(0, rest_.find_first_not_of(letters));
    rest_.remove_prefix(found.size());
    return found;
  }

  bool take(std::string_view token) {
    word(" ");
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse();
  }

  ValueId closed(ValueId value) {
    expect(")");
    return value;
  }

  [[noreturn]] void refuse() const {
    throw Error(cat("a derivative in lamina's function table cannot be read before \"", rest_,
                    "\"; please report this"));
  }

  Graph* graph_;
  std::string_view rest_;
  std::vector<ValueId> operands_;
  ValueId result_;
};

}  // namespace lamina::detail
