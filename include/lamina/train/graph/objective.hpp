// What a Trainer learns, and from what.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <lamina/model/wide_values.hpp>
#include <lamina/strategies/problem.hpp>
#include <lamina/train/device/dataset.hpp>
#include <lamina/train/graph/parameters.hpp>
#include <lamina/train/graph/prediction.hpp>

namespace lamina::detail {

struct Objective {
  Objective(const Graph& graph, const std::vector<LossTerm>& terms, Precision wanted)
      : precision(wanted),
        predictions(predictions_of(graph, terms)),
        parameters(graph, values_of(predictions)) {
    shape.type = precision.real();
    shape.input_type = has_index_input(graph) ? precision.real() : precision.storage;
    for (const Port& port : graph.inputs()) shape.input_width += port.width;
    for (std::size_t first = 0; const auto& [value, zero_column] : predictions) {
      shape.losses.push_back({terms[shape.losses.size()], first, zero_column ? 2 : graph[value].width});
      first += shape.losses.back().width;
    }
  }

  Precision precision;
  /// For each term of the loss.
  std::vector<Prediction> predictions;
  TrainedParameters parameters;
  DataShape shape;

 private:
  static std::vector<Prediction> predictions_of(const Graph& graph, const std::vector<LossTerm>& terms) {
    std::vector<Prediction> all;
    all.reserve(terms.size());
    for (const LossTerm& term : terms) all.push_back(prediction_of(graph, term.output, term.loss));
    return all;
  }

  /// Half would round an integer above 2,048, and a position to a coarse grid.
  static bool has_index_input(const Graph& graph) {
    const std::vector<bool> is_source = sources_of_indices(graph);
    return std::any_of(graph.input_values().begin(), graph.input_values().end(),
                       [&](ValueId input) { return is_source[input] || graph[input].kind == Kind::integer; });
  }
};

}  // namespace lamina::detail
