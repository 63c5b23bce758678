// Writing the messages of an ONNX file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <protozero/pbf_writer.hpp>
#include <protozero/varint.hpp>

#include <lamina/base/elements.hpp>
#include <lamina/onnx/format/schema.hpp>
#include <lamina/onnx/tensor/shape.hpp>

namespace lamina::detail::onnx {

using Texts = std::vector<std::string>;

/// A message in encoded form, which grows by one field at a time.
class Message {
 public:
  template <class Name>
  Message& integer(Name name, std::int64_t value) {
    protozero::pbf_writer{bytes_}.add_int64(static_cast<std::uint32_t>(name), value);
    return *this;
  }

  template <class Name>
  Message& real(Name name, float value) {
    protozero::pbf_writer{bytes_}.add_float(static_cast<std::uint32_t>(name), value);
    return *this;
  }

  template <class Name>
  Message& text(Name name, std::string_view value) {
    protozero::pbf_writer{bytes_}.add_bytes(static_cast<std::uint32_t>(name), value.data(), value.size());
    return *this;
  }

  template <class Name>
  Message& nested(Name name, const Message& value) {
    return text(name, value.bytes_);
  }

  /// Only the start of a field of `size` bytes, which the caller writes out after this message.
  template <class Name>
  Message& announce(Name name, std::size_t size) {
    constexpr auto wire = static_cast<std::uint32_t>(protozero::pbf_wire_type::length_delimited);
    protozero::add_varint_to_buffer(&bytes_, static_cast<std::uint32_t>(name) << 3U | wire);
    protozero::add_varint_to_buffer(&bytes_, size);
    return *this;
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

using Attributes = std::vector<Message>;

inline std::string_view as_text(ConstElements elements) {
  return {reinterpret_cast<const char*>(elements.data), elements.bytes()};
}

inline Message attribute_head(std::string_view name, AttributeType type) {
  return Message{}
      .text(AttributeField::name, name)
      .integer(AttributeField::type, static_cast<std::int64_t>(type));
}

inline Message integer_attribute(std::string_view name, std::int64_t value) {
  return attribute_head(name, AttributeType::integer).integer(AttributeField::integer, value);
}

inline Message integers_attribute(std::string_view name, const Integers& values) {
  Message attribute = attribute_head(name, AttributeType::integers);
  for (const std::int64_t value : values) attribute.integer(AttributeField::integers, value);
  return attribute;
}

inline Message real_attribute(std::string_view name, double value) {
  return attribute_head(name, AttributeType::real).real(AttributeField::real, static_cast<float>(value));
}

inline Message texts_attribute(std::string_view name, const Texts& values) {
  Message attribute = attribute_head(name, AttributeType::texts);
  for (const std::string& value : values) attribute.text(AttributeField::texts, value);
  return attribute;
}

inline Message encode_node(std::string_view op_type, const Texts& inputs, const Texts& outputs,
                           const Attributes& attributes = {}) {
  Message node;
  for (const std::string& input : inputs) node.text(NodeField::input, input);
  for (const std::string& output : outputs) node.text(NodeField::output, output);
  node.text(NodeField::op_type, op_type);
  for (const Message& attribute : attributes) node.nested(NodeField::attribute, attribute);
  return node;
}

/// A tensor that still lacks its elements.
inline Message tensor_head(std::string_view name, std::int64_t type_code, const Shape& shape) {
  Message tensor;
  for (const std::size_t length : shape) tensor.integer(TensorField::dims, static_cast<std::int64_t>(length));
  return tensor.integer(TensorField::data_type, type_code).text(TensorField::name, name);
}

inline void refer_to_file(Message& tensor, const std::string& location, std::size_t offset,
                          std::size_t length) {
  const auto add_entry = [&](std::string_view key, std::string_view value) {
    tensor.nested(TensorField::external_data,
                  Message{}.text(EntryField::key, key).text(EntryField::value, value));
  };
  add_entry("location", location);
  add_entry("offset", cat(offset));
  add_entry("length", cat(length));
  tensor.integer(TensorField::data_location, 1);
}

/// In `lengths`, this stands for the symbolic batch.
inline constexpr std::int64_t any_length = -1;

inline Message encode_value_info(std::string_view name, std::int64_t type_code, const Integers& lengths) {
  Message shape;
  for (const std::int64_t length : lengths) {
    Message dimension;
    length == any_length ? dimension.text(DimensionField::param, "batch")
                         : dimension.integer(DimensionField::value, length);
    shape.nested(ShapeField::dim, dimension);
  }
  const Message type =
      Message{}.integer(TensorTypeField::elem_type, type_code).nested(TensorTypeField::shape, shape);
  return Message{}
      .text(ValueInfoField::name, name)
      .nested(ValueInfoField::type, Message{}.nested(TypeField::tensor_type, type));
}

/// A model that still lacks its graph.
inline Message model_head(std::int64_t opset) {
  constexpr std::int64_t ir_version = 8;
  Message model;
  model.integer(ModelField::ir_version, ir_version).text(ModelField::producer_name, "lamina");
  model.nested(ModelField::opset_import, Message{}.integer(OpsetField::version, opset));
  return model;
}

}  // namespace lamina::detail::onnx
