#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

#ifdef _WIN32
#include <share.h>
#else
#include <sys/file.h>
#endif

#include <lamina/base/file.hpp>

namespace lamina::detail {

/// A file that exists for as long as this does, and so stays if the process dies meanwhile. It is locked,
/// which tells the mark of a living process from that of a dead one. Where it cannot be made or locked,
/// nothing is marked.
class CrashMark {
 public:
  explicit CrashMark(std::filesystem::path path) : path_(std::move(path)), file_(open_locked(path_)) {
    if (!file_) return;
    std::fseek(file_.get(), 0, SEEK_END);
    was_left_ = std::ftell(file_.get()) > 0;
    if (was_left_) return;
    std::fputc('\n', file_.get());
    std::fflush(file_.get());
  }

  CrashMark(const CrashMark&) = delete;
  CrashMark& operator=(const CrashMark&) = delete;

  ~CrashMark() {
    if (!file_ || was_left_) return;
    std::error_code failure;
#ifdef _WIN32
    file_.reset();
#else
    std::filesystem::resize_file(path_, 0, failure);  // Another process may have it open, and lock it next.
#endif
    std::filesystem::remove(path_, failure);
  }

  /// Whether a process died with this mark before.
  [[nodiscard]] bool was_left() const { return was_left_; }
  [[nodiscard]] std::string name() const { return path_.filename().string(); }

 private:
  static File open_locked(const std::filesystem::path& path) {
    if (path.empty()) return nullptr;
#ifdef _WIN32
    return File{_wfsopen(path.c_str(), L"abN", _SH_DENYRW)};
#else
    File file = open_file(path, "abe");
    return file && ::flock(::fileno(file.get()), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : nullptr;
#endif
  }

  std::filesystem::path path_;
  File file_;
  bool was_left_ = false;
};

}  // namespace lamina::detail
