#include <filesystem>
#include <string>

#include "onnx/checks.hpp"
#include "support/files.hpp"

namespace lamina::test {

TEST_CASE("A file of another format is named, with what to do", "[host]") {
  using namespace std::string_literals;
  const auto refusal_for = [](const std::string& bytes) {
    return refusal_of([&] { return load_bytes(bytes); });
  };
  const std::string zip = "PK\3\4"s + std::string(26, '\0');
  const std::string safetensors = "\x40\0\0\0\0\0\0\0{\"weight\":{}}"s;
  CHECK_THAT(refusal_for(zip + "model/data.pkl"),
             ContainsSubstring("PyTorch file") && ContainsSubstring("onnx.export"));
  CHECK_THAT(refusal_for(zip + R"(metadata.json{"keras_version")"), ContainsSubstring("Keras file"));
  CHECK_THAT(refusal_for(zip + "readme"), ContainsSubstring("ZIP"));
  CHECK_THAT(refusal_for(safetensors), ContainsSubstring("safetensors"));
  CHECK_THAT(refusal_for("\x89HDF\r\n\x1a\n"), ContainsSubstring("HDF5"));
  CHECK_THAT(refusal_for("GGUF\3"), ContainsSubstring("GGUF"));
  CHECK_THAT(refusal_for("\x1c\0\0\0TFL3"s), ContainsSubstring("TensorFlow Lite"));
  CHECK_THAT(refusal_for("\x80\4\x95"), ContainsSubstring("pickle"));
  CHECK_THAT(refusal_for("version https://git-lfs.github.com/spec/v1\n"), ContainsSubstring("git lfs pull"));
  CHECK_THAT(refusal_for("P"), ContainsSubstring("damaged"));

  const TempDir folder;
  write_file(folder / "large", safetensors);
  std::filesystem::resize_file(folder / "large", onnx::max_file_bytes + 1);
  CHECK_THAT(refusal_of([&] { return load_onnx(folder / "large"); }), ContainsSubstring("safetensors"));
}

TEST_CASE("An ONNX file that begins like another format loads", "[host]") {
  const std::string producer = "\x08\x08\x12\x04TFL3";
  CHECK(load_bytes(producer + x_to_y({batch, 2}).node("Neg", {"x"}, {"y"}).bytes()).input_width() == 2);
}

}  // namespace lamina::test
