#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <lamina/emit/export_text.hpp>
#include <lamina/emit/expression.hpp>
#include <lamina/export_options.hpp>
#include <lamina/parameters/pack.hpp>

namespace lamina::detail {

inline void require_exportable(const Graph& graph, const ExportOptions& options) {
  if (!is_identifier(options.name))
    throw ArgumentError(
        cat('"', options.name, "\" cannot name a function; use letters, digits and _, and no digit first"));
  if (options.precision != ElementType::float32 && options.precision != ElementType::float64)
    throw ArgumentError(
        cat("a function cannot be exported in ", name_of(options.precision), "; use float32 or float64"));
  require_ports(graph);
}

/// An exported matmul reads arrays, so the entry of a table is first copied to one.
inline Graph with_stored_entries(const Graph& graph) {
  return rebuild(graph, [&](Graph& target, const Node& node, std::vector<ValueId> operands) {
    if (table_of(graph, node) != nullptr) operands.back() = target.map(Function::identity, {operands.back()});
    return target.copy(node, std::move(operands));
  });
}

/// Writes a schedule as one function of one row. Each stored value is a private array, v0, v1 and so on.
class FunctionExporter {
 public:
  /// The parameters of `buffer`, in panels of one column or of all, are read from a first argument.
  FunctionExporter(Schedule schedule, ExportOptions options,
                   const std::optional<ParameterBuffer>& buffer = {})
      : schedule_(std::move(schedule)), options_(std::move(options)) {
    if (!buffer) return;
    for (const auto& [id, layout, first_byte] : *buffer) {
      const std::size_t panel = std::get<PanelOrder>(layout.order).panel;
      scope_.in_buffer[id] = {first_byte / size_of(layout.type), layout.depth,
                              panel == 1 ? layout.padded_depth : 1, panel};
    }
    weight_type_ = opencl_name(buffer->empty() ? options_.precision : buffer->front().layout.type);
    parameters_.push_back(cat("global const ", weight_type_, "* weights"));
    arguments_.emplace_back("weights");
  }

  std::string text() && {
    for (std::size_t i = 0; i < schedule_.stages.size(); ++i) write_stage(schedule_.stages[i], i);
    const std::string entry = entry_function();
    require_room();
    const std::string before =
        cat(define("REAL", type_name(Kind::real)), define("BAD_INDEX", "(void)0"),
            weight_type_.empty() ? "" : define("WEIGHT", weight_type_),
            pool(Kind::real, scope_.reals, "reals"), pool(Kind::integer, scope_.integers, "integers"),
            scope_.functions.definitions({}), include("export/rows.cl"), stages_);
    return cat("// A neural network as a function of one row, written by lamina.\n",
               options_.precision == ElementType::float64 || weight_type_ == "double"
                   ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                   : "",
               with_private_names(
                   cat(assemble(before, {}, LineMarks::off), "\nstatic inline void lamina_run", entry),
                   options_.name + '_'),
               "\nvoid ", options_.name, '(', join(parameters_), ") {\n  ", options_.name, "_lamina_run(",
               join(arguments_), ");\n}\n");
  }

 private:
  [[nodiscard]] const Node& node(ValueId value) const { return schedule_.graph[value]; }
  [[nodiscard]] ComputeType type() const { return {Kind::real, options_.precision == ElementType::float64}; }
  [[nodiscard]] std::string type_name(Kind kind) const { return type().with(kind).name(); }

  static std::string loop(std::size_t count, std::size_t step, const std::string& statement) {
    return cat("  for (uint i = 0; i < ", count, "; i += ", step, ") ", statement, ";\n");
  }

  void declare(const std::string& name, ValueId value) {
    body_ += cat("  ", type_name(node(value).kind), ' ', name, '[', node(value).width, "];\n");
  }

  std::string product_statement(const Node& dense, const std::string& from, const std::string& to) {
    const Product& shape = dense.product;
    const std::string group = cat("i / ", shape.positions, " * ");
    const std::string inputs = cat(from, " + ", group, shape.group_step, " + i % ", shape.positions, " * ",
                                   shape.step, ", ", shape.depth);
    const std::string results = cat(to, " + i * ", shape.columns, ", ", shape.columns, ')');
    const auto found = scope_.in_buffer.find(dense.numbers.id);
    if (found == scope_.in_buffer.end()) {
      return loop(shape.groups * shape.positions, 1,
                  cat("lamina_dense(", inputs, ", reals + ", scope_.reals.add(dense.numbers), " + ", group,
                      shape.columns * shape.depth, ", ", results));
    }
    const auto [first, depth, line_step, step] = found->second;
    const std::size_t column_step = depth == shape.depth ? line_step : shape.depth;
    return loop(shape.groups * shape.positions, 1,
                cat("lamina_strided_dense(", inputs, ", weights + ", first, " + ", group,
                    shape.columns * column_step, ", ", column_step, ", ", step, ", ", results));
  }

  static std::string matmul_statement(const Node& node, const std::string& to) {
    const MatMul& shape = node.matmul;
    const auto term = [&](std::size_t operand, const MatMul::Side& side, const std::string& line) {
      return cat('v', node.operands[operand], '[', side.first, " + i / ", shape.rows * shape.columns, " * ",
                 side.matrix_step, " + ", line, " * ", side.line_step, " + k * ", side.term_step, ']');
    };
    return loop(node.width, 1, to + "[i] = 0") +
           loop(node.width, 1,
                cat("for (uint k = 0; k < ", shape.depth, "; ++k) ", to,
                    "[i] += ", term(0, shape.left, cat("i / ", shape.columns, " % ", shape.rows)), " * ",
                    term(1, shape.right, cat("i % ", shape.columns))));
  }

  /// The statement that fills the array `to` with an operation on whole rows.
  std::string head_statement(const Node& head, const std::string& to) {
    const std::string from = cat('v', head.operands.front());
    const std::size_t width = node(head.operands.front()).width;
    if (head.operation == Operation::dense) return product_statement(head, from, to);
    if (head.operation == Operation::matmul) return matmul_statement(head, to);
    if (head.operation == Operation::reduce) {
      const std::string function = lower_case(cat("lamina_", run_rule_name(head)));
      return loop(width, head.span,
                  cat(to, "[i / ", head.span, "] = ", function, '(', from, " + i, ", head.span, ')'));
    }
    const std::string run = cat('(', from, " + i, ", to, " + i, ", head.span, ", ");
    if (head.operation == Operation::softmax)
      return loop(width, head.span, cat("lamina_softmax", run, head.logarithm, ')'));
    return loop(width, head.span,
                cat("lamina_layer_norm", run, real_literal(head.epsilon, options_.precision), ", ",
                    head.centered, ')'));
  }

  void write_stage(const Stage& stage, std::size_t index) {
    std::vector<std::string> parameters{"uint column"};
    std::vector<std::string> arguments{"i"};
    if (!weight_type_.empty()) {
      parameters.push_back(parameters_.front());
      arguments.push_back(arguments_.front());
    }
    if (stage.head) {
      const std::string head = cat('h', index);
      declare(head, *stage.head);
      body_ += head_statement(node(*stage.head), head);
      parameters.push_back(type_name(node(*stage.head).kind) + " head");
      arguments.push_back(head + "[i]");
    }
    for (const ValueId value : stage.reads) {
      parameters.push_back(cat("const ", type_name(node(value).kind), "* v", value));
      arguments.push_back(cat('v', value));
    }
    const auto read = [](ValueId value, const std::string& column, std::size_t) {
      return cat('v', value, '[', column, ']');
    };
    stages_ += cat("\nstatic inline ", type_name(node(stage.result).kind), " lamina_stage", index, '(',
                   join(parameters), ") {\n",
                   ExpressionWriter{schedule_.graph, stage, type(), scope_, read}.body(), "}\n");
    declare(cat('v', stage.result), stage.result);
    body_ += loop(node(stage.result).width, 1,
                  cat('v', stage.result, "[i] = lamina_stage", index, '(', join(arguments), ')'));
  }

  /// Outputs are written last, so one may be an input's memory. Ports are numbered, never named: their names
  /// come from a file.
  std::string entry_function() {
    std::string first;
    const Graph& graph = schedule_.graph;
    for (std::size_t i = 0; i < graph.inputs().size(); ++i) {
      const ValueId value = graph.input_values()[i];
      const std::string pointer = cat("const ", type_name(node(value).kind), "* ");
      add_parameter(pointer, cat("input", i), value);
      first += cat("  ", pointer, 'v', value, " = input", i, ";\n");
    }
    for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
      const ValueId value = graph.output_values()[i];
      add_parameter(type_name(node(value).kind) + "* ", cat("output", i), value);
      body_ += loop(node(value).width, 1, cat("output", i, "[i] = v", value, "[i]"));
    }
    return cat('(', join(parameters_), ") {\n", first, body_, "}\n");
  }

  void add_parameter(const std::string& pointer, const std::string& name, ValueId value) {
    parameters_.push_back(cat(pointer, name, " /* ", node(value).width, " */"));
    arguments_.push_back(name);
  }

  /// The array, and the macro by which expressions know it.
  [[nodiscard]] std::string pool(Kind kind, const ConstantPool& numbers, std::string_view name) const {
    if (numbers.size() == 0) return {};
    const ElementType stored = kind == Kind::real ? options_.precision : ElementType::int64;
    const Bytes bytes = pack(numbers.parameters(stored), schedule_.graph.parameters());
    return cat("constant ", type_name(kind), " lamina_", name,
               "[] = ", initializer({bytes.data(), numbers.size(), stored}), ";\n",
               define(name, cat("lamina_", name)));
  }

  void require_room() const {
    const std::size_t bytes = scope_.reals.size() * size_of(options_.precision) + scope_.integers.size() * 8;
    if (bytes <= options_.constant_bytes) return;
    throw ModelError(cat("the model needs ", bytes, " bytes of constant memory, and an export may use ",
                         options_.constant_bytes,
                         "; export its DeviceWeights, run it as a Network, or raise "
                         "ExportOptions::constant_bytes if the device has more"));
  }

  Schedule schedule_;
  ExportOptions options_;
  /// Of the buffer, if there is one.
  std::string_view weight_type_;
  ExpressionScope scope_;
  std::string stages_;
  std::string body_;
  std::vector<std::string> parameters_;
  std::vector<std::string> arguments_;
};

}  // namespace lamina::detail
