// What it takes to find the copies of a computation in a graph, and to put one node in their place.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/model/number_lists.hpp>
#include <lamina/model/same_shape.hpp>

namespace lamina::detail {

/// The values that play one part, in each step or in each branch.
using Copies = std::vector<ValueId>;

inline bool is_one_value(const Copies& copies) {
  return std::all_of(copies.begin(), copies.end(), [&](ValueId value) { return value == copies.front(); });
}

/// Whether they do the same to operands of the same shapes, and would fit one value side by side.
inline bool are_alike(const Graph& graph, const Copies& copies) {
  const Node& first = graph[copies.front()];
  const auto same_shape = [&](ValueId a, ValueId b) {
    return graph[a].width == graph[b].width && graph[a].kind == graph[b].kind &&
           graph[a].width <= max_width / copies.size();
  };
  return first.operation != Operation::input && first.numbers.size() <= max_numbers / copies.size() &&
         std::all_of(copies.begin(), copies.end(), [&](ValueId value) {
           const std::vector<ValueId>& operands = graph[value].operands;
           return same_shape(value, copies.front()) && same_operation(graph[value], first) &&
                  std::equal(operands.begin(), operands.end(), first.operands.begin(), first.operands.end(),
                             same_shape);
         });
}

inline bool have_same_numbers(const Graph& graph, const Copies& copies) {
  return std::all_of(copies.begin(), copies.end(),
                     [&](ValueId value) { return same_numbers(graph[value], graph[copies.front()]); });
}

inline Copies operands_at(const Graph& graph, Copies copies, std::size_t index) {
  for (ValueId& value : copies) value = graph[value].operands[index];
  return copies;
}

/// The values side by side. Neighbours that select from one value become one selection.
inline ValueId add_side_by_side(Graph& graph, const Copies& copies) {
  std::vector<ValueId> parts;
  for (std::size_t next = 0; next < copies.size();) {
    if (graph[copies[next]].operation != Operation::select) {
      parts.push_back(copies[next++]);
      continue;
    }
    Node merged = graph[copies[next++]];
    for (; next < copies.size(); ++next) {
      const Node& more = graph[copies[next]];
      if (more.operation != Operation::select || more.operands != merged.operands) break;
      merged.columns.insert(merged.columns.end(), more.columns.begin(), more.columns.end());
    }
    merged.width = merged.columns.size();
    parts.push_back(graph.copy(merged, merged.operands));
  }
  const ValueId result = graph.concat(std::move(parts));
  if (graph[copies.front()].wide) graph.mark_wide(result);
  return result;
}

/// `graph` with each key of `replacements` read as its value, which may be a later one.
inline Graph with_replacements(const Graph& graph, const std::map<ValueId, ValueId>& replacements) {
  const auto replaced = [&](ValueId value) {
    const auto found = replacements.find(value);
    return found == replacements.end() ? value : found->second;
  };
  Graph result;
  std::vector<std::optional<ValueId>> moved(graph.size());
  for (std::size_t i = 0; i < graph.inputs().size(); ++i)
    moved[graph.input_values()[i]] = result.input(graph.inputs()[i]);
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    const ValueId output = replaced(graph.output_values()[i]);
    for (std::vector<ValueId> pending{output}; !pending.empty();) {
      const ValueId value = pending.back();
      const std::vector<ValueId>& own = graph[value].operands;
      std::vector<ValueId> operands;
      for (std::size_t j = own.size(); j-- > 0;) {
        if (const std::optional<ValueId> operand = moved[replaced(own[j])]) {
          operands.push_back(*operand);
        } else {
          pending.push_back(replaced(own[j]));
        }
      }
      if (operands.size() < own.size()) continue;
      if (!moved[value]) moved[value] = result.copy(graph[value], {operands.rbegin(), operands.rend()});
      pending.pop_back();
    }
    result.output(graph.outputs()[i], moved[output].value_or(0));
  }
  return result;
}

}  // namespace lamina::detail
