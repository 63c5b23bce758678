// Files of rows, read and written a piece at a time so that memory does not grow with the file.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <lamina/lamina.hpp>

#include "text.hpp"

namespace lamina::cli {

/// In place of a reader's width: take it from the file.
constexpr std::size_t any_width = 0;

/// Columns that go from a file to the results as they were written.
struct KeptColumns {
  std::vector<std::string> names;
  /// Of the rows that were read last, row after row.
  std::vector<std::string> cells;
};

/// Reads the rows of one or more of a model's inputs.
class TableReader {
 public:
  virtual ~TableReader() = default;

  /// Values in one row.
  [[nodiscard]] virtual std::size_t width() const = 0;

  /// What the file calls those values, if it names them.
  [[nodiscard]] virtual std::vector<std::string> names() const { return {}; }

  /// Fills a tensor for each input, converting to its type, and returns the number of rows: fewer than fit
  /// only at the end.
  virtual std::size_t read(std::span<const Elements> tensors) = 0;

  [[nodiscard]] const KeptColumns& kept() const { return kept_; }

  /// From 0 to 1; nothing for a pipe of unknown length.
  [[nodiscard]] virtual std::optional<double> fraction_read() const = 0;

 protected:
  KeptColumns kept_;
};

class TableWriter {
 public:
  virtual ~TableWriter() = default;

  /// Appends the same number of whole rows of each of the table's tensors, and of its kept columns.
  virtual void write(std::span<const ConstElements> tensors, std::span<const std::string> kept) = 0;

  /// Completes the file, after the last row.
  virtual void finish() {}
};

inline std::string names_of(const std::vector<Port>& ports) {
  return listed(ports, [](const Port& port) { return cat('"', port.name, '"'); });
}

/// What a header calls each column of `ports`.
inline std::vector<std::string> column_names(const std::vector<Port>& ports) {
  std::vector<std::string> names;
  for (const Port& port : ports) {
    names.insert(names.end(), port.columns.begin(), port.columns.end());
    for (std::size_t column = port.columns.size(); column < port.width; ++column)
      names.push_back(port.width == 1 ? port.name : cat(port.name, '[', column, ']'));
  }
  return names;
}

/// Whether `type` holds `value`: exactly if it is an integer type, and without overflow if it is real.
inline bool holds(ElementType type, double value) {
  if (type == ElementType::float64 || (is_real(type) && !std::isfinite(value))) return true;
  if (type == ElementType::float32) return std::isfinite(static_cast<float>(value));
  if (type == ElementType::float16) return std::isfinite(float{half{static_cast<float>(value)}});
  const bool is_signed = name_of(type).starts_with("int");
  const int bits = type == ElementType::boolean ? 1 : static_cast<int>(8 * size_of(type));
  const double end = std::ldexp(1.0, is_signed ? bits - 1 : bits);
  return value == std::trunc(value) && value >= (is_signed ? -end : 0) && value < end;
}

/// The element at `index`, converted.
template <class T>
T element_at(ConstElements elements, std::size_t index) {
  std::array<T, 1> value{};
  convert_elements(elements.slice(index, 1), writable_elements_of(value));
  return value[0];
}

}  // namespace lamina::cli
