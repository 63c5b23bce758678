// Decoding a TensorProto, in any of its storage forms, into a constant.
#pragma once

#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/onnx/format/fields.hpp>
#include <lamina/onnx/format/storage.hpp>
#include <lamina/onnx/tensor/tensor.hpp>

namespace lamina::detail::onnx {

/// A constant of text: the index of each element in the list of them all.
inline Tensor text_constant(Workspace& workspace, const std::vector<std::string_view>& texts) {
  Integers indices(texts.size());
  std::iota(indices.begin(), indices.end(), 0);
  Tensor result = constant(workspace, std::move(indices));
  result.labels = std::make_shared<const std::vector<std::string>>(texts.begin(), texts.end());
  return result;
}

/// A repeated field of reals. It stays in place if it is one packed list, as it nearly always is.
template <class Name>
SharedBytes reals_in(const SharedBytes& message, Name name, std::size_t size_of_one) {
  std::string_view first;
  std::string joined;
  for_each_field(message.view, [&](const Field& field) {
    if (!field.is(name)) return;
    if (first.empty()) {
      first = field.reals(size_of_one);
    } else {
      if (joined.empty()) joined = first;
      joined += field.reals(size_of_one);
    }
  });
  return joined.empty() ? SharedBytes{first, message.owner} : share(std::move(joined));
}

/// The elements of a tensor that lists them one by one. Integers and halves are varints there.
inline SharedBytes typed_bytes(const SharedBytes& message, ElementType type, std::size_t expected_bytes) {
  using enum ElementType;
  if (type == float32) return reals_in(message, TensorField::float_data, sizeof(float));
  if (type == float64) return reals_in(message, TensorField::double_data, sizeof(double));
  TensorField name = type == int64 ? TensorField::int64_data : TensorField::int32_data;
  if (type == uint32 || type == uint64) name = TensorField::uint64_data;
  const std::size_t size = size_of(type);
  std::string bytes(smaller(expected_bytes, message.view.size() * size), '\0');
  std::size_t filled = 0;
  for_each_field(message.view, [&](const Field& field) {
    if (!field.is(name)) return;
    field.for_each_integer([&](std::int64_t integer) {
      if (filled == bytes.size()) throw ModelError("it holds more numbers than its shape has");
      std::memcpy(&bytes[filled], &integer, size);
      filled += size;
    });
  });
  bytes.resize(filled);
  return share(std::move(bytes));
}

inline std::uint64_t parse_byte_count(std::string_view text) {
  std::uint64_t count = 0;
  const char* const end = text.data() + text.size();
  const std::from_chars_result parsed = std::from_chars(text.data(), end, count);
  if (parsed.ec == std::errc{} && parsed.ptr == end) return count;
  throw ModelError(cat("its external offset or length, ", in_quotes(text), ", is not a count of bytes"));
}

inline SharedBytes external_bytes(std::string_view message, Storage& storage, std::size_t expected_bytes) {
  std::string_view location;
  std::uint64_t offset = 0;
  std::uint64_t length = expected_bytes;
  for (const std::string_view entry : all_bytes_in(message, TensorField::external_data)) {
    const std::string_view key = bytes_in(entry, EntryField::key);
    const std::string_view value = bytes_in(entry, EntryField::value);
    if (key == "location") location = value;
    if (key == "offset") offset = parse_byte_count(value);
    if (key == "length") length = parse_byte_count(value);
  }
  const SharedBytes& file = storage.external(location);
  if (offset > file.view.size() || length > file.view.size() - offset) {
    throw ModelError(cat("it needs ", length, " bytes from offset ", offset, " of ", in_quotes(location),
                         ", which has ", file.view.size(), "; copy that file again"));
  }
  return {file.view.substr(static_cast<std::size_t>(offset), static_cast<std::size_t>(length)), file.owner};
}

inline SharedBytes stored_bytes(std::string_view message, Storage& storage, ElementType type,
                                std::size_t expected_bytes) {
  if (integer_in(message, TensorField::data_location) != 0)
    return external_bytes(message, storage, expected_bytes);
  const std::string_view raw = bytes_in(message, TensorField::raw_data);
  if (!raw.empty()) return storage.in_model(raw);
  return typed_bytes(storage.in_model(message), type, expected_bytes);
}

/// Large tensors stay where they are. Small ones are copied, so that a bias does not keep a whole file alive.
inline Numbers as_numbers(const SharedBytes& bytes, ElementType type) {
  constexpr std::size_t largest_copy = std::size_t{1} << 16U;
  const auto* const data = reinterpret_cast<const std::byte*>(bytes.view.data());
  const std::size_t size = bytes.view.size() / size_of(type);
  if (type == ElementType::boolean) return {ConstElements{data, size, ElementType::uint8}, type};
  const ConstElements elements{data, size, type};
  return bytes.view.size() <= largest_copy ? Numbers{elements} : Numbers{elements, bytes.owner};
}

inline std::vector<float> from_bfloat16(const Numbers& bits) {
  std::vector<float> numbers;
  numbers.reserve(bits.size());
  for (const std::uint16_t upper : bits.to_vector<std::uint16_t>())
    numbers.push_back(std::bit_cast<float>(std::uint32_t{upper} << 16U));
  return numbers;
}

/// Two to a byte, the first in its low bits.
inline std::vector<std::int8_t> from_four_bits(std::string_view bytes, std::size_t count, bool is_signed) {
  std::vector<std::int8_t> numbers(count);
  for (std::size_t i = 0; i < count; ++i) {
    const unsigned byte = static_cast<unsigned char>(bytes[i / 2]);
    const auto number = static_cast<int>(i % 2 == 0 ? byte % 16 : byte / 16);
    numbers[i] = static_cast<std::int8_t>(is_signed && number >= 8 ? number - 16 : number);
  }
  return numbers;
}

inline Tensor decode_tensor(std::string_view message, Storage& storage, Workspace& workspace) {
  const Shape shape = checked_shape(integers_in(message, TensorField::dims));
  const std::size_t size = product(shape);
  const std::int64_t code = integer_in(message, TensorField::data_type);
  if (code == string_code) {
    const std::vector<std::string_view> texts = all_bytes_in(message, TensorField::string_data);
    if (texts.size() == size) return text_constant(workspace, texts).with_layout({shape});
    throw ModelError(cat("it holds ", texts.size(), " texts, and its shape is ", shape_text(shape)));
  }
  const ElementType type = code == bfloat16_code ? ElementType::uint16 : widened_type(code);
  const std::size_t expected_bytes = has_four_bits(code) ? divide_up(size, 2) : size * size_of(type);
  const SharedBytes bytes = stored_bytes(message, storage, type, expected_bytes);
  if (bytes.view.size() != expected_bytes) {
    throw ModelError(cat("it holds ", bytes.view.size(), " bytes, and ", name_of(type), " of shape ",
                         shape_text(shape), " takes ", expected_bytes));
  }
  workspace.spend(size);
  if (code == bfloat16_code) return constant(workspace, from_bfloat16(as_numbers(bytes, type)), shape);
  if (!has_four_bits(code)) return constant(workspace, as_numbers(bytes, type), shape);
  Tensor result =
      constant(workspace, from_four_bits(bytes.view, size, code == int4_code), shape).with_type(type);
  result.has_four_bits = true;
  return result;
}

}  // namespace lamina::detail::onnx
