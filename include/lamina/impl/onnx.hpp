#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <span>
#include <system_error>

#include <lamina/onnx.hpp>
#include <lamina/onnx/loader.hpp>
#include <lamina/onnx/save/exporter.hpp>

namespace lamina {
namespace detail::onnx {

inline Model load_file(const std::filesystem::path& path, const OnnxOptions& options) {
  std::error_code unreadable;  // reading reports that
  if (std::filesystem::is_fifo(path, unreadable)) {
    const File pipe = open_file(path, "rb");
    if (!pipe) throw_file_error("read", path);
    return Loader{read_piped(pipe.get(), path), {}, options}.load();
  }
  const auto size = std::filesystem::file_size(path, unreadable);
  if (!unreadable && size > max_file_bytes) refuse_other_format_at(path);
  if (!unreadable) require_file_size(size);
  return Loader{read_shared(path), path, options}.load();
}

}  // namespace detail::onnx

LAMINA_API Model load_onnx(const std::filesystem::path& path, const OnnxOptions& options) try {
  return detail::onnx::load_file(path, options);
} catch (const ModelError& error) {
  throw ModelError(detail::cat(path.string(), ": ", error.what()));
}

LAMINA_API Model load_onnx(std::span<const std::byte> bytes, const OnnxOptions& options) {
  detail::onnx::require_file_size(bytes.size());
  detail::BulkBytes copy;
  copy.resize(bytes.size());
  std::copy(bytes.begin(), bytes.end(), copy.data());
  return detail::onnx::Loader{detail::onnx::share(copy), {}, options}.load();
}

LAMINA_API void save_onnx(const Model& model, const std::filesystem::path& path) {
  detail::require_ports(model.graph());
  detail::onnx::Exporter{model}.run().write(path, detail::onnx::max_file_bytes);
}

}  // namespace lamina
