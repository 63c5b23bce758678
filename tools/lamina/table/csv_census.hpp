// Guesses about the top of a CSV file: which separator it uses, and which lines are not data.
#pragma once

#include <cctype>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "table/csv_cells.hpp"
#include "table/csv_number.hpp"
#include "table/table.hpp"

namespace lamina::cli {

/// A digit in ASCII or in full width.
inline bool starts_with_digit(std::string_view text) {
  if (text.starts_with("\xef\xbc"))
    return text.size() > 2 && (text[2] & 0xff) >= 0x90 && (text[2] & 0xff) <= 0x99;
  return !text.empty() && is_digit(text.front());
}

/// Whether a word is more likely a damaged number than a name: 1.2.3, 5kg, $5 or <0.1.
inline bool is_near_number(std::string_view word) {
  // The euro, pound and yen signs, and "almost equal".
  for (const std::string_view mark :
       {"'", "<", ">", "=", "~", "$", "\xe2\x82\xac", "\xc2\xa3", "\xc2\xa5", "\xe2\x89\x88"}) {
    if (word.starts_with(mark)) word = trimmed(word.substr(mark.size()));
  }
  return word.find_first_of("+-.#") == 0 || starts_with_digit(word);
}

/// What one line holds when it is split at a separator.
struct LineCensus {
  std::size_t cells = 0;
  std::size_t numbers = 0;
  std::size_t words = 0;
  std::size_t near_numbers = 0;
  bool starts_with_word = false;
  /// An empty cell comes before a number.
  bool has_gap = false;
  /// The cells are 0, 1, 2 and so on: the names that pandas gives to columns that have none.
  bool counts_from_zero = true;
};

/// Of a line far longer than a row of `width`, it counts only the start.
inline LineCensus take_census(std::string_view line, char separator, std::size_t width) {
  std::vector<std::string_view> cells;
  split_cells(line.substr(0, 65'536 + 256 * width), separator, cells);
  LineCensus census;
  for (const std::string_view cell : cells) {
    census.counts_from_zero = census.counts_from_zero && cell == std::to_string(census.cells);
    ++census.cells;
    if (is_number(cell)) {
      ++census.numbers;
      census.has_gap = census.numbers + census.words < census.cells;
    } else if (!is_missing(cell)) {
      census.starts_with_word = census.starts_with_word || census.numbers == 0;
      ++census.words;
      if (is_near_number(cell)) ++census.near_numbers;
    }
  }
  return census;
}

/// The separator that makes `width` numbers of a line. Failing that, the one that makes the most numbers and
/// the fewest words; of two, the one that gives `width` cells.
inline char guess_separator(std::string_view line, std::size_t width) {
  char best = ',';
  std::optional<std::tuple<bool, std::ptrdiff_t, bool>> best_score;
  for (const char separator : csv_separators) {
    const LineCensus census = take_census(line, separator, width);
    const std::tuple score{census.numbers == width && census.words == 0,
                           static_cast<std::ptrdiff_t>(census.numbers - census.words), census.cells == width};
    // Names with spaces in them are still cut at their commas.
    if (separator == ' ' && best_score && census.numbers == 0) continue;
    if (census.cells == 1 || (best_score && score <= *best_score)) continue;
    best = separator;
    best_score = score;
  }
  return best;
}

/// Whether `text` has digits that are no part of a name: "$5" and "about 2" do; "PM2.5" and "m/s^2" do not.
inline bool mentions_number(std::string_view text) {
  bool in_name = false;
  char previous = ' ';
  for (const char letter : text) {
    if (is_digit(letter) && !in_name) return true;
    in_name = is_digit(letter) || letter == '_' || letter == '^' || std::isalpha(letter & 0xff) != 0 ||
              (letter == '.' && is_digit(previous));
    previous = letter;
  }
  return false;
}

/// Whether a line above the data is a title or the columns' names. To drop a damaged first row in silence
/// would shift every answer by one, so in doubt it is data, and is refused with its line and column.
inline bool is_heading(const LineCensus& line, std::size_t width) {
  const std::size_t filled = line.numbers + line.words;
  const bool fills_a_row = filled >= (width == any_width ? line.cells : width);
  if (!line.starts_with_word) return false;
  // Titles are padded with empty cells, but have none in the middle.
  if (line.has_gap && line.numbers > 0) return false;
  if (!fills_a_row) return line.words >= line.numbers;
  return line.words > 2 * line.numbers && line.near_numbers < line.words;
}

}  // namespace lamina::cli
