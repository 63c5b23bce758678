// A dense node or a matmul as ONNX operators, which load as one node again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <lamina/model/tied_weights.hpp>
#include <lamina/onnx/save/graph_writer.hpp>

namespace lamina::detail::onnx {

/// What each position reads, as [batch, groups, positions, depth]; with one group if they all read the same.
inline std::string write_windows(GraphWriter& op, const Product& shape, std::string x) {
  const std::size_t groups = shape.group_step == 0 ? 1 : shape.groups;
  const bool is_packed = (shape.positions == 1 || shape.step == shape.depth) &&
                         (groups == 1 || shape.group_step == shape.positions * shape.depth);
  if (!is_packed) {
    std::vector<std::size_t> starts;
    for (std::size_t i = 0; i < groups * shape.positions; ++i)
      starts.push_back(shape.first_input(i / shape.positions, i % shape.positions));
    const Indices within = counting(0, shape.depth);
    const std::string columns =
        op("Add", {op.tensor(Integers(starts.begin(), starts.end()), {starts.size(), 1}),
                   op.integers({within.begin(), within.end()})});
    x = op("Gather", {x, columns}, {integer_attribute("axis", 1)});
  }
  const Shape lengths{0, groups, shape.positions, shape.depth};
  return op("Reshape", {x, op.integers({lengths.begin(), lengths.end()})});
}

inline std::string write_gemm(GraphWriter& op, const Node& dense, const std::string& x) {
  const LayerMatrix matrix{dense};
  Texts inputs{x, op.tensor(matrix.numbers, {matrix.columns, matrix.numbers.size() / matrix.columns})};
  if (!dense.bias.empty()) inputs.push_back(op.tensor(dense.bias, {dense.product.columns}));
  return op("Gemm", inputs, {integer_attribute("transB", matrix.transposed ? 0 : 1)});
}

inline std::string write_product(GraphWriter& op, const Node& dense, const std::string& x) {
  const Product& shape = dense.product;
  if (shape.is_plain()) return write_gemm(op, dense, x);
  const std::string windows = write_windows(op, shape, x);
  if (shape.groups == 1) {
    const std::string sums = write_gemm(op, dense, op("Flatten", {windows}, {integer_attribute("axis", 3)}));
    return op("Reshape", {sums, op.integers({-1, static_cast<std::int64_t>(dense.width)})});
  }
  const std::string stack = op.tensor(dense.numbers, {shape.groups, shape.columns, shape.depth});
  std::string sums =
      op("MatMul", {windows, op("Transpose", {stack}, {integers_attribute("perm", {0, 2, 1})})});
  if (!dense.bias.empty()) sums = op("Add", {sums, op.tensor(dense.bias, {shape.groups, 1, shape.columns})});
  return op("Flatten", {sums});
}

inline std::string write_matmul(GraphWriter& op, const MatMul& shape, const std::string& left,
                                const std::string& right) {
  const auto matrices = [&](const std::string& x, const MatMul::Side& side, std::size_t height,
                            std::size_t width) {
    const std::string columns =
        op.tensor(columns_of(side, shape.count, height, width), {shape.count, height, width});
    return op("Gather", {x, columns}, {integer_attribute("axis", 1)});
  };
  return op("Flatten",
            {op("MatMul", {matrices(left, shape.left, shape.rows, shape.depth),
                           matrices(right, shape.right.transposed(), shape.depth, shape.columns)})});
}

}  // namespace lamina::detail::onnx
