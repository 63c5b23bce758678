#pragma once

#include <string>
#include <vector>

#include "onnx/sample_files.hpp"
#include "support/catch.hpp"

namespace lamina::test {

using Catch::Matchers::ContainsSubstring;
using Reals = std::vector<double>;

/// The message of the ModelError that `load` throws, or "loaded".
template <class Load>
std::string refusal_of(const Load& load) {
  try {
    load();
  } catch (const ModelError& error) {
    return error.what();
  }
  return "loaded";
}

inline std::string refusal(const OnnxFile& file, const OnnxOptions& options = {}) {
  return refusal_of([&] { return file.load(options); });
}

}  // namespace lamina::test
