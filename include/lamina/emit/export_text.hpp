// Numbers and names for text that lives in someone else's program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include <lamina/base/elements.hpp>
#include <lamina/emit/text.hpp>

namespace lamina::detail {

inline std::string integer_literal(std::int64_t value) {
  return value == INT64_MIN ? "LONG_MIN" : cat(value, 'L');
}

/// The braced list that initializes an array of `type`.
inline std::string initializer(ConstElements numbers) {
  constexpr std::size_t per_line = 6;
  std::string text = "{";
  for (std::size_t i = 0; i < numbers.size; ++i) {
    double real = 0;
    std::int64_t integer = 0;
    read_elements(numbers.slice(i, 1), &real);
    read_elements(numbers.slice(i, 1), &integer);
    text += cat(i % per_line == 0 ? "\n    " : " ",
                is_real(numbers.type) ? real_literal(real, numbers.type) : integer_literal(integer), ',');
  }
  return text + "\n}";
}

inline constexpr std::string_view word_characters =
    "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

inline bool is_identifier(std::string_view name) {
  return !name.empty() && name.find_first_not_of(word_characters) == std::string_view::npos &&
         name.front() > '9';
}

/// Puts `prefix` before each macro that `text` defines and each name that starts with "lamina_", so that the
/// text can share a program with anything else, another export included. Comments are dropped.
inline std::string with_private_names(std::string_view text, std::string_view prefix) {
  std::set<std::string_view> macros;
  std::string result;
  std::string_view previous;
  while (!text.empty()) {
    if (text.starts_with("//")) text.remove_prefix(smaller(text.find('\n'), text.size() - 1));
    const std::string_view token = text.substr(0, larger(1, text.find_first_not_of(word_characters)));
    text.remove_prefix(token.size());
    if (previous == "define" && token != " ") macros.insert(token);
    if (token != " ") previous = token;
    if (token == "\n" && result.ends_with("\n\n")) continue;
    if (macros.contains(token) || token.starts_with("lamina_")) result += prefix;
    result += token;
  }
  return result;
}

}  // namespace lamina::detail
