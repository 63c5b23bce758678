#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <span>
#include <system_error>

#include <lamina/onnx/loader.hpp>

namespace lamina {

/// Reads an ONNX file. A ModelError lists all that is unsupported in it; docs/models.md says what is
/// supported.
inline Model load_onnx(const std::filesystem::path& path, const OnnxOptions& options = {}) {
  try {
    std::error_code unreadable;  // read_file reports that
    const auto size = std::filesystem::file_size(path, unreadable);
    if (!unreadable) detail::onnx::require_file_size(size);
    return detail::onnx::Loader{detail::onnx::read_shared(path), path, options}.load();
  } catch (const ModelError& error) {
    throw ModelError(detail::cat(path.string(), ": ", error.what()));
  }
}

/// Reads an ONNX file from memory, which the Model does not refer to afterwards.
inline Model load_onnx(std::span<const std::byte> bytes, const OnnxOptions& options = {}) {
  detail::onnx::require_file_size(bytes.size());
  detail::BulkBytes copy;
  copy.resize(bytes.size());
  std::copy(bytes.begin(), bytes.end(), copy.data());
  return detail::onnx::Loader{detail::onnx::share(copy), {}, options}.load();
}

}  // namespace lamina
