// Cutting a record into cells.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

/// A cell's text, in which two quotes in a row stand for one.
inline std::string unescaped(std::string_view cell) {
  std::string text;
  for (std::size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2U : 1U) text += cell[i];
  return text;
}

/// The text of each cell, up to the last that is not empty.
inline std::vector<std::string> filled_cells(std::string_view record, char separator,
                                             std::size_t most = SIZE_MAX) {
  std::vector<std::string_view> cells;
  split_cells(record, separator, cells, most);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  std::vector<std::string> texts(cells.size());
  std::transform(cells.begin(), cells.end(), texts.begin(), unescaped);
  return texts;
}

}  // namespace lamina::cli
