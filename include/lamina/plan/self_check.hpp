// A vendor kernel runs only once it has agreed with the portable ones on this device.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <lamina/base/hash.hpp>
#include <lamina/plan/test_run.hpp>

namespace lamina::detail {

inline bool has_vendor_kernel(const std::vector<Step>& steps) {
  return std::any_of(steps.begin(), steps.end(),
                     [](const Step& step) { return step.choice.strategy->vendor; });
}

/// Names the kernels of `steps` among a device's findings.
inline std::string self_check_key(const std::vector<Step>& steps) {
  std::string key = "self-check";
  for (const Step& step : steps) {
    for (const Launch& launch : step.launches) key += cat(' ', stable_hash(launch.source.text));
  }
  return key;
}

/// Runs both on made-up inputs.
inline bool plans_agree(Device& device, const Problem& problem, Executable& plan, Executable& expected) {
  // Many rows reach past any kernel's first tile. Few are tried again, since one label may match by chance.
  constexpr std::size_t most_rows = 300;
  constexpr std::size_t least_rows = 16;
  const std::size_t rows =
      smaller(smaller(problem.rows, most_rows), smaller(plan.most_rows(), expected.most_rows()));
  TestRun test_run{device, problem, rows};
  for (std::size_t done = 0; done < least_rows; done += rows) {
    const PortValues results = test_run.run(plan);
    if (!agree(problem.graph(), results, test_run.run(expected), problem.precision)) return false;
    test_run.renew_inputs();
  }
  return true;
}

}  // namespace lamina::detail
