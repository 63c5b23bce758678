// The text that joins the files of kernels/one_launch into one network's program.
#pragma once

#include <bit>
#include <cstddef>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/strategies/one_launch/tasks.hpp>
#include <lamina/strategies/tagged_words.hpp>

namespace lamina::detail::one_launch {

/// The RowLayout must outlive it.
class ProgramWriter {
 public:
  explicit ProgramWriter(const RowLayout& layout) : layout_(&layout), finish_(finish_function(1)) {
    if (layout.lanes() > 1) finish_ += finish_function(layout.lanes());
    define("GROUP", layout.shape().group).define("TURNS", layout.turns()).define("LANES", layout.lanes());
    define("MOST_PARTS", RowLayout::most_parts);
    define("WORDS", layout.words()).define("HEADER", tagged_words::header);
    define("LOCAL_REALS", copies_reals() ? scope_.reals.size() : 0).define("HAS_TABLES", has_tables());
    for (const auto& [stage, dense] : layout.dense()) {
      define(cat("LAYER_", stage), cat("((dense_stage){", stage, ", ", layout.place(dense.layer.input), ", ",
                                       dense.layer.depth, ", ", dense.layer.columns, ", ", dense.weights,
                                       ", ", dense.slice_columns, ", ", dense.parts, "})"));
    }
  }

  template <class Value>
  ProgramWriter& define(std::string_view name, const Value& value) {
    constants_ += detail::define(name, value);
    return *this;
  }

  /// Writes FOR_EACH_TASK.
  void define_tasks(const std::vector<Task>& tasks) {
    std::string text;
    std::size_t first_group = 0;
    for (const Task& task : tasks) exchanged_.insert(task.received.begin(), task.received.end());
    for (const Task& task : tasks) {
      std::string wait{task.needs_inputs ? "TAKE_INPUTS" : ""};
      for (const ValueId value : task.received)
        wait += cat(" RECEIVE(", layout_->place(value), ", ", layout_->words(value), ')');
      text +=
          cat(" TASK(", first_group, "u, ", task.groups, "u, ",
              task.sliced ? cat("HOLD(LAYER_", *task.sliced, ')') : "", ", ", wait, ", ", work(task), ')');
      first_group += task.groups;
    }
    define("FOR_EACH_TASK(TASK)", text).define("GROUPS", first_group);
    define("POLL_NANOSECONDS", layout_->problem().device.is_cpu() ? 2 : 400);
  }

  /// The steps that compute a task's stages and hand on its results.
  [[nodiscard]] std::string work(const Task& task) const {
    std::string text;
    for (const std::size_t stage : task.stages) text += compute(stage);
    if (task.sliced) text += cat("COMPUTE_SLICE(LAYER_", *task.sliced, ") ");
    const std::vector<ValueId> ports = port_values(graph());
    for (const ValueId value : task.results) {
      const std::string own = task.sliced ? cat("OWN_SLICE(LAYER_", *task.sliced, ')')
                                          : cat("(column_range)(0, ", graph()[value].width, ')');
      if (exchanged_.contains(value))
        text += cat("SEND(", layout_->place(value), ", ", layout_->element_words(value), ", ", own, ") ");
      for (std::size_t port = 0; port < ports.size(); ++port) {
        if (ports[port] == value) text += cat("DELIVER_", port_step(port, value), ", ", own, ") ");
      }
    }
    return text;
  }

  /// The end of a step's name, and its first arguments.
  [[nodiscard]] std::string port_step(std::size_t port, ValueId value) const {
    return cat(kind_name(value), '(', port, ", ", layout_->place(value), ", ", graph()[value].width);
  }

  [[nodiscard]] bool has_tables() const { return scope_.integers.size() != 0 || scope_.checks_indices; }

  /// The arguments for CONSTANT_PARAMETERS.
  [[nodiscard]] std::vector<Argument> constant_arguments() const {
    const auto pool = [](const ConstantPool& numbers, ElementType type) {
      return Argument{.type = Argument::Type::packed, .parameters = numbers.parameters(type)};
    };
    std::vector arguments{layout_->weights(), pool(scope_.reals, precision().real())};
    if (has_tables()) arguments.push_back(pool(scope_.integers, ElementType::int64));
    return arguments;
  }

  /// `sources` are the kernel's own files, in order.
  [[nodiscard]] ProgramSource source(std::initializer_list<std::string> sources) const {
    std::string text =
        cat(storage_prelude(precision().storage), constants_,
            scope_.functions.definitions({precision().fast}), include("one_launch/memory.cl"), finish_,
            include("common/reduce_rules.cl"), include("one_launch/stages.cl"),
            layout_->shape().for_cpu() ? include("one_launch/cpu.cl") : include("one_launch/gpu.cl"));
    for (const std::string& each : sources) text += each;
    return {assemble(text)};
  }

 private:
  [[nodiscard]] const Schedule& schedule() const { return layout_->problem().schedule; }
  [[nodiscard]] const Graph& graph() const { return schedule().graph; }
  [[nodiscard]] Precision precision() const { return layout_->problem().precision; }

  [[nodiscard]] std::string_view kind_name(ValueId value) const {
    return graph()[value].kind == Kind::real ? "REALS" : "INTEGERS";
  }

  [[nodiscard]] std::string address(ValueId value, const std::string& column) const {
    return cat('(', kind_name(value), "_AT(", layout_->place(value), ") + ", column, ')');
  }

  [[nodiscard]] bool copies_reals() const {
    constexpr std::size_t most_per_item = 16;
    const std::size_t bytes = scope_.reals.size() * size_of(precision().real());
    return !layout_->shape().for_cpu() && scope_.reals.size() <= most_per_item * layout_->shape().group &&
           layout_->problem().fits(1, layout_->local_bytes() + bytes);
  }

  /// `finish` computes a column of a stage from its head, and stores it. `finish_lanes` does so for several
  /// columns, or returns false.
  std::string finish_function(std::size_t lanes) {
    const ComputeType type{Kind::real, precision().real() == ElementType::float64, lanes};
    const ReadStored read = [this](ValueId value, const std::string& column, std::size_t width) {
      return width == 1 ? cat('*', address(value, column))
                        : cat("vload", width, "(0, ", address(value, column), ')');
    };
    std::string functions;
    std::string calls;
    for (std::size_t i = 0; i < schedule().stages.size(); ++i) {
      const Stage& stage = schedule().stages[i];
      if (lanes > 1 && !(layout_->dense().contains(i) && ExpressionWriter::has_vector_form(graph(), stage)))
        continue;
      const Kind head = stage.head ? graph()[*stage.head].kind : Kind::real;
      const std::string name = cat("stage", i, '_', lanes);
      functions += cat("INLINE ", type.with(graph()[stage.result].kind).name(), ' ', name, '(',
                       type.with(head).name(), " head, uint column, ROW_PARAMETERS) {\n",
                       ExpressionWriter{graph(), stage, type, scope_, read}.body(), "}\n");
      const std::string result = cat(name, "(head, column, ROW_ARGUMENTS)");
      const std::string to = address(stage.result, "column");
      calls +=
          cat("  if (stage == ", i, ") return ",
              lanes == 1 ? cat('*', to, " = ", result) : cat("vstore", lanes, '(', result, ", 0, ", to, ')'),
              ", true;\n");
    }
    return cat(functions, "INLINE bool finish", lanes == 1 ? "" : "_lanes", "(int stage, ", type.name(),
               " head, uint column, ROW_PARAMETERS) {\n", calls, "  return false;\n}\n");
  }

  [[nodiscard]] std::string compute(std::size_t index) const {
    const Stage& stage = schedule().stages[index];
    if (layout_->dense().contains(index)) return cat("compute_dense(LAYER_", index, ", ROW_ARGUMENTS); ");
    if (!stage.head)
      return cat("compute_expression(", index, ", ", graph()[stage.result].width, ", ROW_ARGUMENTS); ");
    const Node& head = graph()[*stage.head];
    const ValueId input = head.operands.front();
    const std::size_t runs = graph()[input].width / head.span;
    // Each member reads its own columns, and then every member's result.
    const std::size_t balanced = std::size_t{1} << (std::bit_width(head.span) / 2U);
    const std::size_t team = smaller(balanced, std::bit_floor(larger(1, layout_->shape().group / runs)));
    return cat("compute_runs((run_stage){", index, ", ", run_rule_name(head), ", ", layout_->place(input),
               ", ", runs, ", ", head.span, ", ", team, ", ", real_literal(head.epsilon, precision().real()),
               "}, ROW_ARGUMENTS); ");
  }

  const RowLayout* layout_;
  ExpressionScope scope_;
  std::string finish_;
  std::string constants_;
  std::set<ValueId> exchanged_;
};

}  // namespace lamina::detail::one_launch
