// Finding the header of a CSV file by names that it must hold.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "table/column_names.hpp"
#include "table/csv_census.hpp"
#include "table/csv_layout.hpp"

namespace lamina::cli {

class HeaderSearch {
 public:
  HeaderSearch(CsvRecords& records, const std::vector<std::string>& wanted, const CsvOptions& options)
      : records_(&records),
        wanted_(&wanted),
        separators_(options.separator ? std::string{*options.separator} : std::string{csv_separators}) {}

  /// The layout under the line that holds the most of the names, which may not be all. It takes that line and
  /// the titles above it from the records. If there is no such line, it takes nothing.
  std::optional<CsvLayout> run() {
    for (std::size_t i = 0; const Record* record = records_->peek(i); ++i) {
      consider(record->text, record->line, i + 1, /*is_comment=*/false);
      consider(record->above.comment, record->above.comment_line, i,
               /*is_comment=*/true);  // as NumPy writes it
      if ((best_.found == wanted_->size() && best_.fits_rows) || holds_only_numbers(record->text)) break;
    }
    if (best_.found == 0) return std::nullopt;
    if (best_.found == wanted_->size()) refuse_rows_above();
    records_->skip(best_.first_row);
    return best_.layout;
  }

 private:
  struct Candidate {
    CsvLayout layout;
    std::size_t found = 0;
    bool fits_rows = false;
    /// The index of the record below it.
    std::size_t first_row = 0;

    [[nodiscard]] auto rank() const { return std::tuple{found, fits_rows, layout.columns}; }
  };

  void consider(std::string_view text, std::size_t line, std::size_t first_row, bool is_comment) {
    const std::size_t longest_header = (std::size_t{1} << 20U) + 256 * wanted_->size();
    if (text.empty() || text.size() > longest_header) return;
    for (const char separator : separators_) {
      Candidate candidate{{separator, 0, filled_cells(text, separator), line}, 0, true, first_row};
      const auto columns = columns_named(*wanted_, candidate.layout.names);
      bool has_word = false;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (columns[i].empty()) continue;
        ++candidate.found;
        has_word = has_word || !is_number((*wanted_)[i]);
      }
      if (candidate.found == 0 || candidate.found < best_.found) continue;
      compare_with_rows(text, candidate);
      // A title may mention a name, and a row may hold a number that is one.
      const bool has_most = 2 * candidate.found > wanted_->size();
      const bool convinces = candidate.fits_rows ? has_most || has_word : has_most && !is_comment;
      if (convinces && candidate.rank() > best_.rank()) best_ = std::move(candidate);
    }
  }

  void compare_with_rows(std::string_view text, Candidate& candidate) {
    for (std::size_t i = 0; i < 2; ++i) {
      const Record* row = records_->peek(candidate.first_row + i);
      if (row == nullptr) break;
      auto names = names_over(text, row->text, candidate.layout.separator);
      candidate.fits_rows = candidate.fits_rows && names.has_value();
      if (names && i == 0) candidate.layout.names = std::move(*names);
    }
    candidate.layout.columns = candidate.layout.names.size();
  }

  [[nodiscard]] bool holds_only_numbers(std::string_view text) const {
    const std::size_t width = wanted_->size();
    const LineCensus census = take_census(text, guess_separator(text, width), width);
    return census.words == 0 && census.numbers >= width && width > 1;
  }

  void refuse_rows_above() {
    const CsvLayout& layout = best_.layout;
    for (std::size_t i = 0; i < best_.first_row; ++i) {
      const Record& record = *records_->peek(i);
      const LineCensus census = take_census(record.text, layout.separator, layout.columns);
      if (record.line == layout.header_line || census.numbers == 0 ||
          census.numbers + census.words != layout.columns)
        continue;
      records_->source().refuse("line ", record.line, " looks like a row, and the header is on line ",
                                layout.header_line,
                                "; move the header above the rows, or begin a title with #");
    }
  }

  CsvRecords* records_;
  const std::vector<std::string>* wanted_;
  std::string separators_;
  Candidate best_;
};

}  // namespace lamina::cli
