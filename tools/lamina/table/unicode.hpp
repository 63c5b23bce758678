#pragma once

#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

namespace lamina::cli {

/// Appends a code point below 0x10000.
inline void append_utf8(std::string& text, char16_t point) {
  const auto put = [&text](int byte) { text += static_cast<char>(byte); };
  if (point < 0x80) return put(point);
  if (point < 0x800) {
    put(0xc0 | point >> 6);
  } else {
    put(0xe0 | point >> 12);
    put(0x80 | (point >> 6 & 0x3f));
  }
  put(0x80 | (point & 0x3f));
}

/// The code points of UTF-8 text. A byte that starts no valid sequence becomes U+FFFD.
inline std::u32string decode_utf8(std::string_view text) {
  std::u32string points;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto ones = static_cast<std::size_t>(std::countl_one(lead));
    char32_t point = lead & 0x7fU >> ones;
    std::size_t length = 1;
    for (; length < ones && length < text.size() && (text[length] & 0xc0) == 0x80; ++length) {
      point = point << 6U | (static_cast<unsigned char>(text[length]) & 0x3fU);
    }
    const bool valid = ones == 0 || (ones > 1 && length == ones && point <= 0x10ffff);
    points += valid ? point : U'\ufffd';
    text.remove_prefix(length);
  }
  return points;
}

}  // namespace lamina::cli
