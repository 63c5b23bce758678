#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/column_names.hpp"
#include "table/csv_census.hpp"
#include "table/csv_layout.hpp"

namespace lamina::cli {

/// The rows of a CSV file whose layout is known, one at a time. Where a cell could mean two things, it
/// refuses and names the option that decides.
class CsvRows {
 public:
  /// `records` stand at the first line below the header.
  CsvRows(CsvRecords records, CsvLayout layout, CsvOptions options)
      : records_(std::move(records)), layout_(std::move(layout)), options_(std::move(options)) {}

  [[nodiscard]] const Source& source() const { return records_.source(); }
  [[nodiscard]] const CsvLayout& layout() const { return layout_; }

  /// The column of each name. `remedy` is for one that is missing.
  [[nodiscard]] std::vector<std::size_t> find(const std::vector<std::string>& names,
                                              std::string_view remedy) const {
    std::vector<std::size_t> columns;
    std::vector<std::string> missing;
    const auto found = columns_named(names, layout_.names);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (found[i].size() > 1) {
        source().refuse("line ", layout_.header_line, ": columns ", found[i][0] + 1, " and ", found[i][1] + 1,
                        " are both named ", excerpt(names[i]), "; rename one");
      }
      found[i].empty() ? missing.push_back(names[i]) : columns.push_back(found[i].front());
    }
    if (missing.empty()) return columns;
    source().refuse("line ", layout_.header_line, ": no column is named ", excerpts(missing),
                    "; the header has ", excerpts(layout_.names), "; ", remedy);
  }

  /// The cells of the row that is `index` places ahead; none if that is too far.
  std::vector<std::string_view> peek(std::size_t index) {
    std::vector<std::string_view> cells;
    const Record* record = records_.peek(index);
    if (record == nullptr) return cells;
    split_cells(record->text, layout_.separator, cells, layout_.columns);
    cells.resize(layout_.columns);
    return cells;
  }

  /// Call before the first row, with the columns that will be read as numbers and as text.
  void use(std::vector<std::size_t> numbers, const std::vector<std::size_t>& texts) {
    numbers_ = std::move(numbers);
    starts_with_text_ = !layout_.names.empty() && std::count(numbers_.begin(), numbers_.end(), 0) == 0;
    if (layout_.names.empty()) return;
    std::size_t lines = 0;
    while (gives_units(lines, texts)) ++lines;
    if (records_.peek(lines) != nullptr) records_.skip(lines);
  }

  /// Moves to the next row. Returns false at the end of the file.
  bool next() {
    if (empty_rows_ahead_ == 0 && !std::exchange(record_waits_, false)) {
      const bool has_record = records_.next(record_);
      refuse_row_as_comment();
      if (!has_record) return false;
      empty_rows_ahead_ = empty_rows_above();
      record_waits_ = empty_rows_ahead_ > 0;
    }
    if (empty_rows_ahead_ == 0) {
      line_ = record_.line;
      split_row();
    } else {
      line_ = record_.above.last_empty_line - --empty_rows_ahead_;
      cells_.assign(layout_.columns, {});
    }
    return true;
  }

  [[nodiscard]] bool is_empty() const { return record_waits_; }

  [[nodiscard]] std::string_view cell(std::size_t column) const { return cells_[column]; }
  [[nodiscard]] std::string text(std::size_t column) const { return unescaped(cells_[column]); }

  /// The cell's value, which `type` holds.
  double number(std::size_t column, ElementType type) {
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

  /// A double rounds integers beyond 2^53, so plain digits are read as they are.
  [[nodiscard]] std::optional<std::int64_t> plain_integer(std::size_t column) const {
    const std::string_view cell = cells_[column];
    std::int64_t value = 0;
    const auto [end, status] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    return status == std::errc{} && end == cell.data() + cell.size() ? std::optional{value} : std::nullopt;
  }

  template <class... Pieces>
  [[noreturn]] void refuse(std::size_t column, const Pieces&... why) const {
    const bool could_be_names = line_ == layout_.doubtful_line && !options_.header;
    source().refuse("line ", line_, ", column ", column + 1, ": ", why...,
                    could_be_names ? " (if this line names the columns, pass --header)" : "");
  }

 private:
  /// Whether a line below the header has words, such as "m/s", where the rows have numbers, and nothing else.
  bool gives_units(std::size_t index, const std::vector<std::size_t>& texts) {
    const std::vector<std::string_view> cells = peek(index);
    if (cells.empty() || (!options_.header && mentions_number(records_.peek(index)->text))) return false;
    const auto any_of = [&cells](const std::vector<std::size_t>& columns, auto is) {
      return std::any_of(columns.begin(), columns.end(),
                         [&](std::size_t column) { return is(cells[column]); });
    };
    return any_of(numbers_, [](auto cell) { return !is_missing(cell); }) &&
           !any_of(numbers_, [](auto cell) { return is_number(cell) || is_near_number(cell); }) &&
           !any_of(texts, [](auto cell) { return !cell.empty(); });
  }

  /// An id or a colour may begin with #.
  void refuse_row_as_comment() const {
    const SkippedLines& above = record_.above;
    if (!starts_with_text_ || above.comment_line <= layout_.header_line ||
        above.comment.find_first_of(" #") == 0)
      return;
    std::vector<std::string_view> cells;
    split_cells(above.comment, layout_.separator, cells, layout_.columns + 1);
    if (cells.size() != layout_.columns) return;
    source().refuse("line ", above.comment_line,
                    " may be a comment or a row; pass --no-comments if it is a row, ",
                    "or put a space after its #");
  }

  /// Between two rows, an empty one stands for missing values if the user expects any.
  std::size_t empty_rows_above() {
    std::size_t count = 0;
    for (const auto& [separator, rows] : record_.above.empty_rows) {
      if (layout_.columns == 1 || (separator == layout_.separator && separator != ' ')) count += rows;
    }
    if (count == 0 || (options_.empty_as_nan && line_ > 0)) return count;
    if ((options_.empty_as_nan || line_ > 0) && !std::exchange(told_of_empty_rows_, true))
      note(cat(source().name(), ": line ", record_.above.last_empty_line,
               " is an empty row, and was skipped"));
    return 0;
  }

  void split_row() {
    const std::size_t width = layout_.columns;
    split_cells(record_.text, layout_.separator, cells_, width + most_columns);
    if (cells_.size() == width + most_columns) {
      refuse(width, "the line has over ", counted(most_columns, "column"), ", and a row has ", width,
             "; put each row on a line of its own");
    }
    while (cells_.size() > width && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() == width) return;
    std::string_view remedy = layout_.names.empty() ? "remove any index or target"
                                                    : "put a cell that holds the separator in quotes";
    if (cells_.size() < width) remedy = "add the missing ones";
    if (width == 1 && layout_.separator == ',')
      remedy = "if the comma is a decimal mark, pass --separator ';'";
    refuse(std::min(cells_.size(), width), "the line has ", counted(cells_.size(), "column"),
           ", and a row has ", width, "; ", remedy);
  }

  /// 1.234 and 1,234 may be a fraction or a thousand. Other cells decide, or else the separator's custom.
  void choose_decimal_mark(std::size_t column) {
    const std::string_view cell = cells_[column];
    if (!is_number(cell)) return;
    options_.decimal_mark = proven_decimal_mark(cell);
    if (!options_.decimal_mark) options_.decimal_mark = decimal_mark_nearby();
    if (options_.decimal_mark) return;
    const char customary = layout_.separator == ';' ? ',' : '.';
    if (cell.find(customary) == std::string_view::npos) {
      refuse(column, excerpt(cell), " may be a fraction or thousands; pass --decimal . or --decimal ,");
    }
    options_.decimal_mark = customary;
  }

  std::optional<char> decimal_mark_nearby() {
    std::vector<std::string_view> cells = cells_;
    for (std::size_t ahead = 0; !cells.empty(); cells = peek(ahead++)) {
      for (const std::size_t column : numbers_) {
        if (const std::optional<char> mark = proven_decimal_mark(cells[column])) return mark;
      }
    }
    return std::nullopt;
  }

  CsvRecords records_;
  CsvLayout layout_;
  CsvOptions options_;
  std::vector<std::size_t> numbers_;
  bool starts_with_text_ = false;

  Record record_;
  /// Empty rows that come before `record_`, which waits meanwhile.
  std::size_t empty_rows_ahead_ = 0;
  bool record_waits_ = false;
  bool told_of_empty_rows_ = false;
  /// Of the present row; 0 before the first.
  std::size_t line_ = 0;
  std::vector<std::string_view> cells_;
};

}  // namespace lamina::cli
