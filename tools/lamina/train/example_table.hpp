// A table of examples as people keep it: named columns of numbers or text, one of which is the target.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "table/csv_header.hpp"
#include "table/csv_rows.hpp"
#include "table/npy_header.hpp"

namespace lamina::cli {

/// Which columns play which part.
struct TableOptions {
  std::string target;
  std::vector<std::string> ignore;
  /// Read as text, whatever they look like.
  std::vector<std::string> categories;
};

/// Categories of a feature, or classes of a target.
constexpr std::size_t most_labels = 1000;

struct Column {
  std::string name;
  /// For text: its different values, in order.
  std::vector<std::string> labels = {};
  /// For each row, the number or the index of the label.
  std::vector<double> values = {};

  [[nodiscard]] bool is_text() const { return !labels.empty(); }
};

struct ExampleTable {
  std::vector<Column> features;
  Column target;

  [[nodiscard]] std::size_t rows() const { return target.values.size(); }
};

class ExampleReader {
 public:
  ExampleReader(Source source, const TableOptions& table, const CsvOptions& csv)
      : rows_(open(std::move(source), table.target, csv)), allows_empty_(csv.empty_as_nan) {
    const std::size_t target = rows_.find({table.target}, "correct --target").front();
    const std::vector<std::size_t> ignored = rows_.find(table.ignore, "correct --ignore");
    const std::vector<std::size_t> forced = rows_.find(table.categories, "correct --categories");
    const auto add = [&](std::size_t position) {
      const bool is_forced = std::count(forced.begin(), forced.end(), position) > 0;
      sources_.push_back({.position = position,
                          .is_text = is_forced,
                          .is_forced = is_forced,
                          .is_target = position == target});
    };
    for (std::size_t position = rows_.layout().index_columns(); position < rows_.layout().columns;
         ++position) {
      if (position != target && std::count(ignored.begin(), ignored.end(), position) == 0) add(position);
    }
    if (sources_.empty())
      rows_.source().refuse("no column is left beside the target; add some, or ignore fewer");
    add(target);
    name_columns();
    find_text();
  }

  ExampleTable read() && {
    while (rows_.next()) {
      if (rows_.is_empty()) continue;
      for (ColumnSource& source : sources_)
        source.column.values.push_back(source.is_text ? label(source) : number(source));
    }
    if (sources_.back().column.values.empty())
      rows_.source().refuse("there is no row under the header; add the examples");
    ExampleTable table;
    for (ColumnSource& source : sources_) {
      const std::size_t count = source.labels.size();
      const std::size_t rows = source.column.values.size();
      constexpr std::size_t always_few = 20;
      if (!source.is_forced &&
          (count > std::max(always_few, rows / 2) || (count == rows && rows > always_few / 2)))
        refuse_id(source);
      sort_labels(source);
      (source.is_target ? table.target : table.features.emplace_back()) = std::move(source.column);
    }
    return table;
  }

 private:
  struct ColumnSource {
    std::size_t position = 0;
    bool is_text = false;
    bool is_forced = false;
    bool is_target = false;
    /// Numbered as they first appear.
    std::map<std::string, std::size_t> labels = {};
    Column column = {};
  };

  static CsvRows open(Source source, const std::string& target, const CsvOptions& given) {
    if (is_npy(source))
      source.refuse("a .npy file names no columns; pass a CSV file, or X and Y without --target");
    CsvRecords records{std::move(source), given.has_comments};
    const CsvOptions options = with_declared_separator(records, given);
    const std::vector<std::string> wanted{target};
    std::optional<CsvLayout> layout = HeaderSearch{records, wanted, options}.run();
    if (layout) return {std::move(records), std::move(*layout), options};
    const Record* first = records.peek();
    records.source().refuse("no column is named ", excerpt(target),
                            first != nullptr ? "; the file begins " + excerpt(first->text) : "",
                            "; correct --target, or add a header");
  }

  /// The names go into the model, where they must tell the columns apart.
  void name_columns() {
    std::set<std::string> seen;
    for (ColumnSource& source : sources_) {
      const std::string& name = source.column.name = rows_.layout().names[source.position];
      const auto refuse = [&](const auto&... why) {
        rows_.source().refuse("line ", rows_.layout().header_line, ", column ", source.position + 1, ": ",
                              why...);
      };
      if (name.empty()) refuse("it has no name; give it one");
      if (!is_utf8(name)) refuse("its name is not UTF-8; save the file as UTF-8");
      if (!seen.insert(name).second) refuse("another column is named ", excerpt(name), " too; rename one");
    }
  }

  /// A column is text if at most half of its first cells are numbers. Among more, a word is a mistake.
  void find_text() {
    std::vector<std::ptrdiff_t> numbers_over_words(sources_.size());
    std::vector<bool> has_word(sources_.size());
    std::size_t row = 0;
    for (auto cells = rows_.peek(row); !cells.empty(); cells = rows_.peek(++row)) {
      for (std::size_t i = 0; i < sources_.size(); ++i) {
        const std::string_view cell = cells[sources_[i].position];
        if (is_missing(cell)) continue;
        const bool is_class =
            sources_[i].is_target && (lower_case(cell) == "true" || lower_case(cell) == "false");
        const bool is_word = is_class || !is_number(cell);
        numbers_over_words[i] += is_word ? -1 : 1;
        has_word[i] = has_word[i] || is_word;
      }
    }
    std::vector<std::size_t> numbers;
    std::vector<std::size_t> texts;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      sources_[i].is_text = sources_[i].is_forced || (has_word[i] && numbers_over_words[i] <= 0);
      (sources_[i].is_text ? texts : numbers).push_back(sources_[i].position);
    }
    rows_.use(std::move(numbers), texts);
  }

  double number(const ColumnSource& source) {
    if (const std::string_view cell = rows_.cell(source.position); !is_missing(cell) && !is_number(cell)) {
      rows_.refuse(source.position, excerpt(cell), " is not a number; correct it, or pass --categories ",
                   source.column.name, " if the column holds names");
    }
    if (source.is_target && is_missing(rows_.cell(source.position))) refuse_empty(source);
    const double value = rows_.number(source.position, ElementType::float32);
    if (std::isfinite(value) || (std::isnan(value) && allows_empty_ && !source.is_target)) return value;
    rows_.refuse(source.position, excerpt(rows_.cell(source.position)),
                 " is not finite; replace it, or remove the row");
  }

  double label(ColumnSource& source) {
    const std::string text = rows_.text(source.position);
    if (text.empty() && (source.is_target || !allows_empty_)) refuse_empty(source);
    const auto [entry, is_new] = source.labels.try_emplace(text, source.labels.size());
    if (is_new && !is_utf8(text)) rows_.refuse(source.position, "this is not UTF-8; save the file as UTF-8");
    if (source.labels.size() > most_labels) refuse_id(source);
    return static_cast<double>(entry->second);
  }

  [[noreturn]] void refuse_empty(const ColumnSource& source) const {
    rows_.refuse(source.position,
                 source.is_target
                     ? "the target is missing; fill it in, or remove the row"
                     : "the cell is empty; fill it in, or pass --empty-as-nan to make that a category");
  }

  [[noreturn]] void refuse_id(const ColumnSource& source) const {
    const std::string& name = source.column.name;
    rows_.source().refuse("the column ", excerpt(name), " has ",
                          counted(source.labels.size(), "different text"), " in ",
                          source.labels.size() > most_labels ? "its first " : "",
                          counted(std::max(source.column.values.size(), source.labels.size()), "row"),
                          ", so it looks like an id; ",
                          source.is_target ? "name another --target" : "leave it out with --ignore " + name);
  }

  /// So that the model does not depend on which row comes first.
  static void sort_labels(ColumnSource& source) {
    std::vector<double> places(source.labels.size());
    for (const auto& [text, index] : source.labels) {
      places[index] = static_cast<double>(source.column.labels.size());
      source.column.labels.push_back(text);
    }
    if (places.empty()) return;
    for (double& value : source.column.values) value = places[static_cast<std::size_t>(value)];
  }

  CsvRows rows_;
  bool allows_empty_;
  /// The features, then the target.
  std::vector<ColumnSource> sources_;
};

}  // namespace lamina::cli
