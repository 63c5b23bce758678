// How a CSV file is laid out, and what the user may say of that.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/csv_records.hpp"

namespace lamina::cli {

/// What is left unset is worked out from the file.
struct CsvOptions {
  std::optional<char> separator = {};
  std::optional<char> decimal_mark = {};
  /// Whether the first full line names the columns.
  std::optional<bool> header = {};
  bool has_comments = true;
  bool empty_as_nan = false;
  /// Take the columns in the file's order, whatever their names.
  bool by_position = false;
  /// The columns whose text is wanted too.
  std::vector<std::string> keep = {};
};

struct CsvLayout {
  char separator = ',';
  std::size_t columns = 0;
  /// One for each column, or none without a header.
  std::vector<std::string> names = {};
  std::size_t header_line = 0;
  /// The first line of data, if it may be a header after all; else 0.
  std::size_t doubtful_line = 0;

  /// How many of the first columns only number or name the rows. pandas and R give those no name, and pandas
  /// calls one that it has read back "Unnamed: 0".
  [[nodiscard]] std::size_t index_columns() const {
    const auto is_index = [](const std::string& name) {
      return name.empty() || name.starts_with("Unnamed: 0");
    };
    return static_cast<std::size_t>(std::find_if_not(names.begin(), names.end(), is_index) - names.begin());
  }
};

/// Beyond those that the model asks for.
constexpr std::size_t most_columns = 1'000'000;

/// The names that `header` gives to the columns of `row`, if it has one for each.
inline std::optional<std::vector<std::string>> names_over(std::string_view header, std::string_view row,
                                                          char separator) {
  std::vector<std::string> names = filled_cells(header, separator, most_columns);
  std::vector<std::string_view> cells;
  split_cells(row, separator, cells, names.size() + most_columns);
  while (cells.size() > names.size() && cells.back().empty()) cells.pop_back();
  // R's write.table quotes the names of rows and columns, and leaves no cell above the former.
  if (cells.size() == names.size() + 1 && header.starts_with('"') && row.starts_with('"'))
    names.emplace(names.begin());
  return names.size() == cells.size() ? std::optional{names} : std::nullopt;
}

/// Takes Excel's `sep=;` from the top of the file, and returns `options` with that separator.
inline CsvOptions with_declared_separator(CsvRecords& records, CsvOptions options) {
  const Record* first = records.peek();
  if (first == nullptr || first->text.size() != 5 || !first->text.starts_with("sep=")) return options;
  if (!options.separator) options.separator = first->text.back();
  records.skip(1);
  return options;
}

}  // namespace lamina::cli
