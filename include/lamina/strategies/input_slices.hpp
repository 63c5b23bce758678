// The host's side of kernels/common/input_slices.cl.
#pragma once

#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

#include <lamina/strategies/launch_writer.hpp>

namespace lamina::detail {

/// The layer's input is made of runs of this many elements, which each start on a multiple of it in memory.
inline std::size_t input_alignment(const Problem& problem, const Layer& layer) {
  if (layer.slices.empty()) return problem.stride(layer.input);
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
