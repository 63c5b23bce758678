#pragma once

#include <filesystem>

#include <lamina/onnx/save/exporter.hpp>

namespace lamina {

/// Writes `model` in its own precision, with inputs and outputs of shape [batch, width]. A failure leaves an
/// existing file as it was. Beyond 2 GiB, the weights go to a second file, named `path` + ".data".
inline void save_onnx(const Model& model, const std::filesystem::path& path) {
  detail::require_ports(model.graph());
  detail::onnx::Exporter{model}.run().write(path, detail::onnx::max_file_bytes);
}

}  // namespace lamina
