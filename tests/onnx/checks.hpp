#pragma once

#include <string>
#include <vector>

#include "onnx/sample_files.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"

namespace lamina::test {

using Catch::Matchers::ContainsSubstring;
using Reals = std::vector<double>;

/// The message of the ModelError that `load` throws; empty if it loads.
template <class Load>
std::string refusal_of(const Load& load) {
  return message_thrown_by<ModelError>(load);
}

inline std::string refusal(const OnnxFile& file, const OnnxOptions& options = {}) {
  return refusal_of([&] { return file.load(options); });
}

}  // namespace lamina::test
