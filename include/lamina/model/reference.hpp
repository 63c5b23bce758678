#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include <lamina/model/batch.hpp>
#include <lamina/model/evaluate.hpp>
#include <lamina/model/model.hpp>

namespace lamina {
namespace detail {

/// Runs a graph on the CPU, a row at a time.
class Interpreter {
 public:
  explicit Interpreter(const Graph& graph) : graph_(&graph), needed_(needed_values(graph)) {
    rows_.reserve(graph.size());
    for (const Node& node : graph.nodes()) rows_.push_back(Row::sized_for(node));
  }

  /// Reads one row of the batch's inputs and writes that row of its outputs.
  void run(const HostBatch& batch, std::size_t row) {
    for (std::size_t i = 0; i < batch.inputs().size(); ++i) {
      const Elements place = rows_[graph_->input_values()[i]].elements();
      convert_elements(batch.inputs()[i].slice(row * place.size, place.size), place);
    }
    try {
      for (ValueId value = 0; value < graph_->size(); ++value) {
        if (needed_[value]) evaluate((*graph_)[value], rows_, rows_[value]);
      }
    } catch (const ArgumentError& error) {
      throw ArgumentError(cat("row ", row, ": ", error.what()));
    }
    for (std::size_t i = 0; i < batch.outputs().size(); ++i) {
      const ConstElements result = std::as_const(rows_[graph_->output_values()[i]]).elements();
      if (const auto& output = batch.outputs()[i]) {
        convert_elements(result, output->slice(row * result.size, result.size));
      }
    }
  }

 private:
  const Graph* graph_;
  std::vector<bool> needed_;
  std::vector<Row> rows_;
};

}  // namespace detail

/// The right answer for named tensors: computed on the CPU in double, from the model as it was given.
inline void reference(const Model& model, std::span<const Input> inputs, std::span<const Output> outputs) {
  detail::require_ports(model.graph());
  detail::HostBatch batch;
  batch.assign(model.inputs(), model.outputs(), inputs, outputs);
  detail::Interpreter interpreter{model.graph()};
  for (std::size_t row = 0; row < batch.rows(); ++row) interpreter.run(batch, row);
}

inline void reference(const Model& model, std::initializer_list<Input> inputs,
                      std::initializer_list<Output> outputs) {
  reference(model, std::span(inputs), std::span(outputs));
}

/// The right answer of a model with one input and one output. `x` holds any whole number of rows.
template <detail::ElementRange Range = std::initializer_list<double>>
std::vector<double> reference(const Model& model, const Range& x) {
  const Port& input = detail::only_port(model.inputs(), "input");
  const Port& output = detail::only_port(model.outputs(), "output");
  std::vector<double> y(detail::whole_rows(input, std::size(x)) * output.width);
  reference(model, {{input.name, x}}, {{output.name, y}});
  return y;
}

}  // namespace lamina
