// Weights as a kernel's argument, and in the orders that most kernels read them. Padding is zero.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/emit/launch.hpp>
#include <lamina/strategies/problem.hpp>

namespace lamina::detail {

/// The same for layers that share their weights, which are then on the device once.
inline std::string weights_key(std::string_view layout, const Layer& layer) {
  const auto address = reinterpret_cast<std::uintptr_t>(layer.node->numbers.elements().data);
  return cat(layout, ' ', address, ' ', layer.depth, 'x', layer.columns);
}

/// The weights of `chain` as one argument, each layer packed by `pack`.
inline Argument packed_weights(std::string_view layout, std::vector<Layer> chain,
                               std::function<Bytes(const Layer&)> pack) {
  std::string key;
  for (const Layer& layer : chain) key += weights_key(layout, layer) + ';';
  auto pack_all = [chain = std::move(chain), pack = std::move(pack)] {
    Bytes all = pack(chain.front());
    for (std::size_t i = 1; i < chain.size(); ++i) {
      const Bytes next = pack(chain[i]);
      all.insert(all.end(), next.begin(), next.end());
    }
    return all;
  };
  return {.type = Argument::Type::packed, .key = std::move(key), .pack = std::move(pack_all)};
}

/// [column][k], in rows of `stride`.
inline Bytes pack_rows(const Layer& layer, ElementType type, std::size_t stride) {
  Bytes bytes(layer.columns * stride * size_of(type));
  const Elements packed{bytes.data(), layer.columns * stride, type};
  for (std::size_t column = 0; column < layer.columns; ++column) {
    convert_elements(layer.node->numbers.elements().slice(column * layer.depth, layer.depth),
                     packed.slice(column * stride, layer.depth));
  }
  return bytes;
}

/// Writes `count` rows of `depth` elements of `Size` bytes as columns of lines that are `stride` apart.
template <std::size_t Size>
void transpose_block(const std::byte* rows, std::size_t count, std::size_t depth, std::byte* lines,
                     std::size_t stride) {
  for (std::size_t k = 0; k < depth; ++k) {
    for (std::size_t row = 0; row < count; ++row) {
      std::memcpy(lines + (k * stride + row) * Size, rows + (row * depth + k) * Size, Size);
    }
  }
}

/// [column / panel][k][column % panel], with `lines` values of k. One wide panel is the transposed matrix.
inline Bytes pack_panels(const Layer& layer, ElementType type, std::size_t panel, std::size_t lines) {
  constexpr std::size_t block = 16;  // Columns at a time, so that each write fills a cache line.
  const std::size_t size = size_of(type);
  const auto transpose = size == 2 ? transpose_block<2> : size == 4 ? transpose_block<4> : transpose_block<8>;
  Bytes bytes(round_up(layer.columns, panel) * lines * size);
  Bytes rows(smaller(block, layer.columns) * layer.depth * size);
  for (std::size_t column = 0; column < layer.columns;) {
    const std::size_t count = smaller(smaller(block, panel - column % panel), layer.columns - column);
    convert_elements(layer.node->numbers.elements().slice(column * layer.depth, count * layer.depth),
                     {rows.data(), count * layer.depth, type});
    transpose(rows.data(), count, layer.depth,
              bytes.data() + (column / panel * panel * lines + column % panel) * size, panel);
    column += count;
  }
  return bytes;
}

}  // namespace lamina::detail
