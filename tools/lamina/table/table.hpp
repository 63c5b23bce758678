// Files of rows, read and written a piece at a time so that memory does not grow with the file.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

#include <lamina/base/elements.hpp>
#include <lamina/base/error.hpp>

#include "text.hpp"

namespace lamina::cli {

using detail::ConstElements;
using detail::Elements;

/// In place of a file's name: standard input or standard output.
constexpr std::string_view standard_stream = "-";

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

/// Whether `type` holds `value`: exactly if it is an integer type, and without overflow if it is real.
inline bool holds(ElementType type, double value) {
  return detail::visit_type(type, [value]<class T>(T /*zero*/) {
    if constexpr (detail::Real<T>) {
      return std::isinf(value) || !std::isinf(static_cast<double>(detail::convert_element<T>(value)));
    } else {
      const double end = std::ldexp(1.0, std::numeric_limits<T>::digits);
      return value == std::trunc(value) && value >= (std::is_signed_v<T> ? -end : 0) && value < end;
    }
  });
}

}  // namespace lamina::cli
