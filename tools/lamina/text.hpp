// Text for people to read.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstddef>
#include <cstdio>
#include <iostream>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lamina::cli {

/// The pieces as a stream prints them.
template <class... Pieces>
std::string cat(const Pieces&... pieces) {
  std::ostringstream text;
  (text << ... << pieces);
  return text.str();
}

/// The fewest digits that read back as `number`.
template <class Number>
std::string shortest(Number number) {
  char digits[32];
  return {digits, std::to_chars(std::begin(digits), std::end(digits), number).ptr};
}

/// "a, b, c", of what `text_of` gives for each item.
template <class Items, class TextOf>
std::string listed(const Items& items, const TextOf& text_of) {
  std::ostringstream text;
  for (const char* comma = ""; const auto& item : items) text << std::exchange(comma, ", ") << text_of(item);
  return text.str();
}

inline std::string lower_case(std::string_view text) {
  std::string lower{text};
  std::transform(lower.begin(), lower.end(), lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

/// Text from a file must not steer the terminal. Line breaks stay if `multiline`.
inline std::string printable(std::string_view text, bool multiline = false) {
  std::string safe{text};
  const auto steers = [multiline](unsigned char c) {
    return std::iscntrl(c) != 0 && !(multiline && c == '\n');
  };
  std::replace_if(safe.begin(), safe.end(), steers, '?');
  return safe;
}

/// Tells of something that is no failure.
inline void note(std::string_view text) { std::cerr << "lamina: note: " << printable(text) << '\n'; }

/// The start of some text from a file, in quotes, for a message.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  return cat('"', printable(text.substr(0, longest)), text.size() > longest ? "...\"" : "\"");
}

/// The first few of `texts`, in quotes.
inline std::string excerpts(const std::vector<std::string>& texts) {
  constexpr std::size_t most = 8;
  const std::string first = listed(std::span{texts}.first(std::min(texts.size(), most)), excerpt);
  return texts.size() > most ? first + ", ..." : first;
}

/// 1234567 as "1,234,567".
inline std::string grouped(std::size_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

/// "1 row", "2,000 rows".
inline std::string counted(std::size_t count, std::string_view noun) {
  return cat(grouped(count), ' ', noun, count == 1 ? "" : "s");
}

/// Three digits, or the whole part if that has more: "0.52", "12.3", "1234".
inline std::string rounded(double number) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.*f",
                static_cast<int>(number < 10) + static_cast<int>(number < 100), number);
  return digits.data();
}

inline std::string duration_text(double seconds) {
  if (seconds < 1e-3) return rounded(seconds * 1e6) + " us";
  return seconds < 1 ? rounded(seconds * 1e3) + " ms" : rounded(seconds) + " s";
}

inline std::string size_text(std::size_t bytes) {
  constexpr std::array<std::string_view, 4> units{"KiB", "MiB", "GiB", "TiB"};
  if (bytes < 1024) return cat(bytes, " B");
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return cat(rounded(size), ' ', units[unit]);
}

using TextRow = std::vector<std::string>;

/// Indented lines with their cells in columns. `alignment` has a letter for each column: l or r.
inline std::string aligned(const std::vector<TextRow>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max<std::size_t>(widths[i], row[i].size());
  }
  std::string text;
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - cell.size(), ' ');
      text += "  " + (alignment[i] == 'r' ? padding + cell : cell + padding);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace lamina::cli
