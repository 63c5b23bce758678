#pragma once

#include <array>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include <lamina/model/evaluate.hpp>
#include <lamina/model/model.hpp>
#include <lamina/model/simplify.hpp>

namespace lamina::cli {

/// The model as a careful C++ programmer would run it without a device: on one core, a row at a time, with
/// dense layers in T and in a loop that the compiler vectorises. `reference` is built to be right, and would
/// flatter any device.
template <class T>
class PlainCpu {
 public:
  explicit PlainCpu(const Model& model)
      : graph_(detail::simplify(model.graph(), detail::element_type_of<T>())) {
    for (const detail::Node& node : graph_.nodes()) {
      rows_.push_back(detail::Row::sized_for(node));
      Layer& layer = layers_.emplace_back();
      if (node.operation == detail::Operation::constant) detail::evaluate(node, rows_, rows_.back());
      if (node.operation != detail::Operation::dense) continue;
      layer = {node.numbers.to_vector<T>(), node.bias.to_vector<T>()};
      layer.bias.resize(node.width);
    }
  }

  /// All of the model's inputs and outputs, in its order.
  void run(std::span<const Input> inputs, std::span<const Output> outputs) {
    const std::size_t rows = inputs.front().elements.size / graph_.inputs().front().width;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const detail::Elements place = rows_[graph_.input_values()[i]].elements();
        detail::convert_elements(inputs[i].elements.slice(row * place.size, place.size), place);
      }
      for (detail::ValueId value = 0; value < graph_.size(); ++value) compute(value);
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        const detail::ConstElements result = detail::as_const(rows_[graph_.output_values()[i]].elements());
        detail::convert_elements(result, outputs[i].elements.slice(row * result.size, result.size));
      }
    }
  }

 private:
  struct Layer {
    std::vector<T> weights;
    std::vector<T> bias;
  };

  /// Separate sums, because a compiler may not reorder the additions of one.
  static T dot(const T* a, const T* b, std::size_t size) {
    constexpr std::size_t lanes = 16;
    std::array<T, lanes> sums{};
    std::size_t i = 0;
    for (; i + lanes <= size; i += lanes) {
      for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
    }
    return std::inner_product(a + i, a + size, b + i, std::reduce(sums.begin(), sums.end()));
  }

  void compute(detail::ValueId value) {
    const detail::Node& node = graph_[value];
    if (node.operation == detail::Operation::constant) return;
    if (node.operation != detail::Operation::dense) return detail::evaluate(node, rows_, rows_[value]);
    const std::vector<double>& operand = rows_[node.operands.front()].reals;
    x_.assign(operand.begin(), operand.end());
    const Layer& layer = layers_[value];
    for (std::size_t output = 0; output < node.width; ++output) {
      rows_[value].reals[output] =
          layer.bias[output] + dot(&layer.weights[output * x_.size()], x_.data(), x_.size());
    }
  }

  detail::Graph graph_;
  std::vector<detail::Row> rows_;
  std::vector<Layer> layers_;
  std::vector<T> x_;
};

}  // namespace lamina::cli
