// A recurrence that its author or its exporter wrote out step by step becomes a scan.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <lamina/model/repeats/copies.hpp>
#include <lamina/model/scan/recurrence.hpp>

namespace lamina::detail {

/// Takes dense layers with the same weights to start a step each, and follows the operand of each back to the
/// layer before. The last layer only ends the step before it, so its own step stays as it is.
class StepFinder {
 public:
  StepFinder(const Graph& graph, const Copies& layers)
      : graph_(&graph),
        steps_(layers.size() - 1),
        is_recurrent_(dependent_values(graph, std::span(layers).first(1))) {
    const Copies operands = operands_at(graph, {layers.begin() + 1, layers.end()}, 0);
    fits_ = all_recurrent(operands) && trace(operands);
  }

  /// The graph with a scan for the steps, if they are a recurrence along some sequence.
  std::optional<Graph> run() && {
    if (!fits_ || states_.empty() || std::all_of(inputs_.begin(), inputs_.end(), is_one_value))
      return std::nullopt;
    const std::size_t units = (*graph_)[states_.begin()->first.front()].width;
    if (units * states_.size() > max_width / steps_ || steps_ > max_steps) return std::nullopt;
    Graph graph = *graph_;
    const std::optional<std::vector<ValueId>> results = add_scan(graph, recurrence(graph));
    if (!results) return std::nullopt;
    std::map<ValueId, ValueId> replacements;
    for (auto result = results->begin(); const auto& [state, next] : states_) {
      for (std::size_t step = 0; step < steps_; ++step) {
        // Straight from the scan, so that neighbours can become one selection again.
        const Node& all_steps = graph[*result];
        replacements[next[step]] =
            graph.slice(all_steps.operands.front(), all_steps.columns[step * units], units);
      }
      ++result;
    }
    return with_replacements(graph, replacements);
  }

 private:
  /// Bounds the recursion.
  static constexpr std::size_t most_nodes = 400;

  [[nodiscard]] bool all_recurrent(const Copies& copies) const {
    return std::all_of(copies.begin(), copies.end(), [&](ValueId value) { return is_recurrent_[value]; });
  }
  [[nodiscard]] bool any_recurrent(const Copies& copies) const {
    return std::any_of(copies.begin(), copies.end(), [&](ValueId value) { return is_recurrent_[value]; });
  }

  /// The values that were met already, and that each step hands to the next as `copies`.
  [[nodiscard]] const Copies* one_step_later(const Copies& copies) const {
    const Copies start(copies.begin() + 1, copies.end());
    const auto found = met_.lower_bound(start);
    return found != met_.end() && std::equal(start.begin(), start.end(), found->begin()) ? &*found : nullptr;
  }

  /// Sorts `copies`, and what they read, into the step's inputs, states and nodes.
  bool trace(const Copies& copies) {
    if (met_.contains(copies)) return true;
    const Copies* later = one_step_later(copies);
    met_.insert(copies);
    if (met_.size() > most_nodes) return false;
    if (later != nullptr && all_recurrent(*later) && !is_recurrent_[copies.front()])
      return states_.emplace(copies, *later).second;
    const Node& node = (*graph_)[copies.front()];
    const bool goes_on = later == nullptr && (!is_one_value(copies) || node.operation == Operation::constant);
    if (!goes_on || !are_alike(*graph_, copies) || !have_same_numbers(*graph_, copies)) {
      inputs_.push_back(copies);
      return !any_recurrent(copies);
    }
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (!trace(operands_at(*graph_, copies, i))) return false;
    }
    nodes_.push_back(copies);
    return true;
  }

  Recurrence recurrence(Graph& graph) const {
    Recurrence loop{{steps_}, {}, {}};
    std::map<Copies, ValueId> in_step;
    const auto port = [&](std::size_t index, const Copies& copies) {
      const Node& node = (*graph_)[copies.front()];
      return Port{cat(index), node.width, port_type(node.kind)};
    };
    const auto add_input = [&](const Copies& copies, ValueId operand) {
      in_step[copies] = loop.step.input(port(loop.operands.size(), copies));
      loop.operands.push_back(operand);
    };
    for (const Copies& input : inputs_)
      add_input(input, is_one_value(input) ? input.front() : add_side_by_side(graph, input));
    for (const auto& [state, next] : states_) add_input(state, state.front());
    for (const Copies& copies : nodes_) {
      const Node& node = (*graph_)[copies.front()];
      std::vector<ValueId> operands = node.operands;
      for (std::size_t i = 0; i < operands.size(); ++i)
        operands[i] = in_step.at(operands_at(*graph_, copies, i));
      in_step[copies] = loop.step.copy(node, std::move(operands));
    }
    for (const auto& [state, next] : states_)
      loop.step.output(port(loop.step.outputs().size(), next), in_step.at(next));
    return loop;
  }

  const Graph* graph_;
  std::size_t steps_;
  /// Whether a value depends on the first layer.
  std::vector<bool> is_recurrent_;
  std::set<Copies> met_;
  std::vector<Copies> inputs_;
  /// With their next values.
  std::map<Copies, Copies> states_;
  /// Operands first.
  std::vector<Copies> nodes_;
  bool fits_ = false;
};

/// The sets of plain layers that share their weights, and are enough to be worth a scan.
inline std::vector<Copies> repeated_layers(const Graph& graph) {
  constexpr std::size_t fewest_steps = 6;
  const std::vector<bool> needed = needed_values(graph);
  std::vector<Copies> layers(graph.parameters().size());
  for (ValueId value = 0; value < graph.size(); ++value) {
    if (needed[value] && is_plain_dense(graph[value])) layers[graph[value].numbers.id].push_back(value);
  }
  std::erase_if(layers,
                [&](const Copies& each) { return each.size() < fewest_steps || !are_alike(graph, each); });
  return layers;
}

inline Graph with_steps_as_scans(Graph graph) {
  // Each attempt reads the whole graph, so their number is bounded.
  constexpr std::size_t most_attempts = 128;
  std::vector<Copies> candidates = repeated_layers(graph);
  for (std::size_t attempt = 0, next = 0; attempt < most_attempts && next < candidates.size(); ++attempt) {
    if (std::optional<Graph> rolled = StepFinder{graph, candidates[next++]}.run()) {
      graph = std::move(*rolled);
      candidates = repeated_layers(graph);
      next = 0;
    }
  }
  return graph;
}

}  // namespace lamina::detail
