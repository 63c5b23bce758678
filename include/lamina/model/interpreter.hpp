#pragma once

#include <cstddef>
#include <vector>

#include <lamina/model/batch.hpp>
#include <lamina/model/evaluate.hpp>
#include <lamina/model/model.hpp>

namespace lamina::detail {

/// Runs a graph on the CPU, a row at a time.
class Interpreter {
 public:
  /// Computes `results`, and what they depend on.
  Interpreter(const Graph& graph, const std::vector<ValueId>& results)
      : graph_(&graph), needed_(needed_values(graph, results)) {
    rows_.reserve(graph.size());
    for (const Node& node : graph.nodes()) rows_.push_back(Row::sized_for(node));
  }

  void run(const std::vector<ConstElements>& inputs, std::size_t row) try {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Elements place = rows_[graph_->input_values()[i]].elements();
      convert_elements(inputs[i].slice(row * place.size, place.size), place);
    }
    for (ValueId value = 0; value < graph_->size(); ++value) {
      if (needed_[value]) evaluate((*graph_)[value], rows_, rows_[value]);
    }
  } catch (const ArgumentError& error) {
    throw ArgumentError(cat("row ", row, ": ", error.what()));
  }

  [[nodiscard]] ConstElements operator[](ValueId value) const { return rows_[value].elements(); }

 private:
  const Graph* graph_;
  std::vector<bool> needed_;
  std::vector<Row> rows_;
};

/// Throws an ArgumentError that names the first index outside its table, if there is one.
inline void require_valid_indices(const Graph& graph, const std::vector<ConstElements>& inputs,
                                  std::size_t rows) {
  Interpreter interpreter{graph, lookups_of(graph)};
  for (std::size_t row = 0; row < rows; ++row) interpreter.run(inputs, row);
}

}  // namespace lamina::detail
