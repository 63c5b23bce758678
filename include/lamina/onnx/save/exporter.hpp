// A Model as an ONNX graph, in which each value is a matrix of [batch, width].
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <lamina/model/model.hpp>
#include <lamina/model/precision_limits.hpp>
#include <lamina/model/scan/unroll.hpp>
#include <lamina/model/wide_values.hpp>
#include <lamina/onnx/save/functions.hpp>
#include <lamina/onnx/save/gradients.hpp>
#include <lamina/onnx/save/product.hpp>

namespace lamina::detail::onnx {

/// The model's own, except that a half model with a number too large for half is written in float.
inline ElementType written_precision(const Model& model) {
  if (model.precision() != ElementType::float16) return model.precision();
  const PrecisionLimits limits = PrecisionLimits::of(ElementType::float16);
  for (const Node& node : model.graph().nodes()) {
    for (const Numbers& numbers : {node.numbers, node.bias}) {
      if (node.kind != Kind::real || numbers.type() == ElementType::float16) continue;
      for (const double number : numbers.to_vector()) {
        if (std::isfinite(number) && !limits.holds(number)) return ElementType::float32;
      }
    }
  }
  return ElementType::float16;
}

/// A start for the names of inner tensors that no port shares. ONNX has one set of names for both sides.
inline std::string free_prefix(const Graph& graph) {
  std::string prefix = "t";
  for (const std::vector<Port>* side : {&graph.inputs(), &graph.outputs()}) {
    for (const Port& port : *side) {
      if (port.name.empty()) throw ModelError("ONNX needs a name for each input and output; name them all");
      while (port.name.starts_with(prefix)) prefix += '_';
    }
  }
  return prefix;
}

class Exporter {
 public:
  explicit Exporter(const Model& model)
      : has_backward_pass_(has_tied_weights(model.graph())),
        graph_(with_unrolled_scans(has_backward_pass_ ? with_unfoldable_products(model.graph())
                                                      : model.graph())),
        precision_(written_precision(model)),
        op_(free_prefix(graph_), precision_),
        names_(graph_.size()),
        has_rows_(graph_.size()) {
    if (precision_ == ElementType::float16) mark_wide_sums(graph_);
  }

  GraphWriter run() && {
    for (std::size_t i = 0; i < graph_.inputs().size(); ++i)
      write_input(graph_.inputs()[i], graph_.input_values()[i]);
    const std::vector<bool> needed = needed_values(graph_);
    for (ValueId value = 0; value < graph_.size(); ++value) {
      const Node& node = graph_[value];
      if (!needed[value] || node.operands.empty()) continue;
      has_rows_[value] = any_has_rows(node.operands);
      op_.set_precision(computed_type(node));
      names_[value] = converted(write(node), node.kind, op_.precision(), held_type(node));
    }
    op_.set_precision(precision_);
    for (std::size_t i = 0; i < graph_.outputs().size(); ++i)
      write_output(graph_.outputs()[i], graph_.output_values()[i]);
    return std::move(op_);
  }

 private:
  static std::int64_t length(std::size_t size) { return static_cast<std::int64_t>(size); }

  [[nodiscard]] ElementType at_least_float() const { return (std::max)(precision_, ElementType::float32); }
  [[nodiscard]] ElementType held_type(const Node& node) const {
    return node.wide ? at_least_float() : precision_;
  }

  /// An RMS norm is spelled out, squares and all.
  [[nodiscard]] ElementType computed_type(const Node& node) const {
    if (multiplies_matrices(node)) return precision_;
    const bool reads_wide = std::any_of(node.operands.begin(), node.operands.end(),
                                        [&](ValueId operand) { return graph_[operand].wide; });
    return reads_wide || (node.operation == Operation::layer_norm && (!node.centered || has_backward_pass_))
               ? at_least_float()
               : held_type(node);
  }

  std::string converted(const std::string& name, Kind kind, ElementType from, ElementType to) {
    return kind == Kind::real && from != to ? op_.cast(name, to) : name;
  }

  /// The tensor that holds `value`, in the precision that is being written.
  std::string tensor_of(ValueId value) {
    const Node& node = graph_[value];
    if (node.operation == Operation::constant) return op_.tensor(node.numbers, {1, node.width});
    return converted(names_[value], node.kind, held_type(node), op_.precision());
  }

  /// A float port would round what a double model reads and gives.
  [[nodiscard]] ElementType port_type(const Port& port) const {
    return is_real(port.type) && op_.precision() > port.type ? op_.precision() : port.type;
  }

  void declare(GraphField side, const Port& port) {
    const std::int64_t code = port.labels.empty() ? code_of(port_type(port)) : string_code;
    op_.add(side, encode_value_info(port.name, code, {any_length, length(port.width)}));
    for (std::size_t i = 0; i < port.columns.size(); ++i)
      op_.add_metadata(column_key(port.name, i), port.columns[i]);
  }

  void write_input(const Port& port, ValueId value) {
    declare(GraphField::input, port);
    const ElementType inner = op_.written_type(port.type);
    if (port.labels.empty()) {
      names_[value] = port_type(port) == inner ? port.name : op_.cast(port.name, inner);
    } else {
      names_[value] = op_.indices_in(port.labels, port.name);
    }
    has_rows_[value] = true;
  }

  void write_output(const Port& port, ValueId value) {
    declare(GraphField::output, port);
    if (const auto input = graph_.find_input(port.name)) {
      if (graph_.input_values()[*input] == value && graph_.inputs()[*input].type == port.type) return;
      throw ModelError(
          cat("an input and an output are both named \"", port.name, "\", which ONNX forbids; rename one"));
    }
    const std::string result = with_rows(value);
    if (!port.labels.empty()) {
      op_.add(GraphField::node, encode_node("Gather", {op_.texts(port.labels), result}, {port.name}));
    } else if (port_type(port) == op_.written_type(port.type)) {
      op_.add(GraphField::node, encode_node("Identity", {result}, {port.name}));
    } else {
      op_.add(GraphField::node, encode_node("Cast", {result}, {port.name},
                                            {integer_attribute("to", code_of(port_type(port)))}));
    }
  }

  [[nodiscard]] bool any_has_rows(const std::vector<ValueId>& values) const {
    return std::any_of(values.begin(), values.end(), [&](ValueId value) { return has_rows_[value]; });
  }

  /// What depends on no input is a single row, which has to be repeated where nothing broadcasts it.
  std::string with_rows(ValueId value) {
    if (has_rows_[value]) return tensor_of(value);
    const std::string batch = op_("Shape", {graph_.inputs().front().name}, {integer_attribute("end", 1)});
    return op_("Expand",
               {tensor_of(value), op_("Concat", {batch, op_.integers({1})}, {integer_attribute("axis", 0)})});
  }

  std::string write(const Node& node) {
    if (node.operation == Operation::map) return write_map(node);
    if (node.operation == Operation::concat) return write_concat(node);
    if (node.operation == Operation::gather) return write_gather(node);
    const std::string x = tensor_of(node.operands.front());
    switch (node.operation) {
      case Operation::dense:
        return write_product(op_, node, x);
      case Operation::matmul:
        return write_matmul(op_, node.matmul, x, tensor_of(node.operands.back()));
      case Operation::select:
        return op_("Gather", {x, op_.tensor(node.columns, {node.width})}, {integer_attribute("axis", 1)});
      case Operation::lookup:
        return op_("Flatten",
                   {op_("Gather", {op_.tensor(node.numbers, {table_entries(node), node.span}), x})});
      default:
        return write_runs(node, x);
    }
  }

  std::string write_map(const Node& node) {
    std::vector<FunctionWriter::Operand> operands;
    operands.reserve(node.operands.size());
    for (const ValueId operand : node.operands)
      operands.push_back({tensor_of(operand), scalar_of(graph_[operand])});
    return FunctionWriter{op_}.write(node.function, node.kind, operands);
  }

  std::string write_concat(const Node& node) {
    const bool has_rows = any_has_rows(node.operands);
    Texts parts;
    for (const ValueId part : node.operands) parts.push_back(has_rows ? with_rows(part) : tensor_of(part));
    return op_("Concat", parts, {integer_attribute("axis", 1)});
  }

  std::string write_gather(const Node& node) {
    const bool has_rows = any_has_rows(node.operands);
    const std::size_t runs = graph_[node.operands[0]].width / node.span;
    Texts operands;
    for (const ValueId operand : node.operands)
      operands.push_back(
          op_("Reshape", {has_rows ? with_rows(operand) : tensor_of(operand),
                          op_.integers({0, length(runs), length(graph_[operand].width / runs)})}));
    return op_("Flatten", {op_("GatherElements", operands, {integer_attribute("axis", 2)})});
  }

  /// The places are the inverse of the order, and sorting an order inverts it.
  std::string write_rank(const Node& node, const std::string& x) {
    const auto order = [&](const std::string& of, bool falling) {
      return op_
          .outputs("TopK", {of, op_.integers({length(node.span)})}, 2,
                   {integer_attribute("largest", falling ? 1 : 0)})
          .back();
    };
    return order(order(x, true), false);
  }

  /// Where a row has several runs, they get an axis of their own for the while.
  std::string write_runs(const Node& node, const std::string& x) {
    const std::size_t runs = graph_[node.operands.front()].width / node.span;
    if (runs == 1) return along_last_axis(node, x);
    const std::string split = op_("Reshape", {x, op_.integers({0, length(runs), length(node.span)})});
    return op_("Flatten", {along_last_axis(node, split)});
  }

  std::string along_last_axis(const Node& node, const std::string& x) {
    if (node.operation == Operation::softmax) return op_(node.logarithm ? "LogSoftmax" : "Softmax", {x});
    if (node.operation == Operation::layer_norm) return write_norm(node, x);
    if (node.operation == Operation::rank) return write_rank(node, x);
    if (node.reduction == Reduction::argmax) return op_("ArgMax", {x}, {integer_attribute("axis", -1)});
    constexpr std::array<std::string_view, 4> op_types{"ReduceSum", "ReduceMean", "ReduceMin", "ReduceMax"};
    return op_(op_types[static_cast<std::size_t>(node.reduction)], {x, op_.integers({-1})});
  }

  /// LayerNormalization always centres, and keeps its statistics and epsilon in float. It also needs a
  /// scale, which training would change without the backward pass knowing.
  std::string write_norm(const Node& node, const std::string& x) {
    if (node.centered && op_.precision() != ElementType::float64 && !has_backward_pass_) {
      const std::string ones = op_.tensor(std::vector<float>(node.span, 1), {node.span});
      return op_("LayerNormalization", {x, ones}, {real_attribute("epsilon", node.epsilon)});
    }
    const auto mean = [&](const std::string& of) { return op_("ReduceMean", {of, op_.integers({-1})}); };
    const std::string deviation = node.centered ? op_("Sub", {x, mean(x)}) : x;
    const std::string variance = mean(op_("Mul", {deviation, deviation}));
    return op_("Div", {deviation, op_("Sqrt", {op_("Add", {variance, op_.real(node.epsilon)})})});
  }

  bool has_backward_pass_;
  Graph graph_;
  ElementType precision_;
  GraphWriter op_;
  Texts names_;
  std::vector<bool> has_rows_;
};

}  // namespace lamina::detail::onnx
