// A buffer of tagged words, through which work-groups pass a row's values to each other, and to and from the
// host: kernels/one_launch/exchange.cl. A place has 64 bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lamina::detail {

/// Some of the 32-bit words of a row.
struct WordRange {
  std::size_t first;
  std::size_t count;
};

namespace tagged_words {

/// Holds the last session that must end.
inline constexpr std::size_t stop_place = 0;
/// In a mailbox, the device writes here the last session that gave up. The two are in different cache lines.
inline constexpr std::size_t ended_place = 16;
/// Places before the first word.
inline constexpr std::size_t header = 32;
/// The host's tags are odd, and so never the 0 of fresh memory.
inline constexpr std::uint32_t tag_step = 2;
/// Nanoseconds that a work-group waits for another. No sender that runs takes nearly as long.
inline constexpr std::size_t patience = 5'000'000;

constexpr std::size_t bytes(std::size_t words) { return sizeof(std::uint64_t) * (header + words); }

}  // namespace tagged_words
}  // namespace lamina::detail
