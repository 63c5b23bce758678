// Parallel branches of one shape become one, whose layers have a group or a position for each.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <lamina/model/repeats/copies.hpp>
#include <lamina/model/stacker.hpp>

namespace lamina::detail {

/// Follows the parts of each concatenation back, for as long as they are alike and nothing else reads them.
class BranchMerger {
 public:
  explicit BranchMerger(Graph graph) : graph_(std::move(graph)), readers_(graph_.size()) {
    const std::vector<bool> needed = needed_values(graph_);
    for (const ValueId output : graph_.output_values()) ++readers_[output];
    for (ValueId value = 0; value < graph_.size(); ++value) {
      for (const ValueId operand : graph_[value].operands) readers_[operand] += needed[value] ? 1U : 0U;
    }
  }

  Graph run() && {
    std::map<ValueId, ValueId> replacements;
    for (ValueId value = readers_.size(); value-- > 0;) {
      if (readers_[value] == 0 || graph_[value].operation != Operation::concat) continue;
      const Copies parts = graph_[value].operands;
      if (parts.size() < fewest_branches) continue;
      if (const std::optional<ValueId> merged = merge(parts)) replacements[value] = *merged;
    }
    return replacements.empty() ? std::move(graph_) : with_replacements(graph_, replacements);
  }

 private:
  /// Fewer, such as an actor and a critic, gain more from the kernels that fuse plain layers.
  static constexpr std::size_t fewest_branches = 4;

  struct Use {
    std::size_t reads = 0;
    bool is_merged = false;
  };

  /// Weights that only some of the layers share would be stored once for each.
  [[nodiscard]] bool can_merge(const Copies& copies, std::size_t reads) const {
    if (!are_alike(graph_, copies)) return false;
    const Node& node = graph_[copies.front()];
    if (node.operation == Operation::constant) return true;
    std::set<ParameterId> weights;
    for (const ValueId value : copies) {
      if (readers_[value] != reads) return false;
      weights.insert(graph_[value].numbers.id);
    }
    return weights.size() == 1 || weights.size() == copies.size();
  }

  /// In the map's order, operands come before their users.
  [[nodiscard]] std::map<Copies, Use> trace(const Copies& parts) const {
    std::map<Copies, Use> uses{{parts, {1}}};
    for (auto place = uses.end(); place != uses.begin();) {
      auto& [copies, use] = *--place;
      use.is_merged = can_merge(copies, use.reads);
      for (std::size_t i = 0; use.is_merged && i < graph_[copies.front()].operands.size(); ++i)
        ++uses[operands_at(graph_, copies, i)].reads;
    }
    return uses;
  }

  std::optional<ValueId> merge(const Copies& parts) {
    const std::map<Copies, Use> uses = trace(parts);
    const auto is_merged_layer = [&](const auto& entry) {
      return entry.second.is_merged && graph_[entry.first.front()].operation == Operation::dense;
    };
    if (std::none_of(uses.begin(), uses.end(), is_merged_layer)) return std::nullopt;
    std::map<Copies, Stacked> stacked;
    for (const auto& [copies, use] : uses) {
      if (use.is_merged) {
        stacked[copies] = add_merged(copies, stacked);
      } else {
        stacked[copies] =
            is_one_value(copies) ? Stacked{copies.front(), true} : Stacked{add_side_by_side(graph_, copies)};
      }
    }
    return Stacker{graph_, parts.size()}.spread(stacked[parts], graph_[parts.front()].width);
  }

  Stacked add_merged(const Copies& copies, const std::map<Copies, Stacked>& stacked) {
    std::vector<Stacked> operands;
    for (std::size_t i = 0; i < graph_[copies.front()].operands.size(); ++i)
      operands.push_back(stacked.at(operands_at(graph_, copies, i)));
    std::vector<Node> nodes;  // The graph's own move when it grows.
    std::vector<const Node*> pointers;
    nodes.reserve(copies.size());
    for (const ValueId value : copies) {
      pointers.push_back(&nodes.emplace_back(graph_[value]));
      if (!nodes.back().operands.empty()) readers_[value] = 0;
    }
    return Stacker{graph_, copies.size()}.add(pointers, operands);
  }

  Graph graph_;
  std::vector<std::size_t> readers_;
};

}  // namespace lamina::detail
