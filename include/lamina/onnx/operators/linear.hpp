#pragma once

#include <array>

#include <lamina/onnx/operators/attention.hpp>
#include <lamina/onnx/operators/call.hpp>
#include <lamina/onnx/operators/einsum.hpp>
#include <lamina/onnx/tensor/product.hpp>

namespace lamina::detail::onnx {

/// Old MATLAB files give Gemm images, and expect it to flatten them.
inline Tensor gemm_operand(const Tensor& x, bool transposed) {
  Tensor matrix = x.rank() == 2 ? x : flatten(x, x.rank() > 2 ? 1 : 0);
  return transposed ? transpose_last(matrix) : matrix;
}

/// Whether `addend` holds one constant for each of `outputs` columns.
inline bool is_bias(const Tensor& addend, std::size_t outputs) {
  return !addend.has_rows() && addend.size() == outputs &&
         (addend.rank() == 0 || addend.shape.back() == outputs);
}

inline Tensors lower_gemm(Call& call) {
  const Tensor a = gemm_operand(call[0], call.flag("transA"));
  // As [outputs, inputs], which with transB is how the file stores it.
  const Tensor weights = gemm_operand(call[1], !call.flag("transB"));
  const double alpha = call.real("alpha", 1);
  const double beta = call.real("beta", 1);
  const auto product = [&] {
    return weights.has_rows() ? matmul(a, transpose_last(weights)) : dense(a, weights);
  };
  if (!call.has(2) || beta == 0) return {product() * alpha};

  const Tensor addend = (call[2].rank() > 2 ? flatten(call[2], 0) : call[2]) * beta;
  if (alpha == 1 && !weights.has_rows() && is_bias(addend, weights.shape[0])) {
    return {dense(a, weights, addend.numbers)};
  }
  return {product() * alpha + addend};
}

inline constexpr auto linear_operators = std::to_array<Operator>({
    {"Attention", lower_attention},
    {"Einsum", lower_einsum},
    {"Gemm", lower_gemm},
    {"MatMul", [](Call& call) { return Tensors{matmul(call[0], call[1])}; }},
});

}  // namespace lamina::detail::onnx
