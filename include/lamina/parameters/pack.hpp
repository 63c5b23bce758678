// The host's packer: the bytes of a ParameterBuffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <variant>
#include <vector>

#include <lamina/base/elements.hpp>
#include <lamina/parameters/fragments.hpp>

namespace lamina::detail {

/// Writes `count` rows of `depth` items of `Size` bytes as columns of lines that are `stride` apart.
template <std::size_t Size>
void transpose_block(const std::byte* rows, std::size_t count, std::size_t depth, std::byte* lines,
                     std::size_t stride) {
  for (std::size_t k = 0; k < depth; ++k) {
    for (std::size_t row = 0; row < count; ++row) {
      std::memcpy(lines + (k * stride + row) * Size, rows + (row * depth + k) * Size, Size);
    }
  }
}

inline void pack_panels(ConstElements from, const WeightLayout& layout, PanelOrder order, std::byte* to) {
  if (order.panel == 1) return convert_columns(from, layout, 0, layout.columns, to);
  constexpr std::size_t block = 16;  // Columns at a time, so that each write fills a cache line.
  const std::size_t run_bytes = order.run * size_of(layout.type);
  const std::size_t runs = layout.padded_depth / order.run;
  const auto transpose = run_bytes == 2    ? transpose_block<2>
                         : run_bytes == 4  ? transpose_block<4>
                         : run_bytes == 8  ? transpose_block<8>
                         : run_bytes == 16 ? transpose_block<16>
                                           : transpose_block<32>;
  Bytes rows(smaller(block, layout.columns) * runs * run_bytes);
  for (std::size_t column = 0; column < layout.columns;) {
    const std::size_t within = column % order.panel;
    const std::size_t count = smaller(smaller(block, order.panel - within), layout.columns - column);
    convert_columns(from, layout, column, count, rows.data());
    transpose(rows.data(), count, runs, to + ((column - within) * runs + within) * run_bytes, order.panel);
    column += count;
  }
}

inline void pack_matrix(ConstElements from, const WeightLayout& layout, std::byte* to) {
  if (const auto* panels = std::get_if<PanelOrder>(&layout.order))
    return pack_panels(from, layout, *panels, to);
  const std::size_t size = size_of(layout.type);
  const auto packer = size == 2   ? pack_fragments<std::uint16_t>
                      : size == 4 ? pack_fragments<std::uint32_t>
                                  : pack_fragments<std::uint64_t>;
  packer(from, layout, std::get<FragmentOrder>(layout.order), to);
}

/// `parameters` is the table of the graph that `buffer` was planned for.
inline Bytes pack(const ParameterBuffer& buffer, const std::vector<Numbers>& parameters) {
  Bytes bytes(bytes_of(buffer));
  for (const auto& [id, layout, first_byte] : buffer) {
    const std::size_t count = layout.columns * layout.depth;
    for (std::size_t group = 0; group < layout.groups; ++group) {
      pack_matrix(parameters[id].elements().slice(group * count, count), layout,
                  bytes.data() + first_byte + group * layout.group_elements() * size_of(layout.type));
    }
  }
  return bytes;
}

}  // namespace lamina::detail
