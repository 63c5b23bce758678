// Most of the time of loading a file of MatMul nodes is spent here.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>

#include <lamina/onnx/tensor/workspace.hpp>

namespace lamina::detail::onnx {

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

/// `matrix` is row-major and not empty. Transposing the result gives `matrix` back without a copy.
inline Numbers transpose_matrix(Workspace& workspace, const Numbers& matrix, std::size_t rows) {
  const ConstElements from = matrix.elements();
  const std::size_t columns = from.size / rows;
  if (rows == 1 || columns == 1) return matrix;
  if (const auto known = workspace.transpositions.find(from.data); known != workspace.transpositions.end()) {
    const Workspace::Transposition& earlier = known->second;
    const bool same = earlier.source.size() == from.size && earlier.source.type() == from.type;
    if (same && earlier.rows == rows) return earlier.result;
  }
  workspace.spend(from.size);
  const std::shared_ptr<std::byte[]> to{new std::byte[from.bytes()]};  // not zeroed, which would cost a pass
  visit_type(from.type, [&]<class T>(T) { transpose_blocks<sizeof(T)>(from.data, to.get(), rows, columns); });
  Numbers result{ConstElements{to.get(), from.size, from.type}, to};
  workspace.transpositions[from.data] = {matrix, rows, result};
  workspace.transpositions[to.get()] = {result, columns, matrix};
  return result;
}

}  // namespace lamina::detail::onnx
