// Weights in the orders that NVIDIA's tensor cores read them, in blocks of 16 × 16. Padding is zero.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <lamina/emit/launch.hpp>
#include <lamina/strategies/problem.hpp>

namespace lamina::detail::tensor_cores {

constexpr std::size_t blocks(std::size_t extent) { return divide_up(extent, 16); }

/// Weights come in pieces of 512 bytes: what one step of a product reads for one block of columns.
struct BlockLayout {
  /// Whether a lane's inputs are four consecutive columns. If not, they are as ldmatrix delivers them, and
  /// the depth is padded to whole slabs of 128 bytes.
  bool lane_order;
  /// Pieces are [step][block] and in the order of local memory, rather than [block][step] and in that of
  /// registers.
  bool for_warp_groups;
};

/// Where an element of a piece comes from: its column, and its k, within the block.
struct PieceSource {
  std::size_t column;
  std::size_t k;
};

/// `step` counts within the block: a block of halves is one step deep, and one of floats two.
constexpr PieceSource piece_source(BlockLayout layout, bool half, std::size_t step, std::size_t element) {
  const std::size_t word = half ? element / 2 : element;
  const std::size_t lane = layout.for_warp_groups ? word % 32 : word / 4;
  const std::size_t operand = layout.for_warp_groups ? word / 32 : word % 4;
  // Of a lane's four registers, two are for each eight columns, and within those, one for each half of the
  // depth.
  const std::size_t column = lane / 8 * 4 + operand / 2 * 2 + lane / 4 % 2;
  const std::size_t deep = operand % 2;
  if (layout.lane_order) return {column, lane % 4 * 4 + (half ? 2 * deep + element % 2 : 2 * step + deep)};
  return {column, half ? 8 * deep + lane % 4 * 2 + element % 2 : 8 * step + 4 * deep + lane % 4};
}

/// A weight for TF32 products: rounded to nearest, which the tensor cores would not do. Warp groups that read
/// plain inputs from local memory cut those toward zero, on average by 3.5e-4 of their size, and the weights
/// make up for it.
inline std::uint32_t tf32_weight(std::uint32_t bits, BlockLayout layout) {
  const float weight =
      std::bit_cast<float>(bits) * (layout.for_warp_groups && !layout.lane_order ? 1.00035F : 1);
  return std::isnan(weight) ? 0x7fc00000U : (std::bit_cast<std::uint32_t>(weight) + 0x1000U) & 0xffffe000U;
}

/// A layer's depth as it is packed, in elements of `element_bytes`.
constexpr std::size_t padded_depth(const Layer& layer, BlockLayout layout, std::size_t element_bytes) {
  return round_up(layer.depth, layout.lane_order ? 16 : 128 / element_bytes);
}

/// Word holds an element's bits.
template <class Word>
Bytes pack_words(const Layer& layer, Precision precision, BlockLayout layout) {
  constexpr std::size_t piece = 512 / sizeof(Word);
  constexpr std::size_t block_steps = 256 / piece;
  const std::size_t stride = padded_depth(layer, layout, sizeof(Word));
  const std::size_t steps = stride / 16 * block_steps;
  std::vector<std::size_t> sources(256);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const PieceSource source = piece_source(layout, sizeof(Word) == 2, i / piece, i % piece);
    sources[i] = source.column * stride + source.k;
  }

  Bytes bytes(blocks(layer.columns) * steps * 512);
  for (std::size_t block = 0; block < blocks(layer.columns); ++block) {
    std::vector<Word> rows(16 * stride);
    const Elements padded{reinterpret_cast<std::byte*>(rows.data()), rows.size(), precision.storage};
    for (std::size_t column = 16 * block; column < smaller(16 * block + 16, layer.columns); ++column) {
      convert_elements(layer.node->numbers.elements().slice(column * layer.depth, layer.depth),
                       padded.slice(column % 16 * stride, layer.depth));
    }
    for (std::size_t step = 0; step < steps; ++step) {
      std::byte* to = bytes.data() + 512 * (layout.for_warp_groups ? step * blocks(layer.columns) + block
                                                                   : block * steps + step);
      for (std::size_t i = 0; i < piece; ++i) {
        Word word = rows[step / block_steps * 16 + sources[step % block_steps * piece + i]];
        if (precision.fast) word = static_cast<Word>(tf32_weight(word, layout));
        std::memcpy(to + i * sizeof word, &word, sizeof word);
      }
    }
  }
  return bytes;
}

inline Bytes pack_blocks(const Layer& layer, Precision precision, BlockLayout layout) {
  if (precision.storage == ElementType::float16) return pack_words<std::uint16_t>(layer, precision, layout);
  return pack_words<std::uint32_t>(layer, precision, layout);
}

}  // namespace lamina::detail::tensor_cores
