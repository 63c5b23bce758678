// Packing weights in FragmentOrder: the host's side of kernels/nvidia/blocks.cl.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <lamina/parameters/layout.hpp>

namespace lamina::detail {

/// Where an element of a piece comes from: its column, and its k, within the block.
struct PieceSource {
  std::size_t column;
  std::size_t k;
};

/// A piece is what one step of a product reads for one block of columns. `step` counts within the block: a
/// block of halves is one step deep, one of floats two, and one of doubles, which are only `left`, four.
constexpr PieceSource piece_source(FragmentOrder order, std::size_t element_bytes, std::size_t step,
                                   std::size_t element) {
  if (element_bytes == 8) return {element / 8 * 2 + element % 2, 4 * step + element / 2 % 4};
  const bool half = element_bytes == 2;
  const bool left = order.operand == FragmentOrder::Operand::left;
  const std::size_t word = half ? element / 2 : element;
  const std::size_t lane = order.for_warp_groups ? word % 32 : word / 4;
  const std::size_t number = order.for_warp_groups ? word / 32 : word % 4;
  // A lane's four registers are for two sets of eight columns, and the two halves of the step's depth.
  const std::size_t column = left ? lane / 4 * 2 + number % 2 : lane / 8 * 4 + number / 2 * 2 + lane / 4 % 2;
  const std::size_t deep = left ? number / 2 : number % 2;
  if (order.operand == FragmentOrder::Operand::right_lane)
    return {column, lane % 4 * 4 + (half ? 2 * deep + element % 2 : 2 * step + deep)};
  return {column, half ? 8 * deep + lane % 4 * 2 + element % 2 : 8 * step + 4 * deep + lane % 4};
}

/// Inputs that reach the tensor cores straight from local memory are cut toward zero, on average by 3.5e-4 of
/// their size, and the weights make up for it.
inline float tf32_factor(FragmentOrder order) {
  using enum FragmentOrder::Operand;
  const bool inputs_are_cut = order.operand == left || (order.operand == right && order.for_warp_groups);
  return inputs_are_cut ? 1.00035F : 1;
}

/// 0 for a layout whose numbers are not rounded to TF32.
inline float tf32_factor(const WeightLayout& layout) {
  const auto* order = std::get_if<FragmentOrder>(&layout.order);
  return order != nullptr && order->tf32 && layout.type == ElementType::float32 ? tf32_factor(*order) : 0;
}

/// A weight for TF32 products: rounded to nearest, which the tensor cores would not do.
inline std::uint32_t tf32_weight(std::uint32_t bits, FragmentOrder order) {
  const float weight = std::bit_cast<float>(bits) * tf32_factor(order);
  return std::isnan(weight) ? 0x7fc00000U : (std::bit_cast<std::uint32_t>(weight) + 0x1000U) & 0xffffe000U;
}

/// Word holds an element's bits.
template <class Word>
void pack_fragments(ConstElements from, const WeightLayout& layout, FragmentOrder order, std::byte* to) {
  constexpr std::size_t piece = 512 / sizeof(Word);
  constexpr std::size_t block_steps = 256 / piece;
  const std::size_t stride = layout.padded_depth;
  const std::size_t steps = stride / 16 * block_steps;
  const std::size_t blocks = divide_up(layout.columns, 16);
  std::vector<std::size_t> sources(256);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const PieceSource source = piece_source(order, sizeof(Word), i / piece, i % piece);
    sources[i] = source.column * stride + source.k;
  }

  for (std::size_t block = 0; block < blocks; ++block) {
    std::vector<Word> rows(16 * stride);
    convert_columns(from, layout, 16 * block, smaller(16, layout.columns - 16 * block),
                    reinterpret_cast<std::byte*>(rows.data()));
    for (std::size_t step = 0; step < steps; ++step) {
      std::byte* place = to + 512 * (order.for_warp_groups ? step * blocks + block : block * steps + step);
      for (std::size_t i = 0; i < piece; ++i) {
        Word word = rows[step / block_steps * 16 + sources[step % block_steps * piece + i]];
        if constexpr (sizeof(Word) == 4) word = order.tf32 ? tf32_weight(word, order) : word;
        std::memcpy(place + i * sizeof word, &word, sizeof word);
      }
    }
  }
}

}  // namespace lamina::detail
