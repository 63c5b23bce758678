// One training step as a graph: the forward pass, the gradient of the loss and the backward pass. It is
// planned like any model, and its outputs are what the sums over the rows read.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <lamina/model/simplify.hpp>
#include <lamina/train/graph/backward.hpp>
#include <lamina/train/graph/loss_gradient.hpp>
#include <lamina/train/graph/objective.hpp>
#include <lamina/train/graph/table_gradients.hpp>

namespace lamina::detail {

/// A term of the gradient of the parameter `weights`: the sum over the rows of `input`, as a column, times
/// `gradient`, as a row. The sum of `gradient` alone is a term for the parameter `bias`. Values are ports, by
/// their index in `port_values`.
struct WeightGradient {
  std::optional<std::size_t> weights = {};
  std::optional<std::size_t> bias = {};
  std::size_t input = 0;
  std::size_t gradient = 0;
};

struct StepGraph {
  /// The ports start with these inputs. The outputs start with what each term of the loss reads.
  static constexpr std::size_t data = 0;
  static constexpr std::size_t targets = 1;
  static constexpr std::size_t first_prediction = 2;

  Schedule schedule;
  /// For each value.
  std::vector<std::size_t> strides;
  /// Of all the stages' results.
  std::size_t row_bytes = 0;
  /// As in Problem.
  std::size_t first_gradient = 0;
  std::vector<WeightGradient> weight_gradients;
  std::vector<TableGradient> table_gradients;
  /// The stages of those. Its graph starts with that of `schedule`.
  Schedule table_stages;
};

class StepGraphBuilder {
 public:
  StepGraphBuilder(const Objective& objective, bool has_labels)
      : objective_(&objective),
        has_labels_(has_labels),
        data_(graph_.input({"data", objective.shape.input_width})),
        targets_(graph_.input({"targets", objective.shape.target_width(has_labels)})) {
    if (objective.shape.input_type != objective.precision.storage) graph_.mark_wide(data_);
    if (is_half()) graph_.mark_wide(targets_);
  }

  StepGraph build() && {
    const std::vector<ValueId> moved = copy_forward();
    std::vector<std::pair<ValueId, ValueId>> seeds;
    for (const auto& [value, zero_column] : objective_->predictions) {
      ValueId predicted = moved[value];
      if (zero_column == 0) predicted = graph_.concat({graph_.constant({0}), predicted});
      if (zero_column == 1) predicted = graph_.concat({predicted, graph_.constant({0})});
      new_port(predicted);
      seeds.emplace_back(predicted, seed_for(seeds.size(), predicted));
    }
    std::vector<ValueId> variables;
    variables.reserve(uses_.size());
    for (const auto& [value, use] : uses_) variables.push_back(value);
    Backward backward{graph_, variables};
    for (const auto& [predicted, seed] : seeds) backward.add(predicted, seed);
    backward.run();
    add_weight_gradients(backward);
    TableGradientBuilder tables = table_gradients(backward);
    schedule_stages();
    std::tie(step_.table_gradients, step_.table_stages) = std::move(tables).finish(step_.schedule.graph);
    return std::move(step_);
  }

 private:
  [[nodiscard]] const TrainedParameters& parameters() const { return objective_->parameters; }
  [[nodiscard]] bool is_half() const { return objective_->precision.storage == ElementType::float16; }

  ValueId columns_of(ValueId value, std::size_t first, std::size_t count) {
    return count == graph_[value].width ? value : graph_.slice(value, first, count);
  }

  /// Returns where each value went.
  std::vector<ValueId> copy_forward() {
    const Graph& source = parameters().graph();
    std::vector<ValueId> moved(source.size());
    for (std::size_t first = 0; const ValueId input : source.input_values()) {
      const ValueId part = columns_of(data_, first, source[input].width);
      moved[input] = source[input].kind == Kind::real ? part : graph_.map(Function::to_integer, {part});
      first += source[input].width;
    }
    const std::vector<bool> needed = needed_values(source, values_of(objective_->predictions));
    for (ValueId value = 0; value < source.size(); ++value) {
      if (!needed[value] || source[value].operation == Operation::input) continue;
      std::vector<ValueId> operands = source[value].operands;
      for (ValueId& operand : operands) operand = moved[operand];
      moved[value] = copy_node(source[value], parameters().use(value), std::move(operands));
    }
    return moved;
  }

  /// With the parameters' own numbers, by which the device's packer knows them.
  ValueId copy_node(Node node, const ParameterUse& use, std::vector<ValueId> operands) {
    if (!use.weights) {
      // Each use has a constant of its own, so that its gradient is that of the layer before it.
      if (use.row) uses_[operands[use.operand] = graph_.constant(parameters().all()[*use.row].numbers)] = use;
      return graph_.copy(std::move(node), std::move(operands));
    }
    const TrainedParameter& weights = parameters().all()[*use.weights];
    node.numbers =
        is_tied_transpose(node) ? tied_transpose(weights.numbers, weights.columns) : weights.numbers;
    if (use.row) node.bias = parameters().all()[*use.row].numbers;
    const ValueId layer = graph_.copy(std::move(node), std::move(operands));
    uses_[layer] = use;
    return layer;
  }

  /// The sums over the rows take the mean, so that a gradient in half does not shrink with the batch.
  ValueId seed_for(std::size_t index, ValueId predicted) {
    const DataShape& shape = objective_->shape;
    const LossPart& part = shape.losses[index];
    const bool is_label = has_labels_ && shape.takes_label(part);
    const ValueId targets =
        columns_of(targets_, shape.first_target(index, has_labels_), is_label ? 1 : part.width);
    const symbolic::Symbol seed =
        symbolic::loss_gradient(graph_, part, predicted, targets, is_label) * (part.weight * part.mean(1, 1));
    return (is_half() ? seed * symbolic::Symbol{graph_, graph_.constant(parameters().loss_scale())} : seed)
        .value();
  }

  std::size_t new_port(ValueId value) {
    const std::size_t port = graph_.inputs().size() + graph_.outputs().size();
    graph_.output({cat(port), 0, port_type(graph_[value].kind)}, value);
    return ports_[value] = port;
  }

  std::size_t port_for(ValueId value) {
    const auto known = ports_.find(value);
    return known == ports_.end() ? new_port(value) : known->second;
  }

  std::size_t input_port(ValueId value) {
    return value == data_ && !graph_[data_].wide ? StepGraph::data : port_for(value);
  }

  /// Inputs first, so that the gradients are the last ports.
  void add_weight_gradients(const Backward& backward) {
    for (const auto& [value, use] : uses_) {
      if (graph_[value].operation == Operation::dense && backward.gradient(value))
        input_port(graph_[value].operands.front());
    }
    step_.first_gradient = graph_.outputs().size();
    std::vector<WeightGradient>& sums = step_.weight_gradients;
    for (const auto& [value, use] : uses_) {
      const std::optional<ValueId> found = backward.gradient(value);
      if (!found || graph_[value].operation == Operation::lookup) continue;
      const std::size_t gradient = port_for(*found);
      const bool is_transposed = is_tied_transpose(graph_[value]);
      if (is_transposed)
        sums.push_back({use.weights, {}, gradient, port_for(graph_[value].operands.front())});
      if (use.weights && !is_transposed)
        sums.push_back({use.weights, {}, input_port(graph_[value].operands.front()), gradient});
      if (!use.row) continue;
      // A bias comes with its layer's weights, for no work of its own.
      if (sums.empty() || sums.back().gradient != gradient || sums.back().bias)
        sums.push_back({.input = gradient, .gradient = gradient});
      sums.back().bias = use.row;
    }
  }

  TableGradientBuilder table_gradients(const Backward& backward) {
    TableGradientBuilder tables{graph_};
    const auto port_of = [&](ValueId value) {
      return value == data_ ? StepGraph::data : value == targets_ ? StepGraph::targets : port_for(value);
    };
    for (const auto& [value, use] : uses_) {
      const std::optional<ValueId> gradient = backward.gradient(value);
      if (use.weights && gradient && graph_[value].operation == Operation::lookup)
        tables.add(*use.weights, value, *gradient, port_of);
    }
    return tables;
  }

  void schedule_stages() {
    const Precision precision = objective_->precision;
    step_.schedule = schedule(without_simplifying(graph_, precision.storage));
    const Graph& graph = step_.schedule.graph;
    for (ValueId value = 0; value < graph.size(); ++value)
      step_.strides.push_back(step_.schedule.stride(value));
    for (const ValueId port : port_values(graph))
      step_.strides[port] = padded_width(graph[port].width, precision.stored_type(graph[port]));
    const ValueId targets = graph.input_values()[StepGraph::targets];
    step_.strides[targets] = graph[targets].width;
    for (const Stage& stage : step_.schedule.stages)
      step_.row_bytes += step_.strides[stage.result] * size_of(precision.stored_type(graph[stage.result]));
  }

  const Objective* objective_;
  bool has_labels_;
  Graph graph_;
  ValueId data_;
  ValueId targets_;
  StepGraph step_;
  /// Of each dense layer and look-up, and of each constant that is trained.
  std::map<ValueId, ParameterUse> uses_;
  std::map<ValueId, std::size_t> ports_;
};

}  // namespace lamina::detail
