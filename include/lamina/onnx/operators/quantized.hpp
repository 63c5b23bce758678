// Quantised files. Their weights become reals while loading, and their activations are rounded as written.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <lamina/onnx/operators/convolution.hpp>

namespace lamina::detail::onnx {

/// The integers that a tensor is quantised to.
struct Levels {
  ElementType type = ElementType::uint8;
  bool has_four_bits = false;

  [[nodiscard]] double count() const { return has_four_bits ? 0x1p4 : size_of(type) == 1 ? 0x1p8 : 0x1p16; }
  [[nodiscard]] double lowest() const {
    return type == ElementType::int8 || type == ElementType::int16 ? -count() / 2 : 0;
  }
};

/// The type of the zero point `input`.
inline Levels levels_of(const Call& call, std::size_t input) {
  if (!call.has(input)) return {};
  return {call[input].type, call[input].has_four_bits};
}

/// The reference computes in double, where a tie of the file's own type would be none.
inline Tensor rounded_quotient(const Tensor& quotient) {
  return quotient.type == ElementType::float32 ? map(Function::round_to_float, {quotient}) : quotient;
}

inline Tensor quantize(const Tensor& x, const Tensor& scale, const Tensor& zero, Levels levels) {
  if (is_real(levels.type) || size_of(levels.type) > 2)
    throw Unsupported(cat("it quantises to ", name_of(levels.type), "; use integers of 4, 8 or 16 bits"));
  const Tensor level =
      map(Function::round, {rounded_quotient(cast(x, scale.type) / scale)}) + cast(zero, scale.type);
  const Tensor bounded = map(Function::minimum, map(Function::maximum, level, levels.lowest()),
                             levels.lowest() + levels.count() - 1);
  return cast(bounded, levels.type);
}

/// `x` less the zero point `input`, as floats. A list of them goes along `axis`.
inline Tensor centered(const Call& call, const Tensor& x, std::size_t input, std::int64_t axis) {
  Tensor real = cast(x, ElementType::float32);
  if (!call.has(input)) return real;
  const Tensor zero = cast(call[input], ElementType::float32);
  return real - (zero.rank() == 1 && zero.size() > 1 ? pad_rank(zero, x.rank() - x.axis(axis)) : zero);
}

/// The scale or zero point `input`, which is one number, one for each place of an axis, or one for each
/// block.
inline Tensor spread_parameter(Call& call, std::size_t input) {
  const std::int64_t axis = call.integer("axis", 1);
  const std::size_t block = checked_length(call.integer("block_size", 0));
  const Tensor& x = call[0];
  if (!call.has(input)) return scalar_like(call[1], 0);
  const Tensor& parameter = call[input];
  if (parameter.size() == 1 && !parameter.batch_axis) return parameter.viewed_as({});
  if (block == 0) return pad_rank(parameter, x.rank() - x.axis(axis));
  const std::size_t length = free_axis(x, x.axis(axis), "has blocks along").shape[x.axis(axis)];
  if (parameter.rank() != x.rank() || parameter.shape[x.axis(axis)] != divide_up(length, block))
    throw ModelError(cat(shape_text(parameter), " does not fit ", shape_text(x), " in blocks of ", block));
  call.workspace().spend(length);
  Indices places(length);
  for (std::size_t i = 0; i < length; ++i) places[i] = i / block;
  return pick(parameter, x.axis(axis), places);
}

inline Tensors lower_quantize_linear(Call& call) {
  call.has("precision");
  const std::int64_t code = call.integer("output_dtype", 0);
  const Levels levels = code == 0 ? levels_of(call, 2) : Levels{widened_type(code), has_four_bits(code)};
  return {quantize(call[0], as_real(spread_parameter(call, 1)), spread_parameter(call, 2), levels)};
}

inline Tensors lower_dequantize_linear(Call& call) {
  const std::int64_t code = call.integer("output_dtype", 0);
  const Tensor scale = spread_parameter(call, 1);
  const Tensor x =
      (cast(call[0], ElementType::float32) - cast(spread_parameter(call, 2), ElementType::float32)) * scale;
  return {cast(x, code == 0 ? scale.type : type_of_code(code))};
}

/// ONNX takes one range for the whole batch. Rows are independent here, so each gets its own, as in a batch
/// of 1.
inline Tensors lower_dynamic_quantize_linear(Call& call) {
  const Tensor& x = call[0];
  if (x.batch_axis && !call.workspace().single_example() && call.workspace().batch != symbolic_batch)
    refuse_mixing("it takes one range for its fixed batch, which should be 1 or symbolic");
  const auto bound = [&](Reduction reduction, Function function) {
    return map(function, reduce(reduction, x.viewed_as({x.size()}), {0}), 0).viewed_as({});
  };
  const Tensor lowest = bound(Reduction::minimum, Function::minimum);
  const Tensor range = bound(Reduction::maximum, Function::maximum) - lowest;
  const Tensor scale = where(is_zero(range), scalar_like(x, 1), rounded_quotient(range / 255));
  const Tensor zero = quantize(-lowest, scale, scalar_like(x, 0), {});
  return {quantize(x, scale, zero, {}), scale, zero};
}

/// Each factor of a product of levels is divided by this, so that the sums stay within half's range.
inline constexpr double level_scale = 256;

inline Tensor as_integer_sums(const Tensor& scaled) {
  return cast(map(Function::round, {scaled * (level_scale * level_scale)}), ElementType::int32);
}

inline Tensors lower_matmul_integer(Call& call) {
  return {as_integer_sums(
      matmul(centered(call, call[0], 2, -2) / level_scale, centered(call, call[1], 3, -1) / level_scale))};
}

inline Tensors lower_conv_integer(Call& call) {
  kernel_of(call, call[1]);
  return {as_integer_sums(convolve(call, centered(call, call[0], 2, 1) / level_scale,
                                   centered(call, call[1], 3, 0) / level_scale, {}))};
}

/// The input `first`, with the scale and the zero point that follow it.
inline Tensor dequantized(const Call& call, std::size_t first, std::int64_t axis) {
  const Tensor& scale = call[first + 1];
  const Tensor x = centered(call, call[first], first + 2, axis);
  return x * (scale.rank() == 1 && scale.size() > 1 ? pad_rank(scale, x.rank() - x.axis(axis)) : scale);
}

inline Tensors lower_qlinear_matmul(Call& call) {
  return {quantize(matmul(dequantized(call, 0, -2), dequantized(call, 3, -1)), call[6], call[7],
                   levels_of(call, 7))};
}

inline Tensors lower_qlinear_conv(Call& call) {
  kernel_of(call, call[3]);
  Tensor sums = convolve(call, dequantized(call, 0, 1), dequantized(call, 3, 0), {});
  if (call.has(8)) sums = sums + pad_rank(cast(call[8], sums.type) * call[1] * call[4], sums.rank() - 1);
  return {quantize(sums, call[6], call[7], levels_of(call, 7))};
}

/// The first `count` numbers of `bits` bits from each of the `lines` of a constant, lowest bits first.
inline std::vector<float> unpacked(const Tensor& packed, std::size_t lines, std::size_t count,
                                   std::size_t bits) {
  if (packed.has_rows()) throw Unsupported("its weights are not constant; export them as initializers");
  const std::size_t line_bytes = packed.size() / lines;
  if (packed.size() % lines != 0 || line_bytes < divide_up(count * bits, 8))
    throw ModelError(cat(shape_text(packed), " does not hold ", lines, " lines of ", count, " numbers of ",
                         bits, " bits"));
  packed.workspace->spend(lines * count);
  const std::vector<std::uint8_t> bytes = packed.numbers.to_vector<std::uint8_t>();
  std::vector<float> numbers(lines * count);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::size_t bit = i % count * bits;
    const unsigned byte = bytes[i / count * line_bytes + bit / 8];
    numbers[i] = static_cast<float>(byte >> bit % 8 & ((1U << bits) - 1));
  }
  return numbers;
}

inline Tensors lower_matmul_n_bits(Call& call) {
  call.has("accuracy_level");
  const Shape shape = checked_shape(Integers{call.integer("N"), call.integer("K")});
  const std::size_t bits = checked_length(call.integer("bits", 4));
  const std::size_t block = checked_length(call.integer("block_size"));
  if (bits != 2 && bits != 4 && bits != 8)
    throw Unsupported(cat("its weights have ", bits, " bits; use 2, 4 or 8"));
  if (call.has(4)) throw Unsupported("it reorders its blocks; quantise it without g_idx");
  if (block == 0 || product(shape) == 0) throw ModelError("its K, N or block_size is 0");
  const std::size_t blocks = divide_up(shape[1], block);
  const auto of_each_block = [&](const Tensor& x) {
    if (!x.has_rows() && x.size() == shape[0] * blocks) return x.numbers.to_vector<float>();
    throw ModelError(cat(shape_text(x), " is not a constant for each of ", shape[0] * blocks, " blocks"));
  };
  const std::vector<float> scales = of_each_block(call[2]);
  std::vector<float> zeros(scales.size(), static_cast<float>(1U << (bits - 1)));
  if (call.has(3))
    zeros = is_real(call[3].type) ? of_each_block(call[3]) : unpacked(call[3], shape[0], blocks, bits);
  std::vector<float> weights = unpacked(call[1], shape[0], shape[1], bits);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::size_t own = i / shape[1] * blocks + i % shape[1] / block;
    weights[i] = (weights[i] - zeros[own]) * scales[own];
  }
  const Tensor sums = dense(call[0], constant(call.workspace(), std::move(weights), shape));
  return {call.has(5) ? sums + call[5] : sums};
}

inline constexpr auto quantized_operators = std::to_array<Operator>({
    {"ConvInteger", lower_conv_integer},
    {"DequantizeLinear", lower_dequantize_linear},
    {"DynamicQuantizeLinear", lower_dynamic_quantize_linear},
    {"MatMulInteger", lower_matmul_integer},
    {"QLinearConv", lower_qlinear_conv},
    {"QLinearMatMul", lower_qlinear_matmul},
    {"QuantizeLinear", lower_quantize_linear},
});

/// What ONNX Runtime's quantiser writes in the domain com.microsoft.
inline constexpr auto runtime_quantized_operators = std::to_array<Operator>({
    {"DequantizeLinear", lower_dequantize_linear},
    {"MatMulNBits", lower_matmul_n_bits},
    {"QuantizeLinear", lower_quantize_linear},
});

}  // namespace lamina::detail::onnx
