#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lamina/array/port_checks.hpp>
#include <lamina/base/exclusive.hpp>
#include <lamina/engine/engine.hpp>
#include <lamina/model/exact_integers.hpp>
#include <lamina/model/precision_limits.hpp>
#include <lamina/network.hpp>

namespace lamina {
namespace detail {

/// Copies all that `update` may change. It writes nothing that is the same, since other threads may be
/// reading.
inline void refresh_ports(std::vector<Port>& ports, const std::vector<Port>& latest) {
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (ports[i].type != latest[i].type) ports[i].type = latest[i].type;
    if (ports[i].labels != latest[i].labels) ports[i].labels = latest[i].labels;
  }
}

}  // namespace detail

struct AnyNetwork::State {
  template <class... Arguments>
  State(ElementType type, const Model& model, const Arguments&... engine_arguments)
      : precision(type), inputs(model.inputs()), outputs(model.outputs()), engine(engine_arguments...) {}

  void enqueue(std::span<const ArrayInput> from, std::span<const ArrayOutput> to, detail::Order order) {
    const auto locked = engine.lock();
    detail::require_arrays(*locked->device(), from, to);
    locked->device()->require_own(order.after);
    views.clear();
    for (const ArrayInput& input : from) views.push_back({input.name, input.array.view});
    for (const ArrayOutput& output : to) views.push_back({output.name, output.array.view});
    locked->enqueue(std::span(views).first(from.size()), std::span(views).subspan(from.size()), order);
  }

  ElementType precision;
  /// Copies, because `update` replaces the Engine's model.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  detail::Exclusive<detail::Engine> engine;
  // Used under the Engine's lock, and kept between calls only so that a call allocates nothing.
  std::vector<detail::NamedView> views;
  detail::ExactOutputs exact_outputs;
};

LAMINA_API AnyNetwork::AnyNetwork(const Context& context, const Model& model, ElementType precision,
                                  const NetworkOptions& options) {
  detail::require_real(precision);
  state_ = std::make_unique<State>(precision, model, detail::device_of(context), model, precision, options);
}

LAMINA_API AnyNetwork::AnyNetwork(std::unique_ptr<State> state) : state_(std::move(state)) {}
LAMINA_API AnyNetwork::AnyNetwork(AnyNetwork&& other) noexcept = default;
LAMINA_API AnyNetwork& AnyNetwork::operator=(AnyNetwork&& other) noexcept = default;
LAMINA_API AnyNetwork::~AnyNetwork() = default;

LAMINA_API AnyNetwork::State& AnyNetwork::state() const {
  if (!state_) throw ArgumentError("this Network was moved from; use the one that it was moved to");
  return *state_;
}

LAMINA_API void AnyNetwork::run(std::span<const Input> inputs, std::span<const Output> outputs) {
  const auto engine = state().engine.lock();
  engine->run(inputs, state_->exact_outputs.widen(state_->outputs, outputs));
  state_->exact_outputs.deliver(state_->outputs);
}

LAMINA_API cl::Event AnyNetwork::enqueue(std::span<const ArrayInput> inputs,
                                         std::span<const ArrayOutput> outputs, WaitList wait_for) {
  cl::Event done;
  state().enqueue(inputs, outputs, {wait_for.events(), &done});
  return done;
}

LAMINA_API void AnyNetwork::submit(std::span<const ArrayInput> inputs, std::span<const ArrayOutput> outputs) {
  state().enqueue(inputs, outputs, {});
}

LAMINA_API void AnyNetwork::update(const Model& model) {
  const auto engine = state().engine.lock();
  engine->update(model);
  detail::refresh_ports(state_->inputs, model.inputs());
  detail::refresh_ports(state_->outputs, model.outputs());
}

LAMINA_API void AnyNetwork::update(const DeviceWeights& weights) {
  const auto engine = state().engine.lock();
  detail::require_same_context(*weights.live()->device, *engine->device(), "the memory of the weights");
  engine->update(weights.live());
  detail::refresh_ports(state_->inputs, engine->model().inputs());
  detail::refresh_ports(state_->outputs, engine->model().outputs());
}

LAMINA_API AnyNetwork AnyNetwork::clone() const {
  const auto engine = state().engine.lock();
  return AnyNetwork{std::make_unique<State>(state_->precision, engine->model(), *engine)};
}

LAMINA_API ElementType AnyNetwork::precision() const { return state().precision; }
LAMINA_API const std::vector<Port>& AnyNetwork::inputs() const { return state().inputs; }
LAMINA_API const std::vector<Port>& AnyNetwork::outputs() const { return state().outputs; }
LAMINA_API const Port& AnyNetwork::only_input() const { return detail::only_port(inputs(), "input"); }
LAMINA_API const Port& AnyNetwork::only_output() const { return detail::only_port(outputs(), "output"); }

LAMINA_API PlanReport AnyNetwork::plan(std::size_t rows) { return state().engine.lock()->plan(rows); }
LAMINA_API PlanReport AnyNetwork::profile(std::size_t rows) { return state().engine.lock()->profile(rows); }
LAMINA_API MemoryReport AnyNetwork::memory() const { return state().engine.lock()->memory(); }

LAMINA_API std::vector<std::string> AnyNetwork::source(std::size_t rows) {
  return state().engine.lock()->source(rows);
}

LAMINA_API std::vector<std::string> AnyNetwork::offered_kernels(std::size_t rows) {
  return state().engine.lock()->offered_kernels(rows);
}

LAMINA_API TuningReport AnyNetwork::tune(std::size_t rows, double seconds) {
  return state().engine.lock()->tune(rows, seconds);
}

}  // namespace lamina
