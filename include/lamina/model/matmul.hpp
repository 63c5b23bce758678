#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace lamina {

/// Products of matrices that both vary with the row, as in attention. The result is [count][rows][columns].
struct MatMul {
  /// Where one side's numbers lie in its value: the first, and the steps to the next matrix, to the next line
  /// of terms, and to the next term of a sum. A line is a row of the left side, or a column of the right.
  struct Side {
    std::size_t first = 0;
    std::size_t matrix_step = 0;
    std::size_t line_step = 0;
    std::size_t term_step = 0;

    [[nodiscard]] constexpr std::size_t at(std::size_t matrix, std::size_t line, std::size_t term) const {
      return first + matrix * matrix_step + line * line_step + term * term_step;
    }

    /// The same numbers, with lines and terms exchanged.
    [[nodiscard]] constexpr Side transposed() const { return {first, matrix_step, term_step, line_step}; }

    auto operator<=>(const Side&) const = default;
  };

  std::size_t rows = 0;
  std::size_t depth = 0;
  std::size_t columns = 0;
  /// Pairs of matrices, such as heads.
  std::size_t count = 1;
  /// By default [count][rows][depth] and [count][depth][columns].
  Side left = {0, (rows * depth), depth, 1};
  Side right = {0, (depth * columns), 1, columns};

  [[nodiscard]] constexpr std::size_t width() const { return count * rows * columns; }

  auto operator<=>(const MatMul&) const = default;
};

namespace detail {

/// The columns of `side` as [count][lines][terms].
inline std::vector<std::uint32_t> columns_of(const MatMul::Side& side, std::size_t count, std::size_t lines,
                                             std::size_t terms) {
  std::vector<std::uint32_t> columns(count * lines * terms);
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns[i] = static_cast<std::uint32_t>(side.at(i / terms / lines, i / terms % lines, i % terms));
  return columns;
}

}  // namespace detail
}  // namespace lamina
