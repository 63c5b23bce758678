#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace lamina {

/// What an ONNX file declares and the loaded Model lacks.
struct OnnxReport {
  struct Omission {
    std::string name;
    std::string reason;
    /// It is neither random nor a constant, so the Model lacks one of the file's answers.
    bool is_answer = false;
  };

  /// Outputs that cannot be computed, or are constants. Always empty when outputs were requested.
  std::vector<Omission> left_out;
  /// Inputs that none of the Model's outputs needs.
  std::vector<std::string> unused_inputs;
  /// The location of every file of external data, from the model's folder; also of those that were not read.
  std::vector<std::string> external_files;
};

/// Whole shapes of inputs, by name.
using InputShapes = std::map<std::string, std::vector<std::size_t>>;

/// Options of `load_onnx`.
struct OnnxOptions {
  /// The outputs to compute, in this order; only what they need has to be supported. If empty, all that can
  /// be computed.
  std::vector<std::string> outputs = {};
  /// Returns the whole of a file of external data, given its location as the model spells it. It is called
  /// once for each. If empty, such files are read from the model's folder.
  std::function<std::vector<std::byte>(const std::string& location)> external_data = {};
  /// Filled in, if not null.
  OnnxReport* report = nullptr;
  /// Fixes free lengths: the model loads as if it had been saved with these shapes, batch included.
  InputShapes shapes = {};
};

}  // namespace lamina
