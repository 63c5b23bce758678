// Selections that arithmetic describes: slices, transpositions, repeats, and any mixture of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace lamina::detail {

/// `count` columns that are `step` apart, modulo 2³².
struct ColumnAxis {
  std::size_t count;
  std::uint32_t step;
};

/// The axes, innermost first, along which `columns` go from their first. Nothing if a table is cheaper.
inline std::optional<std::vector<ColumnAxis>> column_pattern(const std::vector<std::uint32_t>& columns) {
  constexpr std::size_t most_axes = 4;
  std::vector<ColumnAxis> axes;
  for (std::size_t block = 1; block < columns.size(); block *= axes.back().count) {
    const std::uint32_t step = columns[block] - columns[0];
    std::size_t end = block;
    while (end < columns.size() && columns[end] - columns[end - block] == step) ++end;
    if (end % block != 0 || columns.size() % end != 0 || axes.size() == most_axes) return std::nullopt;
    axes.push_back({end / block, step});
  }
  return axes;
}

}  // namespace lamina::detail
