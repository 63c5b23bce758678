#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include <lamina/lamina.hpp>

#include "paths.hpp"
#include "text.hpp"

namespace lamina::cli {

/// A stream of bytes, with the name that messages call it by.
class Source {
 public:
  Source(std::unique_ptr<std::istream> stream, std::string name)
      : stream_(std::move(stream)), name_(std::move(name)) {
    const std::streamoff start = stream_->tellg();
    if (start == 0 && stream_->seekg(0, std::ios::end)) {
      size_ = static_cast<std::size_t>(stream_->tellg());
      stream_->seekg(0);
    }
    stream_->clear();
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Nothing for a pipe, which cannot `seek` either.
  [[nodiscard]] std::optional<std::size_t> size() const { return size_; }
  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] int peek() { return stream_->peek(); }

  /// Returns the number of bytes read: fewer than `count` only at the end.
  std::size_t read(void* bytes, std::size_t count) {
    stream_->read(static_cast<char*>(bytes), static_cast<std::streamsize>(count));
    if (stream_->bad()) refuse("reading failed; check the disk, and that this is a file");
    const auto got = static_cast<std::size_t>(stream_->gcount());
    position_ += got;
    return got;
  }

  void seek(std::size_t position) {
    if (position != position_) stream_->seekg(static_cast<std::streamoff>(position));
    position_ = position;
  }

  template <class... Pieces>
  [[noreturn]] void refuse(const Pieces&... why) const {
    throw ArgumentError(cat(name_, ": ", why...));
  }

 private:
  std::unique_ptr<std::istream> stream_;
  std::string name_;
  std::optional<std::size_t> size_;
  std::size_t position_ = 0;
};

inline Source open_source(const std::string& path) {
  if (path == standard_stream) return {std::make_unique<std::istream>(std::cin.rdbuf()), "standard input"};
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    throw ArgumentError(cat(path, " is a folder; name a .npy or CSV file"));
  }
  auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*file) refuse_path("read", path, last_failure());
  return {std::move(file), path};
}

}  // namespace lamina::cli
