#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <lamina/model/batch.hpp>
#include <lamina/model/evaluate.hpp>
#include <lamina/model/exact_integers.hpp>
#include <lamina/model/model.hpp>

namespace lamina::detail {

/// Computes a node, which is `value`, into its entry of `rows`.
using Evaluator = std::function<void(const Node& node, ValueId value, std::vector<Row>& rows)>;

inline void evaluate_in_double(const Node& node, ValueId value, std::vector<Row>& rows) {
  evaluate(node, rows, rows[value]);
}

/// Runs a graph on the CPU, a row at a time.
class Interpreter {
 public:
  /// Computes `results`, and what they depend on.
  Interpreter(const Graph& graph, const std::vector<ValueId>& results,
              Evaluator evaluator = evaluate_in_double)
      : graph_(&graph), needed_(needed_values(graph, results)), evaluator_(std::move(evaluator)) {
    rows_.reserve(graph.size());
    for (const Node& node : graph.nodes()) {
      rows_.push_back(Row::sized_for(node));
      if (node.operation == Operation::constant) evaluate(node, rows_, rows_.back());
    }
  }

  /// Runs a caller's tensors. The results must be the graph's outputs.
  void run_batch(std::span<const Input> inputs, std::span<const Output> outputs) {
    batch_.assign(graph_->inputs(), graph_->outputs(), inputs, exact_.widen(graph_->outputs(), outputs));
    for (std::size_t row = 0; row < batch_.rows(); ++row) {
      run(batch_.inputs(), row);
      for (std::size_t i = 0; i < graph_->outputs().size(); ++i) {
        const ConstElements result = (*this)[graph_->output_values()[i]];
        if (const auto& output = batch_.outputs()[i])
          convert_elements(result, output->slice(row * result.size, result.size));
      }
    }
    exact_.deliver(graph_->outputs());
  }

  void run(const std::vector<ConstElements>& inputs, std::size_t row) try {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Elements place = rows_[graph_->input_values()[i]].elements();
      convert_elements(inputs[i].slice(row * place.size, place.size), place);
    }
    for (ValueId value = 0; value < graph_->size(); ++value) {
      if (needed_[value] && !(*graph_)[value].operands.empty()) evaluator_((*graph_)[value], value, rows_);
    }
  } catch (const ArgumentError& error) {
    throw ArgumentError(cat("row ", row, ": ", error.what()));
  }

  [[nodiscard]] ConstElements operator[](ValueId value) const { return rows_[value].elements(); }

 private:
  const Graph* graph_;
  std::vector<bool> needed_;
  Evaluator evaluator_;
  std::vector<Row> rows_;
  HostBatch batch_;
  ExactOutputs exact_;
};

/// Throws an ArgumentError that names the first index outside its table, if there is one.
inline void require_valid_indices(const Graph& graph, const std::vector<ConstElements>& inputs,
                                  std::size_t rows) {
  Interpreter interpreter{graph, lookups_of(graph)};
  for (std::size_t row = 0; row < rows; ++row) interpreter.run(inputs, row);
}

}  // namespace lamina::detail
