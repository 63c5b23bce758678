// Matrix products, which become dense layers wherever one side is constant.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lamina/onnx/tensor/reduce.hpp>

namespace lamina::detail::onnx {

/// The dense node of `shape` on all of `x`, as a tensor of `layout`.
inline Tensor apply_product(const Tensor& x, const Layout& layout, const Product& shape,
                            const Numbers& weights, const Numbers& bias = {}) {
  if (!is_real(x.type)) throw Unsupported("it multiplies matrices of integers; cast them to float first");
  if (x.is_constant()) x.workspace->spend(std::uint64_t{weights.size()} * shape.positions);
  return compute({x}, layout, x.type, [&](Graph& graph, const Values& values) {
    return graph.product(values[0], shape, weights, bias);
  });
}

/// Multiplies the last axis of `source` by `weights` of shape [outputs, inputs].
inline Tensor dense(const Tensor& source, const Tensor& weights, const Numbers& bias = {}) {
  const Tensor x = free_axis(source, source.axis(-1), "sums over");
  if (weights.has_rows()) throw Unsupported("its weights are not constant; export them as initializers");
  const std::size_t inputs = x.shape.back();
  if (weights.rank() != 2 || weights.shape[1] != inputs || weights.size() == 0) {
    throw ModelError(
        cat("weights of [outputs, inputs] = ", shape_text(weights), " do not fit ", shape_text(x)));
  }
  const std::size_t outputs = weights.shape[0];
  return apply_product(x, splice(x, x.rank() - 1, x.rank(), {{outputs}}),
                       {inputs, outputs, x.size() / inputs}, weights.numbers, bias);
}

inline Tensor transpose_last(const Tensor& x) { return transpose(x, x.axis(-2), x.axis(-1)); }

/// `stack` is matrices of [outputs, inputs], as in an ensemble. The axes on which it has several are the
/// groups of the product, and the others of `source` its positions.
inline Tensor dense_by_stack(const Tensor& source, const Tensor& stack) {
  const std::size_t rank = larger(source.rank(), stack.rank());
  Tensor x = free_axis(unsqueeze(source, 0, rank - source.rank()), rank - 1, "sums over");
  const Shape lengths = unsqueeze(stack, 0, rank - stack.rank()).shape;
  Product shape{
      .depth = lengths[rank - 1], .columns = lengths[rank - 2], .groups = product(lengths, 0, rank - 2)};
  bool fits = stack.size() != 0 && x.shape.back() == shape.depth;
  Shape spread = x.shape;
  Indices group_axes;
  for (std::size_t axis = 0; axis + 2 < rank; ++axis) {
    if (lengths[axis] == 1) continue;
    fits = fits && (x.shape[axis] == 1 || x.shape[axis] == lengths[axis]);
    x = free_axis(x, axis, "has other weights for each place on");
    group_axes.push_back(axis);
    spread[axis] = lengths[axis];
  }
  if (!fits) {
    throw ModelError(
        cat("weights of [..., outputs, inputs] = ", shape_text(stack), " do not fit ", shape_text(source)));
  }
  const Layout whole{checked_shape(spread), x.batch_axis};
  shape.positions = whole.size() / (shape.groups * shape.depth);
  if (x.size() != shape.positions * shape.depth) {
    x = expand(x, whole);
    shape.group_step = shape.positions * shape.depth;
  }
  const Indices order = joined(group_axes, other_axes(rank, group_axes));
  const Layout result = splice(permuted(whole, order), rank - 1, rank, {{shape.columns}});
  return transpose(apply_product(transpose(x, order), result, shape, stack.numbers), inverse(order));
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
  if (!b.has_rows() && b.rank() > 2 && b.shape[0] == 1)
    return matmul(unsqueeze(a, 0, b.rank() - smaller(b.rank(), a.rank())), squeeze(b, 0));
  if (!b.has_rows())
    return b.rank() == 2 ? dense(a, transpose_last(b)) : dense_by_stack(a, transpose_last(b));
  if (!a.has_rows()) return transpose_last(matmul(transpose_last(b), transpose_last(a)));
  return matmul_by_elements(a, b);
}

}  // namespace lamina::detail::onnx
