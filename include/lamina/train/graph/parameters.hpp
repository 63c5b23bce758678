// Where the trained numbers of a model lie in one buffer.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/parameters/pack.hpp>
#include <lamina/train/graph/trained_uses.hpp>

namespace lamina::detail {

/// A dense layer's weights as [input][output], or a row of numbers or a table as one line. Padding stays
/// zero.
struct TrainedParameter : TrainedUses::Found {
  /// In elements, from the start of the buffer.
  std::size_t first = 0;

  [[nodiscard]] std::size_t lines() const { return numbers.size() / columns; }
  [[nodiscard]] std::size_t stride() const { return round_up(columns, 4); }
  [[nodiscard]] std::size_t size() const { return lines() * stride(); }

  /// As the weights of a dense layer, or of its transpose.
  [[nodiscard]] WeightLayout layout(ElementType type, bool transposed = false) const {
    if (transposed) return {type, lines(), columns, stride(), PanelOrder{1}};
    return {type, columns, lines(), lines(), PanelOrder{stride()}};
  }
};

/// The buffer starts with the loss scale, so that it reaches the kernels as the weights do.
class TrainedParameters {
 public:
  /// Takes those that `results` depend on; the other outputs follow them.
  TrainedParameters(Graph graph, const std::vector<ValueId>& results) : graph_(std::move(graph)) {
    const TrainedUses trained{graph_};
    const std::vector<bool> needed = needed_values(graph_, results);
    std::vector<std::optional<std::size_t>> indices(trained.found.size());
    for (ValueId value = 0; value < graph_.size(); ++value) {
      if (!needed[value]) continue;
      for (const std::optional<std::size_t> found : {trained.uses[value].weights, trained.uses[value].row}) {
        if (found && !indices[*found]) indices[*found] = add(trained.found[*found]);
      }
    }
    if (all_.empty()) throw ModelError("the model has nothing to train; add a dense layer");
    for (const ParameterUse& found : trained.uses) {
      ParameterUse& use = uses_.emplace_back(found);
      if (use.weights) use.weights = indices[*use.weights];
      if (use.row) use.row = indices[*use.row];
    }
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const std::vector<TrainedParameter>& all() const { return all_; }
  [[nodiscard]] const ParameterUse& use(ValueId value) const { return uses_[value]; }
  [[nodiscard]] const Numbers& loss_scale() const { return loss_scale_; }
  /// Elements in the buffer.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// For numbers that are those of `all()`, or their tied transpose.
  [[nodiscard]] const TrainedParameter* find(const Numbers& numbers) const {
    const auto found = indices_.find((numbers.tie() ? numbers.tie()->original : numbers).elements().data);
    return found == indices_.end() ? nullptr : &all_[found->second];
  }

  /// Where the buffer holds those of the parameters of `graph`.
  [[nodiscard]] ParameterBuffer contents(const Graph& graph, ElementType type) const {
    ParameterBuffer buffer;
    if (const auto id = graph.find_parameter(loss_scale_)) buffer.push_back({*id, {type, 1, 1, 1}});
    for (ParameterId id = 0; id < graph.parameters().size(); ++id) {
      const Numbers& numbers = graph.parameters()[id];
      if (const TrainedParameter* each = find(numbers))
        buffer.push_back({id, each->layout(type, numbers.tie() != nullptr), each->first * size_of(type)});
    }
    return buffer;
  }

  /// The buffer's first contents.
  [[nodiscard]] Bytes pack(ElementType type) const {
    std::vector<Numbers> numbers = first_numbers();
    constexpr double first_loss_scale = 256;
    numbers.push_back({first_loss_scale});
    ParameterBuffer buffer{{all_.size(), {type, 1, 1, 1}}};
    for (ParameterId id = 0; id < all_.size(); ++id)
      buffer.push_back({id, all_[id].layout(type), all_[id].first * size_of(type)});
    return detail::pack(buffer, numbers);
  }

  [[nodiscard]] std::vector<Numbers> first_numbers() const {
    std::vector<Numbers> numbers;
    numbers.reserve(all_.size());
    for (const TrainedParameter& each : all_) numbers.push_back(each.numbers);
    return numbers;
  }

  /// The graph, with the numbers that `buffer` holds.
  [[nodiscard]] Graph unpack(ConstElements buffer) const {
    std::vector<Numbers> numbers;
    numbers.reserve(all_.size());
    for (const TrainedParameter& each : all_) numbers.push_back(unpack(each, buffer));
    return with_numbers(numbers);
  }

  /// The graph, with these for `all()`.
  [[nodiscard]] Graph with_numbers(const std::vector<Numbers>& numbers) const {
    std::vector<Numbers> transposes(all_.size());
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
      if (use.weights && is_tied_transpose(node)) {
        Numbers& transpose = transposes[*use.weights];
        if (transpose.empty()) transpose = tied_transpose(numbers[*use.weights], node.product.depth);
        node.numbers = transpose;
      } else if (use.weights) {
        node.numbers = numbers[*use.weights];
      }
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
    std::vector<std::byte> bytes(parameter.numbers.size() * size_of(buffer.type));
    const Elements lines{bytes.data(), parameter.numbers.size(), buffer.type};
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

  /// With a copy of the numbers, so that they stand for this parameter and nothing else.
  std::size_t add(TrainedUses::Found found) {
    found.numbers = Numbers{found.numbers.elements()};
    indices_[found.numbers.elements().data] = all_.size();
    all_.push_back({std::move(found), size_});
    size_ += all_.back().size();
    return all_.size() - 1;
  }

  Graph graph_;
  std::vector<ParameterUse> uses_;
  std::vector<TrainedParameter> all_;
  std::map<const std::byte*, std::size_t> indices_;
  /// The gradients of the loss are multiplied by it, to keep them within the range of half.
  Numbers loss_scale_{1};
  std::size_t size_ = 4;
};

}  // namespace lamina::detail
