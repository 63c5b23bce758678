// Naming the files that are taken for ONNX by mistake.
#pragma once

#include <array>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include <lamina/base/arithmetic.hpp>
#include <lamina/base/file.hpp>
#include <lamina/onnx/format/messages.hpp>

namespace lamina::detail::onnx {

struct OtherFormat {
  /// The bytes that the file has at `offset`.
  std::string_view magic;
  std::size_t offset;
  std::string_view name;
  std::string_view remedy;
  /// Text near the start that tells it from others with the same `magic`.
  std::string_view mark = {};
};

inline constexpr std::size_t recognised_bytes = 1024;

inline constexpr std::string_view torch_remedy =
    "load it in PyTorch and export the model with torch.onnx.export";
inline constexpr std::string_view keras_remedy =
    R"(load it in Keras and call model.export(path, format="onnx"))";
inline constexpr std::string_view pickle_remedy =
    "load it in Python and export the model with skl2onnx.to_onnx or torch.onnx.export";

/// The first that fits is the one.
// clang-format off
inline constexpr auto other_formats = std::to_array<OtherFormat>({
    {"PK\3\4", 0, "a PyTorch file", torch_remedy, ".pkl"},
    {"PK\3\4", 0, "a PyTorch file", torch_remedy, "/data/"},
    {"PK\3\4", 0, "a Keras file", keras_remedy, "keras"},
    {"PK\3\4", 0, "an archive of NumPy arrays (.npz)", "pass the model's .onnx file instead", ".npy"},
    {"PK\3\4", 0, "a ZIP archive",
     "unpack the .onnx file, or if PyTorch or Keras saved it, load it there and export the model as ONNX"},
    {"\x80\2\x8a\nl\xfc\x9c", 0, "a PyTorch file", torch_remedy},
    {"\x80\2", 0, "a Python pickle", pickle_remedy},
    {"\x80\3", 0, "a Python pickle", pickle_remedy},
    {"\x80\4", 0, "a Python pickle", pickle_remedy},
    {"\x80\5", 0, "a Python pickle", pickle_remedy},
    {{"\0\0\0\0{", 5}, 4, "a safetensors file, which has weights but no graph",
     "load them into their model and export that as ONNX, as with torch.onnx.export"},
    {"\x89HDF\r\n", 0, "an HDF5 file, as Keras saves them (.h5)", keras_remedy},
    {"GGUF", 0, "a GGUF file", "run it with llama.cpp, or export the network that it came from as ONNX"},
    {"TFL3", 4, "a TensorFlow Lite file", "convert it to ONNX with tf2onnx"},
    {"ORTM", 4, "in ONNX Runtime's own format (.ort)", "pass the .onnx file that it was made from"},
    {"\x08\1\x12", 0, "a TensorFlow SavedModel", "convert it to ONNX with tf2onnx", "ReadVariableOp"},
    {"\x93NUMPY", 0, "a NumPy array (.npy)", "pass the model's .onnx file instead"},
    {"\x1f\x8b", 0, "compressed with gzip", "unpack it first"},
    {"version https://git-lfs", 0, "a Git LFS pointer", "fetch the model itself with git lfs pull"},
    {"<!DOCTYPE html", 0, "a web page", "download the file itself, not the page that shows it"},
    {"<!doctype html", 0, "a web page", "download the file itself, not the page that shows it"},
});
// clang-format on

/// Throws if `bytes` begin a file of a known format. Call it only on what is not ONNX, which has no magic of
/// its own and so may look like any of them.
inline void refuse_other_format(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, recognised_bytes);
  for (const OtherFormat& format : other_formats) {
    if (start.substr(smaller(format.offset, start.size())).starts_with(format.magic) &&
        contains(start, format.mark))
      throw ModelError(cat("it is not ONNX but ", format.name, "; ", format.remedy));
  }
}

/// As above, for a file that is too large to be read whole.
inline void refuse_other_format_at(const std::filesystem::path& path) {
  std::string start(recognised_bytes, '\0');
  const File file = open_file(path, "rb");
  if (file) refuse_other_format({start.data(), std::fread(start.data(), 1, start.size(), file.get())});
}

inline ModelMessage parse_model(std::string_view bytes) try {
  return MessageParser{}.model(bytes);
} catch (const ModelError&) {
  refuse_other_format(bytes);
  throw;
}

}  // namespace lamina::detail::onnx
