#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace lamina::detail {

/// Entry `index` of SplitMix64's stream for `seed`. Unlike <random>, it is the same on every platform.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// From -limit to limit.
inline std::vector<float> uniform_numbers(std::size_t count, double limit, std::uint64_t seed) {
  std::vector<float> numbers(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double from_0_to_2 = static_cast<double>(random_bits(seed, i) >> 11U) * 0x1p-52;
    numbers[i] = static_cast<float>((from_0_to_2 - 1) * limit);
  }
  return numbers;
}

}  // namespace lamina::detail
