// A scan stores only the states and the steps that something reads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <lamina/model/rebuild.hpp>

namespace lamina::detail {

/// For each scan that keeps everything, and each selection from one, the columns that the outputs depend on.
inline std::map<ValueId, std::vector<bool>> columns_read_of_scans(const Graph& graph) {
  std::map<ValueId, std::vector<bool>> read;
  for (ValueId value = 0; value < graph.size(); ++value) {
    const Node& node = graph[value];
    const bool keeps_all = node.operation == Operation::scan &&
                           node.width == node.scan.states.size() * node.scan.steps * node.scan.units;
    if (keeps_all || (node.operation == Operation::select && read.contains(node.operands.front())))
      read[value].resize(node.width);
  }
  const auto read_all = [&](ValueId value) {
    if (const auto found = read.find(value); found != read.end())
      found->second.assign(graph[value].width, true);
  };
  for (const ValueId output : graph.output_values()) read_all(output);
  const std::vector<bool> needed = needed_values(graph);
  for (ValueId value = graph.size(); value-- > 0;) {
    const Node& node = graph[value];
    if (!needed[value]) continue;
    if (node.operation != Operation::select || !read.contains(value)) {
      std::for_each(node.operands.begin(), node.operands.end(), read_all);
      continue;
    }
    const std::vector<bool>& own = read[value];
    std::vector<bool>& source = read[node.operands.front()];
    for (std::size_t i = 0; i < node.width; ++i) source[node.columns[i]] = source[node.columns[i]] || own[i];
  }
  return read;
}

/// Adds `node`, which keeps everything, and a selection that puts the columns that are `read` where they
/// were.
inline ValueId add_trimmed(Graph& graph, Node node, std::vector<ValueId> operands,
                           const std::vector<bool>& read) {
  Scan& scan = node.scan;
  const std::size_t length = scan.steps * scan.units;
  std::vector<std::uint32_t> columns(node.width);
  for (std::size_t state = 0; state < scan.states.size(); ++state) {
    ScanState::Kept kept = ScanState::Kept::none;
    for (std::size_t i = 0; i < length; ++i) {
      const bool is_last = i / scan.units == scan.step_after(scan.steps - 1);
      if (read[state * length + i])
        kept = (std::max)(kept, is_last ? ScanState::Kept::last : ScanState::Kept::all);
    }
    scan.states[state].kept = kept;
    const std::size_t first = scan.first_column(state);
    const std::size_t count = scan.first_column(state + 1) - first;
    for (std::size_t i = 0; i < length && count != 0; ++i)
      columns[state * length + i] = static_cast<std::uint32_t>(first + i % count);
  }
  node.width = scan.width();
  return graph.select(graph.copy(std::move(node), std::move(operands)), std::move(columns));
}

inline Graph with_trimmed_scans(const Graph& graph) {
  const std::map<ValueId, std::vector<bool>> read = columns_read_of_scans(graph);
  if (read.empty()) return graph;
  return rebuild(graph, [&](Graph& target, const Node& node, std::vector<ValueId> operands) {
    const auto found = read.find(graph.id_of(node));
    if (node.operation != Operation::scan || found == read.end())
      return target.copy(node, std::move(operands));
    return add_trimmed(target, node, std::move(operands), found->second);
  });
}

}  // namespace lamina::detail
