// What a Trainer learns, and from what.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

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
    shape.input_type = has_integer_input(graph) ? precision.real() : precision.storage;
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

  /// Half would round those above 2,048.
  static bool has_integer_input(const Graph& graph) {
    return std::any_of(graph.inputs().begin(), graph.inputs().end(),
                       [](const Port& port) { return !is_real(port.type); });
  }
};

}  // namespace lamina::detail
