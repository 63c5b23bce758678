// When to launch, wait, retry and give up. It uses no OpenCL, so a thread can stand in for the device.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <lamina/transfer/mailbox.hpp>

namespace lamina::detail {

/// The kernel at the other end of a Mailbox.
class PolledKernel {
 public:
  /// Starts it for the mailbox's session and tag, after those started before.
  virtual void launch(const Mailbox& mailbox, std::span<const std::uint32_t> inputs) = 0;
  /// Returns once all that were started have ended.
  virtual void finish() = 0;

 protected:
  ~PolledKernel() = default;
};

struct PollingPolicy {
  /// Whether one launch answers row after row.
  bool resident = false;
  /// Whether the launch carries the inputs, so that they need not be posted.
  bool inputs_in_launch = false;
  /// After this long the host stops spinning, and sleeps until the kernel has ended.
  Mailbox::Clock::duration spin = std::chrono::milliseconds{20};
  /// A resident kernel of this age is replaced, so that no watchdog fires and nothing waits for it for ever.
  Mailbox::Clock::duration lifetime = std::chrono::milliseconds{500};
  /// After several misses in a row, it declines rows for this long.
  Mailbox::Clock::duration rest = std::chrono::seconds{1};
};

/// Takes rows to a PolledKernel and brings the answers back. No call waits for more than the kernel's own
/// bounded waits.
class PollingClient {
 public:
  PollingClient(std::span<std::byte> memory, PolledKernel& kernel, std::size_t input_words,
                std::vector<WordRange> outputs, const PollingPolicy& policy)
      : mailbox_(memory),
        kernel_(&kernel),
        input_words_(input_words),
        outputs_(std::move(outputs)),
        policy_(policy) {}

  /// `row` starts with the inputs. Returns whether it now has the outputs too.
  bool exchange(std::span<std::uint32_t> row) {
    if (misses_in_a_row_ >= most_misses && Clock::now() < rest_end_) return false;
    const bool was_running = running_ && !mailbox_.has_ended();
    Outcome outcome = attempt(row, was_running);
    // It may have reached its idle limit just as the row came.
    if (outcome == Outcome::ended && was_running) outcome = attempt(row, false);
    if (outcome == Outcome::answered) {
      misses_in_a_row_ = 0;
      return true;
    }
    stop();
    const bool answered = collect(row, Clock::now()) == Outcome::answered;
    if (!answered || policy_.resident) count_miss();
    return answered;
  }

  /// Returns once no kernel is running.
  void stop() {
    mailbox_.stop();
    running_ = false;
    kernel_->finish();
  }

  [[nodiscard]] const Mailbox& mailbox() const { return mailbox_; }
  [[nodiscard]] bool is_running() const { return running_; }

  /// Rows that were not answered in time.
  [[nodiscard]] std::size_t misses() const { return misses_; }

 private:
  using Clock = Mailbox::Clock;
  using Outcome = Mailbox::Outcome;
  static constexpr std::size_t most_misses = 3;

  Outcome attempt(std::span<std::uint32_t> row, bool is_running) {
    const std::span<const std::uint32_t> inputs = row.first(input_words_);
    if (!is_running) open_session();
    if (!policy_.inputs_in_launch) mailbox_.post(inputs);
    if (!is_running) launch(inputs);
    const Clock::time_point now = Clock::now();
    const Outcome outcome = collect(row, now + policy_.spin);
    if (outcome != Outcome::answered) return outcome;
    mailbox_.next_pass();
    if (running_ && now - launched_ > policy_.lifetime) {
      // The successor starts while the caller works on the answer.
      open_session();
      launch({});
    }
    return outcome;
  }

  void open_session() {
    running_ = false;
    mailbox_.open_session();
  }

  void launch(std::span<const std::uint32_t> inputs) {
    kernel_->launch(mailbox_, inputs);
    running_ = policy_.resident;
    launched_ = Clock::now();
  }

  [[nodiscard]] Outcome collect(std::span<std::uint32_t> row, Clock::time_point deadline) const {
    for (const WordRange& output : outputs_) {
      const Outcome outcome =
          mailbox_.collect(output.first, row.subspan(output.first, output.count), deadline);
      if (outcome != Outcome::answered) return outcome;
    }
    return Outcome::answered;
  }

  void count_miss() {
    ++misses_;
    ++misses_in_a_row_;
    rest_end_ = Clock::now() + policy_.rest;
  }

  Mailbox mailbox_;
  PolledKernel* kernel_;
  std::size_t input_words_;
  std::vector<WordRange> outputs_;
  PollingPolicy policy_;
  /// Whether a resident kernel was started and not told to stop.
  bool running_ = false;
  Clock::time_point launched_;
  Clock::time_point rest_end_;
  std::size_t misses_ = 0;
  std::size_t misses_in_a_row_ = 0;
};

}  // namespace lamina::detail
