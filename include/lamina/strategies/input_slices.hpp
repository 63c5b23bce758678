// The host's side of kernels/common/input_rows.cl and input_slices.cl.
#pragma once

#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

#include <lamina/strategies/launch_writer.hpp>

namespace lamina::detail {

/// Elements that the last window of a sequence has to itself.
inline std::size_t input_gap(const Problem& problem, const Layer& layer) {
  return layer.windows == 1 ? 0 : layer.depth - problem.stride(layer.input);
}

inline void write_input_rows(LaunchWriter& writer, const Problem& problem, const Layer& layer) {
  writer.define("X_WINDOWS", layer.windows).define("X_GAP", input_gap(problem, layer));
}

/// The layer's input is made of runs of this many elements, which each start on a multiple of it in memory.
inline std::size_t input_alignment(const Problem& problem, const Layer& layer) {
  if (layer.slices.empty()) return std::gcd(problem.stride(layer.input), input_gap(problem, layer));
  std::size_t alignment = 0;
  std::size_t column = 0;
  for (const Slice& slice : layer.slices) {
    for (const std::size_t offset : {problem.stride(slice.value), slice.first, column})
      alignment = std::gcd(alignment, offset);
    column += slice.count;
  }
  return alignment;
}

/// The tensor that a layer's kernel takes as `x`.
inline ValueId input_tensor(const Layer& layer) {
  return layer.slices.empty() ? layer.input : layer.slices.front().value;
}

/// The slices' tensors become arguments of the epilogue, so that must be written afterwards.
inline void write_input_slices(LaunchWriter& writer, const Problem& problem, const Layer& layer) {
  write_input_rows(writer, problem, layer);
  writer.define("INPUT_SLICES", layer.slices.size())
      .define("INPUT_ALIGNMENT", input_alignment(problem, layer));
  if (layer.slices.empty()) return;
  std::vector<std::string> slices;
  std::size_t column = 0;
  for (const Slice& slice : layer.slices) {
    slices.push_back(cat('{', writer.tensor_start(slice.value), " + ", slice.first, ", ",
                         problem.stride(slice.value), ", ", column, '}'));
    column += slice.count;
  }
  writer.define("SLICE_LIST", join(slices));
}

}  // namespace lamina::detail
