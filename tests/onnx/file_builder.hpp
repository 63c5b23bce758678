// Writes small ONNX files of any form, right or wrong.
#pragma once

#include <lamina/onnx.hpp>
#include <lamina/onnx/format/encode.hpp>
#include <lamina/onnx/format/messages.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lamina::test {

namespace onnx = detail::onnx;
using onnx::integer_attribute;
using onnx::integers_attribute;
using onnx::real_attribute;
using onnx::texts_attribute;

inline constexpr std::int64_t batch = onnx::any_length;

inline onnx::Message reals_attribute(std::string_view name, const std::vector<float>& values) {
  onnx::Message attribute = onnx::Message{}.text(onnx::AttributeField::name, name);
  for (const float value : values) attribute.real(onnx::AttributeField::reals, value);
  return attribute;
}

inline onnx::Message text_attribute(std::string_view name, std::string_view value) {
  return onnx::attribute_head(name, onnx::AttributeType::text).text(onnx::AttributeField::text, value);
}

inline onnx::Message graph_attribute(std::string_view name, const onnx::Message& graph) {
  return onnx::Message{}.text(onnx::AttributeField::name, name).nested(onnx::AttributeField::graph, graph);
}

inline onnx::Message float_head(std::string_view name, const onnx::Shape& shape) {
  return onnx::tensor_head(name, onnx::code_of(ElementType::float32), shape);
}

inline Model load_bytes(std::string_view bytes, const OnnxOptions& options = {}) {
  return load_onnx(std::as_bytes(std::span(bytes)), options);
}

class OnnxFile {
 public:
  explicit OnnxFile(std::int64_t opset = 18) : opset_(opset) {}

  OnnxFile& input(std::string_view name, const onnx::Integers& lengths,
                  ElementType type = ElementType::float32) {
    return add(onnx::GraphField::input, onnx::encode_value_info(name, onnx::code_of(type), lengths));
  }

  OnnxFile& text_input(std::string_view name, const onnx::Integers& lengths) {
    return add(onnx::GraphField::input, onnx::encode_value_info(name, onnx::string_code, lengths));
  }

  /// Its declared type and shape are wrong, since they are only hints.
  OnnxFile& output(std::string_view name) {
    return add(onnx::GraphField::output, onnx::encode_value_info(name, 1, {999}));
  }

  OnnxFile& initializer(const onnx::Message& tensor) { return add(onnx::GraphField::initializer, tensor); }

  OnnxFile& reals(std::string_view name, const onnx::Shape& shape, const Numbers& values) {
    return initializer(onnx::tensor_head(name, onnx::code_of(values.type()), shape)
                           .text(onnx::TensorField::raw_data, onnx::as_text(values.elements())));
  }

  OnnxFile& integers(std::string_view name, const onnx::Integers& values) {
    return reals(name, {values.size()}, values);
  }

  /// The node is named after its first output. `op_type` may start with a domain and a colon.
  OnnxFile& node(std::string_view op_type, const onnx::Texts& inputs, const onnx::Texts& outputs,
                 const onnx::Attributes& attributes = {}) {
    const std::size_t colon = op_type.find(':');
    onnx::Message node = onnx::encode_node(op_type.substr(colon + 1), inputs, outputs, attributes);
    if (colon != std::string_view::npos) node.text(onnx::NodeField::domain, op_type.substr(0, colon));
    return add(onnx::GraphField::node, node.text(onnx::NodeField::name, outputs.front() + "_node"));
  }

  [[nodiscard]] const onnx::Message& graph() const { return graph_; }
  [[nodiscard]] onnx::Message message() const {
    return onnx::model_head(opset_).nested(onnx::ModelField::graph, graph_);
  }
  [[nodiscard]] std::string bytes() const { return message().bytes(); }
  [[nodiscard]] Model load(const OnnxOptions& options = {}) const { return load_bytes(bytes(), options); }

 private:
  OnnxFile& add(onnx::GraphField field, const onnx::Message& message) {
    graph_.nested(field, message);
    return *this;
  }

  std::int64_t opset_;
  onnx::Message graph_;
};

/// A file with the float input "x" and the output "y".
inline OnnxFile x_to_y(const onnx::Integers& lengths, std::int64_t opset = 18) {
  return OnnxFile{opset}.input("x", lengths).output("y");
}

}  // namespace lamina::test
