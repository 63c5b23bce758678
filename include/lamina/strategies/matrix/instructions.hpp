// The host's side of kernels/matrix/instruction.cl: a row for each instruction that a vendor's file has.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include <lamina/strategies/cost.hpp>
#include <lamina/strategies/launch_writer.hpp>
#include <lamina/strategies/packing.hpp>

namespace lamina::detail::matrix {

struct Instruction {
  MatrixUnit unit;
  ElementType type;
  std::size_t lanes;
  std::size_t depth;
  /// Of the weights: a panel is a block, and a run is what one lane has of a column.
  PanelOrder order;
  /// A lane's registers for one step of 16 columns.
  std::size_t step_registers;
  std::string_view file;
  /// What that file and the emulation need to be told.
  std::string_view constants;
  std::string_view build_options = {};
};

/// Half as many threads, with twice the registers.
inline constexpr std::string_view intel_options = "-cl-intel-256-GRF-per-thread";

// clang-format off
inline constexpr auto instructions = std::to_array<Instruction>({
    {MatrixUnit::intel_8, ElementType::float16, 8, 16, {8, 2}, 16, "matrix/intel.cl",
     "#define LANES 8\n#define LAYOUT INTEL\n", intel_options},
    {MatrixUnit::intel_16, ElementType::float16, 16, 16, {8, 1}, 8, "matrix/intel.cl",
     "#define LANES 16\n#define LAYOUT INTEL\n", intel_options},
    {MatrixUnit::amd_gfx11, ElementType::float16, 32, 16, {16, 16}, 8, "matrix/amd_wmma.cl",
     "#define GFX 11\n#define LAYOUT WMMA_GFX11\n"},
    {MatrixUnit::amd_gfx12, ElementType::float16, 32, 16, {16, 8}, 4, "matrix/amd_wmma.cl",
     "#define GFX 12\n#define LAYOUT WMMA_GFX12\n"},
    {MatrixUnit::amd_mfma, ElementType::float16, 64, 16, {16, 4}, 2, "matrix/amd_mfma.cl", "#define LAYOUT MFMA\n"},
    {MatrixUnit::amd_mfma, ElementType::float32, 64, 4, {16, 1}, 1, "matrix/amd_mfma.cl", "#define LAYOUT MFMA\n"},
    {MatrixUnit::nvidia_turing, ElementType::float16, 32, 16, {16, 2}, 4, "matrix/nvidia_turing.cl",
     "#define LAYOUT MMA_SYNC\n"},
});
// clang-format on

/// Null if `unit` has none for that type, or has kernels of its own.
constexpr const Instruction* instruction_of(MatrixUnit unit, ElementType type = ElementType::float16) {
  for (const Instruction& instruction : instructions) {
    if (instruction.unit == unit && instruction.type == type) return &instruction;
  }
  return nullptr;
}

/// The device's own, for the problem's type.
inline const Instruction* instruction_of(const Problem& problem) {
  return instruction_of(problem.device.capabilities.matrix_unit, problem.precision.storage);
}

/// Microseconds for `count` multiply-adds on one compute unit. In float, MFMA does twice what plain
/// instructions do. A lane loads its own operands, which keeps the unit from its peak.
inline double product_time(const Problem& problem, std::size_t count) {
  constexpr double efficiency = 0.7;
  const bool is_half = problem.precision.storage == ElementType::float16;
  return (is_half ? cost::of(count) / 2048 * problem.rates().matrix_instruction
                  : cost::products(problem, count) / 2) /
         efficiency;
}

/// Includes the vendor's file.
inline std::string text_of(const Instruction& instruction, bool emulated) {
  const bool fixes_lanes = instruction.unit <= MatrixUnit::intel_16 && !emulated;
  return cat(define("EMULATED", emulated), fixes_lanes ? define("FIXED_LANES", instruction.lanes) : "",
             instruction.constants, include(instruction.file));
}

/// Returns the text that provides kernels/matrix/interface.cl.
inline std::string write(LaunchWriter& writer, const Problem& problem) {
  const Instruction& instruction = *instruction_of(problem);
  const bool emulated = problem.device.capabilities.emulates_matrix_unit;
  if (!emulated) writer.build_options(instruction.build_options);
  return text_of(instruction, emulated) + include("matrix/lanes.cl");
}

}  // namespace lamina::detail::matrix
