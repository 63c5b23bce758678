// A run of stages that one work-group takes a tile of rows through, and the values that it meets.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <lamina/strategies/problem.hpp>

namespace lamina::detail::fused {

/// Stages count from the region's first.
struct RegionValue {
  ValueId id;
  std::size_t width;
  /// The stage that computes it, or for which it is loaded.
  std::size_t first_stage;
  bool is_loaded = false;
  /// The last stage that reads it from local memory, if any does.
  std::optional<std::size_t> last_stage = {};
  /// The last dense stage whose operand it is.
  std::optional<std::size_t> last_product = {};
  std::size_t readers_within = 0;
  /// How many of its readers lie beyond the region.
  std::size_t readers_after = 0;
};

/// With indices of the region's values.
struct RegionStage {
  const Node* head;
  std::size_t result;
  std::size_t operand = 0;
  /// Whether the expression reads the operand too.
  bool rereads_operand = false;
  /// The values of which each column of the result needs the same column alone.
  std::vector<std::size_t> same_column = {};

  [[nodiscard]] bool is_dense() const { return head != nullptr && head->operation == Operation::dense; }
};

/// A tile holds the network's own type alone.
inline bool can_fuse(const Problem& problem, std::size_t index) {
  const Stage& stage = problem.schedule.stages[index];
  const auto is_plain = [&](ValueId value) {
    return problem.precision.stored_type(problem.graph()[value]) == problem.precision.storage;
  };
  if (!stage.head) return is_plain(stage.result);
  const Node& head = problem.graph()[*stage.head];
  if (head.operation == Operation::matmul || head.operation == Operation::scan) return false;
  return head.product.is_plain() && is_plain(stage.result) && head.kind == Kind::real &&
         is_plain(head.operands.front());
}

/// The stored values that the expression of `stage` reads elsewhere than in the result's own column.
inline std::set<ValueId> read_at_other_columns(const Graph& graph, const Stage& stage) {
  std::set<ValueId> found;
  std::set<std::pair<ValueId, bool>> seen;
  std::vector<std::pair<ValueId, bool>> pending{{stage.result, false}};
  while (!stage.reads.empty() && !pending.empty()) {
    const auto [value, is_moved] = pending.back();
    pending.pop_back();
    if (stage.reads.contains(value) && is_moved) found.insert(value);
    if (stage.reads.contains(value) || value == stage.head || !seen.emplace(value, is_moved).second) continue;
    const Node& node = graph[value];
    for (const ValueId operand : node.operands)
      pending.emplace_back(
          operand, is_moved || node.operation != Operation::map || graph[operand].width != node.width);
  }
  return found;
}

/// It starts empty, and grows a stage at a time. Earlier values that only expressions read stay in global
/// memory.
class Region {
 public:
  Region(const Problem& problem, std::size_t first) : schedule_(&problem.schedule), first_(first) {}

  [[nodiscard]] std::size_t first() const { return first_; }
  [[nodiscard]] const std::vector<RegionStage>& stages() const { return stages_; }
  [[nodiscard]] const std::vector<RegionValue>& values() const { return values_; }

  void extend() {
    const Stage& stage = schedule_->stages[first_ + stages_.size()];
    RegionStage added{stage.head ? &schedule_->graph[*stage.head] : nullptr, 0};
    if (added.head != nullptr) {
      const ValueId operand = added.head->operands.front();
      if (!find(operand)) load(operand);
      added.operand = *find(operand);
      added.rereads_operand = stage.reads.contains(operand);
      read(added.operand);
      if (added.is_dense()) values_[added.operand].last_product = stages_.size();
    }
    const std::set<ValueId> rearranged = read_at_other_columns(schedule_->graph, stage);
    for (const ValueId value : stage.reads) {
      const std::optional<std::size_t> index = find(value);
      if (!index) continue;
      read(*index);
      if (!rearranged.contains(value) && (!stage.head || *index != added.operand))
        added.same_column.push_back(*index);
    }
    // A work-item of a softmax or a norm has read its own columns, and no others, when it writes them.
    if (stage.head && !added.is_dense() && added.head->operation != Operation::reduce &&
        !added.rereads_operand)
      added.same_column.push_back(added.operand);
    added.result = values_.size();
    values_.push_back({.id = stage.result,
                       .width = schedule_->graph[stage.result].width,
                       .first_stage = stages_.size(),
                       .readers_after = schedule_->readers[stage.result]});
    stages_.push_back(added);
  }

  [[nodiscard]] std::optional<std::size_t> find(ValueId value) const {
    for (std::size_t index = values_.size(); index-- > 0;) {
      if (values_[index].id == value) return index;
    }
    return std::nullopt;
  }

 private:
  void load(ValueId value) {
    std::size_t stage = 0;
    while (stage < stages_.size() && !schedule_->stages[first_ + stage].reads.contains(value)) ++stage;
    values_.push_back({value, schedule_->graph[value].width, stage, /*is_loaded=*/true});
  }

  void read(std::size_t index) {
    values_[index].last_stage = stages_.size();
    ++values_[index].readers_within;
    if (!values_[index].is_loaded) --values_[index].readers_after;
  }

  const Schedule* schedule_;
  std::size_t first_;
  std::vector<RegionStage> stages_;
  std::vector<RegionValue> values_;
};

}  // namespace lamina::detail::fused
