#pragma once

#include <set>
#include <vector>

#include <lamina/model/schedule.hpp>

namespace lamina::detail {

/// The values that `stage` computes, and the constants among their operands.
inline std::set<ValueId> computed_in(const Graph& graph, const Stage& stage) {
  std::set<ValueId> found;
  for (std::vector<ValueId> pending{stage.result}; !pending.empty();) {
    const ValueId value = pending.back();
    pending.pop_back();
    if (stage.reads.contains(value) || !found.insert(value).second || value == stage.head) continue;
    pending.insert(pending.end(), graph[value].operands.begin(), graph[value].operands.end());
  }
  return found;
}

}  // namespace lamina::detail
