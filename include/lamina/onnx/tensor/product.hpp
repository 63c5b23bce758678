// Matrix products, which become dense layers wherever one side is constant.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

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
  const Layout whole{checked_shape(spread), x.batch_axis, x.batch_passes};
  shape.positions = whole.size() / (shape.groups * shape.depth);
  if (x.size() != shape.positions * shape.depth) {
    x = expand(x, whole);
    shape.group_step = shape.positions * shape.depth;
  }
  const Indices order = joined(group_axes, other_axes(rank, group_axes));
  const Layout result = splice(permuted(whole, order), rank - 1, rank, {{shape.columns}});
  return transpose(apply_product(transpose(x, order), result, shape, stack.numbers), inverse(order));
}

/// The products of [count, rows, depth] and [count, columns, depth], as [count, rows, columns].
inline Tensor multiply_lines(const Tensor& a, const Tensor& b) {
  if (is_real(a.type) && b.is_constant()) return dense_by_stack(a, b);
  if (is_real(a.type) && a.is_constant()) return transpose_last(dense_by_stack(b, a));
  MatMul shape{a.shape[1], a.shape[2], b.shape[1], a.shape[0]};
  if (shape.width() > max_width) {
    throw Unsupported(cat("it gives ", shape.count, " matrices of ", shape.rows, " by ", shape.columns,
                          " for each row, and the limit is ", max_width, " numbers; use fewer tokens"));
  }
  // Every kernel takes a sum of terms, which costs little where they are few or each is used once.
  constexpr std::size_t few_terms = 64;
  if (!is_real(a.type) || shape.rows == 1 || shape.columns == 1 || shape.width() * shape.depth <= few_terms)
    return squeeze(reduce(Reduction::sum, unsqueeze(a, 2) * unsqueeze(b, 1), {3}), 3);
  shape.right = {0, shape.columns * shape.depth, shape.depth, 1};
  return compute(
      {a, b}, {{shape.count, shape.rows, shape.columns}}, a.type,
      [&](Graph& graph, const Values& values) { return graph.matmul(values[0], values[1], shape); });
}

/// `x` with three axes, each of which is some of its own. The others have length 1.
inline Tensor merged(const Tensor& x, const std::vector<Indices>& groups) {
  Indices order;
  Shape lengths;
  for (const Indices& axes : groups) {
    order = joined(std::move(order), axes);
    lengths.push_back(product(permuted(x, axes).shape));
  }
  return transpose(x, joined(order, other_axes(x.rank(), order))).viewed_as(std::move(lengths));
}

/// The sum over `axes` of the product of two tensors that broadcast. Those axes stay, with length 1.
inline Tensor contract(Tensors sides, const Indices& axes) {
  Layout result = reduced_layout(common_layout(sides), axes);
  if (result.batch_axis && includes(axes, *result.batch_axis)) {
    if (!sides[0].workspace->single_example()) refuse_mixing("it sums over the batch axis");
    result.batch_axis.reset();
  }
  for (Tensor& x : sides) x = x.viewed_as(x.shape);
  Indices both;
  Indices rows;
  Indices columns;
  for (std::size_t axis = 0; axis < result.rank(); ++axis) {
    const bool on_left = sides[0].shape[axis] != 1;
    const bool on_right = sides[1].shape[axis] != 1;
    if (!includes(axes, axis)) {
      (on_left && on_right ? both : on_left ? rows : columns).push_back(axis);
    } else if (on_left != on_right) {
      Tensor& alone = sides[on_left ? 0 : 1];
      alone = reduce(Reduction::sum, alone, {axis});
    }
  }
  const Tensor sums =
      multiply_lines(merged(sides[0], {both, rows, axes}), merged(sides[1], {both, columns, axes}));
  const Indices order = joined(joined(joined(both, rows), columns), axes);
  return transpose(sums.with_layout(permuted(result, order)), inverse(order));
}

/// For two sides that both vary with the row.
inline Tensor matmul_of_values(const Tensor& a, const Tensor& b) {
  const Tensor rows = unsqueeze(free_axis(a, a.rank() - 1, "sums over"), a.rank() - 1);
  const Tensor columns = unsqueeze(transpose_last(free_axis(b, b.rank() - 2, "sums over")), b.rank() - 2);
  if (rows.shape.back() != columns.shape.back()) {
    throw ModelError(cat(shape_text(a), " cannot be multiplied by ", shape_text(b)));
  }
  const std::size_t last = larger(rows.rank(), columns.rank()) - 1;
  return squeeze(contract({rows, columns}, {last}), last);
}

/// For each column of a large matrix of zeros and few ones, the rows of those ones. Graph networks pick and
/// pool their tokens with such matrices.
inline std::optional<std::vector<Indices>> selected_rows(const Tensor& matrix) {
  constexpr std::size_t least_size = 256;
  const std::size_t columns = matrix.shape[1];
  if (matrix.size() < least_size || matrix.shape[0] == columns) return std::nullopt;
  std::vector<Indices> ones(columns);
  std::size_t count = 0;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    const double number = matrix.numbers[i];
    if (number == 0) continue;
    Indices& rows = ones[i % columns];
    rows.push_back(i / columns);
    ++count;
    if (number != 1 || rows.size() * columns > larger(columns, 2 * matrix.shape[0])) return std::nullopt;
  }
  return 2 * count < columns ? std::nullopt : std::optional{std::move(ones)};
}

inline Tensor matmul_by_constant(const Tensor& x, const Tensor& matrix) {
  const std::size_t last = x.rank() - 1;
  const bool has_tokens = x.shape[last] == matrix.shape[0] && x.size() > x.shape[last];
  const auto ones = has_tokens ? selected_rows(matrix) : std::nullopt;
  if (!ones) return dense(x, transpose_last(matrix));
  std::size_t most = 0;
  for (const Indices& rows : *ones) most = larger(most, rows.size());
  Indices places;
  for (const Indices& rows : *ones) {
    places.insert(places.end(), rows.begin(), rows.end());
    places.insert(places.end(), most - rows.size(), x.shape[last]);
  }
  Tensor terms = pick_or(x, last, places, scalar_like(x, 0));
  if (most == 1) return terms;
  const Layout runs = splice(terms, last, last + 1, {{ones->size(), most}});
  return squeeze(reduce(Reduction::sum, terms.with_layout(runs), {last + 1}), last + 1);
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
  if (!b.has_rows()) return b.rank() == 2 ? matmul_by_constant(a, b) : dense_by_stack(a, transpose_last(b));
  if (!a.has_rows()) return transpose_last(matmul(transpose_last(b), transpose_last(a)));
  return matmul_of_values(a, b);
}

}  // namespace lamina::detail::onnx
