#pragma once

#include <cstddef>
#include <vector>

#include <lamina/plan/test_run.hpp>
#include <lamina/reports.hpp>

namespace lamina::detail {

/// Sets each step's time on the device, the best of a few passes over `rows` rows.
inline void time_steps(Device& device, const Problem& problem, std::size_t rows, Executable& plan,
                       std::vector<PlanStep>& steps) {
  TestRun test_run{device, problem, rows, CL_QUEUE_PROFILING_ENABLE};
  std::vector<cl::Event> events(plan.launch_steps().size());
  for (int pass = 0; pass < 5; ++pass) {
    test_run.repeat(plan, 1, events);
    std::vector<double> times(steps.size());
    for (std::size_t i = 0; i < events.size(); ++i) {
      const auto at = [&](cl_profiling_info moment) {
        return query<cl_ulong>(clGetEventProfilingInfo, events[i](), moment);
      };
      times[plan.launch_steps()[i]] +=
          static_cast<double>(at(CL_PROFILING_COMMAND_END) - at(CL_PROFILING_COMMAND_START)) / 1000;
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (pass == 0 || times[i] < steps[i].microseconds) steps[i].microseconds = times[i];
    }
  }
}

}  // namespace lamina::detail
