// The host's side of the protocol, against a thread that plays the kernel.
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include <lamina/device/residents.hpp>
#include <lamina/transfer/polling_client.hpp>

#include "support/catch.hpp"

using namespace std::chrono_literals;
namespace tagged_words = lamina::detail::tagged_words;
using lamina::detail::Mailbox;
using lamina::detail::PollingClient;
using lamina::detail::PollingPolicy;

namespace {

/// Answers the words a and b with a + b. Launches run one after the other, as in a queue.
class PlayedKernel final : public lamina::detail::PolledKernel {
 public:
  static constexpr std::size_t output_place = 16;

  explicit PlayedKernel(const PollingPolicy& policy)
      : resident_(policy.resident),
        client(std::as_writable_bytes(std::span(places_)), *this, 2, {{output_place, 1}}, policy) {}
  PlayedKernel(const PlayedKernel&) = delete;
  PlayedKernel& operator=(const PlayedKernel&) = delete;
  ~PlayedKernel() { client.stop(); }

  /// Whether the client brought an answer, which must then be right.
  bool ask(std::uint32_t a) {
    std::vector<std::uint32_t> row(output_place + 1);
    row[0] = a;
    row[1] = 3 * a;
    const bool answered = client.exchange(row);
    if (answered) REQUIRE(row[output_place] == 4 * a);
    return answered;
  }

  void launch(const Mailbox& mailbox, std::span<const std::uint32_t> /*inputs*/) override {
    ++launches;
    thread_ = std::thread{
        [this, before = std::move(thread_), session = mailbox.session(), tag = mailbox.tag()]() mutable {
          if (before.joinable()) before.join();
          play(session, tag);
        }};
  }

  void finish() override {
    if (thread_.joinable()) thread_.join();
  }

  /// Returns once the last kernel has said that it ended.
  void await_end() {
    while (places_[tagged_words::ended_place] < launches) std::this_thread::yield();
  }

 private:
  void play(std::uint64_t session, std::uint32_t tag) {
    if (starts_late) std::this_thread::sleep_for(20ms);
    for (; !is_broken && await_row(session, tag) && !ends_on_next_row.exchange(false);
         tag += tagged_words::tag_step) {
      const auto sum = static_cast<std::uint32_t>(word(0) + word(1));
      word(output_place) = std::uint64_t{tag} << 32U | sum;
      if (tag + tagged_words::tag_step < tag) has_wrapped = true;
      if (!resident_) return;
    }
    places_[tagged_words::ended_place] = session;
  }

  bool await_row(std::uint64_t session, std::uint32_t tag) {
    while (word(0) >> 32U != tag || word(1) >> 32U != tag) {
      if (places_[tagged_words::stop_place] >= session || idles_out.exchange(false)) return false;
      std::this_thread::sleep_for(20us);
    }
    return true;
  }

  Mailbox::Place& word(std::size_t place) { return places_[tagged_words::header + place]; }

  std::vector<Mailbox::Place> places_ = std::vector<Mailbox::Place>(tagged_words::header + output_place + 1);
  bool resident_;
  std::thread thread_;

 public:
  PollingClient client;
  std::size_t launches = 0;
  std::atomic<bool> has_wrapped = false;
  std::atomic<bool> idles_out = false;
  std::atomic<bool> ends_on_next_row = false;
  std::atomic<bool> starts_late = false;
  std::atomic<bool> is_broken = false;
};

/// No time limit plays a part.
constexpr PollingPolicy patient_resident{.resident = true, .spin = 1h, .lifetime = 1h, .rest = 1h};

}  // namespace

TEST_CASE("one resident launch answers rows while the tag wraps", "[host][threads]") {
  PlayedKernel kernel{patient_resident};
  for (std::uint32_t i = 0; i < 250; ++i) REQUIRE(kernel.ask(i));
  CHECK(kernel.launches == 1);
  CHECK(kernel.has_wrapped);
}

TEST_CASE("a resident kernel that ended is started again unnoticed", "[host][threads]") {
  PlayedKernel kernel{patient_resident};
  CHECK(kernel.ask(1));
  SECTION("at its idle limit") {
    kernel.idles_out = true;
    kernel.await_end();
  }
  SECTION("just as a row came") { kernel.ends_on_next_row = true; }
  SECTION("when the device stops its residents") {
    lamina::detail::Residents residents;
    const lamina::detail::Residents::Entry entry{residents, kernel.client.mailbox().stop_signal()};
    residents.stop();
    kernel.await_end();
  }
  SECTION("when told to") {
    kernel.client.stop();
    CHECK_FALSE(kernel.client.is_running());
  }
  CHECK(kernel.ask(2));
  CHECK(kernel.ask(3));
  CHECK(kernel.launches == 2);
  CHECK(kernel.client.misses() == 0);
}

TEST_CASE("an old resident kernel is replaced between two rows", "[host][threads]") {
  PlayedKernel kernel{{.resident = true, .spin = 1h, .lifetime = -1s}};
  for (std::uint32_t i = 0; i < 20; ++i) REQUIRE(kernel.ask(i));
  CHECK(kernel.launches == 21);
  CHECK(kernel.client.misses() == 0);
}

TEST_CASE("a launch that starts late is slept for, and its answer used", "[host][threads]") {
  PlayedKernel kernel{{.spin = 1ms}};
  kernel.starts_late = true;
  CHECK(kernel.ask(5));
  CHECK(kernel.ask(6));
  CHECK(kernel.client.misses() == 0);
}

TEST_CASE("a kernel that keeps giving up is rested, and no old answer passes for a new one",
          "[host][threads]") {
  const bool resident = GENERATE(false, true);
  const bool rests = GENERATE(false, true);
  PlayedKernel kernel{{.resident = resident, .spin = 1h, .lifetime = 1h, .rest = rests ? 1h : 0h}};
  CHECK(kernel.ask(1));
  kernel.client.stop();
  kernel.is_broken = true;
  for (std::uint32_t i = 0; i < 5; ++i) CHECK_FALSE(kernel.ask(i));
  CHECK(kernel.launches == (rests ? 4 : 6));
  kernel.is_broken = false;
  CHECK(kernel.ask(7) == !rests);
}
