// Text that is the same in every locale: it ends up in kernels and cache keys as well as in messages.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace lamina::detail {

inline void append(std::string& text, std::string_view piece) { text += piece; }
inline void append(std::string& text, char character) { text += character; }

template <std::same_as<bool> Flag>
void append(std::string& text, Flag flag) {
  text += flag ? '1' : '0';
}

template <class Number>
  requires(std::is_arithmetic_v<Number> && !std::same_as<Number, bool>)
void append(std::string& text, Number number) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

/// Strings and numbers, one after the other.
template <class... Pieces>
std::string cat(const Pieces&... pieces) {
  std::string text;
  (append(text, pieces), ...);
  return text;
}

inline std::string join(const std::vector<std::string>& pieces, std::string_view separator = ", ") {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

inline std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

/// Text from a file, with `?` for each control character that is not `allowed`: it may end up on a terminal.
inline std::string printable(std::string_view text, std::string_view allowed = {}) {
  std::string safe{text};
  for (char& letter : safe) {
    const bool control = static_cast<unsigned char>(letter) < ' ' || letter == '\x7f';
    if (control && allowed.find(letter) == std::string_view::npos) letter = '?';
  }
  return safe;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace lamina::detail
