// Sharing one row among work-groups.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <lamina/strategies/one_launch/layout.hpp>

namespace lamina::detail::one_launch {

/// What some work-groups do. Only the results of dense stages are exchanged: the other stages are cheaper to
/// repeat.
struct Task {
  std::size_t groups = 1;
  bool needs_inputs = false;
  /// The values that it waits for.
  std::set<ValueId> received = {};
  /// The stages of which each work-group computes all.
  std::set<std::size_t> stages = {};
  /// The dense stage of which each work-group then computes one slice.
  std::optional<std::size_t> sliced = {};
  /// The values that it hands on, to other tasks or to the caller.
  std::vector<ValueId> results = {};
};

/// One work-group that computes everything.
inline Task task_for_everything(const Schedule& schedule) {
  Task task{.needs_inputs = true};
  for (std::size_t stage = 0; stage < schedule.stages.size(); ++stage) {
    task.stages.insert(stage);
    task.results.push_back(schedule.stages[stage].result);
  }
  return task;
}

/// Adds to `task` all that `stage` needs, back to the inputs and the nearest dense stages.
inline void add_needs(const Schedule& schedule, std::size_t stage, Task& task) {
  std::set<ValueId> needed;
  const auto add_operands = [&](const Stage& user) {
    needed.insert(user.reads.begin(), user.reads.end());
    if (!user.head) return;
    const std::vector<ValueId>& operands = schedule.graph[*user.head].operands;
    needed.insert(operands.begin(), operands.end());
  };
  add_operands(schedule.stages[stage]);
  while (stage-- > 0) {
    const Stage& earlier = schedule.stages[stage];
    if (needed.erase(earlier.result) == 0) continue;
    if (schedule.head(stage, Operation::dense) != nullptr) {
      task.received.insert(earlier.result);
    } else {
      task.stages.insert(stage);
      add_operands(earlier);
    }
  }
  // A resident task keeps in step by what it waits for, so even one that computes a constant must wait.
  task.needs_inputs = task.needs_inputs || !needed.empty() || task.received.empty();
}

/// Senders come before their receivers.
inline std::vector<Task> tasks_of(const RowLayout& layout) {
  const Schedule& schedule = layout.problem().schedule;
  if (!layout.shape().multi_group) return {task_for_everything(schedule)};
  const std::set<ValueId> outputs{schedule.graph.output_values().begin(),
                                  schedule.graph.output_values().end()};
  std::vector<Task> tasks;
  Task last;
  for (std::size_t stage = 0; stage < schedule.stages.size(); ++stage) {
    const ValueId result = schedule.stages[stage].result;
    if (const auto dense = layout.dense().find(stage); dense != layout.dense().end()) {
      tasks.push_back({.groups = dense->second.slices(), .sliced = stage, .results = {result}});
      add_needs(schedule, stage, tasks.back());
    } else if (outputs.contains(result)) {
      last.stages.insert(stage);
      last.results.push_back(result);
      add_needs(schedule, stage, last);
    }
  }
  if (!last.results.empty()) tasks.push_back(last);
  return tasks;
}

inline std::size_t groups_of(const std::vector<Task>& tasks) {
  std::size_t groups = 0;
  for (const Task& task : tasks) groups += task.groups;
  return groups;
}

}  // namespace lamina::detail::one_launch
