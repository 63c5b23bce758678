// Ctrl-C as an Error, so that unfinished files are removed. A second one ends the process at once.
#pragma once

#include <csignal>

#include <lamina/base/error.hpp>

namespace lamina::cli {

inline volatile std::sig_atomic_t interrupted = 0;

/// From here on, the command must call `stop_if_interrupted` often.
inline void defer_interruptions() {
  const auto note = [](int /*signal*/) { interrupted = 1; };
  for (const int signal : {SIGINT, SIGTERM}) {
#ifdef _WIN32
    std::signal(signal, note);
#else
    // Unlike std::signal, this also ends a read that is waiting for standard input.
    struct sigaction action {};
    action.sa_handler = note;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(signal, &action, nullptr);
#endif
  }
}

inline void stop_if_interrupted() {
  if (interrupted != 0) throw Error("interrupted; no output file was changed");
}

}  // namespace lamina::cli
