#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <lamina/base/arithmetic.hpp>
#include <lamina/base/error.hpp>
#include <lamina/base/text.hpp>
#include <lamina/model/node.hpp>
#include <lamina/model/port.hpp>

namespace lamina::detail {

// Kernels index with 32 bits.
inline constexpr std::size_t max_width = std::size_t{1} << 24U;
inline constexpr std::size_t max_numbers = std::size_t{1} << 30U;

/// Nodes in the order they are computed, and the named ones among them. Each method checks what it adds and
/// throws a ModelError, so a Graph is always valid.
class Graph {
 public:
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] const Node& operator[](ValueId value) const { return nodes_[value]; }
  /// `node` is one of `nodes()`, and no copy.
  [[nodiscard]] ValueId id_of(const Node& node) const { return static_cast<ValueId>(&node - nodes_.data()); }

  [[nodiscard]] const std::vector<Port>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<Port>& outputs() const { return outputs_; }
  [[nodiscard]] const std::vector<ValueId>& input_values() const { return input_values_; }
  [[nodiscard]] const std::vector<ValueId>& output_values() const { return output_values_; }

  /// The nodes' numbers by their id. Numbers that several nodes share are there once.
  [[nodiscard]] const std::vector<Numbers>& parameters() const { return parameters_; }

  [[nodiscard]] std::optional<ParameterId> find_parameter(const Numbers& numbers) const {
    return find(parameter_ids_, storage_of(numbers));
  }

  /// Replaces the table by one with the same sizes and kinds.
  void set_parameters(std::vector<Numbers> parameters) {
    parameters_ = std::move(parameters);
    parameter_ids_.clear();
    for (ParameterId id = 0; id < parameters_.size(); ++id)
      parameter_ids_.emplace(storage_of(parameters_[id]), id);
    for (Node& node : nodes_) {
      for (const auto member : node_parameters) {
        if (const ParameterId id = (node.*member).id; id != Parameter::none)
          static_cast<Numbers&>(node.*member) = parameters_[id];
      }
    }
  }

  /// The index of the port of that name, if there is one.
  [[nodiscard]] std::optional<std::size_t> find_input(std::string_view name) const {
    return find(input_names_, name);
  }
  [[nodiscard]] std::optional<std::size_t> find_output(std::string_view name) const {
    return find(output_names_, name);
  }

  ValueId input(Port port) {
    require_width(port.width);
    require_fitting_texts(port);
    add_name(input_names_, port.name, "input");
    input_values_.push_back(push({.width = port.width, .kind = kind_of(port.type)}));
    inputs_.push_back(std::move(port));
    return input_values_.back();
  }

  /// Names `value`. The port's width is filled in.
  void output(Port port, ValueId value) {
    require_kind(value, kind_of(port.type), cat("the ", name_of(port.type), " output \"", port.name, '"'));
    port.width = nodes_[value].width;
    require_fitting_texts(port);
    add_name(output_names_, port.name, "output");
    outputs_.push_back(std::move(port));
    output_values_.push_back(value);
  }

  /// Makes an existing output stand for another value of the same kind.
  void move_output(std::size_t index, ValueId value) {
    require_kind(value, kind_of(outputs_[index].type), cat("the output \"", outputs_[index].name, '"'));
    if (outputs_[index].width != nodes_[value].width) outputs_[index].columns.clear();
    outputs_[index].width = nodes_[value].width;
    output_values_[index] = value;
  }

  ValueId constant(Numbers row) {
    const Kind kind = kind_of(row.type());
    const std::size_t width = row.size();
    return push({.operation = Operation::constant, .width = width, .kind = kind, .numbers = std::move(row)});
  }

  ValueId dense(ValueId x, std::size_t outputs, Numbers weights, Numbers bias = {}) {
    return product(x, {checked(x).width, outputs}, std::move(weights), std::move(bias));
  }

  ValueId product(ValueId x, Product shape, Numbers weights, Numbers bias = {}) {
    require_kind(x, Kind::real, "a dense layer");
    // A step that is never taken is 0, so that equal layers compare equal.
    if (shape.positions == 1) shape.step = 0;
    if (shape.groups == 1) shape.group_step = 0;
    require_fit(shape, nodes_[x].width);
    const std::size_t sums = shape.groups * shape.columns;
    const bool grouped = shape.groups > 1;
    if (weights.size() != sums * shape.depth) {
      throw ModelError(cat("a dense layer from ", shape.depth, " to ", shape.columns, " got ", weights.size(),
                           " weights; pass ", sums * shape.depth, ", row-major ", grouped ? "[groups]" : "",
                           "[outputs][inputs]"));
    }
    if (!bias.empty() && bias.size() != sums) {
      throw ModelError(cat("a dense layer with ", shape.columns, " outputs", grouped ? " in each group" : "",
                           " got ", bias.size(), " biases; pass ", sums, ", or {} for none"));
    }
    return push(
        {Operation::dense, {x}, shape.width(), Kind::real, std::move(weights), std::move(bias), shape});
  }

  ValueId map(Function function, std::vector<ValueId> operands) {
    const FunctionEntry& entry = entry_of(function);
    if (operands.size() != entry.arity) {
      throw ModelError(cat(entry.name, " got ", operands.size(), " operands; pass ", entry.arity));
    }
    Kind kind = checked(operands.back()).kind;
    if (entry.on_reals.host == nullptr) kind = Kind::integer;
    if (entry.on_integers.host == nullptr) kind = Kind::real;
    std::size_t width = 1;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      require_kind(operands[i], function == Function::where && i == 0 ? Kind::integer : kind, entry.name);
      const std::size_t own = nodes_[operands[i]].width;
      if (own != 1 && width != 1 && own != width) {
        throw ModelError(cat(entry.name, " got widths ", width, " and ", own, "; they must be equal, or 1"));
      }
      width = larger(width, own);
    }
    return push({.operation = Operation::map,
                 .operands = std::move(operands),
                 .width = width,
                 .kind = result_kind(function, kind),
                 .function = function});
  }

  ValueId select(ValueId x, std::vector<std::uint32_t> columns) {
    const Node& source = checked(x);
    for (const std::uint32_t column : columns) require_columns(source, column, 1);
    const std::size_t width = columns.size();
    return push({.operation = Operation::select,
                 .operands = {x},
                 .width = width,
                 .kind = source.kind,
                 .columns = std::move(columns)});
  }

  ValueId slice(ValueId x, std::size_t first, std::size_t count) {
    require_columns(checked(x), first, count);
    std::vector<std::uint32_t> columns(count);
    std::iota(columns.begin(), columns.end(), static_cast<std::uint32_t>(first));
    return select(x, std::move(columns));
  }

  ValueId concat(std::vector<ValueId> parts) {
    if (parts.empty()) throw ModelError("concat got no values; pass at least one");
    const Kind kind = checked(parts.front()).kind;
    std::size_t width = 0;
    for (const ValueId part : parts) {
      require_kind(part, kind, "concat, like its first value,");
      width += nodes_[part].width;
    }
    return push({Operation::concat, std::move(parts), width, kind});
  }

  ValueId lookup(ValueId indices, Numbers table, std::size_t entry_width) {
    require_kind(indices, Kind::integer, "a look-up");
    require_width(entry_width);
    if (table.empty() || table.size() % entry_width != 0) {
      throw ModelError(cat("a table has ", table.size(), " numbers; pass whole entries of ", entry_width));
    }
    const Kind kind = kind_of(table.type());
    return push({.operation = Operation::lookup,
                 .operands = {indices},
                 .width = nodes_[indices].width * entry_width,
                 .kind = kind,
                 .numbers = std::move(table),
                 .span = entry_width});
  }

  /// `x` is runs of `span` columns, and `indices` has equally many for each.
  ValueId gather(ValueId x, ValueId indices, std::size_t span) {
    require_kind(indices, Kind::integer, "gather");
    require_runs(x, span, "gather");
    const std::size_t width = nodes_[indices].width;
    if (const std::size_t runs = nodes_[x].width / span; width % runs != 0)
      throw ModelError(cat("gather got ", width, " indices for ", runs, " runs; pass equally many for each"));
    return push({.operation = Operation::gather,
                 .operands = {x, indices},
                 .width = width,
                 .kind = nodes_[x].kind,
                 .span = span});
  }

  ValueId rank(ValueId x, std::size_t span) {
    require_runs(x, span, "rank");
    return push({.operation = Operation::rank,
                 .operands = {x},
                 .width = nodes_[x].width,
                 .kind = Kind::integer,
                 .span = span});
  }

  ValueId matmul(ValueId left, ValueId right, const MatMul& shape) {
    for (const std::size_t length :
         {shape.rows, shape.depth, shape.columns, shape.count, shape.rows * shape.columns})
      require_width(length);
    require_side(left, shape, shape.left, shape.rows);
    require_side(right, shape, shape.right, shape.columns);
    return push(
        {.operation = Operation::matmul, .operands = {left, right}, .width = shape.width(), .matmul = shape});
  }

  ValueId reduce(Reduction reduction, ValueId x, std::size_t span) {
    Node node = over_spans(Operation::reduce, x, span, "a reduction");
    node.width /= span;
    node.reduction = reduction;
    if (reduction == Reduction::argmax) node.kind = Kind::integer;
    return push(std::move(node));
  }

  ValueId softmax(ValueId x, std::size_t span, bool logarithm = false) {
    Node node = over_spans(Operation::softmax, x, span, "softmax");
    node.logarithm = logarithm;
    return push(std::move(node));
  }

  ValueId layer_norm(ValueId x, std::size_t span, double epsilon, bool centered = true) {
    Node node = over_spans(Operation::layer_norm, x, span, "layer norm");
    node.epsilon = epsilon;
    node.centered = centered;
    return push(std::move(node));
  }

  /// Adds a node of another graph, on `operands` of this one that match its own in width and kind.
  ValueId copy(Node node, std::vector<ValueId> operands) {
    node.operands = std::move(operands);
    return push(std::move(node));
  }

  void mark_wide(ValueId value) { nodes_[value].wide = true; }
  void mark_exact(ValueId value) { nodes_[value].exact = true; }

 private:
  using PortNames = std::map<std::string, std::size_t, std::less<>>;
  /// Equal for copies of one Numbers, which is how a caller says that layers share their weights.
  using Storage = std::tuple<std::uintptr_t, std::size_t, ElementType>;

  static Storage storage_of(const Numbers& numbers) {
    return {reinterpret_cast<std::uintptr_t>(numbers.elements().data), numbers.size(), numbers.type()};
  }

  ParameterId add_parameter(const Numbers& numbers) {
    if (numbers.empty()) return Parameter::none;
    const auto [place, is_new] = parameter_ids_.emplace(storage_of(numbers), parameters_.size());
    if (is_new) parameters_.push_back(numbers);
    return place->second;
  }

  ValueId push(Node node) {
    require_width(node.width);
    if (node.numbers.size() > max_numbers) {
      throw ModelError(cat("a tensor has ", node.numbers.size(), " numbers; split it into parts of at most ",
                           max_numbers));
    }
    for (const auto member : node_parameters) (node.*member).id = add_parameter(node.*member);
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  [[nodiscard]] const Node& checked(ValueId value) const {
    if (value < nodes_.size()) return nodes_[value];
    throw ModelError("a value does not belong to this model; use the values that its own methods returned");
  }

  [[nodiscard]] Node over_spans(Operation operation, ValueId x, std::size_t span,
                                std::string_view user) const {
    require_kind(x, Kind::real, user);
    require_runs(x, span, user);
    return {.operation = operation, .operands = {x}, .width = nodes_[x].width, .span = span};
  }

  void require_runs(ValueId x, std::size_t span, std::string_view user) const {
    const std::size_t width = checked(x).width;
    if (span != 0 && width % span == 0) return;
    throw ModelError(
        cat(user, " got runs of ", span, " columns; their length must divide the width ", width));
  }

  void require_side(ValueId x, const MatMul& shape, const MatMul::Side& side, std::size_t lines) const {
    require_kind(x, Kind::real, "matmul");
    require_width(lines * shape.depth);
    require_width(lines * shape.depth * shape.count);
    for (const std::size_t step : {side.first, side.matrix_step, side.line_step, side.term_step}) {
      if (step > max_width) require_columns(nodes_[x], step, 1);
    }
    require_columns(nodes_[x], side.at(shape.count - 1, lines - 1, shape.depth - 1), 1);
  }

  void require_kind(ValueId value, Kind kind, std::string_view user) const {
    if (checked(value).kind == kind) return;
    throw ModelError(cat(user, kind == Kind::real ? " needs reals and got integers; apply to_real first"
                                                  : " needs integers and got reals; apply to_integer first"));
  }

  static void require_width(std::size_t width) {
    if (width == 0 || width > max_width) {
      throw ModelError(cat("a value has width ", width, "; widths go from 1 to ", max_width));
    }
  }

  static void require_fitting_texts(const Port& port) {
    if (!port.labels.empty() && is_real(port.type))
      throw ModelError(cat('"', port.name, "\" has labels and holds reals; give it an integer type"));
    if (port.columns.empty() || port.columns.size() == port.width) return;
    throw ModelError(cat('"', port.name, "\" has ", port.width, " columns and ", port.columns.size(),
                         " names for them; name all or none"));
  }

  static void require_fit(const Product& shape, std::size_t inputs) {
    require_width(shape.columns);
    for (const std::size_t count : {shape.depth, shape.positions, shape.groups}) {
      if (count != 0 && count <= max_width) continue;
      throw ModelError(cat("a product has depth ", shape.depth, ", ", shape.positions, " positions and ",
                           shape.groups, " groups; each goes from 1 to ", max_width));
    }
    require_width(shape.positions * shape.columns);
    if (larger(shape.step, shape.group_step) < inputs && shape.input_width() == inputs) return;
    throw ModelError(cat("a product of depth ", shape.depth, ", with ", shape.positions, " positions ",
                         shape.step, " apart and ", shape.groups, " groups ", shape.group_step,
                         " apart, got a value of width ", inputs, "; its last sum must end with the row"));
  }

  static void require_columns(const Node& source, std::size_t first, std::size_t count) {
    if (first < source.width && count <= source.width - first) return;
    throw ModelError(cat("column ", larger(first, source.width), " was asked of a value of width ",
                         source.width, "; columns count from 0"));
  }

  static void add_name(PortNames& names, const std::string& name, std::string_view side) {
    if (names.emplace(name, names.size()).second) return;
    throw ModelError(cat("two ", side, "s are named \"", name, "\"; rename one"));
  }

  template <class Map, class Key>
  static std::optional<std::size_t> find(const Map& indices, const Key& key) {
    const auto found = indices.find(key);
    return found == indices.end() ? std::nullopt : std::optional{found->second};
  }

  std::vector<Node> nodes_;
  std::vector<Numbers> parameters_;
  std::map<Storage, ParameterId> parameter_ids_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<ValueId> input_values_;
  std::vector<ValueId> output_values_;
  PortNames input_names_;
  PortNames output_names_;
};

/// The right side of a matmul, if that is one entry of a table, as for a population's member or a chosen
/// expert. Such weights are read where they lie.
inline const Node* table_of(const Graph& graph, const Node& node) {
  if (node.operation != Operation::matmul) return nullptr;
  const Node& right = graph[node.operands.back()];
  return right.operation == Operation::lookup && right.width == right.span ? &right : nullptr;
}

/// For each node, whether one of `results` depends on it.
inline std::vector<bool> needed_values(const Graph& graph, const std::vector<ValueId>& results) {
  std::vector<bool> needed(graph.size());
  for (const ValueId result : results) needed[result] = true;
  for (ValueId value = graph.size(); value-- > 0;) {
    if (!needed[value]) continue;
    for (const ValueId operand : graph[value].operands) needed[operand] = true;
  }
  return needed;
}

inline std::vector<bool> needed_values(const Graph& graph) {
  return needed_values(graph, graph.output_values());
}

/// The nodes that an index out of range can reach.
inline std::vector<ValueId> lookups_of(const Graph& graph) {
  std::vector<ValueId> lookups;
  for (ValueId value = 0; value < graph.size(); ++value) {
    const Operation operation = graph[value].operation;
    if (operation == Operation::lookup || operation == Operation::gather) lookups.push_back(value);
  }
  return lookups;
}

inline void require_ports(const Graph& graph) {
  if (graph.inputs().empty()) throw ModelError("the model has no input; add one with Model::input");
  if (graph.outputs().empty()) throw ModelError("the model has no output; name one with Model::output");
}

}  // namespace lamina::detail
