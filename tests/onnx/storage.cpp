// The forms in which a file stores its tensors.
#include <filesystem>

#include "onnx/checks.hpp"
#include "support/files.hpp"

namespace lamina::test {
namespace {

const std::string three_floats{onnx::as_text(elements_of(std::array{9.0F, 10.0F, 20.0F}))};

Reals stored_pair(const onnx::Message& tensor) {
  const OnnxFile file = x_to_y({batch, 2})
                            .initializer(tensor)
                            .node("CastLike", {"w", "x"}, {"real"})
                            .node("Add", {"x", "real"}, {"y"});
  return reference(file.load(), {0, 0});
}

}  // namespace

TEST_CASE("Every storage form gives the same numbers", "[host]") {
  using enum onnx::TensorField;
  const auto head = [](ElementType type) { return onnx::tensor_head("w", onnx::code_of(type), {2}); };
  const auto packed = [](const auto& values) { return onnx::as_text(elements_of(values)); };
  const Reals pair{-2, 3};
  CHECK(stored_pair(head(ElementType::float32).text(float_data, packed(std::array{-2.0F, 3.0F}))) == pair);
  CHECK(stored_pair(head(ElementType::float32).real(float_data, -2).real(float_data, 3)) == pair);
  CHECK(stored_pair(head(ElementType::float64).text(double_data, packed(pair))) == pair);
  CHECK(stored_pair(head(ElementType::float16).text(raw_data, packed(std::array{half{-2}, half{3}}))) ==
        pair);
  CHECK(stored_pair(head(ElementType::float16).integer(int32_data, 0xc000).integer(int32_data, 0x4200)) ==
        pair);
  CHECK(stored_pair(head(ElementType::int8).integer(int32_data, -2).integer(int32_data, 3)) == pair);
  CHECK(stored_pair(head(ElementType::int64).text(int64_data, "\x05\x81\x01")) == Reals{5, 129});
  CHECK(stored_pair(head(ElementType::uint32).text(uint64_data, "\x05\x06")) == Reals{5, 6});
  CHECK(stored_pair(head(ElementType::boolean).text(raw_data, {"\x02\x00", 2})) == Reals{1, 0});
}

TEST_CASE("An initializer that is also listed as an input is a constant", "[host]") {
  const Model model =
      x_to_y({batch, 1}, 8).input("w", {1}).reals("w", {1}, {4}).node("Mul", {"x", "w"}, {"y"}).load();
  CHECK(reference(model, {2}) == Reals{8});
}

TEST_CASE("Large weights outlive the caller's memory, and are transposed right", "[host]") {
  constexpr std::size_t inputs = 131;
  constexpr std::size_t outputs = 167;
  const Reals weights = sample_numbers(inputs * outputs);
  const bool transposed = GENERATE(false, true);
  const Model model =
      x_to_y({batch, inputs})
          .reals("w", transposed ? onnx::Shape{outputs, inputs} : onnx::Shape{inputs, outputs}, weights)
          .node("Gemm", {"x", "w"}, {"y"}, {integer_attribute("transB", transposed ? 1 : 0)})
          .load();
  Reals expected;
  for (std::size_t i = 0; i < weights.size(); ++i)
    expected.push_back(weights[transposed ? i : i % inputs * outputs + i / inputs]);
  CHECK((model.graph()[1].numbers.to_vector() == expected));
}

TEST_CASE("External data is found beside the model, whatever the working folder", "[host]") {
  const TempDir folder;
  std::filesystem::create_directory(folder / "weights");
  write_file(folder / "model.onnx", file_with_external_data("weights/w.bin").bytes());
  const auto load = [&] { return load_onnx(folder / "model.onnx"); };
  CHECK_THAT(refusal_of(load), ContainsSubstring(R"("weights/w.bin", cannot be read)"));
  write_file(folder / "weights/w.bin", three_floats.substr(0, 11));
  CHECK_THAT(refusal_of(load), ContainsSubstring("which has 11"));
  write_file(folder / "weights/w.bin", three_floats);
  CHECK(reference(load(), {1, 2}) == Reals{11, 22});
}

TEST_CASE("External data stays inside the model's folder", "[host]") {
  const TempDir folder;
  std::filesystem::create_directory(folder / "inner");
  write_file(folder / "outside.bin", three_floats);
  std::vector<std::string> locations{"../outside.bin",
                                     "a/../../outside.bin",
                                     "..\\outside.bin",
                                     "C:outside.bin",
                                     "",
                                     (folder / "outside.bin").string()};
  std::error_code no_links;
  std::filesystem::create_symlink(folder / "outside.bin", folder / "inner/link.bin", no_links);
  if (!no_links) locations.emplace_back("link.bin");
  for (const std::string& location : locations) {
    write_file(folder / "inner/model.onnx", file_with_external_data(location).bytes());
    CHECK_THAT(refusal_of([&] { return load_onnx(folder / "inner/model.onnx"); }),
               ContainsSubstring("not inside the model's folder"));
  }
}

TEST_CASE("A model in memory gets its external data from the caller", "[host]") {
  std::vector<std::string> asked;
  const OnnxOptions options{.external_data = [&](const std::string& location) {
    asked.push_back(location);
    const auto bytes = std::as_bytes(std::span(three_floats));
    return std::vector(bytes.begin(), bytes.end());
  }};
  CHECK(reference(file_with_external_data("w.bin").load(options), {1, 2}) == Reals{11, 22});
  CHECK_THAT(refusal(file_with_external_data("../w.bin"), options), ContainsSubstring("not inside"));
  CHECK(asked == std::vector<std::string>{"w.bin"});
  CHECK_THAT(refusal(file_with_external_data("w.bin", SIZE_MAX), options), ContainsSubstring("which has 12"));
  CHECK_THAT(refusal(file_with_external_data("w.bin")), ContainsSubstring("OnnxOptions::external_data"));
}

}  // namespace lamina::test
