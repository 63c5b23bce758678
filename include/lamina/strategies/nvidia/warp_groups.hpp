// The host's side of kernels/nvidia/warp_group.cl.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/device/ptx_target.hpp>
#include <lamina/strategies/nvidia/tensor_cores.hpp>

namespace lamina::detail::warp_groups {

inline bool apply_to(const Problem& problem) {
  return tensor_cores::apply_to(problem) &&
         problem.device.capabilities.matrix_unit == MatrixUnit::nvidia_wgmma;
}

/// Microseconds for `count` products of two blocks on one compute unit, at its peak.
inline double product_time(const Problem& problem, std::size_t count) {
  return tensor_cores::product_time(problem, count) * problem.rates().warp_group_instruction /
         problem.rates().matrix_instruction;
}

/// One instruction, on `blocks` blocks of columns of `type`.
inline std::string instruction(std::string_view type, std::size_t blocks, bool local_inputs) {
  std::vector<std::string> names;
  std::vector<std::string> sums;
  for (std::size_t i = 0; i < 8 * blocks; ++i) {
    names.push_back(cat('%', i));
    sums.push_back(cat("\"+f\"(sums[", i, "])"));
  }
  const auto operand = [&](std::size_t index) { return cat('%', 8 * blocks + index); };
  const bool is_tf32 = type == "tf32";
  const std::string inputs =
      local_inputs ? operand(2) : cat('{', join({operand(2), operand(3), operand(4), operand(5)}), '}');
  const std::string_view untransposed = is_tf32 ? "" : local_inputs ? ", 0, 0" : ", 0";
  return cat("asm volatile(\"", hopper_marker, "{ .reg .pred add; setp.ne.b32 add, ", operand(0), ", 0; ",
             "wgmma.mma_async.sync.aligned.m64n", 16 * blocks, is_tf32 ? "k8" : "k16", ".f32.", type, '.',
             type, " {", join(names), "}, ", inputs, ", ", operand(1), ", add, 1, 1", untransposed,
             "; }\" : ", join(sums), R"( : "r"(add), "l"(w), )",
             local_inputs ? R"("l"(x))" : R"("r"(x.s0), "r"(x.s1), "r"(x.s2), "r"(x.s3))", ");");
}

/// The functions that start a product, for each of `widths`, in blocks.
inline std::string functions(const Problem& problem, const std::set<std::size_t>& widths) {
  const auto function = [&](std::string_view name, std::string_view type, bool local_inputs) {
    std::string text = cat("INLINE void ", name, "(int blocks, float* sums, ",
                           local_inputs ? "ulong" : "uint4", " x, ulong w, int add) {\n");
    for (const std::size_t blocks : widths)
      text += cat("  if (blocks == ", blocks, ") ", instruction(type, blocks, local_inputs), '\n');
    return text + "}\n";
  };
  if (tensor_cores::is_split(problem))
    return function("wgmma", "tf32", false) + function("wgmma_rest", "bf16", false);
  const std::string_view type = tensor_cores::is_half(problem) ? "f16" : "tf32";
  return function("wgmma", type, false) + function("wgmma_local", type, true);
}

inline void write(LaunchWriter& writer, const Problem& problem, const std::set<std::size_t>& widths) {
  writer.generate("generated/wgmma.cl", functions(problem, widths)).patch_binary(for_hopper_only);
}

}  // namespace lamina::detail::warp_groups
