// Which nodes of an ONNX graph to lower, and in what order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <lamina/onnx/format/messages.hpp>

namespace lamina::detail::onnx {

using NameSet = std::unordered_set<std::string_view>;
using Nodes = std::vector<const NodeMessage*>;

/// A subgraph may read any tensor around it without listing it as an input of its node.
inline void add_names_read(const NodeMessage& node, Names& names) {
  names.insert(names.end(), node.inputs.begin(), node.inputs.end());
  for (const GraphMessage& subgraph : node.subgraphs) {
    names.insert(names.end(), subgraph.outputs.begin(), subgraph.outputs.end());
    for (const NodeMessage& inner : subgraph.nodes) add_names_read(inner, names);
  }
}

inline Names names_read(const NodeMessage& node) {
  Names names;
  add_names_read(node, names);
  std::erase(names, std::string_view{});
  return names;
}

/// For each tensor that a node gives, that node's index.
inline std::unordered_map<std::string_view, std::size_t> producers_in(const GraphMessage& graph) {
  std::unordered_map<std::string_view, std::size_t> producers;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string_view name : graph.nodes[i].outputs) {
      if (name.empty() || producers.emplace(name, i).second) continue;
      throw ModelError(cat("two nodes give the tensor ", in_quotes(name), "; export the model again"));
    }
  }
  return producers;
}

/// Every node after those that it reads from. A file that is in order already, as it should be, stays so.
inline Nodes sorted_nodes(const GraphMessage& graph) {
  enum class State : std::uint8_t { unseen, open, placed };
  const auto producers = producers_in(graph);
  std::vector<State> states(graph.nodes.size(), State::unseen);
  std::vector<std::size_t> stack(graph.nodes.size());
  for (std::size_t i = 0; i < stack.size(); ++i) stack[i] = stack.size() - 1 - i;
  Nodes sorted;
  while (!stack.empty()) {
    const std::size_t index = stack.back();
    if (states[index] != State::unseen) {
      if (states[index] == State::open) sorted.push_back(&graph.nodes[index]);
      states[index] = State::placed;
      stack.pop_back();
      continue;
    }
    states[index] = State::open;
    for (const std::string_view name : names_read(graph.nodes[index])) {
      const auto producer = producers.find(name);
      if (producer == producers.end()) continue;
      if (states[producer->second] == State::open) {
        throw ModelError(cat("the graph has a cycle through ", in_quotes(name), "; export the model again"));
      }
      stack.push_back(producer->second);
    }
  }
  return sorted;
}

/// The nodes and the tensors on which some outputs depend.
struct Dependencies {
  Nodes nodes;
  NameSet names;
};

inline Dependencies dependencies_of(const Nodes& sorted, const Names& outputs) {
  Dependencies needed{{}, {outputs.begin(), outputs.end()}};
  const auto is_needed = [&](std::string_view name) { return needed.names.contains(name); };
  for (std::size_t i = sorted.size(); i-- > 0;) {
    if (std::none_of(sorted[i]->outputs.begin(), sorted[i]->outputs.end(), is_needed)) continue;
    needed.nodes.push_back(sorted[i]);
    for (const std::string_view name : names_read(*sorted[i])) needed.names.insert(name);
  }
  std::reverse(needed.nodes.begin(), needed.nodes.end());
  return needed;
}

}  // namespace lamina::detail::onnx
