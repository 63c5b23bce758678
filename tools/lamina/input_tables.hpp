#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "host_rows.hpp"
#include "table/open_table.hpp"

namespace lamina::cli {

/// The files of all of a model's inputs, read in step.
class InputTables {
 public:
  /// `paths` has one entry for each of `inputs`, or one for all of them. Columns are kept from the first.
  InputTables(std::vector<HostRows>& inputs, const std::vector<std::string>& paths, CsvOptions csv) {
    const std::size_t inputs_per_file = inputs.size() / paths.size();
    for (const std::string& path : paths) {
      const std::span<HostRows> tensors =
          std::span{inputs}.subspan(tables_.size() * inputs_per_file, inputs_per_file);
      std::vector<Port> ports;
      for (const HostRows& tensor : tensors) ports.push_back(tensor.port());
      tables_.push_back({path, tensors, open_table(path, ports, csv)});
      csv.keep.clear();
    }
  }

  /// Returns the number of rows read, which is 0 at the end.
  std::size_t read(std::size_t capacity) {
    const Table& first = tables_.front();
    const std::size_t rows = first.read(capacity);
    for (const Table& table : std::span{tables_}.subspan(1)) {
      const std::size_t other = table.read(capacity);
      if (other == rows) continue;
      throw ArgumentError(cat((other < rows ? table : first).path, " ends after ",
                              counted(rows_read_ + std::min(rows, other), "row"), ", and ",
                              (other < rows ? first : table).path,
                              " has more; give every input the same number of rows"));
    }
    rows_read_ += rows;
    return rows;
  }

  [[nodiscard]] const KeptColumns& kept() const { return tables_.front().reader->kept(); }
  [[nodiscard]] std::size_t rows_read() const { return rows_read_; }
  [[nodiscard]] std::optional<double> fraction_read() const {
    return tables_.front().reader->fraction_read();
  }

 private:
  struct Table {
    std::string path;
    std::span<HostRows> tensors;
    std::unique_ptr<TableReader> reader;

    [[nodiscard]] std::size_t read(std::size_t capacity) const {
      std::vector<Elements> room;
      for (HostRows& tensor : tensors) room.push_back(tensor.elements(capacity));
      return reader->read(room);
    }
  };

  std::vector<Table> tables_;
  std::size_t rows_read_ = 0;
};

}  // namespace lamina::cli
