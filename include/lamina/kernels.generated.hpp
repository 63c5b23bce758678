// Generated from kernels/ by cmake/embed_kernels.cmake. Do not edit.
// clang-format off
#pragma once

namespace lamina::detail::kernels {

}  // namespace lamina::detail::kernels
