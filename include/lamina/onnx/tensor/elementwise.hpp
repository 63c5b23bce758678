// Functions of each element, with ONNX's broadcasting, and operators that let a lowering read as its formula.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <lamina/onnx/tensor/combine.hpp>

namespace lamina::detail::onnx {

inline ElementType result_type(Function function, ElementType operands) {
  if (function == Function::to_integer) return ElementType::int64;
  return entry_of(function).result == ResultKind::integer ? ElementType::boolean : operands;
}

/// A reordering of columns, and the one that undoes it.
struct Permutation {
  Columns forward;
  Columns back;
};

/// The permutation from which all of `operands` come, but for constants and scalars.
inline std::optional<Permutation> shared_permutation(const Tensors& operands) {
  const Columns* shared = nullptr;
  for (const Tensor& x : operands) {
    if (x.is_constant() || x.size() == 1) continue;
    const Graph& graph = x.workspace->graph;
    const Node& node = graph[*x.value];
    const bool keeps_width =
        node.operation == Operation::select && graph[node.operands[0]].width == node.width;
    if (!keeps_width || (shared != nullptr && *shared != node.columns)) return std::nullopt;
    shared = &node.columns;
  }
  if (shared == nullptr) return std::nullopt;
  Columns back(shared->size(), UINT32_MAX);
  for (std::uint32_t i = 0; i < back.size(); ++i) {
    if (std::exchange(back[(*shared)[i]], i) != UINT32_MAX) return std::nullopt;
  }
  return Permutation{*shared, std::move(back)};
}

/// A function of transposed values is computed before the transposition. There it joins the layer that gave
/// them, and the transposition meets the next one.
inline Tensor map(Function function, Tensors operands) {
  const Layout layout = broadcast(operands);
  ElementType type = operands.back().type;
  for (Tensor& x : operands) {
    if (x.size() != 1) x = expand(x, layout);
    if (is_real(type) && x.type > type) type = x.type;
  }
  const std::optional<Permutation> order = shared_permutation(operands);
  for (Tensor& x : operands) {
    if (order && x.size() != 1) x = select(x, layout, order->back);
  }
  const Tensor result =
      compute(operands, layout, result_type(function, type),
              [&](Graph& graph, const Values& values) { return graph.map(function, values); });
  return order ? select(result, layout, order->forward) : result;
}

inline Tensor map(Function function, const Tensor& x, double y) {
  return map(function, {x, scalar_like(x, y)});
}

inline Tensor operator-(const Tensor& x) { return map(Function::negate, {x}); }
inline Tensor operator+(const Tensor& x, const Tensor& y) { return map(Function::add, {x, y}); }
inline Tensor operator-(const Tensor& x, const Tensor& y) { return map(Function::subtract, {x, y}); }
inline Tensor operator*(const Tensor& x, const Tensor& y) { return map(Function::multiply, {x, y}); }
inline Tensor operator/(const Tensor& x, const Tensor& y) { return map(Function::divide, {x, y}); }
inline Tensor operator+(const Tensor& x, double y) { return y == 0 ? x : map(Function::add, x, y); }
inline Tensor operator*(const Tensor& x, double y) { return y == 1 ? x : map(Function::multiply, x, y); }
inline Tensor operator/(const Tensor& x, double y) { return y == 1 ? x : map(Function::divide, x, y); }

inline Tensor where(const Tensor& condition, const Tensor& yes, const Tensor& no) {
  return map(Function::where, {condition, yes, no});
}

inline Tensor is_zero(const Tensor& x) { return map(Function::equal, x, 0); }
inline Tensor is_negative(const Tensor& x) { return map(Function::less, x, 0); }

/// The remainder with the sign of the divisor.
inline Tensor floor_remainder(const Tensor& x, const Tensor& divisor) {
  const Tensor remainder = is_real(x.type) ? map(Function::fmod, {x, divisor}) : x - x / divisor * divisor;
  return where(is_negative(remainder * map(Function::sign, {divisor})), remainder + divisor, remainder);
}

/// Integers are computed in 64 bits. This gives those of 8 or 16 bits the overflow that their type has.
inline Tensor wrap_around(const Tensor& x) {
  if (is_real(x.type) || x.type == ElementType::boolean || size_of(x.type) > 2) return x;
  const double count = size_of(x.type) == 1 ? 0x1p8 : 0x1p16;
  const double offset = x.type == ElementType::int8 || x.type == ElementType::int16 ? count / 2 : 0;
  const Tensor wide = x.with_type(ElementType::int64);
  return (floor_remainder(wide + offset, scalar_like(wide, count)) + -offset).with_type(x.type);
}

/// The roundings that no step depends on are dropped later: see onnx/precision.hpp.
inline Tensor cast_to_real(const Tensor& x, ElementType type) {
  return compute({x}, x, type, [&](Graph& graph, const Values& values) {
    const ValueId real = is_real(x.type) ? values[0] : graph.map(Function::to_real, values);
    if (type == ElementType::float64 || (is_real(x.type) && type > x.type)) return real;
    return graph.map(type == ElementType::float16 ? Function::round_to_half : Function::round_to_float,
                     {real});
  });
}

inline Tensor cast(const Tensor& x, ElementType type) {
  if (x.labels) throw Unsupported("it turns text into numbers; export the labels as numbers instead");
  if (x.type == type) return x;
  if (x.is_constant()) {
    Tensor result = x.with_type(type);
    if (is_real(x.numbers.type()) && type >= x.numbers.type()) return result;
    x.workspace->spend(x.size());
    result.numbers = Numbers{x.numbers.elements(), type};
    return result;
  }
  if (type == ElementType::boolean) return map(Function::logical_not, {is_zero(x)}).with_type(type);
  if (is_real(type)) return cast_to_real(x, type);
  if (is_real(x.type)) return map(Function::to_integer, {x}).with_type(type);
  return x.type == ElementType::boolean ? x.with_type(type) : wrap_around(x.with_type(type));
}

/// `x` if it is real, else its conversion to the narrower of float and double that holds its type.
inline Tensor as_real(const Tensor& x) {
  if (is_real(x.type)) return x;
  return cast(x, size_of(x.type) <= 2 ? ElementType::float32 : ElementType::float64);
}

}  // namespace lamina::detail::onnx
