// The numbers that onnx.proto gives to fields and types, as far as lamina reads or writes them.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <lamina/base/element_type.hpp>
#include <lamina/onnx/refusal.hpp>

namespace lamina::detail::onnx {

static_assert(std::endian::native == std::endian::little, "tensors are used in place, and are little-endian");

// clang-format off
enum class ModelField : std::uint32_t {
  ir_version = 1, producer_name = 2, graph = 7, opset_import = 8, metadata = 14, functions = 25
};
enum class OpsetField : std::uint32_t { domain = 1, version = 2 };
enum class GraphField : std::uint32_t { node = 1, name = 2, initializer = 5, input = 11, output = 12 };
enum class FunctionField : std::uint32_t {
  name = 1, input = 4, output = 5, node = 7, domain = 10, default_attribute = 11, overload = 13
};
enum class NodeField : std::uint32_t {
  input = 1, output = 2, name = 3, op_type = 4, attribute = 5, domain = 7, overload = 8
};
enum class AttributeField : std::uint32_t {
  name = 1, real = 2, integer = 3, text = 4, tensor = 5, graph = 6, reals = 7, integers = 8, texts = 9,
  type = 20, reference = 21
};
enum class AttributeType : std::uint8_t { real = 1, integer = 2, text = 3, integers = 7, texts = 8 };
enum class TensorField : std::uint32_t {
  dims = 1, data_type = 2, float_data = 4, int32_data = 5, string_data = 6, int64_data = 7, name = 8,
  raw_data = 9, double_data = 10, uint64_data = 11, external_data = 13, data_location = 14
};
enum class EntryField : std::uint32_t { key = 1, value = 2 };
enum class ValueInfoField : std::uint32_t { name = 1, type = 2 };
enum class TypeField : std::uint32_t { tensor_type = 1 };
enum class TensorTypeField : std::uint32_t { elem_type = 1, shape = 2 };
enum class ShapeField : std::uint32_t { dim = 1 };
enum class DimensionField : std::uint32_t { value = 1, param = 2 };
// clang-format on

/// ONNX has no names for columns, so they are entries of the model's metadata, under these keys.
inline std::string column_key(std::string_view port, std::size_t column) {
  return cat("lamina.column.", column, '.', port);
}

inline constexpr std::int64_t string_code = 8;
inline constexpr std::int64_t bfloat16_code = 16;
inline constexpr std::int64_t uint4_code = 21;
inline constexpr std::int64_t int4_code = 22;

/// In the order of ElementType.
inline constexpr std::array<std::int64_t, 12> type_codes{9, 3, 2, 5, 4, 6, 12, 7, 13, 10, 1, 11};

constexpr std::int64_t code_of(ElementType type) { return type_codes[static_cast<std::size_t>(type)]; }

/// A bfloat16 is the upper half of a float, and is taken as one.
inline ElementType type_of_code(std::int64_t code) {
  if (code == bfloat16_code) return ElementType::float32;
  for (std::size_t i = 0; i < type_codes.size(); ++i) {
    if (type_codes[i] == code) return static_cast<ElementType>(i);
  }
  throw Unsupported(cat(code == string_code ? "text" : cat("ONNX's data type ", code),
                        " is not supported here; use float16, bfloat16, float, double, integers or bool"));
}

constexpr bool has_four_bits(std::int64_t code) { return code == uint4_code || code == int4_code; }

/// As `type_of_code`, with integers of four bits in a byte each.
inline ElementType widened_type(std::int64_t code) {
  if (!has_four_bits(code)) return type_of_code(code);
  return code == int4_code ? ElementType::int8 : ElementType::uint8;
}

}  // namespace lamina::detail::onnx
