#pragma once

#include <utf8.h>

#include <cwctype>
#include <string>
#include <string_view>

namespace lamina::cli {

inline bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

/// Bytes that are no UTF-8 become U+FFFD.
inline std::u32string code_points(std::string_view text) {
  return utf8::utf8to32(utf8::replace_invalid(text));
}

/// One spelling for all that differ only in letter case. Beyond ASCII, that takes the locale that main sets.
inline std::string fold_case(std::string_view text) {
  if (!is_utf8(text)) return std::string{text};
  std::u32string points = code_points(text);
  // Through upper case, since Greek has two small sigmas.
  for (char32_t& point : points) point = std::towlower(std::towupper(point));
  return utf8::utf32to8(points);
}

}  // namespace lamina::cli
