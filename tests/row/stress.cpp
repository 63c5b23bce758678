// What a polled or resident kernel must survive. These need a GPU that can keep one.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "row/helpers.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

using namespace lamina;
using namespace lamina::test;
using namespace std::chrono_literals;

namespace {

using StressClock = std::chrono::steady_clock;

/// Rows that all differ, and what the portable kernels make of them.
struct KnownRows {
  explicit KnownRows(const std::vector<std::size_t>& widths, unsigned seed = 1)
      : model(random_chain(widths, Activation::tanh, seed)),
        x(random_values(count * widths.front(), seed)),
        y(Network<float>{Context{ContextOptions{.portable = true}}, model, {.rows = count}}.run(x)) {}

  /// Runs `calls` rows, one at a time, and counts the wrong answers.
  std::size_t wrong_answers(Network<float>& net, std::size_t calls) {
    std::vector<float> got(model.output_width());
    std::size_t wrong = 0;
    for (std::size_t call = 0; call < calls; ++call) {
      const std::size_t row = next++ % count;
      net.run(std::span(x).subspan(row * model.input_width(), model.input_width()), got);
      wrong += relative_error(got, std::span(y).subspan(row * got.size(), got.size())) <= tolerance<float>
                   ? 0U
                   : 1U;
    }
    return wrong;
  }

  static constexpr std::size_t count = 1021;
  Model model;
  std::vector<float> x;
  std::vector<float> y;
  std::size_t next = 0;
};

const std::vector<std::size_t> square_widths{512, 512, 512};
const std::vector<std::size_t> policy_widths{48, 512, 256, 128, 12};

/// Runs one of the hidden cases below in another process, and returns its status.
int run_second_process(const std::string& tag) {
  // Unquoted, the tag would be a pattern for file names.
  return std::system(detail::cat(program_command(), " \"", tag, '"').c_str());
}

template <class Work>
StressClock::duration duration_of(const Work& work) {
  const StressClock::time_point start = StressClock::now();
  work();
  return StressClock::now() - start;
}

}  // namespace

TEST_CASE("a million rows, one at a time, all match the portable kernels", "[stress]") {
  if (!can_be_resident()) LAMINA_SKIP("no kernel can be resident on this device");
  KnownRows rows{square_widths};
  Network<float> resident{shared_context(), rows.model, {.resident = true}};
  CHECK(rows.wrong_answers(resident, 1'000'000) == 0);
  CHECK(resident.plan().transfer == Transfer::resident);
  CHECK(resident.plan().notes == std::vector<std::string>{});
}

TEST_CASE("many launched and queued rows all match the portable kernels", "[stress]") {
  if (!can_be_resident()) LAMINA_SKIP("no kernel can be resident on this device");
  KnownRows rows{policy_widths};
  Network<float> net{shared_context(), rows.model};
  CHECK(rows.wrong_answers(net, 100'000) == 0);
  CHECK(net.plan().notes == std::vector<std::string>{});
  Network<float> queued{shared_context(), rows.model, {.strategy = "multi_group"}};
  Array<float> x{shared_context(), rows.x, 48};
  Array<float> y{shared_context(), Shape{KnownRows::count, 12}};
  for (std::size_t row = 0; row < KnownRows::count; ++row)
    queued.submit(x.slice_rows(row, 1), y.slice_rows(row, 1));
  CHECK(relative_error(y.to_vector(), rows.y) <= tolerance<float>);
}

TEST_CASE("resident networks run side by side, even more than fit", "[stress]") {
  if (!can_be_resident()) LAMINA_SKIP("no kernel can be resident on this device");
  const unsigned networks = GENERATE(2U, 6U);
  std::vector<KnownRows> rows;
  std::vector<Network<float>> nets;
  for (unsigned i = 0; i < networks; ++i) {
    rows.emplace_back(i == 1 ? policy_widths : square_widths, i + 1);
    nets.emplace_back(shared_context(), rows.back().model,
                      NetworkOptions{.resident = true, .idle_seconds = 0.03});
  }
  for (unsigned turn = 0; turn < 10 * networks; ++turn)
    REQUIRE(rows[turn % networks].wrong_answers(nets[turn % networks], 2) == 0);
  std::vector<std::future<std::size_t>> threads;
  for (unsigned i = 0; i < networks; ++i)
    threads.push_back(
        std::async(std::launch::async, [&, i] { return rows[i].wrong_answers(nets[i], 20'000); }));
  for (std::future<std::size_t>& thread : threads) CHECK(thread.get() == 0);
}

TEST_CASE("pauses around the idle limit go unnoticed", "[stress]") {
  if (!can_be_resident()) LAMINA_SKIP("no kernel can be resident on this device");
  KnownRows rows{policy_widths};
  Network<float> net{shared_context(), rows.model, {.resident = true, .idle_seconds = 0.001}};
  for (auto pause = 950'000ns; pause < 1050us; pause += 100ns) {
    const StressClock::time_point end = StressClock::now() + pause;
    while (StressClock::now() < end) continue;
    REQUIRE(rows.wrong_answers(net, 1) == 0);
  }
}

TEST_CASE("a resident kernel leaves for a batch, an update, a clone and destruction", "[stress]") {
  if (!can_be_resident()) LAMINA_SKIP("no kernel can be resident on this device");
  KnownRows rows{square_widths};
  KnownRows other{square_widths, 2};
  const NetworkOptions options{.rows = KnownRows::count, .resident = true, .idle_seconds = 5};
  const Network<float> first{shared_context(), rows.model, options};
  const auto taken = duration_of([&] {
    Network<float> net = first.clone();
    CHECK(rows.wrong_answers(net, 10) == 0);
    CHECK(relative_error(net.run(rows.x), rows.y) <= tolerance<float>);
    CHECK(rows.wrong_answers(net, 10) == 0);
    net.update(other.model);
    CHECK(other.wrong_answers(net, 10) == 0);
    CHECK(net.plan().transfer == Transfer::resident);
    Network<float> copy = net.clone();
    CHECK(other.wrong_answers(net, 10) + other.wrong_answers(copy, 10) == 0);
    Array<float> freed{shared_context(), rows.x};
    CHECK(other.wrong_answers(net, 10) == 0);
  });
  CHECK(taken < 5s);  // Anything that waited for the kernel took its whole idle time.
}

TEST_CASE("rows stay right while another process saturates the device", "[stress]") {
  if (!can_be_resident()) LAMINA_SKIP("no kernel can be resident on this device");
  KnownRows rows{square_widths};
  Network<float> launched{shared_context(), rows.model};
  Network<float> resident{shared_context(), rows.model, {.resident = true, .idle_seconds = 0.002}};
  const TempDir folder;
  const std::filesystem::path flag = folder.path() / "busy";
  const ScopedEnv tell{"LAMINA_TEST_BUSY_FLAG", flag.string()};
  std::future<int> rival = std::async(std::launch::async, run_second_process, "[saturate]");
  while (!exists(flag)) REQUIRE(rival.wait_for(10ms) == std::future_status::timeout);
  for (Network<float>* net : {&launched, &resident}) {
    const StressClock::time_point end = StressClock::now() + 1s;
    while (StressClock::now() < end) REQUIRE(rows.wrong_answers(*net, 10) == 0);
  }
  remove(flag);
  CHECK(rival.get() == 0);
}

TEST_CASE("the device is usable after a process was killed in mid-run", "[stress]") {
  if (!can_be_resident()) LAMINA_SKIP("no kernel can be resident on this device");
  KnownRows rows{square_widths};
  Network<float> net{shared_context(), rows.model, {.resident = true}};
  CHECK(rows.wrong_answers(net, 1000) == 0);
  const ScopedEnv tell{"LAMINA_TEST_DIE", "1"};
  CHECK(run_second_process("[die]") != 0);
  CHECK(rows.wrong_answers(net, 1000) == 0);
}

TEST_CASE("second process: keep the device busy while a file exists", "[.][saturate]") {
  const std::filesystem::path flag = get_env("LAMINA_TEST_BUSY_FLAG").value_or("");
  if (flag.empty()) LAMINA_SKIP("another test starts it");
  constexpr std::size_t rows = 8192;
  Network<float> net{shared_context(), random_chain({1024, 1024, 1024}, Activation::tanh), {.rows = rows}};
  Array<float> x{shared_context(), random_values(rows * 1024, 1), 1024};
  Array<float> y{shared_context(), Shape{rows, 1024}};
  write_file(flag, "");
  for (const auto end = StressClock::now() + 20s; exists(flag) && StressClock::now() < end;) {
    for (int i = 0; i < 50; ++i) net.submit(x, y);
    shared_context().finish();
  }
}

TEST_CASE("second process: die while a resident kernel answers rows", "[.][die]") {
  if (!get_env("LAMINA_TEST_DIE")) LAMINA_SKIP("another test starts it");
  KnownRows rows{square_widths};
  Network<float> net{shared_context(), rows.model, {.resident = true, .idle_seconds = 2}};
  const std::future<void> killer = std::async(std::launch::async, [] {
    std::this_thread::sleep_for(100ms);
#ifdef SIGKILL
    std::raise(SIGKILL);
#endif
    std::_Exit(1);
  });
  rows.wrong_answers(net, 1'000'000);
}
