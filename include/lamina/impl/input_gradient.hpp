#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/input_gradient.hpp>
#include <lamina/model/plain_layers.hpp>
#include <lamina/train/graph/backward.hpp>

namespace lamina {

LAMINA_API Model input_gradient(const Model& model, const GradientOptions& options) {
  using detail::ValueId;
  detail::Graph graph = detail::with_plain_layers(model.graph());
  detail::require_ports(graph);
  const auto filled = [&](std::size_t width, float value) {
    return graph.constant(std::vector<float>(width, value));
  };

  std::vector<ValueId> variables;
  for (const ValueId input : graph.input_values()) {
    if (graph[input].kind == detail::Kind::real) variables.push_back(input);
  }
  if (variables.empty()) throw ModelError("every input of the model holds integers; a gradient needs reals");

  detail::Backward backward{graph, variables};
  for (std::size_t i = 0; i < model.outputs().size(); ++i) {
    const Port& port = model.outputs()[i];
    if (!is_real(port.type)) continue;
    backward.add(graph.output_values()[i],
                 options.of_sum ? filled(port.width, 1)
                                : graph.input({options.prefix + port.name, port.width, port.type}));
  }
  backward.run();
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    const Port& port = model.inputs()[i];
    if (!is_real(port.type)) continue;
    const std::optional<ValueId> gradient = backward.gradient(graph.input_values()[i]);
    graph.output({options.prefix + port.name, 0, port.type}, gradient ? *gradient : filled(port.width, 0));
  }
  return {std::move(graph), model.precision()};
}

}  // namespace lamina
