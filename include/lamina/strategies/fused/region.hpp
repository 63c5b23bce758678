// A run of stages that one work-group takes a tile of rows through, and the values that it meets.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <lamina/model/input_slices.hpp>
#include <lamina/model/token_sections.hpp>
#include <lamina/strategies/fused/token_view.hpp>
#include <lamina/strategies/stage_cost.hpp>

namespace lamina::detail::fused {

/// Stages count from the region's first.
struct RegionValue {
  ValueId id;
  /// Of one group's part, or of one token.
  std::size_t width;
  /// Columns from one group's part to the next. 0 if all have the same.
  std::size_t group_step;
  /// The stage that computes it, or for which it is loaded.
  std::size_t first_stage;
  TokenView view = {};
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
  TokenStage tokens = {};
  /// If its head multiplies by an entry of this look-up.
  const Node* table = nullptr;
  /// Of its expression, for each element.
  double instructions = 0;

  [[nodiscard]] bool is_dense() const { return head != nullptr && head->operation == Operation::dense; }
  [[nodiscard]] bool has_runs() const {
    return head != nullptr && !multiplies_matrices(*head) && !tokens.pooling;
  }
  /// Whether it has no result of its own, since the next stage reads through it.
  [[nodiscard]] bool is_addressing() const { return head == nullptr && tokens.pooling; }
  /// Of a dense layer, in each group.
  [[nodiscard]] std::size_t columns() const { return head->product.columns; }
};

/// Whether `node` is a plain layer whose weights each row picks from a table.
inline bool multiplies_by_entry(const Graph& graph, const Node& node) {
  const Node* table = table_of(graph, node);
  const MatMul& shape = node.matmul;
  return table != nullptr && shape.rows * shape.count == 1 && table->span == shape.depth * shape.columns &&
         graph[node.operands.front()].width == shape.depth && shape.left.term_step == 1 &&
         shape.right.line_step == shape.depth && shape.right.term_step == 1;
}

/// A tile holds the network's own type alone.
inline bool can_hold(const Problem& problem, std::size_t index) {
  const Stage& stage = problem.schedule.stages[index];
  const auto is_plain = [&](ValueId value) { return problem.is_in_storage_type(value); };
  if (!stage.head) return is_plain(stage.result);
  const Node& head = problem.graph()[*stage.head];
  if (head.operation == Operation::scan) return false;
  if (head.operation == Operation::matmul && !multiplies_by_entry(problem.graph(), head)) return false;
  return is_plain(stage.result) && head.kind == Kind::real && is_plain(head.operands.front());
}

/// Whether each of `groups` equal parts of the stage's result needs only that part of other values, or else
/// the input of a layer that all the groups share.
inline bool keeps_groups_apart(const Graph& graph, const Stage& stage, std::size_t groups) {
  const auto is_apart = [&](ValueId value) {
    const Node& node = graph[value];
    const Product& shape = node.product;
    if (node.operation == Operation::dense)
      return shape.groups == groups &&
             (groups == 1 || shape.group_step == 0 || shape.group_step == shape.depth);
    return groups == 1 || node.operation == Operation::constant || treats_tokens_alike(graph, node, groups);
  };
  const std::set<ValueId> values = computed_in(graph, stage);
  return graph[stage.result].width % groups == 0 && std::all_of(values.begin(), values.end(), is_apart);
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
/// memory. With several `groups`, as in an ensemble, a work-group takes its rows through one of them.
class Region {
 public:
  Region(const Problem& problem, std::size_t first, std::size_t groups)
      : schedule_(&problem.schedule), first_(first), groups_(groups) {}

  [[nodiscard]] const Schedule& schedule() const { return *schedule_; }
  [[nodiscard]] std::size_t first() const { return first_; }
  [[nodiscard]] std::size_t end() const { return first_ + stages_.size(); }
  [[nodiscard]] const Stage& next_stage() const { return schedule_->stages[end()]; }
  [[nodiscard]] std::size_t groups() const { return groups_; }
  [[nodiscard]] const std::vector<RegionStage>& stages() const { return stages_; }
  [[nodiscard]] const std::vector<RegionValue>& values() const { return values_; }
  /// Of the tile: those for each row of the batch, and how far a window reaches past its first.
  [[nodiscard]] std::size_t token_rows() const { return token_rows_; }
  [[nodiscard]] std::size_t halo_rows() const { return halo_rows_; }

  [[nodiscard]] bool has_room() const {
    return end() < schedule_->stages.size() && stages_.size() < most_stages;
  }

  /// Without tokens.
  [[nodiscard]] bool can_extend(const Problem& problem) const {
    if (!has_room() || !can_hold(problem, end()) ||
        !keeps_groups_apart(schedule_->graph, next_stage(), groups_))
      return false;
    const std::optional<ValueId> head = next_stage().head;
    if (!head) return true;
    const Node& node = schedule_->graph[*head];
    const RegionValue* operand = kept(node.operands.front());
    return node.product.positions == 1 && (operand == nullptr || operand->group_step == operand_step(node));
  }

  void extend() { extend({.slices = plain_slices()}); }

  void extend(TokenStage tokens) {
    const Stage& stage = next_stage();
    RegionStage added{.head = stage.head ? &schedule_->graph[*stage.head] : nullptr,
                      .result = 0,
                      .tokens = std::move(tokens),
                      .instructions = cost::instructions(*schedule_, end())};
    if (added.head != nullptr) take_operand(added);
    if (!added.is_addressing()) take_reads(added);
    added.result = values_.size();
    add({.id = stage.result,
         .width = schedule_->graph[stage.result].width / groups_ / added.tokens.result.tokens,
         .group_step = part_step(stage.result),
         .first_stage = stages_.size(),
         .view = added.tokens.result,
         .readers_after = added.is_addressing() ? 0 : schedule_->readers[stage.result]});
    stages_.push_back(std::move(added));
  }

  /// Keeps a value in the tile after the last stage. It goes to global memory only if it `is_stored_too`.
  void hold(std::size_t index, bool is_stored_too) {
    values_[index].last_stage = stages_.size();
    if (!is_stored_too) values_[index].readers_after = 0;
  }

  [[nodiscard]] std::optional<std::size_t> find(ValueId value) const {
    for (std::size_t index = values_.size(); index-- > 0;) {
      if (values_[index].id == value) return index;
    }
    return std::nullopt;
  }

  [[nodiscard]] const RegionValue* kept(ValueId value) const {
    const std::optional<std::size_t> index = find(value);
    return index ? &values_[*index] : nullptr;
  }

  /// The first stage whose expression reads `value`, or else their number.
  [[nodiscard]] std::size_t first_reader(ValueId value) const {
    std::size_t stage = 0;
    while (stage < stages_.size() && !schedule_->stages[first_ + stage].reads.contains(value)) ++stage;
    return stage;
  }

 private:
  /// Bounds the time to compile.
  static constexpr std::size_t most_stages = 32;

  [[nodiscard]] std::vector<TokenSlice> plain_slices() const {
    const Stage& stage = next_stage();
    const Slice whole{stage.result, 0, schedule_->graph[stage.result].width};
    std::vector<Slice> slices;
    if (stage.head || groups_ > 1 || !collect_slices(schedule_->graph, stage, whole, slices)) return {};
    std::vector<TokenSlice> result;
    result.reserve(slices.size());
    for (const Slice& slice : slices) result.push_back({{slice.value, slice.first}, slice.count});
    return result;
  }

  void take_operand(RegionStage& added) {
    const TokenStage& tokens = added.tokens;
    const ValueId operand = tokens.pooling ? tokens.pooling->source : added.head->operands.front();
    added.operand = find(operand).value_or(values_.size());
    if (added.operand == values_.size()) load(operand, operand_step(*added.head), tokens.operand);
    added.rereads_operand = next_stage().reads.contains(operand);
    read(added.operand);
    if (added.is_dense()) values_[added.operand].last_product = stages_.size();
    added.table = table_of(schedule_->graph, *added.head);
    halo_rows_ = larger(halo_rows_, (tokens.taps - 1) * tokens.operand.spacing);
  }

  void take_reads(RegionStage& added) {
    const Stage& stage = next_stage();
    const std::set<ValueId> rearranged = read_at_other_columns(schedule_->graph, stage);
    for (const ValueId value : stage.reads) {
      const std::optional<std::size_t> index = find(value);
      if (!index) continue;
      read(*index);
      if (!rearranged.contains(value) && (!stage.head || *index != added.operand))
        added.same_column.push_back(*index);
    }
    // A work-item of a softmax or a norm has read its own columns, and no others, when it writes them.
    if (added.has_runs() && added.head->operation != Operation::reduce && !added.rereads_operand)
      added.same_column.push_back(added.operand);
  }

  [[nodiscard]] std::size_t part_step(ValueId value) const {
    return groups_ == 1 ? 0 : schedule_->graph[value].width / groups_;
  }

  [[nodiscard]] std::size_t operand_step(const Node& head) const {
    return head.operation == Operation::dense && head.product.group_step == 0
               ? 0
               : part_step(head.operands.front());
  }

  void add(const RegionValue& value) {
    values_.push_back(value);
    token_rows_ = larger(token_rows_, value.view.rows());
  }

  void load(ValueId value, std::size_t group_step, TokenView view) {
    const std::size_t width = group_step == 0 ? schedule_->graph[value].width / view.tokens : group_step;
    add({value, width, group_step, first_reader(value), view, /*is_loaded=*/true});
  }

  void read(std::size_t index) {
    values_[index].last_stage = stages_.size();
    ++values_[index].readers_within;
    if (!values_[index].is_loaded) --values_[index].readers_after;
  }

  const Schedule* schedule_;
  std::size_t first_;
  std::size_t groups_;
  std::vector<RegionStage> stages_;
  std::vector<RegionValue> values_;
  std::size_t token_rows_ = 1;
  std::size_t halo_rows_ = 0;
};

}  // namespace lamina::detail::fused
