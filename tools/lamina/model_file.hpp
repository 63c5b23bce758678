// Loading the model that a command names.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/onnx.hpp>

#include "table/source.hpp"
#include "table/table.hpp"

namespace lamina::cli {

inline Model load_model(const std::string& path, const OnnxOptions& options) {
  if (path != standard_stream) return load_onnx(path, options);
  constexpr std::size_t block = std::size_t{1} << 20U;
  constexpr std::size_t beyond_any_model = std::size_t{1} << 31U;
  Source source = open_source(path);
  std::vector<std::byte> bytes;
  while (source.peek() >= 0 && bytes.size() < beyond_any_model) {
    const std::size_t start = bytes.size();
    bytes.resize(start + block);
    bytes.resize(start + source.read(&bytes[start], block));
  }
  return load_onnx(std::span<const std::byte>{bytes}, options);
}

/// Refuses a model that lacks one of its file's answers, since another output would pass for it.
/// `naming_option` is how this command asks for an output by name.
inline void require_answers(const Model& model, const OnnxReport& report, std::string_view naming_option) {
  for (const OnnxReport::Omission& output : report.left_out) {
    if (!output.is_answer) continue;
    throw ModelError(cat("cannot compute the output \"", output.name, "\": ", output.reason,
                         "; export the model without that, or ask for ", names_of(model.outputs()), " with ",
                         naming_option));
  }
}

inline void note_omissions(const OnnxReport& report) {
  for (const OnnxReport::Omission& output : report.left_out)
    note(cat("left out the output \"", output.name, "\": ", output.reason));
}

}  // namespace lamina::cli
