// One row, or a few, from the host and back, with a new input on every call.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "architectures/token_models.hpp"
#include "networks/timed_network.hpp"

namespace lamina::bench {
namespace {

/// Enough for a 99.9th percentile that rests on twenty calls.
constexpr std::size_t least_calls = 20'000;

/// The median of a second of calls at 50 Hz, between which the device may doze.
template <class Call>
double paced_microseconds(const Call& call) {
  std::vector<double> times(50);
  for (double& time : times) {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    time = seconds_of(call);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] * 1e6;
}

void time_latency(Case& running, const Model& model, const Context& on, const NetworkOptions& options,
                  bool paced = false) {
  constexpr std::size_t batches = 61;
  const std::size_t rows = batches * options.rows;
  Network<float> net{on, model, options};
  if (options.resident && net.plan().transfer != Transfer::resident)
    throw Skipped(detail::join(net.plan().notes));
  const std::vector<float> x = noise(rows * net.input_width(), 7);
  std::vector<float> y(rows * net.output_width());
  std::size_t batch = 0;
  const auto call = [&, in = x.size() / batches, out = y.size() / batches] {
    net.run(std::span(x).subspan(batch * in, in), std::span(y).subspan(batch * out, out));
    batch = (batch + 1) % batches;
  };
  for (std::size_t i = 0; i < batches; ++i) call();
  running.check(sampled_error(model, x, y), test::tolerance<float>);
  running.time_calls(call, least_calls / options.rows);
  if (paced && Case::spell() > 0) running.report("paced", paced_microseconds(call));
  running.describe(net.plan(options.rows));
}

void time_latency(Case& running, const Chain& chain, const Context& on, const NetworkOptions& options) {
  time_latency(running, workload(chain).model, on, options, chain.name == policy.name && options.rows == 1);
}

/// As in row_suite.py. The last four show where a CPU stops being the better choice.
std::vector<Chain> latency_chains() {
  std::vector<Chain> chains{square, policy};
  for (const std::size_t width : {64U, 128U, 256U, 1024U})
    chains.push_back({detail::cat("square_", width), {width, width, width}, Activation::tanh});
  return chains;
}

const Cases latency_cases{[] {
  add_case("latency/deepsets/lamina",
           [](Case& running) { time_latency(running, token_architectures.front().model(), context(), {}); });
  for (const Chain& chain : latency_chains()) {
    const std::string name = "latency/" + chain.name;
    add_case(name + "/default", [=](Case& running) { time_latency(running, chain, context(), {}); });
    add_case(name + "/resident",
             [=](Case& running) { time_latency(running, chain, context(), {.resident = true}); });
  }
  for (const Chain& chain : {square, policy}) {
    const std::string name = "latency/" + chain.name;
    add_case(name + "/portable", [=](Case& running) {
      time_latency(running, chain, Context{context().queue(), {.portable = true}}, {});
    });
    for (const std::size_t rows : {2U, 16U, 64U}) {
      add_case(detail::cat(name, "/rows_", rows, "/lamina"),
               [=](Case& running) { time_latency(running, chain, context(), {.rows = rows}); });
    }
    add_case(name + "/queued/lamina",
             [=](Case& running) { time_network_queued<float>(running, workload(chain), {}); });
  }
}};

}  // namespace
}  // namespace lamina::bench
