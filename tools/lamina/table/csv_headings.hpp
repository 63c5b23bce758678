// Telling the top of a CSV file from its rows, when no name is known.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "table/csv_census.hpp"
#include "table/csv_layout.hpp"

namespace lamina::cli {

/// Takes the titles and the header from a file of rows of `width` numbers.
class HeadingSkipper {
 public:
  HeadingSkipper(CsvRecords& records, std::size_t width, const CsvOptions& options)
      : records_(&records), width_(width), options_(&options) {}

  CsvLayout run() {
    const std::optional<char> separator = options_->separator ? options_->separator : separator_of_numbers();
    while (const Record* record = records_->peek()) {
      separator_ = separator ? *separator : guess_separator(record->text, width_);
      const LineCensus census = take_census(record->text, separator_, width_);
      if (!takes_as_heading(*record, census))
        return damaged_ ? begin_at_damage(*damaged_) : begin_data(*record, census);
      constexpr std::size_t most_headings = 100;
      if (headings_.size() < most_headings) headings_.push_back(*record);
      records_->skip(1);
    }
    if (below_header_ || damaged_) return begin_at_damage(below_header_ ? *below_header_ : *damaged_);
    if (!header_seen_ || width_ == any_width)
      records_->source().refuse("there is no row of numbers in it; save one example per line",
                                width_ == any_width ? "" : ", as " + counted(width_, "number"));
    return {separator_, width_};
  }

 private:
  /// The first line of only numbers shows the separator best.
  std::optional<char> separator_of_numbers() {
    for (std::size_t i = 0; const Record* record = records_->peek(i); ++i) {
      const char separator = guess_separator(record->text, width_);
      if (take_census(record->text, separator, width_).words == 0) return separator;
    }
    return std::nullopt;
  }

  bool takes_as_heading(const Record& record, const LineCensus& census) {
    if (!options_->header.value_or(true)) return false;
    if (census.numbers + census.words == 0 && heading_follows()) return true;  // a lone "" between titles
    if (is_heading(census, width_)) {
      // With one column, no second cell tells a name from a damaged number.
      if (width_ == 1 || (header_seen_ && width_ != any_width)) doubt(record);
      header_seen_ = header_seen_ || width_ == any_width || census.numbers + census.words == width_;
      return true;
    }
    if (header_seen_ || (!options_->header && !numbers_columns_after_index(record.text, census)))
      return false;
    header_seen_ = true;
    return true;
  }

  bool heading_follows() {
    const Record* next = records_->peek(1);
    return next != nullptr && is_heading(take_census(next->text, separator_, width_), width_);
  }

  /// pandas's header for an index and columns without names: ",0,1,2".
  [[nodiscard]] bool numbers_columns_after_index(std::string_view text, const LineCensus& census) const {
    const bool may_be_a_row = census.cells == width_ && options_->empty_as_nan;
    return !may_be_a_row && separator_ != ' ' && text.starts_with(separator_) &&
           take_census(text.substr(1), separator_, width_).counts_from_zero;
  }

  /// A heading that may be a row instead must not be dropped in silence.
  void doubt(const Record& record) {
    if (!below_header_ && header_seen_) below_header_ = record;
    if (!damaged_) damaged_ = record;
    if (options_->header || !mentions_number(record.text)) damaged_.reset();
  }

  /// Reading then refuses `record`, with the column of its first word.
  CsvLayout begin_at_damage(const Record& record) {
    records_->put_back(record);
    return {.separator = separator_, .columns = width_, .doubtful_line = record.line};
  }

  /// The layout under `heading`, if that names each column of `row`. A title has fewer cells, or gaps.
  [[nodiscard]] std::optional<CsvLayout> layout_under(const Record& heading, const Record& row) const {
    auto names = names_over(heading.text, row.text, separator_);
    if (!names || names->size() < std::max<std::size_t>(width_, 1)) return std::nullopt;
    if (std::find(names->begin() + 1, names->end(), "") != names->end()) return std::nullopt;
    CsvLayout layout{separator_, names->size(), std::move(*names), heading.line};
    const bool lacks_a_cell = layout.columns > filled_cells(heading.text, separator_, layout.columns).size();
    if (lacks_a_cell && &heading != &headings_.back()) return std::nullopt;
    if (layout.index_columns() > 0) return layout;
    // Columns that have a name and no values do not count.
    if (width_ != any_width && filled_cells(row.text, separator_, layout.columns).size() <= width_)
      layout.names.resize(layout.columns = width_);
    return layout;
  }

  CsvLayout begin_data(const Record& first, const LineCensus& census) {
    for (const Record& heading : headings_) {
      if (std::optional<CsvLayout> named = layout_under(heading, first)) return *named;
    }
    CsvLayout layout{separator_, width_};
    if (width_ == any_width) {
      std::vector<std::string_view> cells;
      split_cells(first.text, separator_, cells, most_columns);
      layout.columns = cells.size();
    }
    if (header_seen_) return layout;
    if (census.counts_from_zero && census.cells == layout.columns && census.cells > 1 && !options_->header) {
      records_->source().refuse("line ", first.line,
                                " counts from 0, as the column names of pandas do; pass ",
                                "--header if it is those, or --no-header if it is data");
    }
    if (census.words > 0) layout.doubtful_line = first.line;
    return layout;
  }

  CsvRecords* records_;
  std::size_t width_;
  const CsvOptions* options_;
  char separator_ = ',';
  bool header_seen_ = false;
  std::vector<Record> headings_;
  /// The first heading below the header. It is a row if no data follows.
  std::optional<Record> below_header_;
  /// A heading that is a row in any case: it mentions a number, and so do all those after it.
  std::optional<Record> damaged_;
};

}  // namespace lamina::cli
