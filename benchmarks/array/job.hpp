// A job is timed three ways: on the device alone, with its copies, and as a plain loop on one CPU thread.
#pragma once

#include <string>

#include "support/case.hpp"
#include "support/workloads.hpp"

namespace lamina::bench {

/// `Job(size)` holds the host's data, and has `loop()` and `error()`, which judges the host's result.
/// `Job::OnDevice{job}` has `upload()`, `compute()` and `download()`.
template <class Job>
void add_job(const std::string& name, std::size_t size) {
  const std::string stem = detail::cat("array/", name, '/', size, '/');
  for (const bool copies : {false, true}) {
    add_case(stem + (copies ? "copies" : "resident"), [size, copies](Case& running) {
      Job job{size};
      typename Job::OnDevice device{job};
      const auto whole = [&] {
        device.upload();
        device.compute();
        device.download();
      };
      whole();
      running.check(job.error(), Job::tolerance);
      if (copies) return running.time_calls(whole);
      running.time_queued([&] { device.compute(); });
    });
  }
  add_case(stem + "loop", [size](Case& running) {
    if (Case::spell() == 0) return;
    running.runs_on("host CPU, 1 thread");
    Job job{size};
    const auto loop = [&] {
      job.loop();
      benchmark::ClobberMemory();
    };
    const double first = seconds_of(loop);
    running.check(job.error(), Job::tolerance);
    if (first > Case::spell()) return running.set_seconds(first);
    running.time_calls(loop);
  });
}

/// The relative error on about a thousand of `results`, the last among them.
template <class T, class Right>
double sampled_error(const std::vector<T>& results, const Right& right_at) {
  std::vector<double> got;
  std::vector<double> right;
  for (std::size_t back = 1; back <= results.size(); back += results.size() / 1000 + 1) {
    got.push_back(static_cast<double>(results[results.size() - back]));
    right.push_back(static_cast<double>(right_at(results.size() - back)));
  }
  return test::relative_error(got, right);
}

}  // namespace lamina::bench
