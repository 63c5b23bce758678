// Cutting text into records.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "table/csv_cells.hpp"
#include "table/text_lines.hpp"

namespace lamina::cli {

/// The comments and empty rows before a record.
struct SkippedLines {
  /// The last comment, without its #.
  std::string comment;
  std::size_t comment_line = 0;
  /// How many empty rows have each separator. A space stands for none.
  std::map<char, std::size_t> empty_rows;
  std::size_t last_empty_line = 0;
};

/// One line, or several where a quoted cell holds line breaks.
struct Record {
  std::string text;
  std::size_t line = 0;
  SkippedLines above;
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

/// The records of a file that are neither comments nor empty rows, with a view of those to come.
class CsvRecords {
 public:
  CsvRecords(Source source, bool has_comments) : lines_(std::move(source)), has_comments_(has_comments) {}

  [[nodiscard]] const Source& source() const { return lines_.source(); }

  /// The record that is `index` places ahead; null past the end, or past what is worth keeping.
  const Record* peek(std::size_t index = 0) {
    constexpr std::size_t most_records = 1000;
    constexpr std::size_t most_bytes = std::size_t{4} << 20U;
    while (ahead_.size() <= index) {
      const bool is_full = ahead_.size() >= most_records ||
                           (ahead_.size() > 1 && ahead_.size() * ahead_.back().text.size() > most_bytes);
      if (is_full || !read(coming_)) return nullptr;
      ahead_.push_back(std::exchange(coming_, {}));
    }
    return &ahead_[index];
  }

  /// Returns false at the end of the file, and then gives only the lines that were skipped before it.
  bool next(Record& record) {
    if (ahead_.empty()) {
      record.above = std::exchange(coming_.above, {});
      return read(record);
    }
    record = std::move(ahead_.front());
    ahead_.pop_front();
    return true;
  }

  void put_back(Record record) { ahead_.push_front(std::move(record)); }

  void skip(std::size_t count) {
    for (Record skipped; count > 0; --count) next(skipped);
  }

 private:
  bool read(Record& record) {
    std::string& text = record.text;
    do {
      text.clear();
      if (!lines_.append_next(text)) return false;
    } while (skips(text, record.above));
    record.line = lines_.number();

    for (std::size_t quote = text.find('"'); quote != std::string::npos; quote = text.find('"', quote + 1)) {
      if (quote > 0 && csv_separators.find(text[quote - 1]) == std::string_view::npos)
        continue;  // as in 5" pipe
      quote = closing_quote(text, quote + 1);
      while (quote == std::string::npos) {
        const std::size_t searched = text.size();
        text += '\n';
        if (!lines_.append_next(text))
          source().refuse("line ", record.line, ": a quote is not closed; close it");
        quote = closing_quote(text, searched);
      }
    }
    return true;
  }

  bool skips(std::string_view line, SkippedLines& skipped) const {
    if (has_comments_ && is_comment(line)) {
      skipped.comment = line;
      skipped.comment.erase(line.find('#'), 1);
      skipped.comment_line = lines_.number();
      return true;
    }
    if (!is_empty_row(line)) return false;
    const std::size_t separator = line.find_first_of(",;|\t");
    ++skipped.empty_rows[separator == std::string_view::npos ? ' ' : line[separator]];
    skipped.last_empty_line = lines_.number();
    return true;
  }

  TextLines lines_;
  bool has_comments_;
  std::deque<Record> ahead_;
  /// After the end of the file, it holds the lines that were skipped last.
  Record coming_;
};

}  // namespace lamina::cli
