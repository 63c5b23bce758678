// Tables in memory, for the tests and the fuzzers of the readers.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "table/csv_reader.hpp"
#include "table/npy_reader.hpp"

namespace lamina::test {

inline cli::Source source_of(std::string_view bytes) {
  return {std::make_unique<std::istringstream>(std::string{bytes}), "data"};
}

/// Every value, read two rows at a time so that no table comes in one piece.
template <class T>
std::vector<T> read_table(cli::TableReader& reader) {
  std::vector<T> all;
  std::vector<T> piece(2 * reader.width());
  while (const std::size_t rows = reader.read(std::array{writable_elements_of(piece)})) {
    all.insert(all.end(), piece.data(), piece.data() + rows * reader.width());
  }
  return all;
}

template <class T = double>
std::vector<T> read_csv(std::string_view text, std::size_t width, const cli::CsvOptions& options = {}) {
  cli::CsvReader reader{source_of(text), {{"x", width}}, options};
  return read_table<T>(reader);
}

template <class T = double>
std::vector<T> read_npy(std::string_view bytes, std::size_t width) {
  cli::NpyReader reader{source_of(bytes), {"x", width}};
  return read_table<T>(reader);
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// A .npy file of version 1 around a header's dictionary.
inline std::string npy_with_header(std::string_view dictionary, std::string_view data) {
  const std::size_t length = dictionary.size() + 1;
  return detail::cat("\x93NUMPY\x01", '\0', static_cast<char>(length), static_cast<char>(length >> 8U),
                     dictionary, '\n', data);
}

inline std::string npy_file(std::string_view type, std::string_view shape, std::string_view data,
                            bool fortran_order = false) {
  return npy_with_header(detail::cat("{'descr': '", type, "', 'fortran_order': ",
                                     fortran_order ? "True" : "False", ", 'shape': ", shape, ", }"),
                         data);
}

inline std::string utf16_file(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

}  // namespace lamina::test
