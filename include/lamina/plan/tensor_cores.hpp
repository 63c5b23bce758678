// What the strategies for NVIDIA's tensor cores share: the host's side of kernels/nvidia/blocks.cl.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include <lamina/plan/product.hpp>

namespace lamina::detail::tensor_cores {

inline bool apply_to(const Problem& problem) {
  return problem.device.nvidia_capability >= 80 && problem.precision.storage != ElementType::float64;
}

/// What a work-group can really have; OpenCL reports 48 KiB on all of these devices.
inline std::size_t local_bytes(const Problem& problem) {
  const unsigned capability = problem.device.nvidia_capability;
  const std::size_t kibibytes = capability == 90 || capability == 100 ? 226 : capability == 80 ? 162 : 98;
  return kibibytes << 10U;
}

constexpr std::size_t blocks(std::size_t extent) { return divide_up(extent, 16); }

inline bool is_half(const Problem& problem) { return problem.precision.storage == ElementType::float16; }
inline std::size_t block_bytes(const Problem& problem) { return 256 * size_of(problem.precision.storage); }
inline std::size_t weight_blocks(const Layer& layer) { return blocks(layer.depth) * blocks(layer.columns); }

inline std::size_t weight_blocks(const std::vector<Layer>& chain) {
  std::size_t total = 0;
  for (const Layer& layer : chain) total += weight_blocks(layer);
  return total;
}

/// Microseconds for `count` products of two blocks on one compute unit, at its peak.
inline double product_time(const Problem& problem, std::size_t count) {
  const double instructions = is_half(problem) ? 2 : problem.precision.fast ? 4 : 8;
  return cost::of(count) * instructions * 0.85e-3;
}

/// Microseconds to finish `count` blocks of sums on one compute unit.
inline double finish_time(const Problem& problem, std::size_t count) {
  return cost::products(problem, count * 256 * (is_half(problem) || problem.precision.fast ? 8 : 20));
}

/// Which of a block's 16 values of k a lane holds.
enum class Order : std::uint8_t { plain, lanes };

/// The k, within its block, of element `element` of a lane's register `word` (0 or 1) in step `step`.
constexpr std::size_t depth_index(Order order, bool half, std::size_t lane, std::size_t step,
                                  std::size_t word, std::size_t element) {
  if (order == Order::lanes) return lane % 4 * 4 + (half ? 2 * word + element : 2 * step + word);
  return half ? 8 * word + lane % 4 * 2 + element : 8 * step + 4 * word + lane % 4;
}

/// For each element of a packed block, its column and its k within the block.
inline std::vector<std::pair<std::size_t, std::size_t>> block_sources(Order order, bool half) {
  std::vector<std::pair<std::size_t, std::size_t>> sources;
  const std::size_t per_word = half ? 2 : 1;
  for (std::size_t i = 0; i < 256; ++i) {
    const std::size_t word = i / per_word % 4;
    const std::size_t lane = i / per_word / 4 % 32;
    const std::size_t column = lane / 8 * 4 + word / 2 * 2 + lane / 4 % 2;
    sources.emplace_back(column, depth_index(order, half, lane, i / per_word / 128, word % 2, i % per_word));
  }
  return sources;
}

/// To nearest, which the tensor cores would not do.
inline std::uint32_t round_to_tf32(std::uint32_t bits) {
  const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
  return is_nan ? 0x7fc00000U : (bits + 0x1000U) & 0xffffe000U;
}

/// [block of columns][block of depth][step][lane], with `depth_blocks` blocks of depth. Word is an element's
/// bits.
template <class Word>
Bytes pack_words(const Layer& layer, Precision precision, Order order, std::size_t depth_blocks) {
  const auto sources = block_sources(order, sizeof(Word) == 2);
  const std::size_t stride = depth_blocks * 16;
  Bytes bytes(blocks(layer.columns) * 16 * stride * sizeof(Word));
  std::byte* next = bytes.data();
  for (std::size_t first = 0; first < layer.columns; first += 16) {
    std::vector<Word> rows(16 * stride);
    const Elements padded{reinterpret_cast<std::byte*>(rows.data()), rows.size(), precision.storage};
    for (std::size_t column = first; column < smaller(first + 16, layer.columns); ++column) {
      convert_elements(layer.node->numbers.elements().slice(column * layer.depth, layer.depth),
                       padded.slice((column - first) * stride, layer.depth));
    }
    for (std::size_t first_k = 0; first_k < stride; first_k += 16) {
      for (const auto& [column, k] : sources) {
        Word word = rows[column * stride + first_k + k];
        if (precision.fast) word = static_cast<Word>(round_to_tf32(word));
        std::memcpy(next, &word, sizeof word);
        next += sizeof word;
      }
    }
  }
  return bytes;
}

/// The weights of `chain`, each layer's depth padded to a multiple of `depth_step` blocks.
inline Argument weights(const Problem& problem, const std::vector<Layer>& chain, Order order,
                        std::size_t depth_step = 1) {
  const auto pack = [precision = problem.precision, order, depth_step](const Layer& layer) {
    const auto pack_as =
        precision.storage == ElementType::float16 ? pack_words<std::uint16_t> : pack_words<std::uint32_t>;
    return pack_as(layer, precision, order, round_up(blocks(layer.depth), depth_step));
  };
  return packed_weights(order == Order::plain ? "blocks" : "lanes", chain, pack);
}

inline LaunchWriter writer_for(const Problem& problem) {
  LaunchWriter writer{problem, /*nvidia_ptx=*/true};
  writer.define("TF32", problem.precision.fast);
  return writer;
}

/// Adds the constants and arguments of CHAIN_PARAMETERS, with the weights in lane order.
inline LaunchWriter& write_lane_chain(LaunchWriter& writer, const Problem& problem, std::size_t first,
                                      const std::vector<Layer>& chain) {
  return write_chain(writer, problem, first, chain, weights(problem, chain, Order::lanes),
                     [&](const Layer& layer) { return weight_blocks(layer) * block_bytes(problem) / 16; });
}

inline Launch finish(LaunchWriter& writer, const char* kernel, const char* source, Geometry geometry) {
  return writer.finish(kernel, {kernels::nvidia_blocks, kernels::nvidia_lane_order, source}, geometry);
}

}  // namespace lamina::detail::tensor_cores
