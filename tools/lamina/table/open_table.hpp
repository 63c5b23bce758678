// Tables by the name of their file.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/csv_reader.hpp"
#include "table/csv_writer.hpp"
#include "table/npy_reader.hpp"
#include "table/npy_writer.hpp"

namespace lamina::cli {

/// Opens a .npy or a text file, told apart by their first byte. `width` may be `any_width`.
inline std::unique_ptr<TableReader> open_table(const std::string& path, std::size_t width,
                                               const CsvOptions& csv) {
  Source source = open_source(path);
  if (source.peek() == static_cast<unsigned char>(npy_magic.front())) {
    return std::make_unique<NpyReader>(std::move(source), width);
  }
  return std::make_unique<CsvReader>(std::move(source), width, csv);
}

/// A writer in the format of the file's extension. Text has column names if asked, or if it needs them.
inline std::unique_ptr<TableWriter> table_writer(OutputFile& file, const std::vector<Port>& ports,
                                                 bool column_names) {
  const std::string& path = file.path();
  const std::string extension = lower_case(std::filesystem::path{path}.extension().string());
  if (extension == ".npy") {
    if (ports.size() == 1) return std::make_unique<NpyWriter>(file, ports.front());
    throw ArgumentError(cat(path, " can hold one output, and the model has ", names_of(ports),
                            "; pass -o NAME=FILE for each that you want, or write a .csv file"));
  }
  if (extension != ".csv" && extension != ".tsv" && extension != ".txt" && !extension.empty()) {
    throw ArgumentError(cat("cannot write ", path, " as a ", extension, " file; name it .npy, .csv or .tsv"));
  }
  return std::make_unique<CsvWriter>(file, ports, extension == ".tsv" ? '\t' : ',',
                                     column_names || ports.size() > 1);
}

}  // namespace lamina::cli
