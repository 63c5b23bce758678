// What any kernel on kernels/matrix/interface.cl needs for the unit of its Shape.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include <lamina/strategies/fused/shape.hpp>
#include <lamina/strategies/nvidia/warp_groups.hpp>

namespace lamina::detail::fused {

inline LaunchWriter writer_for(const Problem& problem, const Shape& shape) {
  if (shape.unit < MatrixUnit::nvidia_mma) return LaunchWriter{problem};
  return tensor_cores::writer_for(problem, shape.unit == MatrixUnit::nvidia_wgmma);
}

/// Returns the include of the unit's file.
inline std::string write_unit(LaunchWriter& writer, const Problem& problem, const Shape& shape) {
  shape.define_in(writer, problem.precision);
  if (shape.has_lanes()) return matrix::write(writer, problem);
  if (shape.is_portable()) {
    writer.define("ITEM_ROWS", shape.item_rows);
    return include("matrix/portable.cl");
  }
  if (shape.unit == MatrixUnit::nvidia_wgmma) {
    warp_groups::write(writer, problem, {shape.rows / 16});
    return include("matrix/nvidia_wgmma.cl");
  }
  writer.define("DOUBLE_COLUMNS",
                problem.device.capabilities.matrix_unit == MatrixUnit::nvidia_wgmma ? 16 : 8);
  return include("matrix/nvidia_mma.cl");
}

/// [k][column], padded to fours both ways.
inline WeightLayout plain_layout(const Problem& problem, const Product& matrices) {
  return layout_of(problem, matrices, PanelOrder{round_up(matrices.columns, 4)}, 4);
}

inline WeightLayout weight_layout(const Problem& problem, const Shape& shape, const Product& matrices) {
  if (shape.is_portable()) return plain_layout(problem, matrices);
  if (shape.has_lanes()) {
    const matrix::Instruction& instruction = shape.instruction(problem.precision);
    return layout_of(problem, matrices, instruction.order, instruction.depth);
  }
  return layout_of(problem, matrices,
                   FragmentOrder{FragmentOrder::Operand::left, false, problem.precision.fast}, 16);
}

/// For a layer whose inputs are `taps` tokens, each padded to whole steps.
inline WeightLayout weight_layout(const Problem& problem, const Shape& shape, Product matrices,
                                  std::size_t taps) {
  if (taps == 1) return weight_layout(problem, shape, matrices);
  const std::size_t padded_tap = round_up(matrices.depth / taps, shape.step_depth(problem.precision));
  const std::size_t depth = std::exchange(matrices.depth, taps * padded_tap);
  WeightLayout layout = weight_layout(problem, shape, matrices);
  layout.depth = depth;
  layout.taps = taps;
  layout.padded_tap = padded_tap;
  return layout;
}

/// Microseconds of a compute unit for `count` multiply-adds.
inline double product_time(const Problem& problem, const Shape& shape, std::size_t count) {
  const ElementType type = problem.precision.storage;
  if (shape.is_portable()) return 0.82 * cost::staged_products(problem, count);
  if (shape.has_lanes()) return matrix::product_time(problem, count);
  if (type == ElementType::float64) return 0.41 * cost::products(problem, count);
  const bool splits = shape.splits(problem.precision);
  const double blocks = cost::of(count) / 4096;
  if (shape.unit == MatrixUnit::nvidia_mma)
    return (splits ? 1.7 : 1.06) * blocks * tensor_cores::product_time(problem, 1);
  // A warp group's instruction takes its weights from registers, which costs as much as 40 rows do.
  return (splits ? 0.74 : 0.35) * (1 + 40 / cost::of(shape.rows)) * blocks *
         warp_groups::product_time(problem, 1);
}

}  // namespace lamina::detail::fused
