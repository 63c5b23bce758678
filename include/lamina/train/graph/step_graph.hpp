// One training step as a graph: the forward pass, then the backward pass, cut into stages together, so that
// each activation's derivative is fused into the product before it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/schedule.hpp>
#include <lamina/train/graph/backward.hpp>
#include <lamina/train/graph/parameters.hpp>
#include <lamina/train/graph/prediction.hpp>

namespace lamina::detail {

/// The sum over the rows of `input`, as a column, times `gradient`, as a row. If `with_bias`, one more line
/// is the sum of `gradient` alone: the input is then followed by a column of ones.
struct WeightGradient {
  std::optional<ValueId> input;
  ValueId gradient = 0;
  bool with_bias = false;
};

/// A parameter's gradient, or a term of it: the lines of a WeightGradient from `first_line` on.
struct GradientTerm {
  std::size_t weight_gradient = 0;
  std::size_t first_line = 0;
};

/// Values are those of `schedule.graph`.
struct StepGraph {
  Schedule schedule;
  /// The model's inputs side by side.
  ValueId data = 0;
  /// What the parts of the loss read, side by side.
  ValueId prediction = 0;
  /// The input through which the loss supplies its gradient by the prediction.
  ValueId seed = 0;
  /// The inputs that are parameters, the same in every row.
  std::map<ValueId, std::size_t> row_parameters;
  std::vector<WeightGradient> weight_gradients;
  /// For each parameter.
  std::vector<std::vector<GradientTerm>> terms;

  [[nodiscard]] std::size_t width(ValueId value) const { return schedule.graph[value].width; }
  [[nodiscard]] std::size_t lines(const WeightGradient& sum) const {
    return (sum.input ? width(*sum.input) : 0) + (sum.with_bias ? 1 : 0);
  }
};

class StepGraphBuilder {
 public:
  explicit StepGraphBuilder(const TrainedParameters& parameters) : parameters_(&parameters) {
    step_.terms.resize(parameters.all().size());
  }

  StepGraph build(const std::vector<Prediction>& predictions) && {
    const std::vector<ValueId> moved = copy_forward(values_of(predictions));
    std::vector<ValueId> parts;
    for (const auto& [value, zero_column] : predictions) {
      if (zero_column == 0) parts.push_back(graph_.constant({0}));
      parts.push_back(moved[value]);
      if (zero_column == 1) parts.push_back(graph_.constant({0}));
    }
    step_.prediction = parts.size() == 1 ? parts.front() : graph_.concat(std::move(parts));
    std::vector<ValueId> variables;
    for (const auto* uses : {&layers_, &rows_}) {
      for (const auto& [value, parameter] : *uses) variables.push_back(value);
    }
    Backward backward{graph_, variables};
    step_.seed = new_input(graph_[step_.prediction].width);
    backward.add(step_.prediction, step_.seed);
    backward.run();
    add_weight_gradients(backward);
    schedule_stages();
    return std::move(step_);
  }

 private:
  ValueId new_input(std::size_t width) { return graph_.input({cat(graph_.inputs().size()), width}); }

  /// Each use has an input of its own, so that its gradient is that of the layer before it.
  ValueId row_input(std::size_t parameter) {
    const ValueId input = new_input(parameters_->all()[parameter].columns);
    rows_[input] = parameter;
    return input;
  }

  /// Returns where each value went.
  std::vector<ValueId> copy_forward(const std::vector<ValueId>& trained) {
    const Graph& source = parameters_->graph();
    std::vector<ValueId> moved(source.size());
    split_data(source, moved);
    const std::vector<bool> needed = needed_values(source, trained);
    for (ValueId value = 0; value < source.size(); ++value) {
      if (!needed[value] || source[value].operation == Operation::input) continue;
      std::vector<ValueId> operands = source[value].operands;
      for (ValueId& operand : operands) operand = moved[operand];
      moved[value] = copy_node(source[value], parameters_->use(value), std::move(operands));
    }
    return moved;
  }

  void split_data(const Graph& source, std::vector<ValueId>& moved) {
    std::size_t total = 0;
    for (const Port& port : source.inputs()) total += port.width;
    step_.data = new_input(total);
    for (std::size_t first = 0; const ValueId input : source.input_values()) {
      const Node& node = source[input];
      const ValueId part = node.width == total ? step_.data : graph_.slice(step_.data, first, node.width);
      moved[input] = node.kind == Kind::real ? part : graph_.map(Function::to_integer, {part});
      first += node.width;
    }
  }

  ValueId copy_node(Node node, const ParameterUse& use, std::vector<ValueId> operands) {
    if (!use.weights) {
      if (use.row) operands[use.operand] = row_input(*use.row);
      return graph_.copy(std::move(node), std::move(operands));
    }
    const TrainedParameter& weights = parameters_->all()[*use.weights];
    node.numbers =
        is_tied_transpose(node) ? tied_transpose(weights.numbers, weights.columns) : weights.numbers;
    node.bias = {};
    const ValueId layer = graph_.copy(std::move(node), std::move(operands));
    layers_[layer] = *use.weights;
    return use.row ? graph_.map(Function::add, {layer, row_input(*use.row)}) : layer;
  }

  /// A bias's gradient comes with that of its layer's weights, for no launch of its own.
  void add_weight_gradients(const Backward& backward) {
    std::map<ValueId, std::size_t> sum_with;
    for (const auto& [layer, parameter] : layers_) {
      const std::optional<ValueId> gradient = backward.gradient(layer);
      if (!gradient) continue;
      const ValueId input = graph_[layer].operands.front();
      step_.terms[parameter].push_back({step_.weight_gradients.size(), 0});
      if (is_tied_transpose(graph_[layer])) {
        step_.weight_gradients.push_back({*gradient, with_own_padding(input)});
      } else {
        sum_with[*gradient] = step_.weight_gradients.size();
        step_.weight_gradients.push_back({input, *gradient});
      }
    }
    for (const auto& [input, parameter] : rows_) {
      const std::optional<ValueId> gradient = backward.gradient(input);
      if (!gradient) continue;
      const auto [place, is_new] = sum_with.try_emplace(*gradient, step_.weight_gradients.size());
      if (is_new) step_.weight_gradients.push_back({std::nullopt, *gradient});
      WeightGradient& sum = step_.weight_gradients[place->second];
      sum.with_bias = true;
      step_.terms[parameter].push_back({place->second, sum.input ? graph_[*sum.input].width : 0});
    }
  }

  /// For a value that takes a gradient's place, whose padding must be zero.
  ValueId with_own_padding(ValueId value) {
    const auto is_plain_reader = [&](const auto& layer) {
      return graph_[layer.first].operands.front() == value && !is_tied_transpose(graph_[layer.first]);
    };
    const bool is_shared = graph_[value].operation == Operation::input ||
                           std::any_of(layers_.begin(), layers_.end(), is_plain_reader);
    return is_shared ? graph_.map(Function::identity, {value}) : value;
  }

  /// Scheduling numbers the values anew, and keeps only ports in order. So every value of interest is a port.
  void schedule_stages() {
    std::vector<ValueId*> kept{&step_.data, &step_.prediction, &step_.seed};
    for (WeightGradient& sum : step_.weight_gradients) {
      kept.push_back(&sum.gradient);
      if (sum.input) kept.push_back(&*sum.input);
    }
    std::map<ValueId, ValueId> moved;
    for (const ValueId* value : kept) {
      if (graph_[*value].operation != Operation::input && moved.try_emplace(*value).second)
        graph_.output({cat(*value)}, *value);
    }
    step_.schedule = schedule(graph_);
    const Graph& scheduled = step_.schedule.graph;
    for (const auto ports : {&Graph::input_values, &Graph::output_values}) {
      for (std::size_t i = 0; const ValueId value : (graph_.*ports)())
        moved[value] = (scheduled.*ports)()[i++];
    }
    for (ValueId* value : kept) *value = moved.at(*value);
    for (const auto& [input, parameter] : rows_) step_.row_parameters[moved.at(input)] = parameter;
  }

  const TrainedParameters* parameters_;
  Graph graph_;
  StepGraph step_;
  /// The parameter of each dense layer, and of each input that stands for one.
  std::map<ValueId, std::size_t> layers_;
  std::map<ValueId, std::size_t> rows_;
};

}  // namespace lamina::detail
