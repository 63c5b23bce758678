// What the paths on a command line lead to.
#pragma once

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include <lamina/lamina.hpp>

#include "text.hpp"

namespace lamina::cli {

/// In place of a file's name: standard input or standard output.
constexpr std::string_view standard_stream = "-";

/// `verb` is "read" or "write".
[[noreturn]] inline void refuse_path(std::string_view verb, const std::string& path, std::error_code cause) {
  throw Error(
      cat("cannot ", verb, " \"", path, "\": ", cause.message(), "; check the path and its permissions"));
}

inline std::error_code last_failure() { return {errno, std::generic_category()}; }

/// The absolute path without links, also of a file that does not exist yet.
inline std::filesystem::path resolved(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  constexpr int most_links = 40;
  std::error_code unresolved;  // opening it will say why
  fs::path target = fs::absolute(path, unresolved);
  for (int links = 0; links < most_links && fs::is_symlink(target, unresolved); ++links)
    target = target.parent_path() / fs::read_symlink(target, unresolved);
  const fs::path canonical = fs::weakly_canonical(target, unresolved);
  return unresolved ? target : canonical;
}

inline bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code absent;
  return std::filesystem::equivalent(a, b, absent) || resolved(a) == resolved(b);
}

inline bool is_standard_output(const std::string& path) {
  return path == standard_stream || is_same_file(path, "/dev/stdout");
}

}  // namespace lamina::cli
