#pragma once

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <lamina/base/error.hpp>
#include <lamina/base/text.hpp>

namespace lamina::detail {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

/// Null on failure, with the cause in errno.
inline File open_file(const std::filesystem::path& path, std::string_view mode) {
#ifdef _WIN32
  return File{_wfopen(path.c_str(), std::wstring(mode.begin(), mode.end()).c_str())};
#else
  return File{std::fopen(path.c_str(), std::string(mode).c_str())};
#endif
}

[[noreturn]] inline void throw_file_error(std::string_view verb, const std::filesystem::path& path,
                                          std::error_code cause = {errno, std::generic_category()}) {
  throw Error(cat("cannot ", verb, " \"", path.string(), "\": ", cause.message(),
                  "; check the path and its permissions"));
}

template <class Container = std::string>
Container read_file(const std::filesystem::path& path) {
  std::error_code cause;
  const auto size = static_cast<std::size_t>(std::filesystem::file_size(path, cause));
  if (cause) throw_file_error("read", path, cause);
  const File file = open_file(path, "rb");
  if (!file) throw_file_error("read", path);
  Container bytes;
  bytes.resize(size);
  if (std::fread(bytes.data(), 1, size, file.get()) != size) throw_file_error("read all of", path);
  return bytes;
}

/// Writes beside its target and renames on `commit`, so that readers see the old file or the whole new one.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path target) : target_(std::move(target)) {
    // Mode "x" refuses a name that exists, so a clash with another writer only costs another try.
    for (int attempt = 0; attempt < 100; ++attempt) {
      temporary_ = target_;
      temporary_ += cat('.', std::chrono::steady_clock::now().time_since_epoch().count() + attempt, ".part");
      file_ = open_file(temporary_, "wbx");
      if (file_ || errno != EEXIST) break;
    }
    if (!file_) throw_file_error("write", target_);
  }

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  ~AtomicFile() {
    file_.reset();
    std::error_code ignored;
    if (!temporary_.empty()) std::filesystem::remove(temporary_, ignored);
  }

  [[nodiscard]] std::FILE* handle() const { return file_.get(); }

  void write(std::string_view bytes) {
    if (bytes.empty()) return;
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size())
      throw_file_error("write", target_);
  }

  void commit() {
    if (std::fclose(file_.release()) != 0) throw_file_error("write", target_);
    std::error_code cause;
    std::filesystem::rename(temporary_, target_, cause);
    if (cause) throw_file_error("write", target_, cause);
    temporary_.clear();
  }

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  File file_;
};

}  // namespace lamina::detail
