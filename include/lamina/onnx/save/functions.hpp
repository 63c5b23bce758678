// Each scalar function as ONNX nodes.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/model/node.hpp>
#include <lamina/onnx/save/graph_writer.hpp>

namespace lamina::detail::onnx {

/// The operator that is `function` in every precision, if there is one. A comparison gives bool.
constexpr std::string_view operator_for(Function function) {
  // clang-format off
  switch (function) {
    case Function::identity: return "Identity";
    case Function::negate: return "Neg";
    case Function::abs: return "Abs";
    case Function::sign: return "Sign";
    case Function::add: return "Add";
    case Function::subtract: return "Sub";
    case Function::multiply: return "Mul";
    case Function::minimum: return "Min";
    case Function::maximum: return "Max";
    case Function::equal: return "Equal";
    case Function::less: return "Less";
    case Function::less_equal: return "LessOrEqual";
    case Function::is_nan: return "IsNaN";
    case Function::round: return "Round";
    case Function::floor: return "Floor";
    case Function::ceil: return "Ceil";
    case Function::reciprocal: return "Reciprocal";
    case Function::sqrt: return "Sqrt";
    case Function::pow: return "Pow";
    case Function::exp: return "Exp";
    case Function::log: return "Log";
    case Function::sin: return "Sin";
    case Function::cos: return "Cos";
    case Function::tanh: return "Tanh";
    case Function::sigmoid: return "Sigmoid";
    case Function::relu: return "Relu";
    case Function::atan: return "Atan";
    case Function::asinh: return "Asinh";
    case Function::bit_and: return "BitwiseAnd";
    case Function::bit_or: return "BitwiseOr";
    case Function::bit_xor: return "BitwiseXor";
    default: return {};
  }
  // clang-format on
}

/// ONNX Runtime has several activations only for float and half, so a double model spells those out.
class FunctionWriter {
 public:
  /// A tensor's name, and its number if it is a scalar constant.
  struct Operand {
    std::string name;
    std::optional<double> scalar = {};
  };

  explicit FunctionWriter(GraphWriter& writer)
      : op_(writer), in_double_(writer.precision() == ElementType::float64) {}

  /// Integers and truth values are int64, in the operands and in the result.
  std::string write(Function function, Kind kind, const std::vector<Operand>& operands) {
    Texts names;
    for (const Operand& operand : operands) names.push_back(operand.name);
    const std::string_view op_type = operator_for(function);
    if (op_type.empty()) return compose(function, kind, operands);
    const std::string result = op_(op_type, names);
    return entry_of(function).result == ResultKind::integer ? op_.cast(result, ElementType::int64) : result;
  }

 private:
  using Name = const std::string&;

  std::string compose(Function function, Kind kind, const std::vector<Operand>& operands) {
    using enum ElementType;
    Name x = operands.front().name;
    Name last = operands.back().name;
    // clang-format off
    switch (function) {
      case Function::divide: return kind == Kind::real ? op_("Div", {x, last}) : divide_integers(x, last);
      case Function::where: return op_("Where", {truth(x), operands[1].name, last});
      case Function::logical_not: return op_.cast(op_("Not", {truth(x)}), int64);
      case Function::logical_and: return op_.cast(op_("And", {truth(x), truth(last)}), int64);
      case Function::logical_or: return op_.cast(op_("Or", {truth(x), truth(last)}), int64);
      case Function::to_real: return op_.cast(x, op_.precision());
      case Function::to_integer: return to_integer(x);
      case Function::round_to_half: return op_.cast(op_.cast(x, float16), op_.precision());
      case Function::round_to_float: return op_.cast(op_.cast(x, float32), op_.precision());
      case Function::fmod: return op_("Mod", {x, last}, {integer_attribute("fmod", 1)});
      case Function::erf: return erf(x);
      case Function::leaky_relu: return leaky_relu(x, operands[1]);
      case Function::elu: return elu(x, operands[1]);
      case Function::gelu: return half_gated(x, erf(op_("Div", {x, op_.real(std::numbers::sqrt2)})));
      case Function::gelu_tanh: return gelu_tanh(x);
      case Function::silu: return op_("Mul", {x, op_("Sigmoid", {x})});
      case Function::hard_sigmoid: return hard_sigmoid(x, operands[1], operands[2]);
      case Function::hard_swish: return hard_swish(x);
      case Function::softplus: return softplus(x);
      case Function::softsign: return in_double_ ? op_("Div", {x, plus(op_("Abs", {x}), 1)}) : op_("Softsign", {x});
      case Function::mish: return op_("Mul", {x, op_("Tanh", {softplus(x)})});
      default: throw ModelError(cat("the function ", entry_of(function).name, " has no ONNX form"));
    }
    // clang-format on
  }

  std::string plus(Name x, double y) { return op_("Add", {x, op_.real(y)}); }
  std::string times(Name x, double y) { return op_("Mul", {x, op_.real(y)}); }
  std::string truth(Name x) { return op_.cast(x, ElementType::boolean); }
  std::string clamp(Name x, double low, double high) {
    return op_("Clip", {x, op_.real(low), op_.real(high)});
  }
  std::string below_zero(Name x, Name negative) {
    return op_("Where", {op_("Less", {x, op_.real(0)}), negative, x});
  }

  [[nodiscard]] bool fits_attribute(const Operand& operand) const { return operand.scalar && !in_double_; }

  std::string divide_integers(Name x, Name y) {
    const std::string by_zero = op_("Equal", {y, op_.integer(0)});
    return op_("Where",
               {by_zero, op_.integer(0), op_("Div", {x, op_("Where", {by_zero, op_.integer(1), y})})});
  }

  /// Cast alone leaves NaN and numbers out of range undefined.
  std::string to_integer(Name x) {
    using Limits = std::numeric_limits<std::int64_t>;
    const std::string in_range = op_("Less", {op_("Abs", {x}), op_.real(0x1p63)});
    const std::string saturated = op_("Where", {op_("Less", {x, op_.real(0)}), op_.integer(Limits::lowest()),
                                                op_.integer((Limits::max)())});
    const std::string otherwise = op_("Where", {op_("IsNaN", {x}), op_.integer(0), saturated});
    return op_("Where", {in_range, op_.cast(x, ElementType::int64), otherwise});
  }

  /// In double, the trapezoid rule on erf(x) = 2/π ∫ exp(-t²) sin(2xt)/t dt. With steps of 1/4 up to t = 6
  /// its error is below that of rounding for |x| ≤ 6, and beyond that erf is ±1.
  std::string erf(Name x) {
    if (!in_double_) return op_("Erf", {x});
    constexpr std::size_t terms = 24;
    constexpr double step = 0.25;
    std::vector<double> frequencies;
    std::vector<double> weights;
    for (std::size_t n = 1; n <= terms; ++n) {
      const double t = step * static_cast<double>(n);
      frequencies.push_back(2 * t);
      weights.push_back(step * std::exp(-t * t) / t);
    }
    const std::string bounded = clamp(x, -6, 6);
    const std::string last_axis = op_.integers({-1});
    const std::string angles =
        op_("Mul", {op_("Unsqueeze", {bounded, last_axis}), op_.tensor(frequencies, {terms})});
    const std::string waves = op_("Mul", {op_("Sin", {angles}), op_.tensor(weights, {terms})});
    const std::string sum = op_("ReduceSum", {waves, last_axis}, {integer_attribute("keepdims", 0)});
    const std::string series = times(op_("Add", {sum, times(bounded, step)}), 2 / std::numbers::pi);
    return op_("Where", {op_("Less", {op_.real(6), op_("Abs", {x})}), op_("Sign", {x}), series});
  }

  std::string half_gated(Name x, Name gate) { return op_("Mul", {times(x, 0.5), plus(gate, 1)}); }

  std::string gelu_tanh(Name x) {
    const std::string cubic = op_("Add", {x, times(op_("Pow", {x, op_.real(3)}), 0.044715)});
    return half_gated(x, op_("Tanh", {times(cubic, std::sqrt(2 / std::numbers::pi))}));
  }

  std::string leaky_relu(Name x, const Operand& slope) {
    if (fits_attribute(slope)) return op_("LeakyRelu", {x}, {real_attribute("alpha", *slope.scalar)});
    return below_zero(x, op_("Mul", {x, slope.name}));
  }

  std::string elu(Name x, const Operand& alpha) {
    if (fits_attribute(alpha)) return op_("Elu", {x}, {real_attribute("alpha", *alpha.scalar)});
    return below_zero(x, op_("Mul", {plus(op_("Exp", {x}), -1), alpha.name}));
  }

  std::string hard_sigmoid(Name x, const Operand& alpha, const Operand& beta) {
    if (fits_attribute(alpha) && fits_attribute(beta)) {
      return op_("HardSigmoid", {x},
                 {real_attribute("alpha", *alpha.scalar), real_attribute("beta", *beta.scalar)});
    }
    return clamp(op_("Add", {op_("Mul", {x, alpha.name}), beta.name}), 0, 1);
  }

  std::string hard_swish(Name x) {
    return in_double_ ? op_("Mul", {x, clamp(plus(times(x, 1.0 / 6), 0.5), 0, 1)}) : op_("HardSwish", {x});
  }

  std::string softplus(Name x) {
    if (!in_double_) return op_("Softplus", {x});
    return op_("Add", {op_("Relu", {x}), op_("Log", {plus(op_("Exp", {op_("Neg", {op_("Abs", {x})})}), 1)})});
  }

  GraphWriter& op_;
  bool in_double_;
};

}  // namespace lamina::detail::onnx
