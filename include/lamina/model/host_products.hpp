#pragma once

#include <array>
#include <cstddef>
#include <numeric>
#include <vector>

#include <lamina/model/evaluate.hpp>

namespace lamina::detail {

/// Evaluates a graph's nodes with its dense layers in T, in a loop that the compiler vectorises.
template <class T>
class HostProducts {
 public:
  explicit HostProducts(const Graph& graph) : weights_(graph.size()), biases_(graph.size()) {
    for (ValueId value = 0; value < graph.size(); ++value) {
      if (graph[value].operation != Operation::dense) continue;
      weights_[value] = graph[value].numbers.to_vector<T>();
      biases_[value] = graph[value].bias.to_vector<T>();
      biases_[value].resize(graph[value].product.groups * graph[value].product.columns);
    }
  }

  void operator()(const Node& node, ValueId value, std::vector<Row>& rows) {
    if (node.operation != Operation::dense) return evaluate(node, rows, rows[value]);
    const std::vector<double>& operand = rows[node.operands.front()].reals;
    x_.assign(operand.begin(), operand.end());
    const Product& shape = node.product;
    double* result = rows[value].reals.data();
    for (std::size_t group = 0; group < shape.groups; ++group) {
      for (std::size_t position = 0; position < shape.positions; ++position) {
        const T* inputs = &x_[shape.first_input(group, position)];
        for (std::size_t line = group * shape.columns; line < (group + 1) * shape.columns; ++line)
          *result++ = biases_[value][line] + dot(&weights_[value][line * shape.depth], inputs, shape.depth);
      }
    }
  }

 private:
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

  std::vector<std::vector<T>> weights_;
  std::vector<std::vector<T>> biases_;
  std::vector<T> x_;
};

}  // namespace lamina::detail
