#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "terminal.hpp"
#include "text.hpp"

namespace lamina::cli {

/// `[#####---------------]  25%  3 s left  status`, or only the status if the job's length is unknown.
inline std::string progress_line(std::optional<double> fraction, double seconds, std::string_view status) {
  if (!fraction) return std::string{status};
  constexpr std::size_t length = 20;
  const double done = std::clamp(*fraction, 0.0, 1.0);
  const auto filled = static_cast<std::size_t>(done * length);
  const std::string left =
      done > 0 ? cat(static_cast<long long>(seconds * (1 - done) / done), " s left  ") : "";
  return cat('[', std::string(filled, '#'), std::string(length - filled, '-'), "] ",
             static_cast<int>(done * 100), "%  ", left, status);
}

/// One line on stderr that shows how far a job has come. It appears only on a terminal, and only once the job
/// has proved long; it is erased at the end of the scope.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted = true) : visible_(wanted && is_terminal(stderr)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  [[nodiscard]] bool is_visible() const { return visible_; }

  /// A first run builds kernels, and nothing tells how far that has come. The next `update` replaces this.
  void show_compiling() {
    if (visible_) draw("Compiling kernels; later runs will find them in the cache");
    is_compiling_ = true;
  }

  void update(std::optional<double> fraction, std::string_view status) {
    const Clock::time_point now = Clock::now();
    if (std::exchange(is_compiling_, false)) {
      erase();
      start_ = now;
    }
    if (!visible_ || now < next_drawing_) return;
    next_drawing_ = now + std::chrono::milliseconds{100};
    draw(progress_line(fraction, std::chrono::duration<double>{now - start_}.count(), status));
  }

  /// Makes room for other text. The next `update` draws the bar again.
  void erase() {
    if (drawn_ > 0) std::cerr << '\r' + std::string(drawn_, ' ') + '\r' << std::flush;
    drawn_ = 0;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void draw(std::string line) {
    line.resize(drawn_ = std::max(drawn_, line.size()), ' ');
    std::cerr << '\r' + line << std::flush;
  }

  bool visible_;
  bool is_compiling_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_ + std::chrono::milliseconds{500};
  std::size_t drawn_ = 0;
};

/// The result of `work`, which builds kernels and prints nothing.
template <class Work>
auto while_compiling(const Work& work) {
  ProgressBar progress;
  progress.show_compiling();
  return work();
}

}  // namespace lamina::cli
