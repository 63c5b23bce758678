#pragma once

#include <memory>
#include <span>

#include <lamina/base/exclusive.hpp>
#include <lamina/host_network.hpp>
#include <lamina/model/host_products.hpp>
#include <lamina/model/interpreter.hpp>
#include <lamina/model/precision_limits.hpp>
#include <lamina/model/simplify.hpp>

namespace lamina {

struct HostNetwork::State {
  /// Nothing is stored in half here, so half is simplified as float.
  State(const Model& model, bool in_double)
      : graph(detail::simplify(model.graph(), in_double ? ElementType::float64 : ElementType::float32)),
        interpreter(graph, graph.output_values(),
                    in_double ? detail::Evaluator{detail::HostProducts<double>{graph}}
                              : detail::HostProducts<float>{graph}) {}

  detail::Graph graph;
  detail::Exclusive<detail::Interpreter> interpreter;
};

LAMINA_API HostNetwork::HostNetwork(const Model& model, ElementType precision) {
  detail::require_ports(model.graph());
  state_ = std::make_unique<State>(model, detail::require_real(precision) == ElementType::float64);
}

LAMINA_API HostNetwork::HostNetwork(HostNetwork&& other) noexcept = default;
LAMINA_API HostNetwork& HostNetwork::operator=(HostNetwork&& other) noexcept = default;
LAMINA_API HostNetwork::~HostNetwork() = default;

LAMINA_API void HostNetwork::run(std::span<const Input> inputs, std::span<const Output> outputs) {
  if (!state_) throw ArgumentError("this HostNetwork was moved from; use the one that it was moved to");
  state_->interpreter.lock()->run_batch(inputs, outputs);
}

}  // namespace lamina
