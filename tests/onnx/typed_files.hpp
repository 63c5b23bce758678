// Files whose answers depend on the types inside them.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnx/file_builder.hpp"

namespace lamina::test {

/// A chain of nodes from the input "x" to the output "y", each of which reads the one before.
class TypedChain {
 public:
  TypedChain(ElementType type, std::int64_t width) { file_.input("x", {batch, width}, type).output("y"); }

  /// The latest tensor is the first input, and `others` follow.
  TypedChain& then(std::string_view op_type, onnx::Texts others = {},
                   const onnx::Attributes& attributes = {}) {
    others.insert(others.begin(), last_);
    last_ = new_name();
    file_.node(op_type, others, {last_}, attributes);
    return *this;
  }

  TypedChain& cast(ElementType type) {
    return then("Cast", {}, {integer_attribute("to", onnx::code_of(type))});
  }

  /// `op_type` with a constant of `type`, which for a MatMul is a square matrix.
  TypedChain& with(std::string_view op_type, ElementType type, const std::vector<double>& numbers) {
    const auto side = static_cast<std::size_t>(std::sqrt(numbers.size()));
    const std::string name = new_name();
    file_.reals(name, op_type == "MatMul" ? onnx::Shape{side, side} : onnx::Shape{numbers.size()},
                {elements_of(numbers), type});
    return then(op_type, {name});
  }

  /// A product that leaves two columns as they are.
  TypedChain& product(ElementType type) { return with("MatMul", type, {1, 0, 0, 1}); }

  TypedChain& reduce(std::string_view op_type) { return with(op_type, ElementType::int64, {1}); }

  /// Divides by the L2 norm, spelled out.
  TypedChain& normalized() {
    const std::string whole = last_;
    const std::string norm = then("Mul", {whole}).reduce("ReduceSum").then("Sqrt").last_;
    last_ = whole;
    return then("Div", {norm});
  }

  [[nodiscard]] Model load() const { return OnnxFile{file_}.node("Identity", {last_}, {"y"}).load(); }

 private:
  std::string new_name() { return detail::cat('t', names_++); }

  OnnxFile file_;
  std::string last_ = "x";
  int names_ = 0;
};

}  // namespace lamina::test
