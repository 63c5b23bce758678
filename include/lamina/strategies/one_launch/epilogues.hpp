// The expressions of all stages, as generated/epilogue.cl.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <lamina/strategies/one_launch/layout.hpp>

namespace lamina::detail::one_launch {

/// As the functions of kernels/one_launch spell the kind of `value`.
inline std::string_view kind_name(const Graph& graph, ValueId value) {
  return graph[value].kind == Kind::real ? "reals" : "integers";
}

/// Writes `epilogue`, which computes a column of a stage from its head and stores it. For a CPU there is
/// `epilogue_lanes` too, which does so for a vector of columns, or returns false. The RowLayout must outlive
/// it.
class Epilogues {
 public:
  explicit Epilogues(const RowLayout& layout) : layout_(&layout) {
    add_function("epilogue", 1);
    if (layout.lanes() > 1) add_function("epilogue_lanes", layout.lanes());
  }

  [[nodiscard]] const ExpressionScope& scope() const { return scope_; }

  [[nodiscard]] std::string text() const {
    return cat("#pragma once\n", include("one_launch/row.cl"),
               scope_.functions.definitions({layout_->problem().precision.fast}), functions_);
  }

 private:
  [[nodiscard]] std::string address(ValueId value, std::string_view column) const {
    return cat(kind_name(layout_->problem().graph(), value), "_at(row, ", layout_->place(value), ") + ",
               column);
  }

  void add_function(std::string_view name, std::size_t lanes) {
    const Schedule& schedule = layout_->problem().schedule;
    const ComputeType type{Kind::real, layout_->problem().precision.real() == ElementType::float64, lanes};
    std::string cases;
    for (std::size_t i = 0; i < schedule.stages.size(); ++i) {
      const Stage& stage = schedule.stages[i];
      if (lanes > 1 &&
          !(layout_->dense().contains(i) && ExpressionWriter::has_vector_form(schedule.graph, stage)))
        continue;
      const std::string result = cat(add_stage(i, type), "(row, head, column)");
      const std::string to = address(stage.result, "column");
      const std::string store =
          lanes == 1 ? cat("*(", to, ") = ", result) : cat("vstore", lanes, '(', result, ", 0, ", to, ')');
      cases += cat("  if (stage == ", i, ") {\n    ", store, ";\n    return true;\n  }\n");
    }
    functions_ += cat("\nINLINE bool ", name, "(const Row* row, int stage, ", type.name(),
                      " head, uint column) {\n", cases, "  return false;\n}\n");
  }

  /// Returns the name of the function.
  std::string add_stage(std::size_t index, ComputeType type) {
    const Graph& graph = layout_->problem().graph();
    const Stage& stage = layout_->problem().schedule.stages[index];
    const ReadStored read = [this](ValueId value, const std::string& column, std::size_t lanes) {
      return cat(lanes == 1 ? "*(" : cat("vload", lanes, "(0, "), address(value, column), ')');
    };
    const Kind head = stage.head ? graph[*stage.head].kind : Kind::real;
    std::string name = cat("stage", index, '_', type.name());
    functions_ +=
        cat("\nINLINE ", type.with(graph[stage.result].kind).name(), ' ', name, "(const Row* row, ",
            type.with(head).name(), " head, uint column) {\n",
            "  const RealPool reals = row->reals;\n  global const long* integers = row->integers;\n",
            ExpressionWriter{graph, stage, type, scope_, read}.body(), "}\n");
    return name;
  }

  const RowLayout* layout_;
  ExpressionScope scope_;
  std::string functions_;
};

}  // namespace lamina::detail::one_launch
