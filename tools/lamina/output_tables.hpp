#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "file_arguments.hpp"
#include "host_rows.hpp"
#include "table/open_table.hpp"

namespace lamina::cli {

/// The files that a model's outputs go to. Outputs with the same path stand side by side.
class OutputTables {
 public:
  /// `files` has one entry for each of `outputs`, or one for all of them.
  OutputTables(std::vector<HostRows>& outputs, const FileArguments& files, bool with_header,
               const KeptColumns& kept) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      table_for(files[files.size() == 1 ? 0 : i].path).tensors.push_back(&outputs[i]);
    }
    for (Table& table : tables_) {
      std::vector<Port> ports;
      ports.reserve(table.tensors.size());
      for (const HostRows* tensor : table.tensors) ports.push_back(tensor->port());
      table.writer = table_writer(*table.file, ports, with_header, kept.names);
    }
  }

  [[nodiscard]] bool use_standard_output() const {
    return std::any_of(tables_.begin(), tables_.end(),
                       [](const Table& table) { return is_standard_output(table.file->path()); });
  }

  /// Appends the first `rows` rows of each output.
  void write(std::size_t rows, const KeptColumns& kept) {
    for (const Table& table : tables_) {
      std::vector<ConstElements> values;
      values.reserve(table.tensors.size());
      for (HostRows* tensor : table.tensors) values.push_back(as_const(tensor->elements(rows)));
      table.writer->write(values, kept.cells);
    }
  }

  /// No file is replaced until all are complete.
  void commit() {
    for (const Table& table : tables_) {
      table.writer->finish();
      table.file->flush();
    }
    Interruptions::instance().defer();
    for (const Table& table : tables_) table.file->commit();
  }

 private:
  struct Table {
    std::unique_ptr<OutputFile> file;
    std::vector<HostRows*> tensors = {};
    std::unique_ptr<TableWriter> writer = {};
  };

  Table& table_for(const std::string& path) {
    for (Table& table : tables_) {
      if (table.file->path() == path) return table;
    }
    return tables_.emplace_back(Table{std::make_unique<OutputFile>(path)});
  }

  std::vector<Table> tables_;
};

}  // namespace lamina::cli
