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

/// Opens a .npy or a text file of the rows of `ports`. The width of a lone port may be `any_width`.
inline std::unique_ptr<TableReader> open_table(const std::string& path, const std::vector<Port>& ports,
                                               const CsvOptions& csv) {
  Source source = open_source(path);
  if (!is_npy(source)) return std::make_unique<CsvReader>(std::move(source), ports, csv);
  if (ports.size() > 1)
    source.refuse("a .npy file holds one input, and the model has ", names_of(ports),
                  "; pass -i NAME=FILE for each");
  if (!csv.keep.empty()) source.refuse("a .npy file names no columns; leave --keep out");
  return std::make_unique<NpyReader>(std::move(source), ports.front());
}

/// A writer in the format of the file's extension. Text has a header if asked, or if its columns need one or
/// have names of their own. `kept` are the names of the kept columns.
inline std::unique_ptr<TableWriter> table_writer(OutputFile& file, const std::vector<Port>& ports,
                                                 bool with_header, std::vector<std::string> kept = {}) {
  const std::string& path = file.path();
  const std::string extension = lower_case(std::filesystem::path{path}.extension().string());
  if (extension == ".npy") {
    if (!kept.empty())
      throw ArgumentError(cat(path, " cannot hold the columns of --keep; write a .csv file"));
    if (ports.size() == 1) return std::make_unique<NpyWriter>(file, ports.front());
    throw ArgumentError(cat(path, " can hold one output, and the model has ", names_of(ports),
                            "; pass -o NAME=FILE for each that you want, or write a .csv file"));
  }
  if (extension != ".csv" && extension != ".tsv" && extension != ".txt" && !extension.empty()) {
    throw ArgumentError(cat("cannot write ", path, " as a ", extension, " file; name it .npy, .csv or .tsv"));
  }
  std::vector<std::string> header = std::move(kept);
  if (with_header || !header.empty() || ports.size() > 1 || !ports.front().columns.empty()) {
    for (std::string& name : column_names(ports)) header.push_back(std::move(name));
  }
  return std::make_unique<CsvWriter>(file, ports, extension == ".tsv" ? '\t' : ',', header);
}

}  // namespace lamina::cli
