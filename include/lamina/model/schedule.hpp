// Cuts a graph into stages, each of which one kernel can compute and store.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <lamina/model/column_pattern.hpp>
#include <lamina/model/rebuild.hpp>
#include <lamina/model/storing.hpp>

namespace lamina::detail {

/// At most one operation that needs a whole row, then an expression that gives each column of the result.
struct Stage {
  /// The product, scan, reduction, softmax or norm. Its operands are stored, but for a `table_of`; it has the
  /// result's width.
  std::optional<ValueId> head;
  ValueId result = 0;
  /// The stored values that the expression reads.
  std::set<ValueId> reads;
};

struct Schedule;

/// The stages from `first` on, as they are for one of a row's `tokens`: see token_sections.hpp.
struct TokenSection {
  std::size_t first = 0;
  std::size_t tokens = 1;
  std::shared_ptr<const Schedule> schedule = {};
  /// What its values and its parameters are in the whole graph.
  std::vector<ValueId> values = {};
  std::map<ParameterId, ParameterId> parameters = {};

  /// Whether the same launches serve both.
  bool operator==(const TokenSection& other) const {
    return first == other.first && tokens == other.tokens && values == other.values &&
           parameters == other.parameters;
  }
};

struct Schedule {
  /// Each output has a node of its own, and is the result of a stage.
  Graph graph;
  /// Operands first.
  std::vector<Stage> stages;
  /// For each stored value, how many times a stage or the caller reads it.
  std::vector<std::size_t> readers;
  /// In order, and with no stage in two.
  std::vector<TokenSection> sections = {};
  /// Of the stored values that those read and write.
  std::map<ValueId, std::size_t> token_strides = {};
  /// In a section's own schedule: the input whose rows overlap, and how many in a run belong to one sequence.
  std::map<ValueId, std::size_t> windows = {};

  /// Elements from one row of a stored value to the next. Ports are as the caller has them, packed; other
  /// values are padded, so that rows start on 16 bytes, and long ones on a cache line. The padding holds
  /// anything.
  [[nodiscard]] std::size_t stride(ValueId value) const {
    if (const auto found = token_strides.find(value); found != token_strides.end()) return found->second;
    const Node& node = graph[value];
    const std::vector<ValueId>& outputs = graph.output_values();
    const bool is_port = node.operation == Operation::input ||
                         std::find(outputs.begin(), outputs.end(), value) != outputs.end();
    if (is_port || node.width < 8) return node.width;
    return round_up(node.width, node.width < 256 ? 8 : 64);
  }

  [[nodiscard]] std::size_t windows_of(ValueId value) const {
    const auto found = windows.find(value);
    return found == windows.end() ? 1 : found->second;
  }

  /// The first such section, if there is one.
  [[nodiscard]] const TokenSection* section_ending_after(std::size_t stage) const {
    const auto found =
        std::partition_point(sections.begin(), sections.end(), [&](const TokenSection& section) {
          return section.first + section.schedule->stages.size() <= stage;
        });
    return found == sections.end() ? nullptr : &*found;
  }

  [[nodiscard]] const TokenSection* section_of(std::size_t stage) const {
    const TokenSection* section = section_ending_after(stage);
    return section != nullptr && section->first <= stage ? section : nullptr;
  }

  /// The stage's head, if it is an `operation`.
  [[nodiscard]] const Node* head(std::size_t stage, Operation operation) const {
    const std::optional<ValueId>& value = stages[stage].head;
    return value && graph[*value].operation == operation ? &graph[*value] : nullptr;
  }
};

/// Works from the outputs back. A value joins the expression of its users if they all want the same column of
/// it in the same stage; otherwise it is stored, so that nothing dear is computed twice.
class Scheduler {
 public:
  explicit Scheduler(Graph graph)
      : graph_(with_column_tables(with_short_concats(with_own_output_nodes(std::move(graph))))),
        uses_(graph_.size()),
        is_activated_part_(activated_parts(graph_)),
        is_repeatable_(repeatable_values(graph_)) {}

  Schedule run() && {
    std::vector<std::size_t> readers(graph_.size());
    for (const ValueId output : graph_.output_values()) ++readers[output];
    for (ValueId value = graph_.size(); value-- > 0;) {
      if (readers[value] == 0 && uses_[value].empty()) continue;
      const Node& node = graph_[value];
      if (node.operation == Operation::constant && readers[value] == 0) continue;
      if (readers[value] != 0 || !can_join_users(value)) readers[value] += store(value);
      if (needs_whole_row(node)) {
        drafts_[uses_[value].begin()->stage].stage.head = value;
        const Node* table = table_of(graph_, node);
        ++readers[node.operands.front()];
        for (std::size_t i = 1; i < node.operands.size(); ++i)
          ++readers[table == nullptr ? node.operands[i] : table->operands.front()];
      } else {
        pass_uses_to_operands(value);
      }
    }
    std::vector<Stage> stages = ordered_stages(readers);
    return {std::move(graph_), std::move(stages), std::move(readers)};
  }

 private:
  /// A stage, and which columns it wants. Indexing 0 is the result's own column.
  struct Use {
    std::size_t stage;
    std::size_t indexing;
    auto operator<=>(const Use&) const = default;
  };

  struct Draft {
    Stage stage;
    std::size_t terms = 0;
    std::size_t operands = 0;
  };

  // These bound a kernel's text, the emitter's recursion and the kernel's parameters.
  static constexpr std::size_t most_terms = 192;
  static constexpr std::size_t most_parts = 12;
  static constexpr std::size_t most_operands = 24;

  static Graph with_own_output_nodes(Graph graph) {
    std::set<ValueId> taken;
    for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
      const ValueId value = graph.output_values()[i];
      if (graph[value].operation != Operation::input && taken.insert(value).second) continue;
      graph.move_output(i, graph.map(Function::identity, {value}));
    }
    return graph;
  }

  /// Gives each selection that arithmetic cannot describe its columns as a parameter.
  static Graph with_column_tables(const Graph& graph) {
    return rebuild(graph, [](Graph& target, Node node, std::vector<ValueId> operands) {
      if (!column_pattern(node.columns)) node.numbers = Numbers{node.columns};
      return target.copy(std::move(node), std::move(operands));
    });
  }

  /// Rewrites each concatenation of many parts as a tree of short ones.
  static Graph with_short_concats(const Graph& graph) {
    return rebuild(graph, [](Graph& target, const Node& node, std::vector<ValueId> parts) {
      while (parts.size() > most_parts) {
        std::vector<ValueId> joined;
        for (std::size_t first = 0; first < parts.size(); first += most_parts) {
          const ValueId* begin = parts.data() + first;
          joined.push_back(target.concat({begin, begin + smaller(most_parts, parts.size() - first)}));
          if (node.wide) target.mark_wide(joined.back());
        }
        parts = std::move(joined);
      }
      return target.copy(node, std::move(parts));
    });
  }

  /// A slice or a concatenation goes right before its only reader, so that one kernel can take both.
  std::vector<Stage> ordered_stages(const std::vector<std::size_t>& readers) {
    std::set<ValueId> layer_inputs;
    for (const Draft& draft : drafts_) {
      if (draft.stage.head && graph_[*draft.stage.head].operation == Operation::dense)
        layer_inputs.insert(graph_[*draft.stage.head].operands.front());
    }
    std::vector<Stage> stages;
    std::map<ValueId, Stage> waiting;
    for (std::size_t i = drafts_.size(); i-- > 0;) {
      Stage& stage = drafts_[i].stage;
      const ValueId result = stage.result;
      if (is_rearrangement(graph_[result]) && readers[result] == 1 && layer_inputs.contains(result)) {
        waiting.emplace(result, std::move(stage));
        continue;
      }
      if (stage.head) {
        if (auto input = waiting.extract(graph_[*stage.head].operands.front()))
          stages.push_back(std::move(input.mapped()));
      }
      stages.push_back(std::move(stage));
    }
    return stages;
  }

  [[nodiscard]] bool can_join_users(ValueId value) const {
    const Node& node = graph_[value];
    if (node.operation == Operation::input || node.operation == Operation::scan || is_activated_part_[value])
      return false;
    if (uses_[value].size() > (is_repeatable_[value] ? most_parts : 1)) return false;
    for (const Use use : uses_[value]) {
      const Draft& draft = drafts_[use.stage];
      if (needs_whole_row(node)) {
        // The kernels for dense layers store only the network's own type.
        const Node& result = graph_[draft.stage.result];
        const bool other_type = result.kind == Kind::integer || result.wide;
        return use.indexing == 0 && !draft.stage.head && !(node.operation == Operation::dense && other_type);
      }
      if (draft.terms >= most_terms || draft.operands + node.operands.size() > most_operands + 1)
        return false;
    }
    return true;
  }

  /// Makes `value` the result of a stage, unless it is an input. Returns how many stages read it.
  std::size_t store(ValueId value) {
    std::size_t readers = 0;
    for (const Use use : uses_[value])
      readers += drafts_[use.stage].stage.reads.insert(value).second ? 1U : 0U;
    uses_[value].clear();
    if (graph_[value].operation != Operation::input) {
      uses_[value].insert({drafts_.size(), 0});
      drafts_.push_back({.stage = {.head = {}, .result = value, .reads = {}}, .operands = 1});
    }
    return readers;
  }

  void pass_uses_to_operands(ValueId value) {
    const Node& node = graph_[value];
    for (const Use use : uses_[value]) {
      Draft& draft = drafts_[use.stage];
      ++draft.terms;
      --draft.operands;
      for (const ValueId operand : node.operands) {
        if (graph_[operand].operation == Operation::constant) continue;
        const bool same_column = node.operation == Operation::map && graph_[operand].width == node.width;
        const bool lone_index = node.operation == Operation::lookup && node.span == 1;
        const Use passed{use.stage, same_column || lone_index ? use.indexing : ++indexings_};
        draft.operands += uses_[operand].insert(passed).second ? 1U : 0U;
        // A rank reads its own column, and then all of its run.
        if (node.operation == Operation::rank) {
          uses_[operand].insert({use.stage, ++indexings_});
          ++draft.operands;
        }
      }
    }
  }

  Graph graph_;
  std::vector<std::set<Use>> uses_;
  std::vector<bool> is_activated_part_;
  std::vector<bool> is_repeatable_;
  std::vector<Draft> drafts_;
  std::size_t indexings_ = 0;
};

inline Schedule schedule(Graph graph) { return Scheduler{std::move(graph)}.run(); }

}  // namespace lamina::detail
