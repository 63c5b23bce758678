// Files of rows, read and written a piece at a time so that memory does not grow with the file.
#pragma once

#include <cmath>
#include <cstddef>
#include <istream>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <lamina/base/elements.hpp>
#include <lamina/base/error.hpp>

#include "text.hpp"

namespace lamina::cli {

using detail::ConstElements;
using detail::Elements;

/// In place of a file's name: standard input or standard output.
constexpr std::string_view standard_stream = "-";

/// In place of a reader's width: take it from the file.
constexpr std::size_t any_width = 0;

class TableReader {
 public:
  virtual ~TableReader() = default;

  /// Values in one row.
  [[nodiscard]] virtual std::size_t width() const = 0;

  /// Fills `rows`, converting to its type, and returns the number of rows: fewer than fit only at the end.
  virtual std::size_t read(Elements rows) = 0;

  /// From 0 to 1; nothing for a pipe of unknown length.
  [[nodiscard]] virtual std::optional<double> fraction_read() const = 0;
};

class TableWriter {
 public:
  virtual ~TableWriter() = default;

  /// Appends the same number of whole rows of each of the table's tensors.
  virtual void write(std::span<const ConstElements> tensors) = 0;

  /// Completes the file, after the last row.
  virtual void finish() {}
};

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

/// Whether `type` holds `value`: exactly if it is an integer type, and without overflow if it is real.
inline bool holds(ElementType type, double value) {
  return detail::visit_type(type, [value]<class T>(T /*zero*/) {
    if constexpr (detail::Real<T>) {
      return std::isinf(value) || !std::isinf(static_cast<double>(detail::convert_element<T>(value)));
    } else {
      const double end = std::ldexp(1.0, std::numeric_limits<T>::digits);
      return value == std::trunc(value) && value >= (std::is_signed_v<T> ? -end : 0) && value < end;
    }
  });
}

}  // namespace lamina::cli
