#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include <lamina/base/exclusive.hpp>
#include <lamina/model/plain_layers.hpp>
#include <lamina/model/precision_limits.hpp>
#include <lamina/train/trainer_impl.hpp>
#include <lamina/trainer.hpp>

namespace lamina {

LAMINA_API void validate(const Optimizer& optimizer) { detail::checked(optimizer); }

struct AnyTrainer::State {
  State(const Context& context, const Model& model, ElementType precision, const TrainerOptions& options)
      : impl(detail::device_of(context), detail::with_gradient_tied(detail::with_plain_layers(model.graph())),
             precision, options) {}

  /// The callbacks of `fit` may call the Trainer.
  detail::Exclusive<detail::TrainerImpl, std::recursive_mutex> impl;
};

LAMINA_API AnyTrainer::AnyTrainer(const Context& context, const Model& model, ElementType precision,
                                  const TrainerOptions& options) {
  state_ = std::make_unique<State>(context, model, detail::require_real(precision), options);
}

LAMINA_API AnyTrainer::AnyTrainer(AnyTrainer&& other) noexcept = default;
LAMINA_API AnyTrainer& AnyTrainer::operator=(AnyTrainer&& other) noexcept = default;
LAMINA_API AnyTrainer::~AnyTrainer() = default;

LAMINA_API AnyTrainer::State& AnyTrainer::state() const {
  if (!state_) throw ArgumentError("this Trainer was moved from; use the one that it was moved to");
  return *state_;
}

LAMINA_API void AnyTrainer::upload_data(ConstElements x, ConstElements y) {
  state().impl.lock()->set_data(x, y);
}

LAMINA_API void AnyTrainer::upload_validation(ConstElements x, ConstElements y) {
  state().impl.lock()->set_validation(x, y);
}

LAMINA_API void AnyTrainer::set_optimizer(const Optimizer& optimizer) {
  state().impl.lock()->set_optimizer(optimizer);
}

LAMINA_API std::vector<Epoch> AnyTrainer::fit(std::size_t epochs, const FitCallbacks& callbacks) {
  return state().impl.lock()->fit(epochs, callbacks);
}

LAMINA_API void AnyTrainer::enqueue_step(const ArrayInput& x, const ArrayInput& y) {
  state().impl.lock()->step(x, y);
}

LAMINA_API double AnyTrainer::collect_loss() { return state().impl.lock()->collect_loss(); }
LAMINA_API DeviceWeights AnyTrainer::weights() const {
  return DeviceWeights{state().impl.lock()->live_weights()};
}
LAMINA_API Model AnyTrainer::model() const { return state().impl.lock()->model(); }
LAMINA_API std::size_t AnyTrainer::input_width() const { return state().impl.lock()->shape().input_width; }
LAMINA_API std::size_t AnyTrainer::output_width() const {
  return state().impl.lock()->shape().output_width();
}
LAMINA_API PlanReport AnyTrainer::plan() const { return state().impl.lock()->plan(); }
LAMINA_API TrainerMemory AnyTrainer::memory() const { return state().impl.lock()->memory(); }

}  // namespace lamina
