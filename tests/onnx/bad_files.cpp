#include "onnx/checks.hpp"
#include "support/files.hpp"

namespace lamina::test {

TEST_CASE("A file that is missing or is not ONNX is named", "[host]") {
  const TempDir folder;
  CHECK_THROWS_WITH(load_onnx(folder / "absent.onnx"), ContainsSubstring("absent.onnx"));
  CHECK_THROWS_AS(load_onnx(folder.path()), Error);
  for (const char* content :
       {"", "version https://git-lfs.github.com/spec/v1\n", "PK\x03\x04", "{\"layers\": []}"}) {
    write_file(folder / "other.onnx", content);
    CHECK_THROWS_WITH(load_onnx(folder / "other.onnx"),
                      ContainsSubstring("other.onnx") && ContainsSubstring("not ONNX"));
  }
}

TEST_CASE("A file that is cut anywhere is refused", "[host]") {
  const std::string bytes = file_with_shape_chain().bytes();
  std::size_t refused = 0;
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    if (detail::contains(refusal_of([&] { return load_bytes(bytes.substr(0, size)); }), "truncated"))
      ++refused;
  }
  CHECK(refused == bytes.size());
}

TEST_CASE("A changed byte gives a model or a ModelError", "[host]") {
  std::size_t refused = 0;
  for (const std::string& original : sample_files()) {
    for (std::size_t i = 0; i < original.size(); i += 3) {
      std::string bytes = original;
      bytes[i] = static_cast<char>(i % 2 == 0 ? bytes[i] + 1 : ~bytes[i]);
      if (!refusal_of([&] { return load_bytes(bytes); }).empty()) ++refused;
    }
  }
  CHECK(refused > 300);
}

TEST_CASE("Nodes may come in any order, but not in a cycle", "[host]") {
  CHECK(reference(x_to_y({batch, 1}).node("Neg", {"a"}, {"y"}).node("Abs", {"x"}, {"a"}).load(), {3}) ==
        Reals{-3});
  CHECK_THAT(refusal(x_to_y({batch, 1}).node("Add", {"x", "y"}, {"a"}).node("Abs", {"a"}, {"y"})),
             ContainsSubstring("cycle"));
  CHECK_THAT(refusal(x_to_y({batch, 1}).node("Add", {"x", "y"}, {"y"})), ContainsSubstring("cycle"));
}

TEST_CASE("Inconsistent graphs are refused", "[host]") {
  const OnnxFile start =
      x_to_y({batch, 2}).reals("three", {3}, {1, 2, 3}).reals("w", {3, 1}, {1, 2, 3}).integers("five", {5});
  const auto reason = [&](std::string_view op_type, const onnx::Texts& inputs,
                          const onnx::Attributes& attributes = {}) {
    return refusal(OnnxFile{start}.node(op_type, inputs, {"y"}, attributes));
  };
  CHECK_THAT(refusal(start), ContainsSubstring(R"(nothing gives the tensor "y")"));
  CHECK_THAT(reason("Add", {"x", "ghost"}), ContainsSubstring(R"(nothing gives the tensor "ghost")"));
  CHECK_THAT(reason("Add", {"x"}), ContainsSubstring("input 1 is missing"));
  CHECK_THAT(reason("Add", {"x", "three"}), ContainsSubstring("do not broadcast"));
  CHECK_THAT(reason("MatMul", {"x", "w"}),
             ContainsSubstring("y_node") && ContainsSubstring("do not fit [batch, 2]"));
  CHECK_THAT(reason("Softmax", {"x"}, {integer_attribute("axis", 2)}),
             ContainsSubstring("axis 2 is not in the range"));
  CHECK_THAT(reason("Gather", {"x", "five"}, {integer_attribute("axis", 1)}),
             ContainsSubstring("index 5 is not in the range"));
  CHECK_THAT(reason("Transpose", {"x"}, {integers_attribute("perm", {1, 1})}),
             ContainsSubstring("no order of the axes"));
  CHECK_THAT(refusal(OnnxFile{start}.node("Abs", {"x"}, {"y"}).node("Neg", {"x"}, {"y"})),
             ContainsSubstring("two nodes give"));
  CHECK_THAT(refusal(x_to_y({batch, 2}, 5).node("Abs", {"x"}, {"y"})), ContainsSubstring("opset is 5"));
}

TEST_CASE("Absurd dimensions are refused before they are allocated", "[host]") {
  constexpr std::int64_t huge = std::int64_t{1} << 40U;
  const auto with_input = [](const onnx::Integers& lengths) {
    return refusal(x_to_y(lengths).node("Abs", {"x"}, {"y"}));
  };
  CHECK_THAT(with_input({batch, huge, huge}), ContainsSubstring("out of range"));
  CHECK_THAT(with_input({batch, -7}), ContainsSubstring("out of range"));
  CHECK_THAT(with_input(onnx::Integers(17, 1)), ContainsSubstring("at most 16 axes"));
  CHECK_THAT(with_input({batch, 1 << 25}), ContainsSubstring("widths go from 1 to"));

  const OnnxFile sum = x_to_y({batch, 1}).node("Add", {"x", "w"}, {"y"});
  CHECK_THAT(refusal(OnnxFile{sum}.reals("w", {1 << 30}, {1, 2})), ContainsSubstring("holds 8 bytes"));
  CHECK_THAT(refusal(OnnxFile{sum}.initializer(onnx::tensor_head("w", 7, {1 << 30}))),
             ContainsSubstring("holds 0 bytes"));
  CHECK_THAT(refusal(OnnxFile{sum}.integers("shape", {1 << 30}).node("ConstantOfShape", {"shape"}, {"w"})),
             ContainsSubstring("expands to more than"));
  CHECK_THAT(refusal(OnnxFile{sum}
                         .reals("square", {400, 400}, std::vector<float>(160'000))
                         .node("MatMul", {"square", "square"}, {"w"})),
             ContainsSubstring("expands to more than"));
}

TEST_CASE("A long chain loads without recursion", "[host]") {
  constexpr int length = 20'000;
  OnnxFile file = x_to_y({batch, 1}).node("Neg", {detail::cat(length)}, {"y"});
  for (int i = length; i > 0; --i)
    file.node("Identity", {i == 1 ? "x" : detail::cat(i - 1)}, {detail::cat(i)});
  CHECK(reference(file.load(), {2}) == Reals{-2});
}

TEST_CASE("Names from a file cannot drive the terminal", "[host]") {
  CHECK_THAT(refusal(x_to_y({batch, 1}).node("\x1b[2J", {"x"}, {"y"})), ContainsSubstring("(?[2J)"));
}

}  // namespace lamina::test
