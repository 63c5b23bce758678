// From nothing to the first answer. networks_suite.py runs this in processes of its own, with empty caches
// first.
#include <optional>
#include <vector>

#include "timed_network.hpp"

namespace lamina::bench {
namespace {

void time_start(Case& running) {
  const Workload& work = workload(square);
  const std::vector<float> x = noise(work.model.input_width(), 7);
  std::optional<Context> fresh;
  std::optional<Network<float>> net;
  std::vector<float> y;
  const double context_seconds = seconds_of([&] { fresh.emplace(); });
  const double network_seconds = seconds_of([&] { y = net.emplace(*fresh, work.model).run(x); });
  running.check(work.error(x, y), test::tolerance<float>);
  running.runs_on(fresh->device().name);
  running.report("context_microseconds", context_seconds * 1e6);
  running.set_seconds(network_seconds);
}

const Cases start_cases{[] { add_case("start/lamina", time_start); }};

}  // namespace
}  // namespace lamina::bench
