// Files in the manner of the usual exporters, for tests and as the fuzzer's seeds.
#pragma once

#include <string>
#include <vector>

#include "onnx/file_builder.hpp"
#include "support/sample_models.hpp"

namespace lamina::test {

/// PyTorch's x.view(x.size(0), -1) on [batch, 2, 2], then a sum with a tensor of ones of that shape.
inline OnnxFile file_with_shape_chain() {
  const onnx::Message one =
      onnx::Message{}
          .text(onnx::AttributeField::name, "value")
          .nested(onnx::AttributeField::tensor, float_head("", {1}).real(onnx::TensorField::float_data, 1));
  return x_to_y({batch, 2, 2})
      .integers("rest", {-1})
      .node("Constant", {}, {"zero"}, {integer_attribute("value_int", 0)})
      .node("Constant", {}, {"axes"}, {integers_attribute("value_ints", {0})})
      .node("Shape", {"x"}, {"shape"})
      .node("Gather", {"shape", "zero"}, {"rows"})
      .node("Unsqueeze", {"rows", "axes"}, {"row_list"})
      .node("Concat", {"row_list", "rest"}, {"target"}, {integer_attribute("axis", 0)})
      .node("Reshape", {"x", "target"}, {"flat"})
      .node("Shape", {"flat"}, {"flat_shape"})
      .node("ConstantOfShape", {"flat_shape"}, {"ones"}, {one})
      .node("Add", {"flat", "ones"}, {"y"});
}

/// As skl2onnx writes a classifier whose two classes are the initializer "classes".
inline OnnxFile file_of_classifier(const onnx::Message& classes) {
  return OnnxFile{}
      .input("x", {batch, 2})
      .output("label")
      .output("probabilities")
      .initializer(classes)
      .integers("flat", {-1})
      .node("ai.onnx.ml:Imputer", {"x"}, {"whole"},
            {reals_attribute("imputed_value_floats", {5, 6}), real_attribute("replaced_value_float", NAN)})
      .node("ai.onnx.ml:Scaler", {"whole"}, {"scaled"},
            {reals_attribute("offset", {1, 2}), reals_attribute("scale", {2})})
      .node("ai.onnx.ml:Normalizer", {"scaled"}, {"shares"}, {text_attribute("norm", "L1")})
      .node("ArgMax", {"shares"}, {"best"}, {integer_attribute("axis", 1)})
      .node("ai.onnx.ml:ArrayFeatureExtractor", {"classes", "best"}, {"row_of_labels"})
      .node("Reshape", {"row_of_labels", "flat"}, {"label"})
      .node("ai.onnx.ml:ZipMap", {"shares"}, {"probabilities"},
            {integers_attribute("classlabels_int64s", {0, 1})});
}

inline onnx::Message text_classes() {
  return onnx::tensor_head("classes", onnx::string_code, {2})
      .text(onnx::TensorField::string_data, "cat")
      .text(onnx::TensorField::string_data, "dog");
}

/// One unit of an LSTM or a GRU, with a state that has the batch on axis 1.
inline OnnxFile file_of_recurrent_step(const std::string& op_type, const onnx::Integers& input_lengths) {
  const std::size_t gates = op_type == "LSTM" ? 4 : 3;
  return OnnxFile{}
      .input("x", input_lengths)
      .input("h", {1, input_lengths[1], 1})
      .output("y")
      .reals("w", {1, gates, 1}, sample_weights(gates, 1, ElementType::float32))
      .reals("r", {1, gates, 1}, sample_weights(gates, 2, ElementType::float32))
      .reals("b", {1, 2 * gates}, sample_weights(2 * gates, 3, ElementType::float32))
      .node(op_type, {"x", "w", "r", "b", "", "h"}, {"", "y"}, {integer_attribute("hidden_size", 1)});
}

/// Negates x if its rows have 2 columns.
inline OnnxFile file_with_branch(std::int64_t columns) {
  const auto branch = [](const std::string& op_type) {
    return OnnxFile{}.node(op_type, {"x"}, {"inner"}).output("inner").graph();
  };
  return x_to_y({batch, columns})
      .integers("two", {2})
      .node("Shape", {"x"}, {"columns"}, {integer_attribute("start", 1)})
      .node("Equal", {"columns", "two"}, {"is_pair"})
      .node("If", {"is_pair"}, {"y"},
            {graph_attribute("then_branch", branch("Neg")), graph_attribute("else_branch", branch("Abs"))});
}

/// Calls the local function "Leak", whose one node is `op_type` with the call's "slope" as its alpha.
inline std::string file_with_function(const std::string& op_type, const std::string& domain = "") {
  using onnx::FunctionField;
  const onnx::Message alpha = onnx::Message{}
                                  .text(onnx::AttributeField::name, "alpha")
                                  .text(onnx::AttributeField::reference, "slope");
  onnx::Message function;
  function.text(FunctionField::name, "Leak").text(FunctionField::domain, "local");
  function.text(FunctionField::input, "from").text(FunctionField::output, "to");
  function.nested(
      FunctionField::node,
      onnx::encode_node(op_type, {"from"}, {"to"}, {alpha}).text(onnx::NodeField::domain, domain));
  OnnxFile file = x_to_y({batch, 2}).node("local:Leak", {"x"}, {"y"}, {real_attribute("slope", 0.25)});
  return file.message().nested(onnx::ModelField::functions, function).bytes();
}

/// y = x + w, where the two floats of w lie at `offset` in the file `location`.
inline OnnxFile file_with_external_data(const std::string& location, std::size_t offset = 4) {
  onnx::Message tensor = float_head("w", {2});
  onnx::refer_to_file(tensor, location, offset, 2 * sizeof(float));
  return x_to_y({batch, 2}).initializer(tensor).node("Add", {"x", "w"}, {"y"});
}

/// Moves the axes of [batch, 2, 3] about in many ways.
inline OnnxFile file_of_rearrangements() {
  return x_to_y({batch, 2, 3})
      .reals("w", {2, 2}, {1, 2, 3, 4})
      .integers("last", {-1})
      .integers("far", {-9})
      .integers("first", {0})
      .integers("wide", {2, 1, 1})
      .node("Transpose", {"x"}, {"turned"}, {integers_attribute("perm", {2, 0, 1})})
      .node("MatMul", {"turned", "w"}, {"product"})
      .node("Slice", {"product", "last", "far", "first", "last"}, {"reversed"})
      .node("Split", {"reversed"}, {"two", "one"}, {integer_attribute("num_outputs", 2)})
      .node("Expand", {"one", "wide"}, {"expanded"})
      .node("Concat", {"two", "expanded"}, {"joined"}, {integer_attribute("axis", -1)})
      .node("ReduceSum", {"joined", "first"}, {"y"}, {integer_attribute("keepdims", 0)});
}

inline std::vector<std::string> sample_files() {
  return {file_with_shape_chain().bytes(),
          file_of_classifier(text_classes()).bytes(),
          file_of_recurrent_step("LSTM", {1, batch, 1}).bytes(),
          file_of_recurrent_step("GRU", {1, 3, 1}).bytes(),
          file_with_branch(2).bytes(),
          file_with_function("LeakyRelu"),
          file_of_rearrangements().bytes()};
}

}  // namespace lamina::test
