// All of lamina.hpp, and ONNX files. Their definitions need protozero.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include <lamina/lamina.hpp>
#include <lamina/onnx/options.hpp>

namespace lamina {

/// Reads an ONNX file or pipe. A ModelError lists all in it that is unsupported: see docs/models.md.
LAMINA_API Model load_onnx(const std::filesystem::path& path, const OnnxOptions& options = {});

/// Reads an ONNX file from memory, which the Model does not refer to afterwards.
LAMINA_API Model load_onnx(std::span<const std::byte> bytes, const OnnxOptions& options = {});

/// Writes `model` in its own precision, with inputs and outputs of shape [batch, width]. A failure leaves an
/// existing file as it was. Beyond 2 GiB, the weights go to a second file, named `path` + ".data".
LAMINA_API void save_onnx(const Model& model, const std::filesystem::path& path);

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/onnx.hpp>
#endif
