#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

#include <lamina/model/batch.hpp>
#include <lamina/model/evaluate.hpp>
#include <lamina/model/model.hpp>

namespace lamina {
namespace detail {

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

}  // namespace detail

/// The right answer for named tensors: computed on the CPU in double, from the model as it was given.
inline void reference(const Model& model, std::span<const Input> inputs, std::span<const Output> outputs) {
  detail::require_ports(model.graph());
  detail::HostBatch batch;
  batch.assign(model.inputs(), model.outputs(), inputs, outputs);
  const std::vector<detail::ValueId>& results = model.graph().output_values();
  detail::Interpreter interpreter{model.graph(), results};
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    interpreter.run(batch.inputs(), row);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const detail::ConstElements result = interpreter[results[i]];
      if (const auto& output = batch.outputs()[i])
        convert_elements(result, output->slice(row * result.size, result.size));
    }
  }
}

/// The same, for braced lists.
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
