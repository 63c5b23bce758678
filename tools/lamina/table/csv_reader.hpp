#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/csv_cells.hpp"
#include "table/csv_layout.hpp"
#include "table/csv_number.hpp"
#include "table/table.hpp"

namespace lamina::cli {

/// What is left unset is worked out from the file.
struct CsvOptions {
  std::optional<char> separator = {};
  std::optional<char> decimal_mark = {};
  /// Whether the first full line names the columns.
  std::optional<bool> header = {};
  bool empty_as_nan = false;
};

/// Reads rows of numbers from text as people save it. Where the text could mean two things, it refuses and
/// names the option that decides.
class CsvReader final : public TableReader {
 public:
  CsvReader(Source source, std::size_t width, const CsvOptions& options = {})
      : lines_(std::move(source)), width_(width), options_(options) {
    skip_headings();
  }

  [[nodiscard]] std::size_t width() const override { return width_; }

  [[nodiscard]] std::optional<double> fraction_read() const override {
    const std::optional<std::size_t> size = lines_.source().size();
    if (!size) return std::nullopt;
    return static_cast<double>(lines_.source().position()) / static_cast<double>(*size);
  }

  std::size_t read(Elements rows) override {
    std::size_t count = 0;
    for (; count < rows.size / width_ && next_record(); ++count) {
      split_row();
      const Elements row = rows.slice(count * width_, width_);
      is_real(row.type) ? parse_reals(row) : parse_integers(row);
    }
    return count;
  }

 private:
  /// Beyond those that the model asks for.
  static constexpr std::size_t most_columns = 1'000'000;

  template <class... Pieces>
  [[noreturn]] void refuse(std::size_t column, const Pieces&... why) const {
    const bool could_be_names = record_.line == first_line_ && !options_.header;
    lines_.source().refuse("line ", record_.line, ", column ", column + 1, ": ", why...,
                           could_be_names ? " (if this line names the columns, pass --header)" : "");
  }

  bool next_record() {
    if (ahead_.empty()) return read_record(lines_, record_);
    record_ = std::move(ahead_.front());
    ahead_.pop_front();
    return true;
  }

  /// The record `index` places after the current one; null past the end, or past what is worth keeping.
  const Record* look_ahead(std::size_t index) {
    constexpr std::size_t most_records = 1000;
    constexpr std::size_t most_bytes = std::size_t{4} << 20U;
    if (index < ahead_.size()) return &ahead_[index];
    if (index >= most_records || (index > 1 && index * ahead_.back().text.size() > most_bytes))
      return nullptr;
    Record record;
    return read_record(lines_, record) ? &ahead_.emplace_back(std::move(record)) : nullptr;
  }

  /// Excel may declare the separator. Otherwise the first line of only numbers shows it best.
  std::optional<char> find_separator() {
    if (const Record* first = look_ahead(0);
        first && first->text.size() == 5 && first->text.starts_with("sep=")) {
      next_record();
      return options_.separator.value_or(record_.text.back());
    }
    if (options_.separator) return options_.separator;
    for (std::size_t i = 0; const Record* record = look_ahead(i); ++i) {
      const char separator = guess_separator(record->text, width_);
      if (take_census(record->text, separator, width_).words == 0) return separator;
    }
    return std::nullopt;
  }

  /// Stops before the first row of data.
  void skip_headings() {
    const std::optional<char> separator = find_separator();
    bool header_seen = false;
    DoubtfulLines doubtful;
    while (next_record()) {
      separator_ = separator ? *separator : guess_separator(record_.text, width_);
      const LineCensus census = take_census(record_.text, separator_, width_);
      if (census.numbers + census.words == 0 && heading_follows()) continue;  // a lone "" between titles
      if (options_.header.value_or(true) && is_heading(census, width_)) {
        // With one column, no second cell tells a name from a damaged number.
        if (width_ == 1 || (header_seen && width_ != any_width))
          doubtful.add(record_, header_seen, options_.header.has_value());
        header_seen = header_seen || width_ == any_width || census.numbers + census.words == width_;
      } else if (options_.header.value_or(false) && !header_seen) {
        header_seen = true;
      } else {
        return doubtful.damaged ? begin_at_damage(*doubtful.damaged) : begin_data(census, header_seen);
      }
    }
    if (doubtful.first) return begin_at_damage(*doubtful.first);
    if (doubtful.damaged) return begin_at_damage(*doubtful.damaged);
    if (!header_seen || width_ == any_width) {
      lines_.source().refuse("there is no row of numbers in it; save one example per line");
    }
  }

  bool heading_follows() {
    const Record* next = options_.header.value_or(true) ? look_ahead(0) : nullptr;
    return next != nullptr && is_heading(take_census(next->text, separator_, width_), width_);
  }

  void begin_data(const LineCensus& census, bool header_seen) {
    if (width_ == any_width) {
      split_cells(record_.text, separator_, cells_, most_columns);
      width_ = cells_.size();
    }
    if (census.counts_from_zero && census.cells == width_ && width_ > 1 && !options_.header && !header_seen) {
      lines_.source().refuse("line ", record_.line, " counts from 0, as the column names of pandas do; pass ",
                             "--header if it is those, or --no-header if it is data");
    }
    if (census.words > 0 && !header_seen) first_line_ = record_.line;
    ahead_.push_front(record_);
  }

  /// The first `read` then refuses `record`, with the column of its first word.
  void begin_at_damage(const Record& record) {
    first_line_ = record.line;
    ahead_.push_front(record);
  }

  void split_row() {
    split_cells(record_.text, separator_, cells_, width_ + most_columns);
    if (cells_.size() == width_ + most_columns) {
      refuse(width_, "the line has over ", counted(most_columns, "column"), ", and a row has ", width_,
             "; put each row on a line of its own");
    }
    while (cells_.size() > width_ && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() == width_) return;
    std::string_view remedy = cells_.size() < width_ ? "add the missing ones" : "remove any index or target";
    if (width_ == 1 && separator_ == ',') remedy = "if the comma is a decimal mark, pass --separator ';'";
    refuse(std::min<std::size_t>(cells_.size(), width_), "the line has ", counted(cells_.size(), "column"),
           ", and a row has ", width_, "; ", remedy);
  }

  void parse_reals(Elements row) {
    reals_.resize(width_);
    for (std::size_t column = 0; column < width_; ++column) reals_[column] = value_at(column, row.type);
    convert_elements(elements_of(reals_), row);
  }

  void parse_integers(Elements row) {
    for (std::size_t column = 0; column < width_; ++column) {
      const double value = value_at(column, row.type);
      // A double rounds integers beyond 2^53, so plain digits are read again.
      const std::string_view cell = cells_[column];
      std::int64_t exact = 0;
      const auto [end, status] = std::from_chars(cell.data(), cell.data() + cell.size(), exact);
      const bool plain = status == std::errc{} && end == cell.data() + cell.size();
      const Elements place = row.slice(column, 1);
      convert_elements(plain ? elements_of(std::array{exact}) : elements_of(std::array{value}), place);
    }
  }

  double value_at(std::size_t column, ElementType type) {
    const std::string_view cell = cells_[column];
    if (!options_.decimal_mark && cell.find_first_of(".,") != std::string_view::npos)
      choose_decimal_mark(column);
    const char mark = options_.decimal_mark.value_or('.');
    if (const std::optional<double> value = parse_number(cell, mark)) {
      if (holds(type, *value)) return *value;
      refuse(column, excerpt(cell), " does not fit; this input takes only ", name_of(type), " values");
    }
    if (is_missing(cell)) {
      if (options_.empty_as_nan && is_real(type)) return std::numeric_limits<double>::quiet_NaN();
      refuse(column, cell.empty() ? "the cell is empty" : excerpt(cell) + " marks an empty cell",
             "; fill it in", is_real(type) ? ", or pass --empty-as-nan for a model that imputes" : "");
    }
    if (is_number(cell)) {
      refuse(column, excerpt(cell), " does not use '", mark,
             "' as its decimal mark; use one mark throughout, and name it with --decimal");
    }
    refuse(column, excerpt(cell), " is not a number; correct it");
  }

  /// 1.234 and 1,234 may be a fraction or a thousand. Other cells decide, or else the separator's custom.
  void choose_decimal_mark(std::size_t column) {
    const std::string_view cell = cells_[column];
    if (!is_number(cell)) return;
    options_.decimal_mark = proven_decimal_mark(cell);
    if (!options_.decimal_mark) options_.decimal_mark = decimal_mark_nearby();
    if (options_.decimal_mark) return;
    const char customary = separator_ == ';' ? ',' : '.';
    if (cell.find(customary) == std::string_view::npos) {
      refuse(column, excerpt(cell), " may be a fraction or thousands; pass --decimal . or --decimal ,");
    }
    options_.decimal_mark = customary;
  }

  std::optional<char> decimal_mark_nearby() {
    std::vector<std::string_view> cells = cells_;
    for (std::size_t i = 0;; ++i) {
      for (const std::string_view cell : cells) {
        if (const std::optional<char> mark = proven_decimal_mark(cell)) return mark;
      }
      const Record* record = look_ahead(i);
      if (record == nullptr) return std::nullopt;
      split_cells(record->text, separator_, cells, width_);
    }
  }

  TextLines lines_;
  std::size_t width_;
  CsvOptions options_;
  char separator_ = ',';
  /// The first line of data, if it may be a header after all; else 0.
  std::size_t first_line_ = 0;
  Record record_;
  std::deque<Record> ahead_;
  std::vector<std::string_view> cells_;
  std::vector<double> reals_;
};

}  // namespace lamina::cli
