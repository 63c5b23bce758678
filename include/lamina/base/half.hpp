#pragma once

#include <bit>
#include <cstdint>

namespace lamina {

/// An IEEE 754 16-bit number. It only stores: arithmetic on it happens in float.
class half {
 public:
  constexpr half() = default;

  /// Rounds to the nearest half, ties to even.
  constexpr explicit half(float value) : bits_(round(value)) {}

  constexpr operator float() const {  // NOLINT(google-explicit-constructor): widening is exact
    const std::uint32_t sign = (bits_ & 0x8000U) << 16U;
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    if (magnitude >= 0x7c00U) return std::bit_cast<float>(sign | 0x7f800000U | magnitude << 13U);
    if (magnitude >= 0x0400U) return std::bit_cast<float>(sign | ((magnitude << 13U) + rebias));
    return std::bit_cast<float>(sign |
                                std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
  }

  static constexpr half from_bits(std::uint16_t bits) { return std::bit_cast<half>(bits); }
  [[nodiscard]] constexpr std::uint16_t bits() const { return bits_; }

 private:
  static constexpr std::uint32_t rebias = (127U - 15U) << 23U;

  static constexpr std::uint16_t round(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return static_cast<std::uint16_t>((bits >> 16U & 0x8000U) | round_magnitude(bits & 0x7fffffffU));
  }

  static constexpr std::uint32_t round_magnitude(std::uint32_t bits) {
    if (bits > 0x7f800000U) return 0x7e00U;   // NaN
    if (bits >= 0x47800000U) return 0x7c00U;  // 65536 and above
    if (bits >= 0x38800000U) return (bits - rebias + 0xfffU + (bits >> 13U & 1U)) >> 13U;
    // Floats near 0.5 are as far apart as subnormal halves, so the addition does the rounding.
    return std::bit_cast<std::uint32_t>(std::bit_cast<float>(bits) + 0.5F) - 0x3f000000U;
  }

  std::uint16_t bits_ = 0;
};

}  // namespace lamina
