// Arithmetic, comparisons, logic and casts.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/tensor/gather.hpp>

namespace lamina::detail::onnx {

template <Function function>
Tensors lower_unary(Call& call) {
  return {map(function, {call[0]})};
}

/// Integers are whole already.
template <Function function>
Tensors lower_rounding(Call& call) {
  return {is_real(call[0].type) ? map(function, {call[0]}) : call[0]};
}

/// Before opset 7, "axis" said where the axes of the second operand begin among those of the first.
inline Tensor second_operand(Call& call) {
  if (call.opset() >= 7 || !call.has("axis")) return call[1];
  return pad_rank(call[1], call[0].rank() - call[0].axis(call.integer("axis")));
}

template <Function function>
Tensors lower_binary(Call& call) {
  return {wrap_around(map(function, {call[0], second_operand(call)}))};
}

template <Function function>
Tensors lower_mirrored(Call& call) {
  return {map(function, {second_operand(call), call[0]})};
}

template <Function function>
Tensors lower_variadic(Call& call) {
  const Tensors inputs = call.inputs();
  Tensor result = inputs.front();
  for (std::size_t i = 1; i < inputs.size(); ++i) result = map(function, {result, inputs[i]});
  return {result};
}

inline Tensors lower_mean(Call& call) {
  return {lower_variadic<Function::add>(call).front() / static_cast<double>(call.inputs().size())};
}

/// By squaring, one bit of the exponent at a time. A negative power is 0 unless the base is 1 or -1.
inline Tensor integer_power(const Tensor& base, const Tensor& exponent) {
  constexpr int bits =
      6;  // Beyond them, only a power of 0, 1 or -1 fits, and only the exponent's parity counts.
  const Tensor parity = floor_remainder(exponent, scalar_like(exponent, 2));
  const Tensor negative = is_negative(exponent);
  Tensor rest = where(negative, -parity + 2, map(Function::minimum, {exponent, parity + ((1U << bits) - 2)}));
  const Tensor one = scalar_like(base, 1);
  Tensor power = one;
  Tensor square = base;
  for (int bit = 0; bit < bits; ++bit) {
    const Tensor higher = rest / 2;
    power = power * where(rest - higher * 2, square, one);
    rest = higher;
    if (rest.is_constant() && rest.size() == 1 && rest.numbers[0] == 0) break;
    square = square * square;
  }
  return where(negative, one / power, power);
}

inline bool holds_whole_numbers(const Tensor& x) {
  if (!is_real(x.type)) return true;
  return x.is_constant() && x.numbers.to_vector() == cast(x, ElementType::int64).numbers.to_vector();
}

inline Tensors lower_pow(Call& call) {
  using enum ElementType;
  const Tensor& base = call[0];
  const Tensor exponent = second_operand(call);
  if (is_real(base.type)) {
    const Tensor real =
        is_real(exponent.type) && !exponent.is_constant() ? exponent : cast(exponent, base.type);
    return {cast(map(Function::pow, {base, real}), base.type)};
  }
  if (holds_whole_numbers(exponent)) return {wrap_around(integer_power(base, cast(exponent, int64)))};
  return {cast(map(Function::pow, {as_real(base), exponent}), base.type)};
}

inline Tensors lower_mod(Call& call) {
  const Tensor& x = call[0];
  const Tensor& divisor = call[1];
  if (!call.flag("fmod")) return {floor_remainder(x, divisor)};
  return {is_real(x.type) ? map(Function::fmod, {x, divisor}) : x - x / divisor * divisor};
}

/// `x` without the bits that its unsigned type does not have.
inline Tensor within_type(const Tensor& x) {
  if (x.type != ElementType::uint32) return wrap_around(x);
  return map(Function::bit_and, x, 0x1p32 - 1);
}

inline Tensors lower_bitwise_not(Call& call) {
  return {
      within_type(map(Function::bit_xor, call[0].with_type(ElementType::int64), -1).with_type(call[0].type))};
}

inline Tensors lower_bit_shift(Call& call) {
  const bool to_left = call.text("direction", "") == "LEFT";
  const Tensor x = call[0].with_type(ElementType::int64);
  // Index 64 serves all longer shifts.
  Integers powers(65);
  Integers kept(65);
  for (unsigned bits = 0; bits < 64; ++bits) {
    powers[bits] = static_cast<std::int64_t>(std::uint64_t{1} << bits);
    kept[bits] = static_cast<std::int64_t>(UINT64_MAX >> bits);
  }
  const Tensor count = map(Function::minimum, call[1].with_type(ElementType::int64), 64);
  const Tensor power = gather(constant(call.workspace(), std::move(powers)), 0, count);
  if (to_left) return {within_type((x * power).with_type(call[0].type))};
  // The division has no remainder to round, and the mask clears what the sign would leave.
  const Tensor quotient = map(Function::bit_and, {x, -power}) / power;
  return {map(Function::bit_and, {quotient, gather(constant(call.workspace(), std::move(kept)), 0, count)})
              .with_type(call[0].type)};
}

inline Tensors lower_clip(Call& call) {
  Tensor x = call[0];
  if (call.has("min")) x = map(Function::maximum, x, call.real("min", 0));
  if (call.has(1)) x = map(Function::maximum, {x, call[1]});
  if (call.has("max")) x = map(Function::minimum, x, call.real("max", 0));
  if (call.has(2)) x = map(Function::minimum, {x, call[2]});
  return {x};
}

/// Not in ONNX, but Keras writes it for GELU.
inline Tensors lower_erfc(Call& call) { return {-map(Function::erf, {call[0]}) + 1}; }

inline Tensors lower_xor(Call& call) {
  return {map(Function::logical_not, lower_binary<Function::equal>(call))};
}

inline Tensors lower_is_inf(Call& call) {
  const auto equals = [&](std::string_view attribute, double infinity) {
    const double never = std::numeric_limits<double>::quiet_NaN();
    return map(Function::equal, call[0], call.flag(attribute, true) ? infinity : never);
  };
  const double infinity = std::numeric_limits<double>::infinity();
  return {
      map(Function::logical_or, {equals("detect_negative", -infinity), equals("detect_positive", infinity)})};
}

inline Tensors lower_cast(Call& call) {
  const std::int64_t code = call.integer("to");
  if (code != string_code) type_of_code(code);
  return {code == string_code && call[0].labels ? call[0] : cast(call[0], type_of_code(code))};
}

inline Tensors lower_cast_like(Call& call) {
  return {cast(call[0], call[1].labels ? type_of_code(string_code) : call[1].type)};
}

inline constexpr auto arithmetic_operators = std::to_array<Operator>({
    {"Abs", lower_unary<Function::abs>},
    {"Add", lower_binary<Function::add>},
    {"And", lower_binary<Function::logical_and>},
    {"BitShift", lower_bit_shift},
    {"BitwiseAnd", lower_binary<Function::bit_and>},
    {"BitwiseNot", lower_bitwise_not},
    {"BitwiseOr", lower_binary<Function::bit_or>},
    {"BitwiseXor", lower_binary<Function::bit_xor>},
    {"Cast", lower_cast},
    {"CastLike", lower_cast_like},
    {"Ceil", lower_rounding<Function::ceil>},
    {"Clip", lower_clip},
    {"Div", lower_binary<Function::divide>},
    {"Equal", lower_binary<Function::equal>},
    {"Erf", lower_unary<Function::erf>},
    {"Erfc", lower_erfc},
    {"Exp", lower_unary<Function::exp>},
    {"Floor", lower_rounding<Function::floor>},
    {"Greater", lower_mirrored<Function::less>},
    {"GreaterOrEqual", lower_mirrored<Function::less_equal>},
    {"IsInf", lower_is_inf},
    {"IsNaN", lower_unary<Function::is_nan>},
    {"Less", lower_binary<Function::less>},
    {"LessOrEqual", lower_binary<Function::less_equal>},
    {"Log", lower_unary<Function::log>},
    {"Max", lower_variadic<Function::maximum>},
    {"Mean", lower_mean},
    {"Min", lower_variadic<Function::minimum>},
    {"Mod", lower_mod},
    {"Mul", lower_binary<Function::multiply>},
    {"Neg", lower_unary<Function::negate>},
    {"Not", lower_unary<Function::logical_not>},
    {"Or", lower_binary<Function::logical_or>},
    {"Pow", lower_pow},
    {"Reciprocal", lower_unary<Function::reciprocal>},
    {"Round", lower_rounding<Function::round>},
    {"Sign", lower_unary<Function::sign>},
    {"Sqrt", lower_unary<Function::sqrt>},
    {"Sub", lower_binary<Function::subtract>},
    {"Sum", lower_variadic<Function::add>},
    {"Where", [](Call& call) { return Tensors{where(call[0], call[1], call[2])}; }},
    {"Xor", lower_xor},
});

}  // namespace lamina::detail::onnx
