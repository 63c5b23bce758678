// Which of a model's numbers are trained, and where they lie in one buffer.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/model/simplify/norms.hpp>
#include <lamina/parameters/pack.hpp>
#include <lamina/train/graph/backward.hpp>
#include <lamina/train/graph/gradient_layers.hpp>

namespace lamina::detail {

/// A dense layer's weights as [input][output], or a row of numbers as one line. Padding stays zero.
struct TrainedParameter {
  /// As the model holds them: [output][input].
  Parameter initial;
  std::size_t columns = 0;
  /// In elements, from the start of the buffer.
  std::size_t first = 0;

  [[nodiscard]] std::size_t lines() const { return initial.size() / columns; }
  [[nodiscard]] std::size_t stride() const { return round_up(columns, 4); }
  [[nodiscard]] std::size_t size() const { return lines() * stride(); }

  /// As the weights of a dense layer, or of its transpose.
  [[nodiscard]] WeightLayout layout(ElementType type, bool transposed = false) const {
    if (transposed) return {type, lines(), columns, stride(), PanelOrder{1}};
    return {type, columns, lines(), lines(), PanelOrder{stride()}};
  }
};

/// The parameters that one node uses, by their index.
struct ParameterUse {
  std::optional<std::size_t> weights;
  /// A dense layer's bias, or what takes the place of a function's operand number `operand`.
  std::optional<std::size_t> row;
  std::size_t operand = 0;
  /// A layer of an input gradient holds the transpose of its `weights`.
  bool transposed = false;

  bool operator==(const ParameterUse&) const = default;
};

/// Dense layers are trained, with a bias that a separate addition supplies, as are the scale and the shift
/// that follow a layer norm. Every other constant is fixed. Layers that share weights go on sharing them.
class TrainedParameters {
 public:
  /// Finds those that `result` depends on. Each starts at a multiple of `alignment` elements.
  TrainedParameters(Graph graph, ValueId result, std::size_t alignment)
      : graph_(std::move(graph)), uses_(graph_.size()), alignment_(alignment) {
    const std::vector<bool> needed = needed_values(graph_, {result});
    for (ValueId value = 0; value < graph_.size(); ++value) {
      if (!needed[value]) continue;
      if (graph_[value].operation == Operation::dense) add_layer(value);
      if (graph_[value].operation == Operation::map) add_operand(value);
      if (graph_[value].operation == Operation::lookup)
        throw ModelError("lamina cannot train a model with a look-up; pass the table's entries as inputs");
    }
    if (all_.empty()) throw ModelError("the model has nothing to train; add a dense layer");
    tie_other_outputs(needed);
    tie_gradient_layers(needed);
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const std::vector<TrainedParameter>& all() const { return all_; }
  [[nodiscard]] const ParameterUse& use(ValueId value) const { return uses_[value]; }
  /// Elements in the buffer.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// The buffer's first contents.
  [[nodiscard]] Bytes pack(ElementType type) const {
    ParameterBuffer buffer;
    for (const TrainedParameter& each : all_)
      buffer.push_back({each.initial.id, each.layout(type), each.first * size_of(type)});
    return detail::pack(buffer, graph_.parameters());
  }

  /// The graph, with the numbers that `buffer` holds.
  [[nodiscard]] Graph unpack(ConstElements buffer) const {
    std::vector<Numbers> numbers;
    numbers.reserve(all_.size());
    for (const TrainedParameter& each : all_) numbers.push_back(unpack(each, buffer));
    Graph result;
    std::vector<ValueId> moved(graph_.size());
    const std::vector<bool> replaced = replaced_constants();
    for (ValueId value = 0; value < graph_.size(); ++value) {
      Node node = graph_[value];
      if (node.operation == Operation::input)
        moved[value] = result.input(graph_.inputs()[result.inputs().size()]);
      if (node.operation == Operation::input || replaced[value]) continue;
      std::vector<ValueId> operands = node.operands;
      for (ValueId& operand : operands) operand = moved[operand];
      const ParameterUse& use = uses_[value];
      if (use.weights) node.numbers = numbers[*use.weights];
      if (use.weights && use.transposed) node.numbers = transposed(node.numbers, all_[*use.weights].columns);
      if (use.row && use.weights) node.bias = numbers[*use.row];
      if (use.row && !use.weights) operands[use.operand] = result.constant(numbers[*use.row]);
      moved[value] = result.copy(std::move(node), std::move(operands));
    }
    for (std::size_t i = 0; i < graph_.outputs().size(); ++i)
      result.output(graph_.outputs()[i], moved[graph_.output_values()[i]]);
    return result;
  }

 private:
  static Numbers unpack(const TrainedParameter& parameter, ConstElements buffer) {
    std::vector<std::byte> bytes(parameter.initial.size() * size_of(buffer.type));
    const Elements lines{bytes.data(), parameter.initial.size(), buffer.type};
    for (std::size_t line = 0; line < parameter.lines(); ++line) {
      convert_elements(buffer.slice(parameter.first + line * parameter.stride(), parameter.columns),
                       lines.slice(line * parameter.columns, parameter.columns));
    }
    return transposed(Numbers{as_const(lines), nullptr}, parameter.lines());
  }

  /// The constants that nothing reads once each trained use has numbers of its own.
  [[nodiscard]] std::vector<bool> replaced_constants() const {
    std::vector<bool> replaced(graph_.size());
    std::vector<bool> kept(graph_.size());
    for (const ValueId output : graph_.output_values()) kept[output] = true;
    for (ValueId value = 0; value < graph_.size(); ++value) {
      const ParameterUse& use = uses_[value];
      for (std::size_t i = 0; i < graph_[value].operands.size(); ++i) {
        const ValueId operand = graph_[value].operands[i];
        const bool is_trained = use.row && !use.weights && use.operand == i;
        kept[operand] = kept[operand] || !is_trained;
        replaced[operand] = !kept[operand];
      }
    }
    return replaced;
  }

  std::size_t add(const Parameter& numbers, std::size_t columns) {
    all_.push_back({numbers, columns, size_});
    size_ += round_up(all_.back().size(), alignment_);
    return all_.size() - 1;
  }

  /// Layers share a bias only if they share their weights too: files merge any tensors that are equal.
  std::size_t shared(const Node& dense, const Parameter& numbers) {
    const auto [place, is_new] = shared_.try_emplace({key_of(dense), numbers.id});
    if (is_new) place->second = add(numbers, dense.width);
    return place->second;
  }

  void add_layer(ValueId value) {
    const Node& dense = graph_[value];
    uses_[value].weights = shared(dense, dense.numbers);
    if (!dense.bias.empty()) uses_[value].row = shared(dense, dense.bias);
  }

  /// Layers that the loss does not depend on follow the weights that they share with those that it does.
  void tie_other_outputs(const std::vector<bool>& trained) {
    for (ValueId value = 0; value < graph_.size(); ++value) {
      const Node& node = graph_[value];
      if (trained[value] || node.operation != Operation::dense) continue;
      uses_[value].weights = find_shared(node, node.numbers);
      uses_[value].row = find_shared(node, node.bias);
    }
  }

  /// Makes the layers of an input gradient follow those that they are the transposes of.
  void tie_gradient_layers(const std::vector<bool>& trained) {
    const auto layers = gradient_layers(graph_);
    if (layers.empty()) return;
    bool follows =
        all_.size() == shared_.size();  // The others are a norm's, of which the gradient has copies.
    std::set<std::optional<std::size_t>> followed{std::nullopt};
    for (const auto& [layer, originals] : layers) {
      if (trained[layer]) refuse_gradient("train an output that is a gradient by the inputs");
      uses_[layer] = transpose_of(originals.front());
      followed.insert(uses_[layer].weights);
      for (const ValueId other : originals) follows = follows && transpose_of(other) == uses_[layer];
    }
    // Loading a gradient of the outputs' sum turns its first layer into a constant.
    for (const ParameterUse& use : uses_) follows = follows && followed.contains(use.weights);
    if (!follows) refuse_gradient("keep this model's gradient by its inputs right in training");
  }

  [[nodiscard]] ParameterUse transpose_of(ValueId layer) const {
    return {.weights = uses_[layer].weights, .row = {}, .transposed = !uses_[layer].transposed};
  }

  [[noreturn]] static void refuse_gradient(std::string_view deed) {
    throw ModelError(cat("lamina cannot ", deed,
                         "; train the model that it came from, and apply input_gradient to the result"));
  }

  [[nodiscard]] std::optional<std::size_t> find_shared(const Node& dense, const Parameter& numbers) const {
    const auto found = shared_.find({key_of(dense), numbers.id});
    return found == shared_.end() ? std::nullopt : std::optional{found->second};
  }

  void add_operand(ValueId value) {
    const Node& node = graph_[value];
    if (node.function != Function::add && node.function != Function::multiply) return;
    for (std::size_t i = 0; i < 2; ++i) {
      const Node& constant = graph_[node.operands[i]];
      const ValueId other = node.operands[1 - i];
      const Node& before = graph_[other];
      if (constant.operation != Operation::constant || constant.width != node.width) continue;
      const bool adds = node.function == Function::add;
      if (adds && before.operation == Operation::dense && before.bias.empty() && before.width == node.width) {
        uses_[value] = {.weights = {}, .row = shared(before, constant.numbers), .operand = i};
      } else if (is_norm(before) || (adds && uses_[other].row && is_map(before, Function::multiply))) {
        uses_[value] = {.weights = {}, .row = add(constant.numbers, node.width), .operand = i};
      }
    }
  }

  /// Also as exporters write one out: a division by a root that depends on the row.
  [[nodiscard]] bool is_norm(const Node& node) const {
    if (node.operation == Operation::layer_norm || match_norm(graph_, node)) return true;
    if (!is_map(node, Function::divide)) return false;
    const Node& root = before_spreading(graph_, node.operands[1]);
    return is_map(root, Function::sqrt) && root.width < node.width;
  }

  Graph graph_;
  std::vector<ParameterUse> uses_;
  std::size_t alignment_;
  std::vector<TrainedParameter> all_;
  std::map<std::pair<WeightsKey, ParameterId>, std::size_t> shared_;
  std::size_t size_ = 0;
};

}  // namespace lamina::detail
