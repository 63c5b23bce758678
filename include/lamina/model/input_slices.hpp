// Stages that only cut and join stored values for a dense layer, which can then read those where they lie.
#pragma once

#include <cstddef>
#include <vector>

#include <lamina/model/schedule.hpp>

namespace lamina::detail {

/// `count` columns of a stored value, from `first` on.
struct Slice {
  ValueId value;
  std::size_t first;
  std::size_t count;
};

inline constexpr std::size_t most_slices = 4;

/// Appends the stored slices that make up `wanted`. False if the stage computes any of it, or they are too
/// many.
inline bool collect_slices(const Graph& graph, const Stage& stage, Slice wanted, std::vector<Slice>& slices) {
  const Node& node = graph[wanted.value];
  if (node.kind != Kind::real || node.wide) return false;
  if (stage.reads.contains(wanted.value)) {
    slices.push_back(wanted);
    return slices.size() <= most_slices;
  }
  if (node.operation == Operation::select) {
    const std::size_t end = wanted.first + wanted.count;
    for (std::size_t from = wanted.first, to = from; from < end; from = to) {
      while (to < end && node.columns[to] == node.columns[from] + (to - from)) ++to;
      if (!collect_slices(graph, stage, {node.operands[0], node.columns[from], to - from}, slices))
        return false;
    }
    return true;
  }
  if (node.operation != Operation::concat) return false;
  std::size_t start = 0;
  for (const ValueId part : node.operands) {
    const std::size_t from = larger(start, wanted.first);
    const std::size_t to = smaller(start + graph[part].width, wanted.first + wanted.count);
    if (from < to && !collect_slices(graph, stage, {part, from - start, to - from}, slices)) return false;
    start += graph[part].width;
  }
  return true;
}

/// The slices that stage `index` puts side by side, if its only reader is the next stage's plain dense
/// layer. Otherwise none.
inline std::vector<Slice> input_slices(const Schedule& schedule, std::size_t index) {
  const Stage& stage = schedule.stages[index];
  if (index + 1 == schedule.stages.size() || schedule.readers[stage.result] != 1) return {};
  const Node* dense = schedule.head(index + 1, Operation::dense);
  if (dense == nullptr || !is_plain_dense(*dense) || dense->operands.front() != stage.result) return {};
  std::vector<Slice> slices;
  const Slice whole{stage.result, 0, schedule.graph[stage.result].width};
  return collect_slices(schedule.graph, stage, whole, slices) ? slices : std::vector<Slice>{};
}

}  // namespace lamina::detail
