#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include <lamina/base/bulk_bytes.hpp>
#include <lamina/model/numbers.hpp>

namespace lamina::detail {

/// Goes through a small tile, so that both matrices are touched in runs. Walking one of them by columns would
/// miss the cache on every element when its width is a power of two.
template <std::size_t Bytes>
void transpose_by_tiles(const std::byte* from, std::byte* to, std::size_t rows, std::size_t columns) {
  constexpr std::size_t tile_rows = 16;
  constexpr std::size_t tile_columns = 1024 / Bytes;
  std::array<std::array<std::byte, tile_columns * Bytes>, tile_rows> tile{};
  for (std::size_t left = 0; left < columns; left += tile_columns) {
    const std::size_t width = smaller(tile_columns, columns - left);
    for (std::size_t top = 0; top < rows; top += tile_rows) {
      const std::size_t height = smaller(tile_rows, rows - top);
      for (std::size_t row = 0; row < height; ++row) {
        std::memcpy(tile[row].data(), from + ((top + row) * columns + left) * Bytes, width * Bytes);
      }
      for (std::size_t column = 0; column < width; ++column) {
        std::byte* const run = to + ((left + column) * rows + top) * Bytes;
        for (std::size_t row = 0; row < height; ++row)
          std::memcpy(run + row * Bytes, &tile[row][column * Bytes], Bytes);
      }
    }
  }
}

/// A transposed copy of the row-major `matrix`, which has `rows` rows.
inline Numbers transposed(const Numbers& matrix, std::size_t rows) {
  const ConstElements from = matrix.elements();
  BulkBytes to;
  to.resize(from.bytes());
  visit_type(from.type, [&]<class T>(T) {
    transpose_by_tiles<sizeof(T)>(from.data, to.data(), rows, from.size / rows);
  });
  return {ConstElements{to.data(), from.size, from.type}, to.owner()};
}

}  // namespace lamina::detail
