#pragma once

#include <utility>

#include <lamina/model/repeats/branches.hpp>
#include <lamina/model/repeats/steps.hpp>

namespace lamina::detail {

/// A graph with the same ports and results, in which a device runs repeated steps and branches as one.
inline Graph with_merged_repeats(Graph graph) {
  return BranchMerger{with_steps_as_scans(std::move(graph))}.run();
}

}  // namespace lamina::detail
