// What ONNX's own node tests leave out: old opsets, exporters' habits and the operators of ai.onnx.ml.
#include <cmath>

#include "onnx/checks.hpp"

namespace lamina::test {

TEST_CASE("Gemm obeys transB, alpha and beta", "[host]") {
  const auto gemm = [](const onnx::Attributes& attributes) {
    const OnnxFile file = x_to_y({batch, 2})
                              .reals("w", {2, 2}, {1, 2, 3, 4})
                              .reals("c", {2}, {10, 20})
                              .node("Gemm", {"x", "w", "c"}, {"y"}, attributes);
    return reference(file.load(), {1, 100});
  };
  CHECK(gemm({}) == Reals{311, 422});
  CHECK(gemm({integer_attribute("transB", 1)}) == Reals{211, 423});
  CHECK(gemm({real_attribute("alpha", 2), real_attribute("beta", 0.5)}) == Reals{607, 814});
}

TEST_CASE("Gemm flattens the images of old MATLAB files", "[host]") {
  const OnnxFile file = x_to_y({1, 1, 2, 2}, 6)
                            .reals("w", {1, 4}, {1, 2, 3, 4})
                            .reals("c", {1}, {5})
                            .node("Gemm", {"x", "w", "c"}, {"y"},
                                  {integer_attribute("transB", 1), integer_attribute("broadcast", 1)});
  CHECK(reference(file.load(), {1, 1, 1, 1, 1, 0, 0, 0}) == Reals{15, 6});
}

TEST_CASE("Weights may be computed by constant nodes, as with weight norm", "[host]") {
  const Model model = x_to_y({batch, 2})
                          .reals("v", {2, 2}, {3, 4, 0, 2})
                          .reals("g", {2, 1}, {10, 3})
                          .integers("axes", {1})
                          .node("ReduceL2", {"v", "axes"}, {"norm"})
                          .node("Div", {"g", "norm"}, {"factor"})
                          .node("Mul", {"v", "factor"}, {"w"})
                          .node("Transpose", {"w"}, {"turned"})
                          .node("MatMul", {"x", "turned"}, {"y"})
                          .load();
  CHECK(reference(model, {1, 10}) == Reals{86, 30});
  CHECK(model.graph().size() == 2);
}

TEST_CASE("MatMul on a higher rank shares its weights among the vectors", "[host]") {
  const Model model =
      x_to_y({batch, 2, 2}).reals("w", {2, 2}, {1, 2, 3, 4}).node("MatMul", {"x", "w"}, {"y"}).load();
  CHECK(reference(model, {1, 0, 0, 1}) == Reals{1, 2, 3, 4});
  CHECK(model.parameter_count() == 4);
}

TEST_CASE("Softmax takes in the later axes only before opset 13", "[host]") {
  const auto softmax = [](std::int64_t opset) {
    return reference(
        x_to_y({batch, 2, 2}, opset).node("Softmax", {"x"}, {"y"}, {integer_attribute("axis", 1)}).load(),
        {0, 0, 0, 0});
  };
  CHECK(softmax(12) == Reals(4, 0.25));
  CHECK(softmax(13) == Reals(4, 0.5));
}

TEST_CASE("Opset 6 broadcasts from the attribute axis", "[host]") {
  const OnnxFile file =
      x_to_y({batch, 2, 2}, 6)
          .reals("c", {2}, {10, 20})
          .node("Add", {"x", "c"}, {"y"}, {integer_attribute("broadcast", 1), integer_attribute("axis", 1)});
  CHECK(reference(file.load(), {1, 2, 3, 4}) == Reals{11, 12, 23, 24});
}

TEST_CASE("Where selects, so its other side may be infinite", "[host]") {
  const Model model = x_to_y({batch, 3})
                          .input("mask", {batch, 3}, ElementType::boolean)
                          .reals("never", {}, {-HUGE_VAL})
                          .node("Where", {"mask", "x", "never"}, {"masked"})
                          .node("Softmax", {"masked"}, {"y"})
                          .load();
  CHECK(reference_answers(model, {{"x", {2, NAN, 2}}, {"mask", {1, 0, 1}}}).at("y") == Reals{0.5, 0, 0.5});
}

TEST_CASE("Erfc loads, since Keras writes it although ONNX lacks it", "[host]") {
  const Reals y = reference(x_to_y({batch, 2}).node("Erfc", {"x"}, {"y"}).load(), {-1, 0.5});
  CHECK(relative_difference(y, {std::erfc(-1.0), std::erfc(0.5)}) < 1e-15);
}

TEST_CASE("Casts truncate, wrap around and test for zero", "[host]") {
  const auto cast = [](ElementType from, ElementType to) {
    const OnnxFile file = OnnxFile{}
                              .input("x", {batch, 3}, from)
                              .output("y")
                              .node("Cast", {"x"}, {"narrow"}, {integer_attribute("to", onnx::code_of(to))})
                              .node("Cast", {"narrow"}, {"y"}, {integer_attribute("to", 1)});
    return reference(file.load(), is_real(from) ? Reals{-1.75, 0.5, 300} : Reals{-1, 0, 300});
  };
  CHECK(cast(ElementType::float32, ElementType::int32) == Reals{-1, 0, 300});
  CHECK(cast(ElementType::float32, ElementType::boolean) == Reals{1, 1, 1});
  CHECK(cast(ElementType::int64, ElementType::uint8) == Reals{255, 0, 44});
  CHECK(cast(ElementType::int64, ElementType::int8) == Reals{-1, 0, 44});
}

TEST_CASE("Integers are summed as integers", "[host]") {
  const Model model = OnnxFile{}
                          .input("x", {batch, 3}, ElementType::int64)
                          .output("y")
                          .integers("axes", {1})
                          .node("ReduceSum", {"x", "axes"}, {"y"})
                          .load();
  const std::vector<std::int64_t> x{std::int64_t{1} << 60U, 1, 2};
  std::vector<std::int64_t> y(1);
  reference(model, {{"x", x}}, {{"y", y}});
  CHECK(y[0] == x[0] + 3);
}

TEST_CASE("GatherND picks columns as PyTorch writes that", "[host]") {
  const auto with_indices = [](const onnx::Shape& shape) {
    return x_to_y({batch, 3})
        .reals("indices", shape, onnx::Integers{2, 0})
        .node("Transpose", {"x"}, {"turned"})
        .node("GatherND", {"turned", "indices"}, {"y"});
  };
  CHECK(reference(with_indices({2, 1}).load(), {1, 2, 3}) == Reals{3, 1});
  CHECK_THAT(refusal(with_indices({1, 2})), ContainsSubstring("picks from the batch axis"));
}

TEST_CASE("An embedding reports an index outside its table", "[host]") {
  const Model model = OnnxFile{}
                          .input("x", {batch, 2}, ElementType::int64)
                          .output("y")
                          .reals("table", {2, 2}, {1, 2, 3, 4})
                          .node("Gather", {"table", "x"}, {"y"})
                          .load();
  CHECK(reference(model, {-1, 0}) == Reals{3, 4, 1, 2});
  CHECK_THROWS_AS(reference(model, {0, 2}), ArgumentError);
}

TEST_CASE("A classifier gives the label, not its index", "[host]") {
  const Table inputs{{"x", {4, 3, 2, NAN}}};
  onnx::Message numbered = onnx::tensor_head("classes", onnx::code_of(ElementType::int32), {2});
  const Table outputs = reference_answers(
      file_of_classifier(
          numbered.integer(onnx::TensorField::int32_data, 3).integer(onnx::TensorField::int32_data, 7))
          .load(),
      inputs);
  CHECK(outputs.at("label") == Reals{3, 7});
  CHECK(outputs.at("probabilities") == Reals{0.75, 0.25, 0.2, 0.8});

  const Model named = file_of_classifier(text_classes()).load();
  CHECK(named.outputs()[0].type == ElementType::int64);
  CHECK(named.outputs()[0].labels == std::vector<std::string>{"cat", "dog"});
  CHECK(reference_answers(named, inputs).at("label") == Reals{0, 1});
}

TEST_CASE("Normalizer leaves a row of zeros as it is", "[host]") {
  const auto normalized = [](std::string_view norm) {
    return reference(
        x_to_y({batch, 2}).node("ai.onnx.ml:Normalizer", {"x"}, {"y"}, {text_attribute("norm", norm)}).load(),
        {-3, 4, 0, 0});
  };
  CHECK(normalized("MAX") == Reals{-0.75, 1, 0, 0});
  CHECK(normalized("L2") == Reals{-0.6, 0.8, 0, 0});
}

TEST_CASE("OneHotEncoder gives zeros for an unknown category, or fails if the file says so", "[host]") {
  const auto encoder = [](std::int64_t zeros) {
    return x_to_y({batch, 1})
        .node("ai.onnx.ml:OneHotEncoder", {"x"}, {"y"},
              {integers_attribute("cats_int64s", {5, -2}), integer_attribute("zeros", zeros)})
        .load();
  };
  CHECK(reference(encoder(1), {-2, 9}) == Reals{0, 1, 0, 0});
  CHECK(reference(encoder(0), {-2, 5}) == Reals{0, 1, 1, 0});
  CHECK_THROWS_AS(reference(encoder(0), {9}), ArgumentError);
}

TEST_CASE("LabelEncoder maps each key, NaN too, and gives its default for the rest", "[host]") {
  const float nan = std::nanf("");
  const auto encoder = [&](const onnx::Integers& values) {
    return x_to_y({batch, 2})
        .node("ai.onnx.ml:LabelEncoder", {"x"}, {"y"},
              {reals_attribute("keys_floats", {2.5, nan, 9, 2.5}),
               integers_attribute("values_int64s", values), integer_attribute("default_int64", -7)});
  };
  CHECK(reference(encoder({10, 20, 30, 40}).load(), {9, std::nan(""), 3, 2.5}) == Reals{30, 20, -7, 40});
  CHECK_THAT(refusal(encoder({10})), ContainsSubstring("4 keys and 1 values"));
}

TEST_CASE("One step of a GRU takes its state as an input", "[host]") {
  const Reals w = sample_numbers(3, 1);
  const Reals r = sample_numbers(3, 2);
  const Reals b = sample_numbers(6, 3);
  const auto step = [&](double x, double h) {
    const auto sum = [&](std::size_t gate, double state) {
      return w[gate] * x + r[gate] * state + b[gate] + b[3 + gate];
    };
    const double update = 1 / (1 + std::exp(-sum(0, h)));
    return (1 - update) * std::tanh(sum(2, h / (1 + std::exp(-sum(1, h))))) + update * h;
  };
  const Model model = file_of_recurrent_step("GRU", {1, GENERATE(as<std::int64_t>{}, batch, 1, 3), 1}).load();
  const Reals y = reference_answers(model, {{"x", {0.5, -2}}, {"h", {1, 0.25}}}).at("y");
  CHECK(relative_difference(y, {step(0.5, 1), step(-2, 0.25)}) < 1e-15);
}

TEST_CASE("An If on a length is decided while loading", "[host]") {
  CHECK(reference(file_with_branch(2).load(), {1, -2}) == Reals{-1, 2});
  CHECK(reference(file_with_branch(1).load(), {1, -2}) == Reals{1, 2});
}

TEST_CASE("A local function is inlined, with the attributes of its call", "[host]") {
  CHECK(reference(load_bytes(file_with_function("LeakyRelu")), {-4, 4}) == Reals{-1, 4});
  CHECK_THAT(refusal_of([] { return load_bytes(file_with_function("Leak", "local")); }),
             ContainsSubstring("nest more than 16 deep"));
}

}  // namespace lamina::test
