#pragma once

#include <compare>
#include <cstddef>
#include <string>

#include <lamina/base/text.hpp>

namespace lamina {

/// Where a dense layer applies its weights within a row. Each group has a matrix [columns][depth] and a bias
/// [columns] of its own, and applies them at every position. The result is [group][position][column].
struct Product {
  /// The consecutive inputs of each sum.
  std::size_t depth = 0;
  std::size_t columns = 0;
  /// Tokens, time steps or windows.
  std::size_t positions = 1;
  /// Inputs from one position to the next. Below `depth`, they overlap as a convolution's windows do.
  std::size_t step = depth;
  /// Members of an ensemble, heads, or the groups of a convolution.
  std::size_t groups = 1;
  /// Inputs from one group to the next. With 0, they all read the same.
  std::size_t group_step = 0;

  [[nodiscard]] constexpr std::size_t first_input(std::size_t group, std::size_t position) const {
    return group * group_step + position * step;
  }
  [[nodiscard]] constexpr std::size_t input_width() const {
    return first_input(groups - 1, positions - 1) + depth;
  }
  [[nodiscard]] constexpr std::size_t width() const { return groups * positions * columns; }

  /// One matrix times the whole row.
  [[nodiscard]] constexpr bool is_plain() const { return positions == 1 && groups == 1; }

  auto operator<=>(const Product&) const = default;
};

namespace detail {

/// For reports; empty for a plain layer.
inline std::string repeats_text(const Product& shape) {
  return cat(shape.positions > 1 ? cat(" at ", shape.positions, " positions") : "",
             shape.groups > 1 ? cat(" in ", shape.groups, " groups") : "");
}

}  // namespace detail
}  // namespace lamina
