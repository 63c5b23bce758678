#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "table/csv_header.hpp"
#include "table/csv_headings.hpp"
#include "table/csv_rows.hpp"
#include "table/labels.hpp"

namespace lamina::cli {

/// Reads the rows of some inputs from text as people save it: by their columns' names where both the file and
/// the inputs have names, and otherwise side by side.
class CsvReader final : public TableReader {
 public:
  CsvReader(Source source, std::vector<Port> ports, const CsvOptions& options = {})
      : ports_(std::move(ports)),
        rows_(open(std::move(source), options)),
        categories_(ports_.begin(), ports_.end()) {
    const CsvLayout& layout = rows_.layout();
    kept_columns_ = rows_.find(options.keep, "correct --keep");
    for (const std::size_t column : kept_columns_) kept_.names.push_back(layout.names[column]);
    const std::vector<std::string> names = wanted_names(options);
    columns_ = names.empty() || layout.names.empty()
                   ? columns_in_order(options.by_position)
                   : rows_.find(names, cat("add or rename it, ", other_ways()));
    if (ports_.front().width == any_width) ports_.front().width = columns_.size();

    std::vector<std::size_t> numbers;
    std::vector<std::size_t> texts;
    for (auto column = columns_.begin(); const Port& port : ports_) {
      for (std::size_t i = 0; i < port.width; ++i)
        (port.labels.empty() ? numbers : texts).push_back(*column++);
    }
    rows_.use(std::move(numbers), texts);
  }

  [[nodiscard]] std::size_t width() const override { return columns_.size(); }

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> names;
    if (rows_.layout().names.empty()) return names;
    for (const std::size_t column : columns_) names.push_back(rows_.layout().names[column]);
    return names;
  }

  [[nodiscard]] std::optional<double> fraction_read() const override {
    const std::optional<std::size_t> size = rows_.source().size();
    if (!size) return std::nullopt;
    return static_cast<double>(rows_.source().position()) / static_cast<double>(*size);
  }

  std::size_t read(std::span<const Elements> tensors) override {
    kept_.cells.clear();
    std::size_t count = 0;
    for (; count < tensors.front().size / ports_.front().width && rows_.next(); ++count) {
      std::span<const std::size_t> columns = columns_;
      for (std::size_t i = 0; i < ports_.size(); ++i) {
        const std::size_t width = ports_[i].width;
        const Elements row = tensors[i].slice(count * width, width);
        is_real(row.type) ? read_reals(columns.first(width), row)
                          : read_integers(i, columns.first(width), row);
        columns = columns.subspan(width);
      }
      for (const std::size_t column : kept_columns_) kept_.cells.push_back(rows_.text(column));
    }
    return count;
  }

 private:
  [[nodiscard]] std::size_t total_width() const {
    std::size_t width = 0;
    for (const Port& port : ports_) width += port.width;
    return width;
  }

  [[nodiscard]] bool has_text() const {
    return std::any_of(ports_.begin(), ports_.end(), [](const Port& port) { return !port.labels.empty(); });
  }

  /// The name of a lone input of numbers, such as "input", says nothing of a file's columns.
  [[nodiscard]] std::vector<std::string> wanted_names(const CsvOptions& options) const {
    if (options.by_position || (ports_.size() == 1 && ports_.front().columns.empty() && !has_text()))
      return {};
    return column_names(ports_);
  }

  [[nodiscard]] std::string_view other_ways() const {
    return ports_.size() > 1 ? "or pass -i NAME=FILE for each input"
                             : "or pass --by-position to take the columns in order";
  }

  CsvRows open(Source source, const CsvOptions& given) const {
    CsvRecords records{std::move(source), given.has_comments};
    const CsvOptions options = with_declared_separator(records, given);
    std::vector<std::string> wanted = wanted_names(options);
    const bool needs_header = !options.keep.empty() || (ports_.size() > 1 && !options.by_position);
    if (wanted.empty()) wanted = options.keep;

    std::optional<CsvLayout> layout;
    if (!wanted.empty() && options.header.value_or(true))
      layout = HeaderSearch{records, wanted, options}.run();
    if (!layout && needs_header) {
      const bool keeps = !options.keep.empty();
      records.source().refuse("no line names the columns ", excerpts(wanted), "; add a header",
                              keeps ? ", which --keep needs" : cat(", ", other_ways()));
    }
    if (!layout)
      layout = has_text() ? layout_of_text(records, options)
                          : HeadingSkipper{records, total_width(), options}.run();
    return {std::move(records), std::move(*layout), options};
  }

  /// Nothing tells a row of words from a title, so every line is a row.
  CsvLayout layout_of_text(CsvRecords& records, const CsvOptions& options) const {
    if (options.header.value_or(false)) records.skip(1);
    const std::size_t width = total_width();
    const Record* first = records.peek();
    if (first == nullptr) return {.columns = width};
    const char separator = width == 1 ? '\t' : guess_separator(first->text, width);
    return {
        .separator = options.separator.value_or(separator), .columns = width, .doubtful_line = first->line};
  }

  /// All but an index, and but the kept ones if they are too many.
  std::vector<std::size_t> columns_in_order(bool index_may_count) {
    const CsvLayout& layout = rows_.layout();
    const std::size_t width = total_width();
    std::size_t first = layout.index_columns();
    if (first > 0 && layout.columns == width) {
      if (!index_may_count && starts_with_index()) refuse_index();
      first = 0;
    }
    const bool takes_all = width == any_width || layout.columns - first == width;
    std::vector<std::size_t> columns;
    for (std::size_t column = first; column < layout.columns; ++column) {
      if (takes_all || std::count(kept_columns_.begin(), kept_columns_.end(), column) == 0)
        columns.push_back(column);
    }
    if (!columns.empty() && (takes_all || columns.size() == width)) return columns;
    rows_.source().refuse(
        "line ", layout.header_line, ": the header has ", counted(columns.size(), "column"),
        first > 0 ? " beside the index" : "", ", and a row has ", width, "; ",
        columns.size() < width ? "add the missing ones" : "remove any id or target, or name it with --keep");
  }

  /// A column of fractions is data that merely lacks a name.
  bool starts_with_index() {
    const std::vector<std::string_view> cells = rows_.peek(0);
    return cells.empty() || !is_number(cells[0]) || cells[0].find_first_of(".,") == std::string_view::npos;
  }

  [[noreturn]] void refuse_index() const {
    const CsvLayout& layout = rows_.layout();
    rows_.source().refuse("line ", layout.header_line,
                          ": column 1 is an index, as pandas and R write one, which leaves ",
                          counted(layout.columns - layout.index_columns(), "column"), ", and a row has ",
                          layout.columns, "; add what is missing, or pass --by-position if column 1 is data");
  }

  void read_reals(std::span<const std::size_t> columns, Elements row) {
    reals_.clear();
    for (const std::size_t column : columns) reals_.push_back(rows_.number(column, row.type));
    convert_elements(elements_of(reals_), row);
  }

  void read_integers(std::size_t port, std::span<const std::size_t> columns, Elements row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Elements place = row.slice(i, 1);
      if (!ports_[port].labels.empty()) {
        convert_elements(elements_of(std::array{category(port, columns[i])}), place);
        continue;
      }
      convert_elements(elements_of(std::array{rows_.number(columns[i], row.type)}), place);
      if (const auto exact = rows_.plain_integer(columns[i]))
        convert_elements(elements_of(std::array{*exact}), place);
    }
  }

  [[nodiscard]] std::int64_t category(std::size_t port, std::size_t column) const {
    const std::string text = rows_.text(column);
    if (const std::optional<std::int64_t> index = categories_[port].find(text)) return *index;
    rows_.refuse(column, unknown_category(ports_[port], text));
  }

  std::vector<Port> ports_;
  CsvRows rows_;
  std::vector<Categories> categories_;
  /// In the file, for each column of the ports in turn.
  std::vector<std::size_t> columns_;
  std::vector<std::size_t> kept_columns_;
  std::vector<double> reals_;
};

}  // namespace lamina::cli
