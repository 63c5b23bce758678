// The host's side of the tagged words in host memory. It uses no OpenCL.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>

#include <lamina/strategies/tagged_words.hpp>

namespace lamina::detail {

/// A pass is one row there and back, and has a tag. A session is one launch, and its number only grows.
class Mailbox {
 public:
  using Clock = std::chrono::steady_clock;
  using Place = std::atomic<std::uint64_t>;
  static_assert(sizeof(Place) == 8 && Place::is_always_lock_free);

  enum class Outcome : std::uint8_t { answered, ended, silent };

  explicit Mailbox(std::span<std::byte> memory) : places_(reinterpret_cast<Place*>(memory.data())) {
    for (std::size_t i = 0; i < memory.size() / sizeof(Place); ++i) new (places_ + i) Place{0};
  }

  [[nodiscard]] std::uint64_t session() const { return session_; }
  [[nodiscard]] std::uint32_t tag() const { return tag_; }

  /// Ends earlier sessions, and skips the tags for which their kernels may still be waiting.
  void open_session() {
    stop();
    ++session_;
    tag_ += 2 * tagged_words::tag_step;
  }

  void next_pass() { tag_ += tagged_words::tag_step; }
  [[nodiscard]] Place& stop_signal() const { return places_[tagged_words::stop_place]; }
  void stop() { places_[tagged_words::stop_place].store(session_, std::memory_order_release); }
  [[nodiscard]] bool has_ended() const {
    return places_[tagged_words::ended_place].load(std::memory_order_acquire) >= session_;
  }

  /// Posts the first words of the row.
  void post(std::span<const std::uint32_t> words) {
    const std::uint64_t tagged = std::uint64_t{tag_} << 32U;
    Place* place = places_ + tagged_words::header;
    for (const std::uint32_t word : words) (place++)->store(tagged | word, std::memory_order_relaxed);
  }

  /// Spins until this pass's words from `first` on are all in `words`, the kernel gives up, or `deadline`.
  Outcome collect(std::size_t first, std::span<std::uint32_t> words, Clock::time_point deadline) const {
    constexpr unsigned polls_per_check = 256;
    const Place* place = places_ + tagged_words::header + first;
    const std::uint32_t tag = tag_;
    unsigned polls = 0;
    for (std::uint32_t& word : words) {
      std::uint64_t seen = 0;
      while ((seen = place->load(std::memory_order_relaxed)) >> 32U != tag) {
        if (++polls % polls_per_check != 0) continue;
        if (has_ended()) return Outcome::ended;
        if (Clock::now() > deadline) return Outcome::silent;
      }
      word = static_cast<std::uint32_t>(seen);
      ++place;
    }
    return Outcome::answered;
  }

 private:
  Place* places_;
  std::uint64_t session_ = 0;
  /// It wraps within the first few hundred passes, so that wrapping is nothing rare.
  std::uint32_t tag_ = UINT32_MAX - 200 * tagged_words::tag_step;
};

}  // namespace lamina::detail
