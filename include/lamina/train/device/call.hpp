#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/execute/limits.hpp>
#include <lamina/train/device/helper_kernel.hpp>

namespace lamina::detail {

/// A kernel with all its arguments set, but for those that follow the batch.
struct Call {
  Call(Kernel built, Geometry shape) : kernel(std::move(built)), geometry(shape) {}
  Call(Device& device, const Launch& launch)
      : Call({device.programs.get(launch.source), launch.kernel}, launch.geometry) {}

  void enqueue(Queue& queue, std::size_t rows, const cl::Buffer& data, cl_ulong data_offset) {
    if (rows_index) kernel.set(*rows_index, to_uint(rows));
    for (const cl_uint index : data_indices) kernel.set_from(index, data, data_offset);
    queue.launch(kernel, geometry.grid(fixed_rows.value_or(rows)));
  }

  Kernel kernel;
  Geometry geometry;
  /// The argument that takes the batch's number of rows, and those that take its inputs and their offset.
  std::optional<cl_uint> rows_index;
  std::vector<cl_uint> data_indices;
  /// The rows of the result, if they are not the batch's.
  std::optional<std::size_t> fixed_rows;
};

/// The first of `candidates` for which every launch of `write(candidate)` builds and may run.
template <class Candidate, class Write>
Candidate first_that_builds(Device& device, const std::vector<Candidate>& candidates, const Write& write) {
  const auto runs = [&](const Launch& launch) { return lack_for(device, launch).empty(); };
  std::exception_ptr first_failure;
  for (const Candidate& candidate : candidates) {
    try {
      const std::vector<Launch> launches = write(candidate);
      if (std::all_of(launches.begin(), launches.end(), runs)) return candidate;
    } catch (const BuildError&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  give_up(device, first_failure);
}

}  // namespace lamina::detail
