// Stages that treat every token of a row alike are a network of their own, whose rows are the tokens. So all
// the kernels for plain layers, and all their fusion, serve tokens too. A convolution can be its first layer:
// the windows are then rows that overlap in memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/model/number_lists.hpp>
#include <lamina/model/stage_values.hpp>

namespace lamina::detail {

inline bool is_scalar_constant(const Node& node) {
  return node.operation == Operation::constant && node.width == 1;
}

inline bool selects_within_tokens(const Node& select, std::size_t tokens, std::size_t token_inputs) {
  const std::size_t width = select.width / tokens;
  for (std::size_t i = 0; i < select.width; ++i) {
    if (select.columns[i] != i / width * token_inputs + select.columns[i % width]) return false;
  }
  return !select.numbers.empty() || column_pattern({select.columns.data(), select.columns.data() + width});
}

/// Whether each of the node's `tokens` equal parts is the same function of that part of its operands.
inline bool treats_tokens_alike(const Graph& graph, const Node& node, std::size_t tokens) {
  if (is_scalar_constant(node)) return true;
  const auto has_tokens = [&](ValueId x) {
    return graph[x].width % tokens == 0 || (node.operation == Operation::map && is_scalar_constant(graph[x]));
  };
  if (node.width % tokens != 0 || !std::all_of(node.operands.begin(), node.operands.end(), has_tokens))
    return false;
  if (node.operation == Operation::constant) {
    const std::size_t shift = node.width / tokens;
    return identical(run_of(node.numbers, 0, node.width - shift),
                     run_of(node.numbers, shift, node.width - shift));
  }
  const Node& operand = graph[node.operands.front()];
  if (needs_whole_row(node) && operand.operation == Operation::constant) return false;
  const Product& shape = node.product;
  // clang-format off
  switch (node.operation) {
    case Operation::map:
    case Operation::lookup: return true;
    case Operation::select: return selects_within_tokens(node, tokens, operand.width / tokens);
    case Operation::dense: return shape.positions == tokens && shape.groups == 1 && shape.step == shape.depth;
    case Operation::reduce:
    case Operation::softmax:
    case Operation::layer_norm: return operand.width / tokens % node.span == 0;
    default: return false;
  }
  // clang-format on
}

inline bool has_windows(const Graph& graph, const Node& node) {
  return node.operation == Operation::dense && node.product.groups == 1 && node.product.positions > 1 &&
         node.product.step != 0 && node.product.step < node.product.depth &&
         graph[node.operands.front()].operation != Operation::constant;
}

inline bool treats_tokens_alike(const Graph& graph, const Stage& stage, std::size_t tokens, bool is_first) {
  std::set<ValueId> values = computed_in(graph, stage);
  if (is_first && stage.head && has_windows(graph, graph[*stage.head])) values.erase(*stage.head);
  return graph[stage.result].width % tokens == 0 && std::all_of(values.begin(), values.end(), [&](ValueId x) {
           return treats_tokens_alike(graph, graph[x], tokens);
         });
}

/// Writes some stages as they are for one token.
class SectionWriter {
 public:
  SectionWriter(const Schedule& whole, std::size_t first, std::size_t tokens)
      : whole_(&whole), section_{first, tokens} {}

  void add(const Stage& stage) {
    const Graph& graph = whole_->graph;
    Stage own;
    for (const ValueId value : stage.reads) own.reads.insert(read(value));
    if (stage.head && has_windows(graph, graph[*stage.head])) {
      read_windows(graph[*stage.head]);
    } else if (stage.head) {
      read(graph[*stage.head].operands.front());
    }
    for (const ValueId value : computed_in(graph, stage)) {
      if (!moved_.contains(value)) keep(value, add_narrowed(graph[value]));
    }
    if (stage.head) own.head = moved_[*stage.head];
    own.result = moved_[stage.result];
    own_.stages.push_back(std::move(own));
  }

  /// What later stages or the caller read becomes an output.
  TokenSection finish() && {
    for (const Stage& stage : own_.stages) {
      const ValueId value = section_.values[stage.result];
      if (whole_->readers[value] > reads_[value]) own_.graph.output(port_for(value), stage.result);
    }
    for (const ValueId value : section_.values) own_.readers.push_back(whole_->readers[value]);
    section_.schedule = std::make_shared<const Schedule>(std::move(own_));
    return std::move(section_);
  }

 private:
  [[nodiscard]] Port port_for(ValueId value) const {
    const Node& node = whole_->graph[value];
    return {cat(value), node.width / section_.tokens, port_type(node.kind)};
  }

  void keep(ValueId value, ValueId own) {
    if (whole_->graph[value].wide) own_.graph.mark_wide(own);
    moved_[value] = own;
    section_.values.push_back(value);
  }

  ValueId read(ValueId value) {
    ++reads_[value];
    if (!moved_.contains(value)) keep(value, own_.graph.input(port_for(value)));
    return moved_[value];
  }

  void read_windows(const Node& dense) {
    windows_ = own_.graph.input({"windows", dense.product.depth});
    section_.values.push_back(dense.operands.front());
    own_.token_strides[windows_] = dense.product.step;
    own_.windows[windows_] = section_.tokens;
  }

  ValueId add_narrowed(const Node& whole) {
    Node node = whole;
    if (!is_scalar_constant(node)) node.width /= section_.tokens;
    if (node.operation == Operation::dense)
      node.product = {.depth = node.product.depth, .columns = node.product.columns, .step = 0};
    if (node.operation == Operation::select) node.columns.resize(node.width);
    const bool has_one_for_each_column =
        node.operation == Operation::constant || node.operation == Operation::select;
    if (has_one_for_each_column && !node.numbers.empty()) node.numbers = run_of(node.numbers, 0, node.width);
    std::vector<ValueId> operands;
    operands.reserve(node.operands.size());
    for (const ValueId operand : node.operands)
      operands.push_back(has_windows(whole_->graph, whole) ? windows_ : moved_[operand]);
    const ValueId own = own_.graph.copy(std::move(node), std::move(operands));
    for (const auto member : node_parameters) {
      if (!(whole.*member).empty()) section_.parameters[(own_.graph[own].*member).id] = (whole.*member).id;
    }
    return own;
  }

  const Schedule* whole_;
  TokenSection section_;
  Schedule own_;
  std::map<ValueId, ValueId> moved_;
  std::map<ValueId, std::size_t> reads_;
  ValueId windows_ = 0;
};

/// Adds a section around each layer over tokens, as long as its neighbours allow.
inline Schedule with_token_sections(Schedule schedule) {
  std::size_t end = 0;
  for (std::size_t seed = 0; seed < schedule.stages.size(); seed = larger(seed + 1, end)) {
    const Node* dense = schedule.head(seed, Operation::dense);
    const std::size_t tokens = dense == nullptr ? 1 : dense->product.positions;
    const auto joins = [&](std::size_t stage) {
      return treats_tokens_alike(schedule.graph, schedule.stages[stage], tokens, stage == seed);
    };
    if (tokens == 1 || !joins(seed)) continue;
    std::size_t first = seed;
    while (!has_windows(schedule.graph, *dense) && first > end && joins(first - 1)) --first;
    SectionWriter writer{schedule, first, tokens};
    for (end = first; end < schedule.stages.size() && joins(end); ++end) writer.add(schedule.stages[end]);
    TokenSection section = std::move(writer).finish();
    for (const ValueId own : section.schedule->graph.input_values())
      schedule.token_strides[section.values[own]] = schedule.graph[section.values[own]].width;
    for (const Stage& stage : section.schedule->stages)
      schedule.token_strides[section.values[stage.result]] = tokens * section.schedule->stride(stage.result);
    schedule.sections.push_back(std::move(section));
  }
  return schedule;
}

}  // namespace lamina::detail
