// A vendor kernel runs only once it has agreed with the portable ones on this device, and has beaten them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/base/hash.hpp>
#include <lamina/plan/test_run.hpp>

namespace lamina::detail {

inline bool has_vendor_kernel(const std::vector<Step>& steps) {
  return std::any_of(steps.begin(), steps.end(), [](const Step& step) { return step.choice.is_vendor(); });
}

/// Vendor kernels that are to prove themselves: a plan, or a way to run one.
struct Candidate {
  /// The text of its programs, under which a pass is remembered.
  std::vector<std::string_view> sources;
  std::size_t most_rows;
  /// Its outputs for the inputs of a TestRun.
  std::function<PortValues(TestRun&)> run;
};

/// `steps` must outlive the result.
inline std::vector<std::string_view> sources_of(const std::vector<Step>& steps) {
  std::vector<std::string_view> sources;
  for (const Step& step : steps) {
    for (const Launch& launch : step.launches) sources.emplace_back(launch.source.text);
  }
  return sources;
}

inline std::string self_check_key(const std::vector<std::string_view>& sources) {
  std::string key = "self-check";
  for (const std::string_view source : sources) key += cat(' ', stable_hash(source));
  return key;
}

/// Runs both on made-up inputs.
inline bool agrees_with(Device& device, const Problem& problem, const Candidate& candidate,
                        Executable& expected) {
  // Many rows reach past any kernel's first tile. Few are tried again, since one label may match by chance.
  constexpr std::size_t most_rows = 300;
  constexpr std::size_t least_rows = 16;
  const std::size_t rows =
      smaller(smaller(problem.rows, most_rows), smaller(candidate.most_rows, expected.most_rows()));
  TestRun test_run{device, problem, rows};
  for (std::size_t done = 0; done < least_rows; done += rows) {
    const PortValues results = candidate.run(test_run);
    if (!agree(problem.graph(), results, test_run.run(expected), problem.precision, problem.first_gradient))
      return false;
    test_run.renew_inputs();
  }
  return true;
}

/// Times both on as many of the problem's rows as take little memory.
inline bool is_faster(Device& device, const Problem& problem, Executable& candidate, Executable& rival) {
  constexpr std::size_t most_bytes = std::size_t{64} << 20U;
  std::size_t row_bytes = larger(candidate.row_bytes(), rival.row_bytes());
  for (const ValueId port : port_values(problem.graph()))
    row_bytes += problem.graph()[port].width * size_of(problem.precision.stored_type(problem.graph()[port]));
  const std::size_t most_rows = smaller(smaller(candidate.timely_rows(), rival.timely_rows()),
                                        smaller(most_bytes, device.facts.memory / 8) / row_bytes);
  TestRun test_run{device, problem, larger(1, smaller(problem.rows, most_rows))};
  test_run.time(rival);  // An idle GPU takes a while to raise its clock.
  const double time = test_run.time(candidate);
  return time < test_run.time(rival);
}

}  // namespace lamina::detail
