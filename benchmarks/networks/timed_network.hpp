// Checks and times a Network.
#pragma once

#include <cstddef>
#include <vector>

#include "support/case.hpp"
#include "support/workloads.hpp"

namespace lamina::bench {

template <class T>
void report_memory(Case& running, const Workload& work, const Network<T>& net) {
  running.report("weight_bytes", static_cast<double>(work.model.parameter_count() * sizeof(T)));
  running.report("device_weight_bytes", static_cast<double>(net.memory().weights));
  running.report("workspace_bytes", static_cast<double>(net.memory().workspace));
}

/// `options.rows` rows, with the data on the device.
template <class T>
void time_network_queued(Case& running, const Workload& work, const NetworkOptions& options,
                         const Context& on = context()) {
  Network<T> net{on, work.model, options};
  const std::vector<T> values = noise<T>(options.rows * net.input_width(), 7);
  const Array<T> x{on, values, net.input_width()};
  Array<T> y{on, Shape{options.rows, net.output_width()}};
  net.submit(x, y);
  running.check(work.error(values, y.to_vector()), options.fast ? test::fast_tolerance : test::tolerance<T>);
  running.time_queued([&] { net.submit(x, y); });
  report_memory(running, work, net);
  running.describe(net.plan(options.rows));
}

/// From one std::vector to another, in float.
inline void time_network_host_to_host(Case& running, const Workload& work, std::size_t rows) {
  Network<float> net{context(), work.model, {.rows = rows}};
  const std::vector<float> x = noise(rows * net.input_width(), 7);
  std::vector<float> y = net.run(x);
  running.check(work.error(x, y), test::tolerance<float>);
  running.time_calls([&] { net.run(x, y); });
  running.report("is_cpu", context().device().kind == DeviceKind::cpu ? 1 : 0);
  report_memory(running, work, net);
}

}  // namespace lamina::bench
