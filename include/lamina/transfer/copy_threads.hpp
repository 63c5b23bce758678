#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include <lamina/base/elements.hpp>

namespace lamina::detail {

/// Copies and converts host memory on several threads, since one core moves a fraction of what a GPU's link
/// carries. The helpers sleep between calls.
class CopyThreads {
 public:
  /// `threads` includes the caller's.
  explicit CopyThreads(std::size_t threads) {
    helpers_.reserve(threads);
    try {
      while (this->threads() < threads) helpers_.emplace_back(&CopyThreads::help, this);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
    }
  }

  CopyThreads(const CopyThreads&) = delete;
  CopyThreads& operator=(const CopyThreads&) = delete;

  ~CopyThreads() {
    {
      const std::lock_guard lock{mutex_};
      is_stopping_ = true;
    }
    work_came_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
  }

  [[nodiscard]] std::size_t threads() const { return helpers_.size() + 1; }

  /// Notes a copy for the next `copy`.
  void add(ConstElements from, Elements to) {
    const std::size_t step = piece_bytes / size_of(from.type);
    for (std::size_t first = 0; first < from.size; first += step) {
      const std::size_t count = smaller(step, from.size - first);
      pieces_.push_back({from.slice(first, count), to.slice(first, count)});
    }
  }

  /// Forgets the copies that were noted.
  void clear() { pieces_.clear(); }

  /// Returns once all of them are done.
  void copy() {
    std::unique_lock lock{mutex_};
    untaken_ = unfinished_ = pieces_.size();
    work_came_.notify_all();
    take_pieces(lock);
    work_ended_.wait(lock, [this] { return unfinished_ == 0; });
  }

 private:
  /// Small enough that a helper which wakes late leaves its share to the others.
  static constexpr std::size_t piece_bytes = std::size_t{1} << 18U;

  struct Piece {
    ConstElements from;
    Elements to;
  };

  void take_pieces(std::unique_lock<std::mutex>& lock) {
    while (untaken_ > 0) {
      const Piece piece = pieces_[--untaken_];
      lock.unlock();
      convert_elements(piece.from, piece.to);
      lock.lock();
      if (--unfinished_ == 0) work_ended_.notify_one();
    }
  }

  void help() {
    std::unique_lock lock{mutex_};
    while (!is_stopping_) {
      take_pieces(lock);
      work_came_.wait(lock, [this] { return untaken_ > 0 || is_stopping_; });
    }
  }

  /// Helpers read it only during `copy`.
  std::vector<Piece> pieces_;
  std::mutex mutex_;
  std::condition_variable work_came_;
  std::condition_variable work_ended_;
  std::size_t untaken_ = 0;
  std::size_t unfinished_ = 0;
  bool is_stopping_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace lamina::detail
