// The host's side of kernels/portable/sides.cl.
#pragma once

#include <cstddef>
#include <string>

#include <lamina/base/text.hpp>
#include <lamina/model/matmul.hpp>

namespace lamina::detail {

/// For `count` matrices of `lines` by `terms`.
inline std::string side_text(std::size_t stride, const MatMul::Side& side, std::size_t count,
                             std::size_t lines, std::size_t terms) {
  return cat("((Side){", stride, ", ", side.first, ", ", count > 1 ? side.matrix_step : 0, ", ",
             side.line_step, ", ", side.term_step, ", ", lines, ", ", terms, "})");
}

}  // namespace lamina::detail
