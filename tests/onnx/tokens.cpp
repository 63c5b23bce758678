// Operators that work across the tokens of a row, in the forms that ONNX's own cases leave out.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <lamina/model/schedule.hpp>
#include <lamina/model/simplify.hpp>

#include "onnx/checks.hpp"
#include "support/networks.hpp"

namespace lamina::test {
namespace {

using onnx::Integers;

std::size_t stages_of(const Model& model) {
  return detail::schedule(detail::simplify(model.graph(), model.precision())).stages.size();
}

/// Gives "rows", which counts the batch, as a column.
OnnxFile with_row_numbers(const Integers& lengths) {
  return x_to_y(lengths)
      .reals("zero", {}, Integers{0})
      .reals("one", {}, Integers{1})
      .integers("column", {-1, 1})
      .node("Shape", {"x"}, {"shape"})
      .node("Gather", {"shape", "zero"}, {"count"})
      .node("Range", {"zero", "count", "one"}, {"range"})
      .node("Reshape", {"range", "column"}, {"rows"});
}

/// Self-attention with two heads of four features, as exporters spell it.
OnnxFile file_of_attention(std::int64_t tokens) {
  return x_to_y({batch, tokens, 8})
      .integers("heads", {0, 0, 2, 4})
      .integers("tokens", {0, 0, 8})
      .reals("scale", {}, {0.5})
      .node("Reshape", {"x", "heads"}, {"split"})
      .node("Transpose", {"split"}, {"q"}, {integers_attribute("perm", {0, 2, 1, 3})})
      .node("Transpose", {"split"}, {"k"}, {integers_attribute("perm", {0, 2, 3, 1})})
      .node("MatMul", {"q", "k"}, {"products"})
      .node("Mul", {"products", "scale"}, {"scores"})
      .node("Softmax", {"scores"}, {"weights"})
      .node("MatMul", {"weights", "q"}, {"mixed"})
      .node("Transpose", {"mixed"}, {"joined"}, {integers_attribute("perm", {0, 2, 1, 3})})
      .node("Reshape", {"joined", "tokens"}, {"y"});
}

}  // namespace

TEST_CASE("Attention is the same as spelled out, as one operator and as built, in few stages", "[host]") {
  const Model spelled = file_of_attention(5).load();
  const Model whole = x_to_y({batch, 5, 8}, 23)
                          .node("Attention", {"x", "x", "x"}, {"y"},
                                {integer_attribute("q_num_heads", 2), integer_attribute("kv_num_heads", 2)})
                          .load();
  CHECK(whole.inputs().front().shape == std::vector<std::size_t>{5, 8});
  Model built{40};
  built.output("output",
               built.attention(built.last(), built.last(), built.last(), {.features = 4, .heads = 2}));
  const Reals x = sample_numbers(80);
  CHECK(relative_error(reference(whole, x), reference(spelled, x)) < 1e-12);
  CHECK(relative_error(reference(built, x), reference(spelled, x)) < 1e-12);
  CHECK(stages_of(spelled) == 4);
  CHECK(stages_of(file_of_attention(200).load()) == 4);
  CHECK_THAT(refusal(file_of_attention(3000)), ContainsSubstring("use fewer tokens"));
}

TEST_CASE("A built attention masks keys, and checks its widths", "[host]") {
  Model model{4};
  const Value x = model.last();
  CHECK_THROWS_WITH(model.attention(x, x, x, {.features = 3}), ContainsSubstring("whole tokens"));
  CHECK_THROWS_WITH(model.attention(x, x, x, {.features = 2}, model.constant({1, 2, 3})),
                    ContainsSubstring("bias of width 3"));
  CHECK_THROWS_WITH(model.matmul(x, x, {2, 3, 2}), ContainsSubstring("column 5"));
  model.output("output", model.attention(x, x, x, {.features = 2}, model.constant({-INFINITY, 0})));
  CHECK(reference(model, {1, 2, 3, 4}) == Reals{3, 4, 3, 4});
}

TEST_CASE("Convolutions in a row are one stage each, whatever their length", "[host]") {
  const auto stack = [](std::int64_t length) {
    return x_to_y({batch, 2, length})
        .reals("w", {2, 2, 2}, {1, 0, 0, 1, 0, -1, 2, 0})
        .node("Conv", {"x", "w"}, {"a"})
        .node("Relu", {"a"}, {"b"})
        .node("Conv", {"b", "w"}, {"c"})
        .node("Relu", {"c"}, {"d"})
        .node("Transpose", {"d"}, {"y"}, {integers_attribute("perm", {0, 2, 1})})
        .load();
  };
  CHECK(reference(stack(3), {1, 2, 3, 4, 5, 6}) == Reals{13, 4});
  CHECK(stages_of(stack(1000)) == 3);  // One puts the channels last.
}

TEST_CASE("A matrix that only selects and pools tokens is no layer", "[host]") {
  Reals ones(std::size_t{8} * 40);
  for (std::size_t pair = 0; pair < 40; ++pair) ones[pair % 8 * 40 + pair] = 1;
  const Model model = x_to_y({batch, 2, 8})
                          .reals("pairs", {8, 40}, ones)
                          .node("Transpose", {"pairs"}, {"pools"})
                          .node("MatMul", {"x", "pairs"}, {"picked"})
                          .node("MatMul", {"picked", "pools"}, {"y"})
                          .load();
  Reals x = sample_numbers(16);
  const Reals y = reference(model, x);
  for (double& number : x) number *= 5;
  CHECK(y == x);
  CHECK(model.parameter_count() == 0);
}

TEST_CASE("The numbers of the rows index only their own row", "[host]") {
  const OnnxFile start = with_row_numbers({GENERATE(as<std::int64_t>{}, batch, 1, 4), 3})
                             .node("ArgMax", {"x"}, {"best"}, {integer_attribute("axis", 1)})
                             .node("Concat", {"rows", "best"}, {"pairs"}, {integer_attribute("axis", 1)})
                             .node("GatherND", {"x", "pairs"}, {"largest"})
                             .node("Neg", {"largest"}, {"negated"});
  const Model written = OnnxFile{start}.node("ScatterND", {"x", "pairs", "negated"}, {"y"}).load();
  CHECK(reference(written, {1, 5, 2, 7, 3, 4}) == Reals{1, -5, 2, -7, 3, 4});
}

TEST_CASE("A computed index that would leave its row is refused or reported", "[host]") {
  const auto flat_gather = [](std::int64_t step, std::int64_t offset) {
    return with_row_numbers({batch, 3})
        .integers("step", {step})
        .integers("offset", {offset})
        .integers("flat", {-1})
        .node("ArgMax", {"x"}, {"best"}, {integer_attribute("axis", 1)})
        .node("Mul", {"rows", "step"}, {"starts"})
        .node("Add", {"starts", "best"}, {"sum"})
        .node("Add", {"sum", "offset"}, {"places"})
        .node("Reshape", {"x", "flat"}, {"all"})
        .node("Gather", {"all", "places"}, {"y"});
  };
  const Reals x{1, 5, 2, 7, 3, 4};
  CHECK(reference(flat_gather(3, 1).load(), x) == Reals{2, 3});
  CHECK_THAT(refusal(flat_gather(2, 0)), ContainsSubstring("mixes the rows"));
  CHECK_THROWS_AS(reference(flat_gather(3, 2).load(), x), ArgumentError);
  CHECK_THROWS_AS(reference(flat_gather(3, -1).load(), x), ArgumentError);
  CHECK_THAT(refusal(with_row_numbers({batch, 1})
                         .node("CastLike", {"rows", "x"}, {"real"})
                         .node("Add", {"x", "real"}, {"y"})),
             ContainsSubstring("number of the row"));
}

TEST_CASE("TopK keeps the order of equals, and a scatter adds or keeps the last", "[host]") {
  const auto scattered = [](std::string_view reduction) {
    return reference(x_to_y({batch, 4})
                         .integers("three", {3})
                         .node("TopK", {"x", "three"}, {"values", "places"})
                         .node("Div", {"places", "three"}, {"targets"})
                         .node("ScatterElements", {"x", "targets", "values"}, {"y"},
                               {integer_attribute("axis", 1), text_attribute("reduction", reduction)})
                         .load(),
                     {2, 9, 2, 5});
  };
  CHECK(scattered("none") == Reals{2, 5, 2, 5});
  CHECK(scattered("add") == Reals{13, 14, 2, 5});
}

TEST_CASE("Bits are shifted and combined within their type", "[host]") {
  const auto result = [](std::string_view op_type, const onnx::Texts& inputs,
                         const onnx::Attributes& attributes = {}) {
    return reference(OnnxFile{}
                         .input("x", {batch, 2}, ElementType::uint32)
                         .output("y")
                         .reals("c", {1}, std::vector<std::uint32_t>{6})
                         .node(op_type, inputs, {"y"}, attributes)
                         .load(),
                     {0x1p31 + 3, 200});
  };
  CHECK(result("BitwiseXor", {"x", "c"}) == Reals{0x1p31 + 5, 206});
  CHECK(result("BitwiseNot", {"x"}) == Reals{0x1p31 - 4, 0x1p32 - 201});
  CHECK(result("BitShift", {"x", "c"}, {text_attribute("direction", "LEFT")}) == Reals{192, 12800});
  CHECK(result("BitShift", {"x", "c"}, {text_attribute("direction", "RIGHT")}) == Reals{0x1p25, 3});
}

TEST_CASE("Weights of bfloat16 and of four bits become floats", "[host]") {
  const auto stored = [](std::int64_t code, const std::string& bytes) {
    return onnx::tensor_head("w", code, {2}).text(onnx::TensorField::raw_data, bytes);
  };
  const OnnxFile start = x_to_y({batch, 2}).node("Mul", {"x", "real"}, {"y"});
  CHECK(reference(OnnxFile{start}
                      .initializer(stored(onnx::bfloat16_code, "\xc0\x3f\x20\xc1"))
                      .node("Identity", {"w"}, {"real"})
                      .load(),
                  {1, 1}) == Reals{1.5, -10});
  CHECK(reference(OnnxFile{start}
                      .initializer(stored(onnx::int4_code, "\xe7"))
                      .reals("scale", {}, {0.5})
                      .node("DequantizeLinear", {"w", "scale"}, {"real"})
                      .load(),
                  {1, 1}) == Reals{3.5, -1});

  std::vector<std::uint8_t> packed(16, 0x88);
  packed[0] = 0x9a;
  packed[8] = 0x80;
  const Model blocks =
      x_to_y({batch, 17})
          .reals("w", {1, 2, 8}, packed)
          .reals("scales", {2}, {1, 10})
          .node("com.microsoft:MatMulNBits", {"x", "w", "scales"}, {"y"},
                {integer_attribute("K", 17), integer_attribute("N", 1), integer_attribute("block_size", 16)})
          .load();
  CHECK(reference(blocks, Reals(17, 1)) == Reals{2 + 1 - 80});
}

TEST_CASE("Dynamic quantisation takes a range for each row", "[host]") {
  const Model model = x_to_y({batch, 2}).node("DynamicQuantizeLinear", {"x"}, {"y", "scale", "zero"}).load();
  CHECK(reference(model, {51, 255, -510, -102, 0, 0}) == Reals{51, 255, 0, 204, 0, 0});
}

}  // namespace lamina::test
