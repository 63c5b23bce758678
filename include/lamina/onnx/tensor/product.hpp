// Matrix products, which become dense layers wherever one side is constant.
#pragma once

#include <cstddef>
#include <optional>

#include <lamina/onnx/tensor/reduce.hpp>

namespace lamina::detail::onnx {

/// Multiplies the last axis of `source` by `weights` of shape [outputs, inputs]. Where a row holds several
/// vectors, each gets a dense layer of its own, and those share the weights.
inline Tensor dense(const Tensor& source, const Tensor& weights, const Numbers& bias = {}) {
  const Tensor x = free_axis(source, source.axis(-1), "sums over");
  if (weights.has_rows()) throw Unsupported("its weights are not constant; export them as initializers");
  if (!is_real(x.type)) throw Unsupported("it multiplies matrices of integers; cast them to float first");
  const std::size_t inputs = x.shape.back();
  if (weights.rank() != 2 || weights.shape[1] != inputs || weights.size() == 0) {
    throw ModelError(
        cat("weights of [outputs, inputs] = ", shape_text(weights), " do not fit ", shape_text(x)));
  }
  const std::size_t outputs = weights.shape[0];
  const std::size_t vectors = x.size() / inputs;
  const Layout layout = splice(x, x.rank() - 1, x.rank(), {{outputs}});
  x.workspace->spend_on_nodes(2 * vectors);
  return compute({x}, layout, x.type, [&](Graph& graph, const Values& values) {
    if (vectors == 1) return graph.dense(values[0], outputs, weights.numbers, bias);
    Values parts;
    for (std::size_t i = 0; i < vectors; ++i) {
      parts.push_back(
          graph.dense(graph.slice(values[0], i * inputs, inputs), outputs, weights.numbers, bias));
    }
    return graph.concat(parts);
  });
}

inline Tensor transpose_last(const Tensor& x) { return transpose(x, x.axis(-2), x.axis(-1)); }

inline Tensor matmul(const Tensor& a, const Tensor& b);

/// `weights` is a stack of matrices, as in an ensemble. Takes one matrix of its first axis at a time.
inline Tensor matmul_by_stack(const Tensor& source, const Tensor& weights) {
  const Tensor x = unsqueeze(source, 0, weights.rank() - smaller(weights.rank(), source.rank()));
  const std::size_t axis = x.rank() - weights.rank();
  const std::size_t count = weights.shape[0];
  if (count == 1) return matmul(x, squeeze(weights, 0));
  if (count == 0 || (x.shape[axis] != 1 && x.shape[axis] != count)) {
    throw ModelError(cat("the shapes ", shape_text(x), " and ", shape_text(weights), " do not broadcast"));
  }
  const Tensor free = free_axis(x, axis, "has other weights for each place on");
  x.workspace->spend_on_nodes(count);
  Tensors parts;
  for (std::size_t i = 0; i < count; ++i) {
    const Tensor part = x.shape[axis] == 1 ? free : slice(free, axis, i, 1);
    parts.push_back(matmul(part, squeeze(slice(weights, 0, i, 1), 0)));
  }
  return concat(parts, axis);
}

/// For two sides that both vary with the row.
inline Tensor matmul_by_elements(const Tensor& a, const Tensor& b) {
  const Tensor rows = unsqueeze(free_axis(a, a.rank() - 1, "sums over"), a.rank() - 1);
  const Tensor columns = unsqueeze(transpose_last(free_axis(b, b.rank() - 2, "sums over")), b.rank() - 2);
  if (rows.shape.back() != columns.shape.back()) {
    throw ModelError(cat(shape_text(a), " cannot be multiplied by ", shape_text(b)));
  }
  const Tensor terms = rows * columns;
  return squeeze(reduce(Reduction::sum, terms, {terms.rank() - 1}), terms.rank() - 1);
}

/// As NumPy's matmul.
inline Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0) throw ModelError("a matrix product got a scalar");
  if (b.rank() == 1) {
    const Tensor column = matmul(a, unsqueeze(b, 1));
    return squeeze(column, column.axis(-1));
  }
  if (a.rank() == 1) {
    const Tensor row = matmul(unsqueeze(a, 0), b);
    return squeeze(row, row.axis(-2));
  }
  if (!b.has_rows()) return b.rank() == 2 ? dense(a, transpose_last(b)) : matmul_by_stack(a, b);
  if (!a.has_rows()) return transpose_last(matmul(transpose_last(b), transpose_last(a)));
  return matmul_by_elements(a, b);
}

}  // namespace lamina::detail::onnx
