// Ctrl-C, a hang-up and SIGTERM end a command at once, and take its unfinished files with them.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>

#include "terminal.hpp"

namespace lamina::cli {

class Interruptions {
 public:
  /// Never destroyed, because a signal may come while the process exits.
  static Interruptions& instance() {
    static auto* const only = new Interruptions;
    return *only;
  }

  /// Call before any thread starts. A closed pipe and a limit on files' size become failed writes.
  static void watch() {
#ifdef _WIN32
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { instance().interrupt(); });
#else
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hang_up {};
    sigaction(SIGHUP, nullptr, &hang_up);
    if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // nohup ignores it
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    // A thread can act while the command is inside a driver's compiler, and do more than a handler may.
    std::thread{[signals] {
      for (int signal = 0; sigwait(&signals, &signal) == 0;) instance().interrupt();
    }}.detach();
#endif
  }

  /// From now on the command has something to save, and asks `requested` itself.
  void defer() {
    const std::lock_guard lock{mutex_};
    deferred_ = true;
  }

  [[nodiscard]] bool requested() const { return requested_; }

  /// Calls `create`, which makes the file at `path`. An interruption removes it.
  template <class Create>
  void add_unfinished(const std::filesystem::path& path, const Create& create) {
    const std::lock_guard lock{mutex_};
    unfinished_.insert(path);
    create();
  }

 private:
  void interrupt() {
    const std::lock_guard lock{mutex_};
    requested_ = true;
    if (deferred_) return;
    std::error_code gone;
    for (const std::filesystem::path& path : unfinished_) std::filesystem::remove(path, gone);
    if (is_terminal(stderr)) std::fputc('\n', stderr);  // past any progress bar
    std::fputs("lamina: interrupted; no output file was changed\n", stderr);
    std::_Exit(1);
  }

  std::mutex mutex_;
  std::set<std::filesystem::path> unfinished_;
  bool deferred_ = false;
  std::atomic<bool> requested_ = false;
};

}  // namespace lamina::cli
