// The gradient of a table is that of each look-up, added to the entries that it read. Both the index and that
// gradient are computed again where they are added: a grid has so many that storing them would cost more.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <lamina/model/schedule.hpp>

namespace lamina::detail {

/// Some look-ups of one shape in the parameter `table`. From stage `first` on, each has a stage for its
/// index; then each has one for its gradient.
struct TableGradient {
  std::size_t table = 0;
  std::size_t width = 0;
  std::size_t span = 0;
  std::size_t lookups = 0;
  std::size_t first = 0;
};

class TableGradientBuilder {
 public:
  /// Makes a value of the step's graph a port, and returns its index in `port_values`.
  using PortFor = std::function<std::size_t(ValueId)>;

  explicit TableGradientBuilder(const Graph& step) : step_(&step) {}

  void add(std::size_t table, ValueId lookup, ValueId gradient, const PortFor& port_for) {
    constexpr std::size_t most_lookups = 8;  // Bounds a kernel's registers.
    const Node node = (*step_)[lookup];
    const auto fits = [&](const TableGradient& group) {
      return group.table == table && group.width == node.width && group.span == node.span &&
             group.lookups < most_lookups;
    };
    std::size_t group = 0;
    while (group < groups_.size() && !fits(groups_[group])) ++group;
    if (group == groups_.size()) groups_.push_back({table, node.width, node.span});
    ++groups_[group].lookups;
    copy_expressions({node.operands.front(), gradient}, port_for);
    results_[2 * group].push_back(moved_.at(node.operands.front()));
    results_[2 * group + 1].push_back(moved_.at(gradient));
  }

  /// Their stages, in a graph that goes on from `scheduled`, the step's.
  std::pair<std::vector<TableGradient>, Schedule> finish(const Graph& scheduled) && {
    for (const auto& [place, values] : results_) {
      if (place % 2 == 0) groups_[place / 2].first = own_.outputs().size();
      const ElementType type = place % 2 == 0 ? ElementType::int64 : ElementType::float32;
      for (const ValueId value : values) own_.output({cat(own_.outputs().size()), 0, type}, value);
    }
    std::vector<ValueId> reads = scheduled.input_values();
    reads.insert(reads.end(), scheduled.output_values().begin(), scheduled.output_values().end());
    for (ValueId& port : ports_) port = reads[port];
    Schedule result{scheduled, {}, {}};
    for (const ValueId value : embed(result.graph, schedule(std::move(own_)).graph, ports_))
      result.stages.push_back({.head = {}, .result = value, .reads = {ports_.begin(), ports_.end()}});
    return {std::move(groups_), std::move(result)};
  }

 private:
  /// As far back as inputs, and values that need a whole row. Those are read.
  void copy_expressions(const std::vector<ValueId>& results, const PortFor& port_for) {
    const auto is_read = [&](ValueId value) {
      return (*step_)[value].operation == Operation::input || needs_whole_row((*step_)[value]);
    };
    std::set<ValueId> wanted;
    for (std::vector<ValueId> pending = results; !pending.empty();) {
      const ValueId value = pending.back();
      pending.pop_back();
      if (moved_.contains(value) || !wanted.insert(value).second || is_read(value)) continue;
      pending.insert(pending.end(), (*step_)[value].operands.begin(), (*step_)[value].operands.end());
    }
    for (const ValueId value : wanted) {
      Node node = (*step_)[value];
      if (is_read(value)) {
        ports_.push_back(port_for(value));
        moved_[value] = own_.input({cat(value), node.width, port_type(node.kind)});
        continue;
      }
      std::vector<ValueId> operands = node.operands;
      for (ValueId& operand : operands) operand = moved_.at(operand);
      moved_[value] = own_.copy(std::move(node), std::move(operands));
    }
  }

  const Graph* step_;
  Graph own_;
  std::map<ValueId, ValueId> moved_;
  /// For each input of `own_`.
  std::vector<std::size_t> ports_;
  std::vector<TableGradient> groups_;
  /// Each group's indices, and then its gradients.
  std::map<std::size_t, std::vector<ValueId>> results_;
};

}  // namespace lamina::detail
