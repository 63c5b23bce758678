// Cutting text into records, and a record into cells.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "table/text_lines.hpp"

namespace lamina::cli {

/// The separators that are recognised, the likeliest first. A space stands for any run of white space.
constexpr std::string_view csv_separators = "\t;|, ";

/// Space, tab, and in UTF-8 the no-break, narrow no-break and thin spaces and a stray byte order mark.
constexpr std::array<std::string_view, 6> blanks{
    " ", "\t", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xef\xbb\xbf"};

inline std::string_view trimmed(std::string_view text) {
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  for (std::size_t before = 0; !text.empty() && text.size() != before;) {
    if (is_visible(text.front()) && is_visible(text.back())) break;
    before = text.size();
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

/// The position of the quote that closes the one before `from`. Two in a row stand for one.
inline std::size_t closing_quote(std::string_view text, std::size_t from) {
  std::size_t quote = text.find('"', from);
  while (quote != std::string_view::npos && text.substr(quote + 1).starts_with('"')) {
    quote = text.find('"', quote + 2);
  }
  return quote;
}

/// Replaces `cells` with views into `record`, without their padding and quotes. It stops after `most`.
inline void split_cells(std::string_view record, char separator, std::vector<std::string_view>& cells,
                        std::size_t most = SIZE_MAX) {
  const bool white_space = separator == ' ';
  const std::string_view padding = separator == '\t' ? " " : " \t";
  if (white_space) record = trimmed(record);
  cells.clear();
  for (std::size_t start = 0; start <= record.size() && cells.size() < most;) {
    while (start < record.size() && padding.find(record[start]) != std::string_view::npos) ++start;
    const std::size_t quote =
        record.substr(start).starts_with('"') ? closing_quote(record, start + 1) : start;
    std::size_t end = white_space ? record.find_first_of(padding, quote) : record.find(separator, quote);
    end = std::min<std::size_t>(end, record.size());
    const std::string_view cell = trimmed(record.substr(start, end - start));
    const bool quoted = quote > start && quote - start + 1 == cell.size();
    cells.push_back(quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell);
    start = end + 1;
  }
}

/// One line, or several where a quoted cell holds line breaks.
struct Record {
  std::string text;
  std::size_t line = 0;
};

/// A spreadsheet's errors (#N/A, #DIV/0!, ####) begin as a comment does, but they are cells of a row.
inline bool is_comment(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with("\"#")) line.remove_prefix(1);
  for (const std::string_view error : {"#N/A", "#NULL!", "#NUM!", "#DIV/0!", "#NAME?", "#REF!", "#VALUE!"}) {
    if (line.starts_with(error)) return false;
  }
  const std::size_t after = line.find_first_not_of('#');
  return after > 0 && !line.empty() &&
         !(after > 1 && line.find_first_of(",;\t") == after &&
           line.find_first_of("0123456789") != std::string_view::npos);
}

/// Nothing but separators, padding and empty quotes. A lone "" is how pandas writes one missing value.
inline bool is_empty_row(std::string_view line) {
  line = trimmed(line);
  return line.find_first_not_of(",;|\t \"") == std::string_view::npos && line != "\"\"";
}

/// The next record that is neither a comment nor an empty row. Returns false at the end of the file.
inline bool read_record(TextLines& lines, Record& record) {
  std::string& text = record.text;
  do {
    text.clear();
    if (!lines.append_next(text)) return false;
  } while (is_comment(text) || is_empty_row(text));
  record.line = lines.number();

  for (std::size_t quote = text.find('"'); quote != std::string::npos; quote = text.find('"', quote + 1)) {
    if (quote > 0 && csv_separators.find(text[quote - 1]) == std::string_view::npos)
      continue;  // as in 5" pipe
    quote = closing_quote(text, quote + 1);
    while (quote == std::string::npos) {
      const std::size_t searched = text.size();
      text += '\n';
      if (!lines.append_next(text))
        lines.source().refuse("line ", record.line, ": a quote is not closed; close it");
      quote = closing_quote(text, searched);
    }
  }
  return true;
}

}  // namespace lamina::cli
