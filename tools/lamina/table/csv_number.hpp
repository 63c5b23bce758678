// The ways in which people and programs spell a number.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "table/csv_cells.hpp"
#include "text.hpp"

namespace lamina::cli {

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// An empty cell, or what R, pandas, SQL and spreadsheets write for one.
inline bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 8> marks{"", "na", "n/a", "#n/a", "<na>", "null", "none", "?"};
  return cell.size() <= 4 && std::count(marks.begin(), marks.end(), lower_case(cell)) > 0;
}

/// The value of a word in lower case and without a sign.
inline std::optional<double> named_number(std::string_view word) {
  if (word == "nan" || word == "nan(ind)" || word.starts_with("1.#qnan") || word.starts_with("1.#ind")) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  if (word == "inf" || word == "infinity" || word == "\xe2\x88\x9e" || word.starts_with("1.#inf")) {
    return std::numeric_limits<double>::infinity();
  }
  return std::nullopt;
}

/// Removes a sign, in front or in an accountant's forms (1.5) and 1.5-, and returns it as 1 or -1.
inline double take_sign(std::string_view& text) {
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    return -1;
  }
  for (const std::string_view sign : {"+", "-", "\xe2\x88\x92", "\xe2\x80\x93"}) {  // minus sign, en dash
    if (!text.starts_with(sign)) continue;
    text.remove_prefix(sign.size());
    return sign == "+" ? 1 : -1;
  }
  if (!text.ends_with('-')) return 1;
  text.remove_suffix(1);
  return -1;
}

inline std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

/// Removes the digits before the decimal mark, which may be in groups of three, and returns them joined.
inline std::string take_whole_part(std::string_view& text, char decimal_mark) {
  std::string digits{take_digits(text)};
  if (digits.empty() || digits.size() > 3 || digits.front() == '0') return digits;
  const std::array<std::string_view, 7> group_marks{
      decimal_mark == '.' ? "," : ".", "'", "\xe2\x80\x99", " ", blanks[2], blanks[3], blanks[4]};
  for (const std::string_view mark : group_marks) {
    if (!text.starts_with(mark)) continue;
    while (text.starts_with(mark)) {
      std::string_view rest = text.substr(mark.size());
      const std::string_view group = take_digits(rest);
      if (group.size() != 3) break;
      digits += group;
      text = rest;
    }
    break;
  }
  return digits;
}

/// Digits, a fraction and an exponent, in lower case and without a sign. Nothing if a double cannot hold it.
inline std::optional<double> decimal_number(std::string_view text, char decimal_mark) {
  std::string plain = take_whole_part(text, decimal_mark) + '.';
  if (text.starts_with(decimal_mark)) {
    text.remove_prefix(1);
    plain += take_digits(text);
  }
  if (plain == ".") return std::nullopt;
  if (text.starts_with('e') || text.starts_with('d')) {  // Fortran writes 1d5
    text.remove_prefix(1);
    if (text.starts_with('(') || text.ends_with('-')) return std::nullopt;
    plain += take_sign(text) < 0 ? "e-" : "e";
    const std::string_view exponent = take_digits(text);
    if (exponent.empty()) return std::nullopt;
    plain += exponent;
  }
  if (!text.empty()) return std::nullopt;
  const double value = std::strtod(plain.c_str(), nullptr);  // numbers never leave the C locale
  return std::isinf(value) ? std::nullopt : std::optional{value};
}

/// The value of a trimmed cell in a file whose decimal mark is '.' or ','.
inline std::optional<double> parse_number(std::string_view cell, char decimal_mark) {
#ifdef __cpp_lib_to_chars  // nearly every cell is this plain
  if (double value = 0; decimal_mark == '.') {
    const auto [end, status] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    if (status == std::errc{} && end == cell.data() + cell.size()) return value;
  }
#endif
  constexpr std::size_t longest_number = 2048;  // every digit of any double, in groups
  if (cell.size() > longest_number) return std::nullopt;
  const std::string lower = lower_case(cell);
  if (lower == "true" || lower == "false") return lower == "true" ? 1 : 0;
  std::string_view text = lower;
  const bool percent = text.ends_with('%');
  if (percent) text = trimmed(text.substr(0, text.size() - 1));
  const double sign = take_sign(text);
  std::optional<double> value = named_number(text);
  if (!value) value = decimal_number(text, decimal_mark);
  if (!value) return std::nullopt;
  return sign * *value / (percent ? 100 : 1);
}

/// Whether a cell is a number under either decimal mark.
inline bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

/// The only decimal mark that makes a cell a number: ',' for 1,5 and '.' for 1,234.5; none for 1,234.
inline std::optional<char> proven_decimal_mark(std::string_view cell) {
  const bool point = parse_number(cell, '.').has_value();
  if (point == parse_number(cell, ',').has_value()) return std::nullopt;
  return point ? '.' : ',';
}

}  // namespace lamina::cli
