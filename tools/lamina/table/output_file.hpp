#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "interruption.hpp"
#include "paths.hpp"

namespace lamina::cli {

/// Whoever read the output has gone, as `head` does.
class ClosedPipe : public Error {
 public:
  using Error::Error;
};

/// Where results go. A file takes its name only at `commit`: until then, and after any failure, one that
/// exists stays as it was. Standard output, a device or a pipe is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path) : path_(std::move(path)) {
    if (path_ == standard_stream) return;
    stream_ = &file_;
    std::error_code absent;
    const std::filesystem::file_status status = std::filesystem::status(path_, absent);
    if (exists(status)) {
      // Opened in any case, because a rename would replace even a write-protected file.
      file_.open(path_, std::ios::binary | std::ios::app);
      check();
      // These lead to whatever the shell opened, perhaps a log to append to.
      const bool inherited = path_.starts_with("/dev/std") || path_.starts_with("/dev/fd/");
      if (inherited || !is_regular_file(status)) return;
      file_.close();
    }
    start_draft();
    if (exists(status)) std::filesystem::permissions(draft_, status.permissions(), absent);
  }

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  ~OutputFile() {
    file_.close();
    std::error_code renamed;
    std::filesystem::remove(draft_, renamed);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  void write(const void* bytes, std::size_t count) {
    stream_->write(static_cast<const char*>(bytes), static_cast<std::streamsize>(count));
    check();
  }
  void write(std::string_view text) { write(text.data(), text.size()); }

  void rewind() {
    stream_->seekp(0);
    check();
  }

  /// Finds a full disk. With several files, flush all of them before committing the first.
  void flush() {
    stream_->flush();
    check();
  }

  void commit() {
    flush();
    if (draft_.empty()) return;
    file_.close();
    check();
    std::error_code cause;
    std::filesystem::rename(draft_, target_, cause);
    if (cause) refuse_path("write", path_, cause);
  }

 private:
  void start_draft() {
    target_ = resolved(path_);  // the file, not a link to it
    std::random_device random;
    draft_ = target_;
    draft_ += cat('.', std::hex, random(), random(), ".part");
    Interruptions::instance().add_unfinished(draft_, [this] { file_.open(draft_, std::ios::binary); });
    check();
  }

  void check() const {
    if (!stream_->fail()) return;
    const std::error_code cause = last_failure();
    if (cause == std::errc::broken_pipe) throw ClosedPipe(cat("nothing reads \"", path_, "\" any more"));
    refuse_path("write", path_, cause);
  }

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::ofstream file_;
  std::ostream* stream_ = &std::cout;
};

}  // namespace lamina::cli
