#pragma once

#include <cstddef>
#include <cstring>
#include <memory>

#include <lamina/model/numbers.hpp>

namespace lamina::detail {

/// Works through blocks that fit the cache, since one side is always walked with a stride.
template <std::size_t Bytes>
void transpose_blocks(const std::byte* from, std::byte* to, std::size_t rows, std::size_t columns) {
  constexpr std::size_t block = 32;
  for (std::size_t left = 0; left < columns; left += block) {
    for (std::size_t top = 0; top < rows; top += block) {
      for (std::size_t column = left; column < smaller(left + block, columns); ++column) {
        for (std::size_t row = top; row < smaller(top + block, rows); ++row) {
          std::memcpy(to + (column * rows + row) * Bytes, from + (row * columns + column) * Bytes, Bytes);
        }
      }
    }
  }
}

/// A transposed copy of the row-major `matrix`, which has `rows` rows.
inline Numbers transposed(const Numbers& matrix, std::size_t rows) {
  const ConstElements from = matrix.elements();
  const std::shared_ptr<std::byte[]> to{new std::byte[from.bytes()]};  // not zeroed, which would cost a pass
  visit_type(from.type,
             [&]<class T>(T) { transpose_blocks<sizeof(T)>(from.data, to.get(), rows, from.size / rows); });
  return {ConstElements{to.get(), from.size, from.type}, to};
}

}  // namespace lamina::detail
