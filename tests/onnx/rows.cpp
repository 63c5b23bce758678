// How inputs are cut into rows, and how the batch axis is followed.
#include "onnx/checks.hpp"

namespace lamina::test {

TEST_CASE("A row is one example, wherever the batch axis is and whatever batch was saved", "[host]") {
  const auto width = [](const onnx::Integers& lengths) {
    return x_to_y(lengths).node("Neg", {"x"}, {"y"}).load().input_width();
  };
  CHECK(width({batch, 2, 3}) == 6);
  CHECK(width({2, batch, 5}) == 10);
  CHECK(width({8, 3}) == 3);
  CHECK(width({batch}) == 1);
  CHECK(width({8}) == 8);
  CHECK(width({}) == 1);
}

TEST_CASE("Free lengths are fixed by the shapes that are given", "[host]") {
  const OnnxFile file =
      x_to_y({batch, batch, 2}).integers("axes", {1}).node("ReduceSum", {"x", "axes"}, {"y"});
  CHECK_THAT(refusal(file), ContainsSubstring("axis 1") && ContainsSubstring("--shape x=1,LENGTH,2"));
  for (const std::size_t rows : {1U, 5U}) {
    const Model model = file.load({.shapes = {{"x", {rows, 2, 2}}}});
    CHECK(reference(model, {1, 2, 3, 4, 5, 6, 7, 8}) == Reals{4, 6, 12, 14});
  }
  const auto complaint = [&](const InputShapes& shapes) {
    return message_thrown_by<ArgumentError>([&] { return file.load({.shapes = shapes}); });
  };
  CHECK_THAT(complaint({{"z", {1}}}), ContainsSubstring("no input \"z\""));
  for (const onnx::Shape& shape : {onnx::Shape{1, 3}, onnx::Shape{1, 3, 3}, onnx::Shape{1, 0, 2}})
    CHECK_THAT(complaint({{"x", shape}}), ContainsSubstring("[batch, batch, 2]"));
}

TEST_CASE("Shape chains keep the batch symbolic", "[host]") {
  CHECK(reference(file_with_shape_chain().load(), {1, 2, 3, 4, 5, 6, 7, 8}) == Reals{2, 3, 4, 5, 6, 7, 8, 9});
}

TEST_CASE("The batch axis is followed through rearrangements", "[host]") {
  CHECK(reference(file_of_rearrangements().load(), {1, 2, 3, 4, 5, 6, 0, 0, 0, 0, 0, 1}) ==
        Reals{38, 54, 26, 36, 3, 4, 0, 0});
}

TEST_CASE("A Reshape may put several vectors of one example on the batch axis", "[host]") {
  const Model model = x_to_y({GENERATE(as<std::int64_t>{}, batch, 1, 4), 6})
                          .integers("pairs", {-1, 2})
                          .integers("axes", {1})
                          .node("Reshape", {"x", "pairs"}, {"folded"})
                          .node("ReduceSum", {"folded", "axes"}, {"y"})
                          .load();
  CHECK(model.output_width() == 3);
  CHECK(reference(model, {1, 2, 3, 4, 5, 6}) == Reals{3, 7, 11});
}

TEST_CASE("The batch is followed where it is merged with the tokens before it", "[host]") {
  const auto unfolded_to = [](const onnx::Integers& lengths) {
    return x_to_y({batch, 3, 2})
        .integers("lines", {-1, 2})
        .integers("lengths", lengths)
        .integers("axes", {0})
        .node("Transpose", {"x"}, {"tokens"}, {integers_attribute("perm", {1, 0, 2})})
        .node("Reshape", {"tokens", "lines"}, {"merged"})
        .node("Neg", {"merged"}, {"negated"})
        .node("Reshape", {"negated", "lengths"}, {"unfolded"})
        .node("ReduceSum", {"unfolded", "axes"}, {"y"});
  };
  CHECK(reference(unfolded_to({3, -1, 2}).load(), {1, 2, 3, 4, 5, 6}) == Reals{-9, -12});
  CHECK_THAT(refusal(unfolded_to({-1, 3, 2})), ContainsSubstring("do not stay together"));
}

TEST_CASE("A fixed batch may be spelled out in shapes and constants", "[host]") {
  const auto with_addend = [](const Numbers& addend) {
    return x_to_y({3, 1, 2})
        .integers("shape", {3, 2})
        .reals("c", {3, 2}, addend)
        .node("Reshape", {"x", "shape"}, {"flat"})
        .node("Add", {"flat", "c"}, {"y"});
  };
  CHECK(reference(with_addend({1, 2, 1, 2, 1, 2}).load(), {10, 20}) == Reals{11, 22});
  CHECK_THAT(refusal(with_addend({1, 2, 1, 2, 1, 3})), ContainsSubstring("differs from row to row"));
}

TEST_CASE("A file saved for one example may drop its batch axis", "[host]") {
  const Model model = x_to_y({1, 2})
                          .reals("w", {1, 2}, {3, 4})
                          .node("Squeeze", {"x"}, {"vector"})
                          .node("MatMul", {"w", "vector"}, {"y"})
                          .load();
  CHECK(reference(model, {1, 0, 0, 1}) == Reals{3, 4});
}

TEST_CASE("Whatever mixes rows is refused", "[host]") {
  const OnnxFile start = x_to_y({GENERATE(as<std::int64_t>{}, batch, 4), 4})
                             .integers("zero", {0})
                             .integers("one", {1})
                             .integers("pairs", {-1, 8})
                             .reals("w", {4, 4}, Reals(16))
                             .node("Transpose", {"x"}, {"turned"});
  const onnx::Message on_batch = integer_attribute("axis", 0);
  const auto mixes = [&](std::string_view op_type, const onnx::Texts& inputs,
                         const onnx::Attributes& attributes = {}) {
    return detail::contains(refusal(OnnxFile{start}.node(op_type, inputs, {"y"}, attributes)),
                            "mixes the rows");
  };
  CHECK(mixes("Softmax", {"x"}, {on_batch}));
  CHECK(mixes("Softmax", {"turned"}));
  CHECK(mixes("ReduceMean", {"x"}));
  CHECK(mixes("ArgMax", {"x"}));
  CHECK(mixes("Concat", {"x", "x"}, {on_batch}));
  CHECK(mixes("Gather", {"x", "zero"}));
  CHECK(mixes("Slice", {"x", "zero", "one"}));
  CHECK(mixes("Reshape", {"x", "pairs"}));
  CHECK(mixes("CumSum", {"x", "zero"}));
  CHECK(mixes("Trilu", {"x"}));
  CHECK(mixes("Einsum", {"x", "x"}, {text_attribute("equation", "ai,bi->ab")}));
  CHECK(mixes("Einsum", {"x", "x"}, {text_attribute("equation", "ai,aj->ij")}));
  CHECK(mixes("Add", {"x", "turned"}));
  CHECK(mixes("MatMul", {"x", "turned"}));
  CHECK(mixes("MatMul", {"w", "x"}));
  CHECK(mixes("Gemm", {"x", "w"}, {integer_attribute("transA", 1)}));
}

TEST_CASE("A length may enter the arithmetic, but not that of the batch", "[host]") {
  const auto divided_by_length = [](std::int64_t axis) {
    return x_to_y({batch, 2})
        .integers("axis", {axis})
        .node("Shape", {"x"}, {"shape"})
        .node("Cast", {"shape"}, {"lengths"}, {integer_attribute("to", 1)})
        .node("Gather", {"lengths", "axis"}, {"length"})
        .node("Div", {"x", "length"}, {"y"});
  };
  CHECK(reference(divided_by_length(1).load(), {2, 4}) == Reals{1, 2});
  CHECK_THAT(refusal(divided_by_length(0)), ContainsSubstring("size of the batch"));
}

TEST_CASE("Arithmetic on the size of the batch holds for every batch, or is refused", "[host]") {
  // x plus the result of `op_type` on the size of the batch, "rows", and `number`.
  const auto plus = [](std::string_view op_type, std::int64_t number,
                       const onnx::Texts& inputs = {"rows", "c"}) {
    return x_to_y({batch, 1})
        .integers("c", {number})
        .node("Shape", {"x"}, {"rows"}, {integer_attribute("end", 1)})
        .node("Mul", {"rows", "c"}, {"multiple"})
        .node(op_type, inputs, {"result"})
        .node("CastLike", {"result", "x"}, {"real"})
        .node("Add", {"x", "real"}, {"y"});
  };
  const auto result = [](const OnnxFile& file) { return reference(file.load(), {0})[0]; };
  CHECK(result(plus("Equal", -1)) == 0);  // as in PyTorch's expand
  CHECK(result(plus("Greater", 0)) == 1);
  CHECK(result(plus("Less", INT64_MAX)) == 1);
  CHECK(result(plus("Min", 1)) == 1);
  CHECK(result(plus("Div", 6, {"multiple", "rows"})) == 6);
  CHECK(result(plus("Mod", 6, {"multiple", "c"})) == 0);
  for (const OnnxFile& file :
       {plus("Equal", 100), plus("Equal", 1), plus("Greater", 2'000'000), plus("Mod", 2),
        plus("Div", 2'000'000), plus("Div", 1, {"c", "rows"}), plus("Pow", 2, {"c", "rows"})}) {
    CHECK_THAT(refusal(file), ContainsSubstring("result_node") && ContainsSubstring("size of the batch"));
  }
}

TEST_CASE("PyTorch's squeeze(0) leaves a symbolic batch as it is, and no other branch on its size is taken",
          "[host]") {
  const auto with_first_branch = [](const std::string& op_type, const onnx::Texts& inputs) {
    const auto first = OnnxFile{}.node(op_type, inputs, {"changed"}).output("changed").graph();
    const auto second = OnnxFile{}.node("Identity", {"x"}, {"same"}).output("same").graph();
    return x_to_y({batch, 2})
        .integers("zero", {0})
        .integers("one", {1})
        .node("Shape", {"x"}, {"rows"}, {integer_attribute("end", 1)})
        .node("Equal", {"rows", "one"}, {"is_single"})
        .node("If", {"is_single"}, {"either"},
              {graph_attribute("then_branch", first), graph_attribute("else_branch", second)})
        .node("Neg", {"either"}, {"y"});
  };
  CHECK(reference(with_first_branch("Squeeze", {"x", "zero"}).load(), {1, 2, 3, 4}) == Reals{-1, -2, -3, -4});
  CHECK_THAT(refusal(with_first_branch("Abs", {"x"})), ContainsSubstring("size of the batch"));
}

}  // namespace lamina::test
