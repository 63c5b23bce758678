// The files on a command line, and the tensors that they stand for.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include <lamina/onnx.hpp>

#include "table/table.hpp"

namespace lamina::cli {

/// FILE, or NAME=FILE.
struct FileArgument {
  std::string name;
  std::string path;

  /// A tensor's name may hold slashes, so a path with = in it is known by a leading dot or by its folder.
  static FileArgument parse(const std::string& text) {
    const std::size_t equals = text.find('=');
    const std::string folder = std::filesystem::path{text}.parent_path().string();
    std::error_code ignored;
    const bool is_path = text.starts_with("./") || text.starts_with("../") ||
                         (equals < folder.size() && std::filesystem::is_directory(folder, ignored));
    if (text.empty() || equals == 0 || equals == text.size() - 1) {
      throw CLI::ValidationError(cat(excerpt(text), " is neither FILE nor NAME=FILE"));
    }
    if (equals == std::string::npos || is_path) return {"", text};
    return {text.substr(0, equals), text.substr(equals + 1)};
  }
};

using FileArguments = std::vector<FileArgument>;

inline FileArguments parse_files(const std::vector<std::string>& texts) {
  FileArguments files(texts.size());
  std::transform(texts.begin(), texts.end(), files.begin(), FileArgument::parse);
  return files;
}

/// Several files need a different name each. `side` is "input" or "output".
inline void require_distinct_names(const FileArguments& files, std::string_view side) {
  for (auto file = files.begin(); file != files.end(); ++file) {
    if (files.size() > 1 && file->name.empty()) {
      throw CLI::ValidationError(
          cat("with several ", side, "s, give ", file->path, " as -", side.front(), " NAME=FILE"));
    }
    if (std::any_of(files.begin(), file,
                    [&](const FileArgument& other) { return other.name == file->name; })) {
      throw CLI::ValidationError(cat("the ", side, " \"", file->name, "\" is given twice"));
    }
  }
}

/// The path for each of the model's inputs, or one for all. An input that its outputs don't need is ignored.
inline std::vector<std::string> input_paths(const Model& model, const OnnxReport& report,
                                            const FileArguments& files) {
  if (files.front().name.empty()) return {files.front().path};
  const std::vector<Port>& ports = model.inputs();
  std::vector<std::string> paths(ports.size());
  for (const FileArgument& file : files) {
    if (std::count(report.unused_inputs.begin(), report.unused_inputs.end(), file.name) > 0) continue;
    const auto port =
        std::find_if(ports.begin(), ports.end(), [&](const Port& input) { return input.name == file.name; });
    if (port == ports.end())
      throw ArgumentError(
          cat("the model has no input \"", file.name, "\"; its inputs are ", names_of(ports)));
    paths[static_cast<std::size_t>(port - ports.begin())] = file.path;
  }
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (paths[i].empty()) {
      throw ArgumentError(
          cat("the input \"", ports[i].name, "\" is missing; pass -i ", ports[i].name, "=FILE"));
    }
  }
  return paths;
}

}  // namespace lamina::cli
