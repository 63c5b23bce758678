#pragma once

#include <cstddef>

#include <lamina/model/tied_weights.hpp>
#include <lamina/onnx/tensor/workspace.hpp>

namespace lamina::detail::onnx {

/// `matrix` is row-major and not empty. Transposing the result gives `matrix` back without a copy. If the
/// graph has `matrix` already, the result is tied to it.
inline Numbers transpose_matrix(Workspace& workspace, const Numbers& matrix, std::size_t rows) {
  const ConstElements from = matrix.elements();
  const std::size_t columns = from.size / rows;
  const bool is_used = workspace.graph.find_parameter(matrix).has_value();
  if (!is_used && (rows == 1 || columns == 1)) return matrix;
  if (const auto known = workspace.transpositions.find(from.data); known != workspace.transpositions.end()) {
    const Workspace::Transposition& earlier = known->second;
    const bool same = earlier.source.size() == from.size && earlier.source.type() == from.type;
    if (same && earlier.rows == rows) return earlier.result;
  }
  workspace.spend(from.size);
  Numbers result = is_used ? tied_transpose(matrix, rows) : transposed(matrix, rows);
  workspace.transpositions[from.data] = {matrix, rows, result};
  workspace.transpositions[result.elements().data] = {result, columns, matrix};
  return result;
}

}  // namespace lamina::detail::onnx
