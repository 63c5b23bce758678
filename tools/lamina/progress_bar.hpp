#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include <lamina/base/text.hpp>

namespace lamina::cli {

inline bool is_terminal(std::FILE* stream) {
#ifdef _WIN32
  return _isatty(_fileno(stream)) != 0;
#else
  return isatty(fileno(stream)) != 0;
#endif
}

/// `[#####---------------]  25%  3 s left  status`, or only the status if the job's length is unknown.
inline std::string progress_line(std::optional<double> fraction, double seconds, std::string_view status) {
  if (!fraction) return std::string{status};
  constexpr std::size_t length = 20;
  const double done = std::clamp(*fraction, 0.0, 1.0);
  const auto filled = static_cast<std::size_t>(done * length);
  const std::string left =
      done > 0 ? detail::cat(static_cast<long long>(seconds * (1 - done) / done), " s left  ") : "";
  return detail::cat('[', std::string(filled, '#'), std::string(length - filled, '-'), "] ",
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

  void update(std::optional<double> fraction, std::string_view status) {
    const Clock::time_point now = Clock::now();
    if (!visible_ || now < next_drawing_) return;
    next_drawing_ = now + std::chrono::milliseconds{100};
    std::string line = progress_line(fraction, std::chrono::duration<double>{now - start_}.count(), status);
    line.resize(drawn_ = std::max<std::size_t>(drawn_, line.size()), ' ');
    std::cerr << '\r' + line << std::flush;
  }

  /// Makes room for other text. The next `update` draws the bar again.
  void erase() {
    if (drawn_ > 0) std::cerr << '\r' + std::string(drawn_, ' ') + '\r' << std::flush;
    drawn_ = 0;
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool visible_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_ + std::chrono::milliseconds{500};
  std::size_t drawn_ = 0;
};

}  // namespace lamina::cli
