// What every benchmark is made of: a named case that checks its result, times it and names its device.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

#include <lamina/base/environment.hpp>
#include <lamina/lamina.hpp>

namespace lamina::bench {

/// The device under test, which LAMINA_DEVICE chooses.
inline const Context& context() {
  static const Context shared;
  return shared;
}

/// Thrown by a case that does not apply to this machine.
struct Skipped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require_gpu() {
  if (context().device().kind == DeviceKind::cpu) throw Skipped("it is sized for a GPU");
}

template <class Work>
double seconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

/// One case while it runs. It times by the same rules as support/timing.py, which times the peers.
class Case {
 public:
  explicit Case(benchmark::State& state) : state_(&state) {}

  /// For work that does not run on `context()`.
  void runs_on(std::string device) { device_ = std::move(device); }

  /// Names the kernels that were timed.
  void describe(const PlanReport& plan) {
    for (const PlanStep& step : plan.steps) kernels_ += " | " + step.kernel;
  }

  /// The device, then the kernels.
  [[nodiscard]] std::string label() const {
    return (device_.empty() ? context().device().name : device_) + kernels_;
  }

  /// Adds a figure to the report.
  void report(const std::string& name, double value) { state_->counters[name] = value; }

  /// Adds `amount` for each second of the time that was measured.
  void report_rate(const std::string& name, double amount) {
    if (seconds_ > 0) report(name, amount / seconds_);
  }

  /// Ends the case unless the result is right. Nothing is timed before this has passed.
  void check(double error, double tolerance) {
    if (std::isnan(error) || error > tolerance) {
      throw std::runtime_error(detail::cat("wrong result: the error is ", error, ", above ", tolerance));
    }
    report("error", error);
    is_checked_ = true;
  }

  /// The median time of `call`, which waits for its result; also the tail, given enough calls.
  template <class Call>
  void time_calls(Call&& call, std::size_t least_calls = 3) {
    if (!should_time()) return;
    for (double warm = 0; warm < spell() / 5;) warm += seconds_of(call);
    std::vector<double> times;
    for (double spent = 0; spent < spell() || times.size() < least_calls; spent += times.back()) {
      times.push_back(seconds_of(call));
    }
    std::sort(times.begin(), times.end());
    if (times.size() >= 100) report("p99", times[times.size() * 99 / 100] * 1e6);
    if (times.size() >= 1000) report("p999", times[times.size() * 999 / 1000] * 1e6);
    set_seconds(times[times.size() / 2]);
  }

  /// The time of `enqueue` among many, with one wait after the last: the median of three such runs.
  template <class Enqueue>
  void time_queued(Enqueue&& enqueue) {
    if (!should_time()) return;
    const auto run = [&](std::size_t passes) {
      return seconds_of([&] {
        for (std::size_t i = 0; i < passes; ++i) enqueue();
        context().finish();
      });
    };
    std::size_t passes = 1;
    while (run(passes) < spell() / 8) passes *= 2;
    std::vector<double> times{run(passes), run(passes), run(passes)};
    std::sort(times.begin(), times.end());
    set_seconds(times[1] / static_cast<double>(passes));
  }

  /// For a time that the case measures itself.
  void set_seconds(double seconds) { state_->SetIterationTime(seconds_ = seconds); }

  /// How long to time for: LAMINA_BENCH_SECONDS. With 0 a case only checks, which fills the kernel cache.
  static double spell() {
    static const std::string seconds = detail::environment("LAMINA_BENCH_SECONDS");
    static const double value = seconds.empty() ? 0.2 : std::stod(seconds);
    return value;
  }

 private:
  [[nodiscard]] bool should_time() const {
    if (!is_checked_) throw std::logic_error("the case must check its result before it is timed");
    return spell() > 0;
  }

  benchmark::State* state_;
  std::string device_;
  std::string kernels_;
  double seconds_ = 0;
  bool is_checked_ = false;
};

/// Registers a case. Its body runs once. Names read "group/what/.../who", as in "row/square/host/lamina".
inline void add_case(const std::string& name, std::function<void(Case&)> body) {
  const auto run = [body = std::move(body)](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        Case running{state};
        body(running);
        state.SetLabel(running.label());
      } catch (const Skipped& reason) {
        state.SkipWithError(detail::cat("skipped: ", reason.what()).c_str());
      } catch (const std::exception& error) {
        state.SkipWithError(error.what());
      }
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), run)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

/// At namespace scope, `const Cases cases{[] { add_case(...); }};` registers cases before main starts.
struct Cases {
  explicit Cases(void (*add)()) { add(); }
};

}  // namespace lamina::bench
