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

class TableReader {
 public:
  virtual ~TableReader() = default;

  /// Values in one row.
  [[nodiscard]] virtual std::size_t width() const = 0;

  /// Fills `rows`, converting to its type, and returns the number of rows: fewer than fit only at the end.
  virtual std::size_t read(Elements rows) = 0;

  /// From 0 to 1; nothing for a pipe of unknown length.
  [[nodiscard]] virtual std::optional<double> fraction_read() const = 0;
};

class TableWriter {
 public:
  virtual ~TableWriter() = default;

  /// Appends the same number of whole rows of each of the table's tensors.
  virtual void write(std::span<const ConstElements> tensors) = 0;

  /// Completes the file, after the last row.
  virtual void finish() {}
};

inline std::string names_of(const std::vector<Port>& ports) {
  return listed(ports, [](const Port& port) { return cat('"', port.name, '"'); });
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
