// Watching outputs arrive in host memory, which is sooner than a queue reports that its kernels have ended.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include <lamina/base/elements.hpp>

namespace lamina::detail {

/// What stands where a result is awaited: cut to any width, it is a NaN that no arithmetic gives. A result
/// that has these bits all the same only seems late.
inline constexpr std::uint64_t awaited_bits = 0x7FF4'5A5A'7FA5'7D5A;

/// Calls `visit` with the first of the elements, as unsigned words of their size, which is at least 2.
template <class Visit>
auto visit_words(Elements elements, const Visit& visit) {
  if (size_of(elements.type) == 2) return visit(reinterpret_cast<std::uint16_t*>(elements.data));
  if (size_of(elements.type) == 4) return visit(reinterpret_cast<std::uint32_t*>(elements.data));
  return visit(reinterpret_cast<std::uint64_t*>(elements.data));
}

inline void mark_awaited(Elements results) {
  visit_words(results, [&]<class Word>(Word* words) {
    std::fill_n(words, results.size, static_cast<Word>(awaited_bits));
  });
}

/// Spins until every result has replaced its mark, which needs no order among them. False at the deadline.
inline bool arrive_by(Elements results, std::chrono::steady_clock::time_point deadline) {
  const bool arrived = visit_words(results, [&]<class Word>(Word* words) {
    const volatile Word* seen = words;
    for (std::size_t i = 0; i < results.size; ++i) {
      while (seen[i] == static_cast<Word>(awaited_bits)) {
        if (std::chrono::steady_clock::now() > deadline) return false;
      }
    }
    return true;
  });
  std::atomic_thread_fence(std::memory_order_acquire);
  return arrived;
}

}  // namespace lamina::detail
