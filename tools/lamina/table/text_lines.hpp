#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "table/source.hpp"
#include "table/unicode.hpp"

namespace lamina::cli {

/// The lines of a text file in UTF-8 or UTF-16, ended by LF, CRLF or CR. They come out as UTF-8.
class TextLines {
 public:
  static constexpr std::size_t longest_line = std::size_t{64} << 20U;

  explicit TextLines(Source source) : source_(std::move(source)) {}

  [[nodiscard]] const Source& source() const { return source_; }

  /// The number of the last line read, from 1.
  [[nodiscard]] std::size_t number() const { return number_; }

  /// Appends the next line, without its ending. Returns false at the end of the file.
  bool append_next(std::string& line) {
    if (after_carriage_return_ && fill() && block_[next_] == '\n') ++next_;
    after_carriage_return_ = false;
    if (!fill()) return false;
    ++number_;
    do {
      const auto start = block_.begin() + static_cast<std::ptrdiff_t>(next_);
      const auto end = std::find_if(start, block_.end(), [](char c) { return c == '\n' || c == '\r'; });
      line.append(start, end);
      if (line.size() > longest_line) {
        source_.refuse("line ", number_, " is longer than 64 MiB; put each row on a line of its own");
      }
      next_ = static_cast<std::size_t>(end - block_.begin());
    } while (next_ == block_.size() && fill());
    if (next_ < block_.size()) after_carriage_return_ = block_[next_++] == '\r';
    return true;
  }

 private:
  enum class Encoding : std::uint8_t { utf8, utf16_little, utf16_big };

  /// Without a byte order mark, UTF-16 shows in the zero half of its first letter.
  static Encoding encoding_of(std::string_view start) {
    if (start.size() < 2) return Encoding::utf8;
    if (start.starts_with("\xff\xfe") || start[1] == '\0') return Encoding::utf16_little;
    if (start.starts_with("\xfe\xff") || start[0] == '\0') return Encoding::utf16_big;
    return Encoding::utf8;
  }

  /// Returns whether there is more text.
  bool fill() {
    if (next_ < block_.size()) return true;
    const bool first = source_.position() == 0;
    block_.resize(std::size_t{1} << 16U);
    block_.resize(source_.read(block_.data(), block_.size()));
    if (first) encoding_ = encoding_of(block_);
    if (encoding_ != Encoding::utf8) block_ = from_utf16(std::move(block_));
    if (block_.find('\0') != std::string::npos) {
      source_.refuse("this is neither text nor a .npy file; save it as CSV in UTF-8, or with numpy.save");
    }
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    next_ = first && block_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    return next_ < block_.size();
  }

  std::string from_utf16(std::string bytes) {
    const std::size_t high = encoding_ == Encoding::utf16_little ? 1 : 0;
    const bool ends_in_a_pair = bytes.size() >= 2 && (bytes[bytes.size() - 2 + high] & 0xfc) == 0xd8;
    if (char rest[2]; ends_in_a_pair) bytes.append(rest, source_.read(rest, 2));
    if (bytes.size() % 2 != 0) source_.refuse("the UTF-16 text ends inside a character; save the file again");
    std::u16string units(bytes.size() / 2, u'\0');
    for (std::size_t i = 0; i < units.size(); ++i)
      units[i] = static_cast<char16_t>((bytes[2 * i + high] & 0xff) << 8 | (bytes[2 * i + 1 - high] & 0xff));
    try {
      return utf8::utf16to8(units);
    } catch (const utf8::exception&) {
      source_.refuse("the UTF-16 text after line ", number_, " is damaged; save the file again, as UTF-8");
    }
  }

  Source source_;
  Encoding encoding_ = Encoding::utf8;
  std::string block_;
  std::size_t next_ = 0;
  std::size_t number_ = 0;
  bool after_carriage_return_ = false;
};

}  // namespace lamina::cli
