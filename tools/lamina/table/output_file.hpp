#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#ifndef _WIN32
#include <sys/stat.h>
#endif

#include <lamina/base/file.hpp>

#include "table/table.hpp"

namespace lamina::cli {

/// Where results go. A file takes its name only at `commit`: until then, and after any failure, one that
/// exists stays as it was. Standard output, a device or a pipe is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path) : path_(std::move(path)) {
    if (path_ == standard_stream) return;
    std::error_code absent;
    const std::filesystem::file_status status = std::filesystem::status(path_, absent);
    if (!exists(status)) {
      handle_ = atomic_.emplace(path_).handle();
      return;
    }
    // Opened in any case, because a rename would replace even a write-protected file.
    direct_ = detail::open_file(path_, "ab");
    if (!direct_) fail();
    handle_ = direct_.get();
    // These lead to whatever the shell opened, perhaps a log to append to.
    const bool inherited = path_.starts_with("/dev/std") || path_.starts_with("/dev/fd/");
    if (inherited || !is_regular_file(status)) return;
    direct_.reset();
    handle_ = atomic_.emplace(std::filesystem::canonical(path_)).handle();  // the file, not a link to it
#ifndef _WIN32
    fchmod(fileno(handle_), static_cast<mode_t>(status.permissions()));
#endif
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  void write(const void* bytes, std::size_t count) {
    if (count > 0 && std::fwrite(bytes, 1, count, handle_) != count) fail();
  }
  void write(std::string_view text) { write(text.data(), text.size()); }

  void rewind() {
    if (std::fseek(handle_, 0, SEEK_SET) != 0) fail();
  }

  /// Finds a full disk. With several files, flush all of them before committing the first.
  void flush() {
    if (std::fflush(handle_) != 0) fail();
  }

  void commit() {
    flush();
    if (atomic_) atomic_->commit();
  }

 private:
  [[noreturn]] void fail() const { detail::throw_file_error("write", path_); }

  std::string path_;
  std::optional<detail::AtomicFile> atomic_;
  detail::File direct_;
  std::FILE* handle_ = stdout;
};

}  // namespace lamina::cli
