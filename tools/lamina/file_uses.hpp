#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <lamina/onnx.hpp>

#include "paths.hpp"

namespace lamina::cli {

/// The files that a command reads and writes. It refuses to write one that has another use, by whatever path
/// or link. A `role` is what messages call the file, such as "the model".
class FileUses {
 public:
  void read(const std::string& path, const std::string& role) {
    if (path == standard_stream && std::exchange(reads_standard_input_, true))
      throw CLI::ValidationError("only one file can come from standard input");
    add({path == standard_stream ? "/dev/stdin" : path, role, false});
  }

  void read_external_data(const std::string& model, const OnnxReport& report) {
    const std::filesystem::path folder = std::filesystem::path{model}.parent_path();
    for (const std::string& location : report.external_files)
      add({folder / location, "the model's external data", false});
  }

  void write(const std::string& path, const std::string& role) {
    add({path == standard_stream ? "/dev/stdout" : path, role, true});
  }

 private:
  struct Use {
    std::filesystem::path path;
    std::string role;
    bool writes;
  };

  static void require_apart(const Use& written, const Use& other) {
    // A terminal or a socket is read and written at once, and loses nothing by it.
    std::error_code absent;
    if (!other.writes && !std::filesystem::is_regular_file(other.path, absent)) return;
    if (!is_same_file(written.path, other.path)) return;
    throw ArgumentError(cat(written.role, ", ", written.path.string(), ", is the same file as ", other.role,
                            ", ", other.path.string(), "; write it to another file"));
  }

  void add(Use use) {
    for (const Use& earlier : uses_) {
      if (use.writes) require_apart(use, earlier);
      if (earlier.writes && !use.writes) require_apart(earlier, use);
    }
    uses_.push_back(std::move(use));
  }

  std::vector<Use> uses_;
  bool reads_standard_input_ = false;
};

}  // namespace lamina::cli
