// Each scalar function on the host and on the device. Networks, arrays and the reference all read this
// table; the derivatives are in train/graph/chain_rule.hpp.
//
// OpenCL forms are expressions of x, y and z that hold for scalars and for vectors alike. They may use what
// kernels/common/math.cl defines: T is the operands' type, C(0.5) a constant of that type, F(name) a
// function.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string_view>

#include <lamina/base/half.hpp>
#include <lamina/model/function.hpp>

namespace lamina::detail {

/// What a value holds. Integers are 64 bits wide at every precision.
enum class Kind : std::uint8_t { real, integer };

/// A function on operands of one kind. It is absent where `host` is null.
template <class T>
struct Form {
  T (*host)(T x, T y, T z) = nullptr;
  std::string_view opencl = {};
  /// Where `opencl` may miss a result that the type holds exactly: a slower form that does not.
  std::string_view exact_opencl = {};
};

enum class ResultKind : std::uint8_t { same, real, integer };

struct FunctionEntry {
  Function function;
  std::string_view name;
  std::size_t arity;
  /// Roughly, as kernels/common/math.cl has it for half. Estimates count these.
  std::size_t instructions;
  Form<double> on_reals;
  Form<std::int64_t> on_integers = {};
  ResultKind result = ResultKind::same;
};

namespace host {

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
inline double softplus(double x) { return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x))); }
inline double unit_clamp(double x) { return x < 0 ? 0 : x > 1 ? 1 : x; }

/// Integers wrap around, on the host and on the device; signed overflow would be undefined on both.
constexpr std::uint64_t bits(std::int64_t x) { return static_cast<std::uint64_t>(x); }

}  // namespace host

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a whole expression
#define LAMINA_FORM(T, expression) \
  [](T x, [[maybe_unused]] T y, [[maybe_unused]] T z) { return static_cast<T>(expression); }
// NOLINTEND(bugprone-macro-parentheses)
#define LAMINA_REAL(expression) LAMINA_FORM(double, expression)
#define LAMINA_INTEGER(expression) LAMINA_FORM(std::int64_t, expression)

// clang-format off
inline constexpr auto function_table = std::to_array<FunctionEntry>({
    {Function::identity, "identity", 1, 0, {LAMINA_REAL(x), "x"}, {LAMINA_INTEGER(x), "x"}},
    {Function::negate, "negate", 1, 1, {LAMINA_REAL(-x), "-x"}, {LAMINA_INTEGER(0 - host::bits(x)), "-(ulong)x"}},
    {Function::abs, "abs", 1, 1, {LAMINA_REAL(std::abs(x)), "fabs(x)"},
     {LAMINA_INTEGER(x < 0 ? 0 - host::bits(x) : host::bits(x)), "abs(x)"}},
    {Function::sign, "sign", 1, 1, {LAMINA_REAL(x > 0 ? 1 : x < 0 ? -1 : x), "isnan(x) ? x : sign(x)"},
     {LAMINA_INTEGER(x > 0 ? 1 : x < 0 ? -1 : 0), "(x > 0) - (x < 0)"}},
    {Function::add, "add", 2, 1, {LAMINA_REAL(x + y), "x + y"},
     {LAMINA_INTEGER(host::bits(x) + host::bits(y)), "(ulong)x + (ulong)y"}},
    {Function::subtract, "subtract", 2, 1, {LAMINA_REAL(x - y), "x - y"},
     {LAMINA_INTEGER(host::bits(x) - host::bits(y)), "(ulong)x - (ulong)y"}},
    {Function::multiply, "multiply", 2, 1, {LAMINA_REAL(x * y), "x * y"},
     {LAMINA_INTEGER(host::bits(x) * host::bits(y)), "(ulong)x * (ulong)y"}},
    {Function::divide, "divide", 2, 7, {LAMINA_REAL(x / y), "x / y", "F(exact_divide)(x, y)"},
     {LAMINA_INTEGER(y == 0 ? 0 : y == -1 ? 0 - host::bits(x) : host::bits(x / y)),
      "y == 0 ? 0 : y < 0 && y == -1 ? (long)-(ulong)x : x / y"}},
    {Function::minimum, "minimum", 2, 1, {LAMINA_REAL(x <= y || std::isnan(x) ? x : y), "x <= y || x != x ? x : y"},
     {LAMINA_INTEGER(x < y ? x : y), "min(x, y)"}},
    {Function::maximum, "maximum", 2, 1, {LAMINA_REAL(x >= y || std::isnan(x) ? x : y), "x >= y || x != x ? x : y"},
     {LAMINA_INTEGER(x > y ? x : y), "max(x, y)"}},
    {Function::where, "where", 3, 1, {LAMINA_REAL(x != 0 ? y : z), "x != C(0.0) ? y : z"},
     {LAMINA_INTEGER(x != 0 ? y : z), "x != 0 ? y : z"}},
    {Function::equal, "equal", 2, 1, {LAMINA_REAL(x == y), "x == y"}, {LAMINA_INTEGER(x == y), "x == y"},
     ResultKind::integer},
    {Function::less, "less", 2, 1, {LAMINA_REAL(x < y), "x < y"}, {LAMINA_INTEGER(x < y), "x < y"}, ResultKind::integer},
    {Function::less_equal, "less_equal", 2, 1, {LAMINA_REAL(x <= y), "x <= y"}, {LAMINA_INTEGER(x <= y), "x <= y"},
     ResultKind::integer},

    {Function::logical_not, "logical_not", 1, 1, {}, {LAMINA_INTEGER(x == 0), "x == 0"}},
    {Function::logical_and, "logical_and", 2, 1, {}, {LAMINA_INTEGER(x != 0 && y != 0), "x != 0 && y != 0"}},
    {Function::logical_or, "logical_or", 2, 1, {}, {LAMINA_INTEGER(x != 0 || y != 0), "x != 0 || y != 0"}},
    {Function::to_real, "to_real", 1, 1, {}, {LAMINA_INTEGER(x), "x"}, ResultKind::real},

    {Function::to_integer, "to_integer", 1, 1, {LAMINA_REAL(std::trunc(x)), "x != x ? 0 : convert_long_sat(x)"}, {},
     ResultKind::integer},
    {Function::is_nan, "is_nan", 1, 1, {LAMINA_REAL(std::isnan(x)), "x != x"}, {}, ResultKind::integer},
    {Function::round, "round", 1, 1, {LAMINA_REAL(std::nearbyint(x)), "rint(x)"}},
    {Function::floor, "floor", 1, 1, {LAMINA_REAL(std::floor(x)), "floor(x)"}},
    {Function::ceil, "ceil", 1, 1, {LAMINA_REAL(std::ceil(x)), "ceil(x)"}},
    {Function::reciprocal, "reciprocal", 1, 7, {LAMINA_REAL(1 / x), "C(1.0) / x", "F(exact_divide)(C(1.0), x)"}},
    {Function::sqrt, "sqrt", 1, 7, {LAMINA_REAL(std::sqrt(x)), "sqrt(x)", "F(exact_sqrt)(x)"}},
    {Function::pow, "pow", 2, 18, {LAMINA_REAL(std::pow(x, y)), "F(pow)(x, y)"}},
    {Function::exp, "exp", 1, 7, {LAMINA_REAL(std::exp(x)), "F(exp)(x)"}},
    {Function::log, "log", 1, 7, {LAMINA_REAL(std::log(x)), "log(x)"}},
    {Function::sin, "sin", 1, 18, {LAMINA_REAL(std::sin(x)), "F(sin)(x)"}},
    {Function::cos, "cos", 1, 18, {LAMINA_REAL(std::cos(x)), "F(cos)(x)"}},
    {Function::erf, "erf", 1, 12, {LAMINA_REAL(std::erf(x)), "F(erf)(x)"}},
    {Function::tanh, "tanh", 1, 4, {LAMINA_REAL(std::tanh(x)), "F(tanh)(x)"}},
    {Function::sigmoid, "sigmoid", 1, 7, {LAMINA_REAL(host::sigmoid(x)), "F(sigmoid)(x)"}},
    {Function::relu, "relu", 1, 1, {LAMINA_REAL(x < 0 ? 0 : x), "F(relu)(x)"}},
    {Function::leaky_relu, "leaky_relu", 2, 1, {LAMINA_REAL(x < 0 ? x * y : x), "x < C(0.0) ? x * y : x"}},
    {Function::elu, "elu", 2, 7, {LAMINA_REAL(x < 0 ? y * std::expm1(x) : x), "F(elu)(x, y)"}},
    {Function::gelu, "gelu", 1, 12, {LAMINA_REAL(x / 2 * std::erfc(-x / std::numbers::sqrt2)), "x * F(normal_cdf)(x)"}},
    {Function::gelu_tanh, "gelu_tanh", 1, 7,
     {LAMINA_REAL(x * host::sigmoid(1.5957691216057308 * x * (1 + 0.044715 * x * x))), "x * F(gelu_gate)(x)"}},
    {Function::silu, "silu", 1, 7, {LAMINA_REAL(x * host::sigmoid(x)), "x * F(sigmoid)(x)"}},
    {Function::hard_sigmoid, "hard_sigmoid", 3, 1, {LAMINA_REAL(host::unit_clamp(y * x + z)), "F(unit_clamp)(y * x + z)"}},
    {Function::hard_swish, "hard_swish", 1, 1,
     {LAMINA_REAL(x * host::unit_clamp(x / 6 + 0.5)), "x * F(unit_clamp)(x / C(6.0) + C(0.5))"}},
    {Function::softplus, "softplus", 1, 12, {LAMINA_REAL(host::softplus(x)), "F(softplus)(x)"}},
    {Function::softsign, "softsign", 1, 7, {LAMINA_REAL(x / (1 + std::abs(x))), "x / (C(1.0) + fabs(x))"}},
    {Function::mish, "mish", 1, 12, {LAMINA_REAL(x * std::tanh(host::softplus(x))), "x * F(mish_gate)(x)"}},
    {Function::round_to_half, "round_to_half", 1, 1, {LAMINA_REAL(half{static_cast<float>(x)}), "F(round_to_half)(x)"}},
    {Function::round_to_float, "round_to_float", 1, 1, {LAMINA_REAL(static_cast<float>(x)), "F(round_to_float)(x)"}},
    {Function::atan, "atan", 1, 18, {LAMINA_REAL(std::atan(x)), "atan(x)"}},
    {Function::asinh, "asinh", 1, 18, {LAMINA_REAL(std::asinh(x)), "asinh(x)"}},
    // The fractional part, which grids take of every coordinate, needs no division.
    {Function::fmod, "fmod", 2, 18, {LAMINA_REAL(std::fmod(x, y)), "y == C(1.0) ? copysign(x - trunc(x), x) : fmod(x, y)"}},

    {Function::bit_and, "bit_and", 2, 1, {}, {LAMINA_INTEGER(host::bits(x) & host::bits(y)), "x & y"}},
    {Function::bit_or, "bit_or", 2, 1, {}, {LAMINA_INTEGER(host::bits(x) | host::bits(y)), "x | y"}},
    {Function::bit_xor, "bit_xor", 2, 1, {}, {LAMINA_INTEGER(host::bits(x) ^ host::bits(y)), "x ^ y"}},
});
// clang-format on

#undef LAMINA_INTEGER
#undef LAMINA_REAL
#undef LAMINA_FORM

constexpr const FunctionEntry& entry_of(Function function) {
  return function_table[static_cast<std::size_t>(function)];
}

static_assert(
    [] {
      for (const FunctionEntry& entry : function_table) {
        if (&entry != &entry_of(entry.function)) return false;
      }
      return true;
    }(),
    "function_table must follow the order of Function");

/// The kind that `function` gives for operands of kind `operands`.
constexpr Kind result_kind(Function function, Kind operands) {
  const ResultKind result = entry_of(function).result;
  if (result == ResultKind::same) return operands;
  return result == ResultKind::real ? Kind::real : Kind::integer;
}

}  // namespace lamina::detail
